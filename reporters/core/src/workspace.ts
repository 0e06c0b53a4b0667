import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join, relative, sep } from "node:path";

/** The git working tree that contains the tests. */
export class Workspace {
  readonly #root: string;

  /** `fallbackRoot` is used as the root if `directory` is not in a git repository. */
  constructor(
    private readonly directory: string,
    fallbackRoot: string | undefined,
  ) {
    this.#root = this.runGit("rev-parse", "--show-toplevel") ?? fallbackRoot ?? directory;
  }

  /** Returns git's trimmed stdout, or undefined if it is empty or git fails or is not installed. */
  runGit(...args: string[]): string | undefined {
    const { status, stdout } = spawnSync("git", args, { cwd: this.directory, encoding: "utf8" });
    return (status === 0 && stdout.trim()) || undefined;
  }

  /** Returns the absolute path of the first existing file in `paths`, which are root-relative. */
  findFirstFile(paths: string[]): string | undefined {
    return paths.map((path) => join(this.#root, path)).find(existsSync);
  }

  toRelativePath(path: string): string {
    return relative(this.#root, path).replaceAll(sep, "/");
  }
}
