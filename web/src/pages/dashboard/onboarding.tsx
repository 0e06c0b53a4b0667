import { Inbox } from "lucide-preact";
import { staticExportKind } from "../../api/static_export";
import { useProject } from "../../context";
import { EmptyState } from "../../ui/states";
import { CodeBlock } from "../../ui/text";

const quoteShellArgument = (text: string) =>
  /^[\w.@/-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

export function Onboarding() {
  const { session, overview } = useProject();
  if (staticExportKind)
    return <EmptyState icon={Inbox} title="This project had no runs when it was saved" />;
  const isAuthDisabled = session.mode === "open";
  const commandParts = [
    `testscope ingest junit.xml --server ${location.origin}`,
    overview.project !== "default" && `--project ${quoteShellArgument(overview.project)}`,
    !isAuthDisabled && "--token TOKEN",
  ];
  return (
    <section class="card first-run">
      <EmptyState icon={Inbox} title="Send your first run">
        <p>
          Name a report that your tests wrote, or a directory of them. The format is recognised.
        </p>
        <CodeBlock text={commandParts.filter(Boolean).join(" ")} label="command" />
        <p>
          {!isAuthDisabled && "An admin makes tokens in Settings. "}This page updates when the run
          arrives.
        </p>
      </EmptyState>
    </section>
  );
}
