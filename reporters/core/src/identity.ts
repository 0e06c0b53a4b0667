import { createHash } from "node:crypto";
import type { Test } from "./types";

function computeSha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

/** Returns a 16-digit hex hash of `params`, or "" if `params` is empty. */
export function hashParams(params: Record<string, string>): string {
  const keys = Object.keys(params).sort();
  return keys.length === 0 ? "" : computeSha256(JSON.stringify(params, keys)).slice(0, 16);
}

/** Returns the test's fingerprint. `path` is workspace-relative, with forward slashes. */
export function computeFingerprint(
  path: string,
  suite: string,
  title: string,
  hash: string,
): string {
  return `sha256:${computeSha256([path.toLowerCase(), suite.trim(), title.trim(), hash].join(" "))}`;
}

/** Makes duplicate test titles within a file unique by appending " #N" from the second on. */
export class TitleDeduplicator {
  readonly #countsByName = new Map<string, number>();

  /** Returns `test` with a unique title. Call it once per test, in declaration order. */
  deduplicateTitle(test: Test): Test {
    const name = JSON.stringify([test.suites.join(" > ").trim(), test.title.trim()]);
    const count = (this.#countsByName.get(name) ?? 0) + 1;
    this.#countsByName.set(name, count);
    return count === 1 ? test : { ...test, title: `${test.title} #${count}` };
  }
}
