import { buildRequestUrl, sendJson } from "../../api/client";
import { useApi } from "../../api/hooks";
import type { QuarantinePolicySettings } from "../../api/schema";
import { formatPercent, formatCount } from "../../format";
import { CheckboxField, Field, FormButton, type FormValues } from "../../ui/form";
import { Card } from "../../ui/layout";
import { Hint, AsyncContent } from "../../ui/states";
import { Badge } from "../../ui/status";

const ROUTE = "/quarantine/policy";

const savePolicy = (values: FormValues) =>
  sendJson("PUT", buildRequestUrl(ROUTE), {
    enabled: "enabled" in values,
    min_rate_pct: Number(values.min_rate_pct),
    release_after_passes: Number(values.release_after_passes),
    max_tests: Number(values.max_tests),
  });

function EditPolicyButton({ policy }: { policy: QuarantinePolicySettings }) {
  const getFieldProps = (name: Exclude<keyof QuarantinePolicySettings, "enabled">) =>
    ({ name, type: "number", min: 1, defaultValue: String(policy[name]) }) as const;
  return (
    <FormButton
      label="Change"
      title="Automatic quarantine"
      submitLabel="Save"
      onSubmit={savePolicy}
    >
      <CheckboxField label="Switched on" name="enabled" defaultChecked={policy.enabled} />
      <Field label="From a flake rate of (%)" max={100} {...getFieldProps("min_rate_pct")} />
      <Field label="Release after this many passes" {...getFieldProps("release_after_passes")} />
      <Field label="At most this many tests" {...getFieldProps("max_tests")} />
    </FormButton>
  );
}

export function QuarantinePolicyCard() {
  const response = useApi<QuarantinePolicySettings>(ROUTE);
  return (
    <Card
      title="Automatic quarantine"
      description="A test in quarantine still runs, but its failures turn no run red."
      action={response.data && <EditPolicyButton policy={response.data} />}
    >
      <AsyncContent response={response}>
        {({ enabled, min_rate_pct, release_after_passes, max_tests }) => (
          <Hint>
            <Badge tone={enabled ? "passed" : "plain"}>{enabled ? "On" : "Off"}</Badge> Up to{" "}
            {formatCount(max_tests, "test")} with a flake rate of {formatPercent(min_rate_pct)} or
            more, each released after {formatCount(release_after_passes, "pass", "passes")}.
          </Hint>
        )}
      </AsyncContent>
    </Card>
  );
}
