// Two releases at a glance: a row for each architecture, and the templates that moved most.
import { bytes, count, ratioChange, UNKNOWN } from "../format";
import { hrefWith } from "../route";
import type { Check, SummaryRow } from "../types";
import { Card, Table } from "../ui/layout";
import { TEMPLATES_SHOWN } from "./templates";

const COUNTS = [
  ["better", "Better", "pass"],
  ["worse", "Worse", "fail"],
  ["same", "Same", ""],
  ["added", "Added", ""],
  ["removed", "Removed", ""],
] as const;

function CodeSize({ code_size_before: before, code_size_after: after }: SummaryRow) {
  if (!before || !after || before === after) return <>{bytes(after || before)}</>;
  return (
    <>
      <span class="muted">{bytes(before)} → </span>
      {bytes(after)} <strong>{ratioChange(after / before)}</strong>
    </>
  );
}

function Rows(props: {
  title: string;
  by: "arch" | "family";
  rows?: SummaryRow[];
  dropped?: string[];
}) {
  const { title, by, rows, dropped } = props;
  if (!rows?.length) return null;
  return (
    <Card title={title} flush>
      <Table label={title}>
        <thead>
          <tr>
            <th class="grow">{by === "arch" ? "Architecture" : "Template"}</th>
            {COUNTS.map(([name, label]) => (
              <th key={name} class="number">
                {label}
              </th>
            ))}
            <th class="number">Code size</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row[by]}>
              <td class="grow">
                <a class="kernel-name whole" href={hrefWith({ [by]: row[by] })}>
                  {row[by] ?? UNKNOWN}
                </a>
              </td>
              {dropped?.includes(row.arch ?? "") ? (
                <td class="number muted" colSpan={COUNTS.length}>
                  no longer built
                </td>
              ) : (
                COUNTS.map(([name, , tone]) => (
                  <td key={name} class={`number ${row[name] ? tone : "muted"}`}>
                    {count(row[name])}
                  </td>
                ))
              )}
              <td class="number">
                <CodeSize {...row} />
              </td>
            </tr>
          ))}
        </tbody>
      </Table>
    </Card>
  );
}

export function ReleaseSummary({ comparison }: { comparison: Check }) {
  const { by_architecture: archs, moved_templates: templates, architectures } = comparison;
  // The table by template, which follows, shows a few of them all.
  const isLong = comparison.templates.length > TEMPLATES_SHOWN;
  return (
    <>
      <Rows title="By architecture" by="arch" rows={archs} dropped={architectures.dropped} />
      {isLong && <Rows title="Templates that moved most" by="family" rows={templates} />}
    </>
  );
}
