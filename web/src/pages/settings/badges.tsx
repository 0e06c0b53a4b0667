import { buildRequestUrl, sendJson } from "../../api/client";
import { useMutation, useApi } from "../../api/hooks";
import type { BadgePaths } from "../../api/schema";
import { ConfirmButton } from "../../ui/form";
import { Card } from "../../ui/layout";
import { MutationError, Hint, AsyncContent } from "../../ui/states";
import { Badge } from "../../ui/status";
import { CodeBlock } from "../../ui/text";

const ROUTE = "/badges";

function BadgePreviews({ paths }: { paths: [string, string][] }) {
  const markdown = paths.map(([name, path]) => `![${name}](${location.origin}${path})`);
  return (
    <div class="stack padded">
      <div class="row">
        {paths.map(([name, path]) => (
          <img key={name} src={path} alt={`The ${name} badge`} height={20} />
        ))}
      </div>
      <CodeBlock text={markdown.join("\n")} label="Markdown" />
    </div>
  );
}

export function BadgesCard() {
  const response = useApi<BadgePaths>(ROUTE);
  const mutation = useMutation();
  const paths = Object.entries(response.data ?? {});
  const toggleButton = paths.length ? (
    <ConfirmButton
      label="Switch off"
      prompt="Switch the badges off?"
      operation={() => sendJson("DELETE", buildRequestUrl(ROUTE))}
    >
      Their addresses stop working. Switched on again, they get new ones.
    </ConfirmButton>
  ) : (
    <button
      class="button"
      onClick={() => mutation.run(() => sendJson("PUT", buildRequestUrl(ROUTE)))}
    >
      Switch on
    </button>
  );
  return (
    <Card
      title="Badges"
      description="Pictures for a README. Whoever has their address sees their figures without signing in."
      action={response.data && toggleButton}
    >
      <AsyncContent response={response}>
        {() =>
          paths.length ? (
            <BadgePreviews paths={paths} />
          ) : (
            <Hint>
              <Badge>Off</Badge>
            </Hint>
          )
        }
      </AsyncContent>
      <MutationError mutation={mutation} />
    </Card>
  );
}
