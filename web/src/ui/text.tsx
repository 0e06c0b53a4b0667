import { GitBranch, GitCommitHorizontal, GitPullRequest } from "lucide-preact";
import type { FailureText, RunSummary } from "../api/schema";
import type { ReportedTest } from "../api/types";
import { formatRelativeTime, formatDateTime, abbreviateCommit } from "../format";
import { buildHref, buildTestHref } from "../router";
import { CopyButton } from "./controls";

export function RelativeTime({ timestamp }: { timestamp: number }) {
  return (
    <time dateTime={new Date(timestamp * 1000).toISOString()} title={formatDateTime(timestamp)}>
      {formatRelativeTime(timestamp)}
    </time>
  );
}

export function BranchLink({ run }: { run: Pick<RunSummary, "branch" | "pull_request"> }) {
  const { branch, pull_request } = run;
  if (!branch && !pull_request) return null;
  return (
    <a class="fact" href={buildHref("/runs", branch ? { branch } : { pull_request })}>
      {pull_request ? <GitPullRequest /> : <GitBranch />}
      <span class="clip" title={branch ?? undefined}>
        {pull_request ? `#${pull_request} ` : ""}
        {branch}
      </span>
    </a>
  );
}

export function CommitLink({ commit }: { commit: string | null }) {
  if (!commit) return null;
  return (
    <a class="fact mono" href={buildHref("/runs", { commit })} title={`Runs of ${commit}`}>
      <GitCommitHorizontal />
      {abbreviateCommit(commit)}
    </a>
  );
}

interface RowLinkProps {
  name: string;
  href: string;
  /** Secondary text to render below `name`. */
  detail?: string | null;
}

/** Renders the link that a click on the table row activates. */
export function RowLink({ name, href, detail }: RowLinkProps) {
  return (
    <>
      <a class="clip name" data-row href={href} title={name}>
        {name}
      </a>
      {detail && (
        <span class="clip detail" title={detail}>
          {detail}
        </span>
      )}
    </>
  );
}

export function TestLink({ test, detail }: { test: ReportedTest; detail?: string }) {
  return <RowLink name={test.full_name} href={buildTestHref(test.test_id)} detail={detail} />;
}

/** Renders keyboard-scrollable preformatted text with a copy button. */
export function CodeBlock({ text, label }: { text: string; label: string }) {
  return (
    <div class="code">
      <pre tabIndex={0}>{text}</pre>
      <CopyButton text={text} label={`Copy the ${label}`} />
    </div>
  );
}

export function FailureText({ failure: { type, message, stack } }: { failure: FailureText }) {
  const summary = type && !message.includes(type) ? [type, message].join(message && ": ") : message;
  // Many stack traces start with the message; that duplicate prefix is removed.
  const duplicatePrefix = [summary, message].find(
    (text) => stack.startsWith(`${text}\n`) || stack === text,
  );
  const stackFrames = stack.slice(duplicatePrefix?.length).replace(/^\n+/, "");
  return (
    <>
      {summary && (
        <pre class="failure-message" tabIndex={0}>
          {summary}
        </pre>
      )}
      {stackFrames && <CodeBlock text={stackFrames} label="stack" />}
    </>
  );
}

/** Returns `url` if its scheme is HTTP or HTTPS, otherwise null. Uploaded URLs are untrusted. */
export const sanitizeHttpUrl = (url: string | null) =>
  url && /^https?:\/\//i.test(url) ? url : null;
