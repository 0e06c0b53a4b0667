import { buildRequestUrl, sendJson } from "../../api/client";
import { useProject } from "../../context";
import { Field, FormButton } from "../../ui/form";
import { Card } from "../../ui/layout";
import { Hint } from "../../ui/states";
import { BranchLink } from "../../ui/text";

export function DefaultBranchCard() {
  const { default_branch } = useProject().overview;
  const editButton = (
    <FormButton
      label="Change"
      title="Default branch"
      submitLabel="Save"
      onSubmit={(values) => sendJson("PUT", buildRequestUrl("/default-branch"), values)}
    >
      <p class="muted">Leave it empty to follow the most common target of pull requests.</p>
      <Field label="Branch" name="name" required={false} defaultValue={default_branch ?? ""} />
    </FormButton>
  );
  return (
    <Card
      title="Default branch"
      description="Red time and time to fix are measured on it."
      action={editButton}
    >
      <Hint>
        {default_branch ? (
          <BranchLink run={{ branch: default_branch, pull_request: null }} />
        ) : (
          "No run has named a branch, so all runs count."
        )}
      </Hint>
    </Card>
  );
}
