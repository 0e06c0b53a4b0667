import { ShieldOff } from "lucide-preact";
import type { QuarantineLogEntry, TestDetail } from "../../api/schema";
import type { Page } from "../../api/types";
import { useApi } from "../../api/hooks";
import { staticExportKind } from "../../api/static_export";
import { capitalize, formatDate } from "../../format";
import { useQuarantine } from "../../parts/quarantine";
import { Card } from "../../ui/layout";
import { Badge } from "../../ui/status";
import { Table, type Column } from "../../ui/table";
import { RelativeTime } from "../../ui/text";

export function QuarantineNotice({ test }: { test: TestDetail }) {
  const entry = useQuarantine(test.id);
  if (!entry) return null;
  const { reason, owner, expires_at } = entry;
  return (
    <section class="notice accent">
      <span class="status accent">
        <ShieldOff />
      </span>
      <div>
        <h2>
          In quarantine{expires_at && ` until ${formatDate(expires_at)}`}
          {owner && `, owned by ${owner}`}
        </h2>
        <p>{reason}</p>
      </div>
    </section>
  );
}

const EVENT_COLUMNS: Column<QuarantineLogEntry>[] = [
  { label: "Event", renderCell: ({ action }) => <Badge>{capitalize(action)}</Badge> },
  {
    label: "Reason",
    class: "main",
    renderCell: ({ reason }) => <span class="wrap">{reason}</span>,
  },
  { label: "By", class: "wide", renderCell: ({ by }) => <span class="clip muted">{by}</span> },
  { label: "When", class: "number", renderCell: ({ at }) => <RelativeTime timestamp={at} /> },
];

export function QuarantineLog({ test }: { test: TestDetail }) {
  const response = useApi<Page<QuarantineLogEntry>>(staticExportKind ? null : "/quarantine/log", {
    test_id: test.id,
  });
  if (!response.data?.total) return null;
  return (
    <Card title="Quarantine log">
      <Table columns={EVENT_COLUMNS} rows={response.data.items} limit={5} emptyState="" />
    </Card>
  );
}
