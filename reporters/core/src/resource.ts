import type { Attributes } from "@opentelemetry/api";
import type { CiDetails } from "./ci";
import { readVariable } from "./settings";
import type { Settings } from "./settings";
import { prefixKeys } from "./spans";
import type { Shard } from "./types";
import type { Workspace } from "./workspace";

function parsePositiveInteger(name: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (!/^0*[1-9]\d*$/.test(text)) throw new Error(`${name}: "${text}" is not a positive integer`);
  return Number(text);
}

function parseShard(text: string | undefined): Shard | undefined {
  if (text === undefined) return undefined;
  const [index = 0, total = 0] = /^(\d+) *\/ *(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > total)
    throw new Error(
      `shard: "${text}" is not like 2/4: expected INDEX/TOTAL with 1 <= INDEX <= TOTAL`,
    );
  return { index, total };
}

/** Returns the HEAD commit, or undefined if tracked files have uncommitted changes. */
function getCheckedOutCommit(workspace: Workspace): string | undefined {
  const uncommittedChanges = workspace.runGit("status", "--porcelain", "--untracked-files=no");
  return uncommittedChanges ? undefined : workspace.runGit("rev-parse", "HEAD");
}

/**
 * Returns the job's resource attributes. `TESTSCOPE_*` variables override CI variables, which
 * override git. Throws if a value is malformed.
 */
export function buildResourceAttributes(
  settings: Settings,
  ci: CiDetails | undefined,
  workspace: Workspace,
  frameworkShard: Shard | undefined,
): Attributes {
  const getCiValue = (name: string) => readVariable(name) ?? ci?.[name];
  // Overriding the commit discards the CI head commit; overriding the attempt discards the job id.
  const headCommit = readVariable("commit")
    ? readVariable("head_commit")
    : getCiValue("head_commit");
  const jobId = readVariable("attempt") ? undefined : ci?.job_id;
  const shard = parseShard(readVariable("shard")) ?? frameworkShard ?? parseShard(ci?.shard);
  const pullRequest = parsePositiveInteger("pr", getCiValue("pr"));
  const trigger = ci?.trigger ?? "manual";
  return {
    "flakemetry.contract_version": "0.1.0",
    "flakemetry.project": settings.project ?? "default",
    "flakemetry.idempotency_key": readVariable("key"),
    "flakemetry.trigger": pullRequest && trigger !== "merge_queue" ? "pull_request" : trigger,
    "testscope.cycle": settings.cycle,
    "testscope.local": ci === undefined && readVariable("commit") === undefined,
    "testscope.head_commit": headCommit,
    "ci.provider": ci?.provider ?? "local",
    "ci.run_id": getCiValue("run_id"),
    "ci.run_attempt": parsePositiveInteger("attempt", getCiValue("attempt")),
    "cicd.pipeline.task.name": settings.stage ?? ci?.stage,
    "cicd.pipeline.task.run.id": jobId,
    "cicd.pipeline.run.url.full": ci?.url,
    "vcs.commit_sha": getCiValue("commit") ?? getCheckedOutCommit(workspace),
    "vcs.branch": getCiValue("branch") ?? workspace.runGit("branch", "--show-current"),
    "vcs.ref.base.name": getCiValue("base_branch"),
    "vcs.pr_number": pullRequest,
    ...(shard && shard.total > 1 && prefixKeys("test.shard.", { ...shard })),
    ...prefixKeys("testscope.env.", settings.environment),
  };
}
