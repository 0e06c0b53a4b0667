import { readFileSync } from "node:fs";
import table from "../../ci-providers.json";
import { Workspace } from "./workspace";

/** Contains `provider`, `trigger` and each field of ci-providers.json that has a value. */
export type CiDetails = Partial<Record<string, string>>;

/** Holds if the expansion of the template `if` matches the regex `matches`, or if both are absent. */
interface Condition {
  if?: string;
  matches?: string;
}

/** Maps a field to its templates. The first one whose variables all have a value is used. */
type Fields = Partial<Record<string, string[]>>;

interface Provider {
  marker: string;
  fields: Fields;
  overrides: (Condition & { fields: Fields })[];
  /** Each rule deletes the matches of the regex `remove` from `field`. */
  rules: (Condition & { field: string; remove: string })[];
  triggers: Partial<Record<string, string>>;
}

const PLACEHOLDER_PATTERN = /\{([\w.]+)\}/g;

function readGithubEvent(): unknown {
  try {
    return JSON.parse(readFileSync(process.env.GITHUB_EVENT_PATH ?? "", "utf8"));
  } catch {
    return undefined; // The event file may not be mounted in a container.
  }
}

/** Expands templates from the environment, the GitHub event and git's HEAD commit. */
class TemplateExpander {
  readonly #event = readGithubEvent();

  constructor(private readonly directory: string) {}

  expand(template: string): string {
    return template.replace(PLACEHOLDER_PATTERN, (_, name: string) => this.#resolveVariable(name));
  }

  canExpand(template: string): boolean {
    return [...template.matchAll(PLACEHOLDER_PATTERN)].every(([, name = ""]) =>
      this.#resolveVariable(name),
    );
  }

  satisfies(condition: Condition): boolean {
    return new RegExp(condition.matches ?? "").test(this.expand(condition.if ?? ""));
  }

  #resolveVariable(name: string): string {
    const [source = "", ...path] = name.split(".");
    if (source === "git") {
      const format = table.git_formats[path[0] as keyof typeof table.git_formats];
      const workspace = new Workspace(this.directory, undefined);
      return workspace.runGit("log", "-1", "--no-show-signature", `--format=${format}`) ?? "";
    }
    const value = path.reduce<unknown>(
      (parent, key) => (parent as Record<string, unknown> | undefined)?.[key],
      source === "event" ? this.#event : process.env[source],
    );
    return typeof value === "string" || typeof value === "number" ? String(value) : "";
  }
}

function readProviderFields(provider: Provider, expander: TemplateExpander): CiDetails {
  const fields = { ...provider.fields };
  for (const override of provider.overrides) {
    if (expander.satisfies(override)) Object.assign(fields, override.fields);
  }
  const ci: CiDetails = {};
  for (const [field, templates] of Object.entries(fields)) {
    const template = templates?.find((candidate) => expander.canExpand(candidate));
    ci[field] = template && expander.expand(template);
  }
  const rules: Provider["rules"] = [...provider.rules, ...table.rules];
  for (const rule of rules) {
    if (!expander.satisfies(rule)) continue;
    ci[rule.field] = ci[rule.field]?.replace(new RegExp(rule.remove, "g"), "") || undefined;
  }
  return ci;
}

/** Returns "INDEX/TOTAL" counting from 1, or undefined if the variables give no valid shard. */
function normalizeShard(ci: CiDetails): string | undefined {
  const [position = NaN, total = NaN] =
    (ci.shard ?? ci.shard_from_zero)?.split("/").map(Number) ?? [];
  const index = ci.shard === undefined ? position + 1 : position;
  return index >= 1 && index <= total ? [index, total].join("/") : undefined;
}

/** Returns the details of the CI job that runs in `directory`, or undefined outside CI. */
export function detectCi(directory: string): CiDetails | undefined {
  const providerEntry = Object.entries<Provider>(table.providers).find(
    ([, { marker }]) => !/^(|false|0)$/i.test(process.env[marker] ?? ""),
  );
  if (providerEntry === undefined) return undefined;
  const [name, provider] = providerEntry;
  const ci = readProviderFields(provider, new TemplateExpander(directory));
  ci.provider = name;
  ci.trigger = provider.triggers[ci.event ?? ""] ?? "other";
  // A GitHub merge queue branch name contains the target branch and the pull request number.
  const [, targetBranch, pr] = new RegExp(table.queue_branch).exec(ci.branch ?? "") ?? [];
  if (targetBranch) Object.assign(ci, { base_branch: targetBranch, pr, trigger: "merge_queue" });
  const attempts = [ci.attempt, ci.stage_attempt, Number(ci.retries) + 1];
  ci.attempt = String(Math.max(...attempts.map((candidate) => Number(candidate) || 1)));
  ci.shard = normalizeShard(ci);
  if (ci.head_commit === ci.commit) ci.head_commit = undefined;
  return ci;
}
