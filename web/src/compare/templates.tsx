// A comparison summed up by template, which comes before its rows.
import { count, UNKNOWN } from "../format";
import { headingOf, Movement, useMetrics } from "../kernel/metrics";
import { hrefWith, type Query } from "../route";
import type { Check, Metric } from "../types";
import { Card, Table } from "../ui/layout";
import { VerdictBadge } from "../ui/states";

export const TEMPLATES_SHOWN = 10;
const TALLIES = ["failing", "changed", "added", "removed", "lost"] as const;

type Template = Check["templates"][number];

function tally(values: [string, number][]): string {
  return values.flatMap(([word, value]) => (value ? `${count(value)} ${word}` : [])).join(", ");
}

function Moved({ template, metric }: { template: Template; metric: Metric }) {
  const moved = template.metrics[metric.id];
  if (!moved) return <span class="muted">{UNKNOWN}</span>;
  return (
    <>
      <Movement metric={metric} {...moved} alarming={(template.severity ?? "pass") !== "pass"} />
      <div class="muted small">
        {tally([
          ["worse", moved.worse],
          ["better", moved.better],
        ])}
      </div>
    </>
  );
}

export function TemplateSummary({ templates, query }: { templates: Template[]; query: Query }) {
  const metrics = useMetrics().filter(({ id }) =>
    templates.some((template) => id in template.metrics),
  );
  const shown = query.templates ? templates : templates.slice(0, TEMPLATES_SHOWN);
  if (templates.length === 0) return null;
  return (
    <Card
      title="By template"
      flush
      aside={
        <>
          {metrics.length > 0 && (
            <span class="muted small">
              The kernel that moved most, for each figure.
              {metrics.map(({ label, has_total }) => has_total && ` ${label} is a sum.`)}
            </span>
          )}
          {templates.length > TEMPLATES_SHOWN && (
            <a class="nowrap" href={hrefWith({ templates: query.templates ? null : "all" })}>
              {query.templates ? `The worst ${TEMPLATES_SHOWN}` : `All ${count(templates.length)}`}
            </a>
          )}
        </>
      }
    >
      <Table label="Templates">
        <thead>
          <tr>
            <th>Result</th>
            <th class="grow">Template</th>
            {metrics.map((metric) => (
              <th key={metric.id} class="number">
                {headingOf(metric)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((template) => (
            <tr key={template.family}>
              <td>
                <VerdictBadge verdict={template.severity} />
              </td>
              <td class="grow">
                <a class="kernel-name whole" href={hrefWith({ family: template.family ?? "" })}>
                  {template.family ?? "(unnamed)"}
                </a>
                <div class="muted small wrap">
                  {tally(
                    TALLIES.map((word) => [word === "lost" ? "not seen" : word, template[word]]),
                  )}
                </div>
              </td>
              {metrics.map((metric) => (
                <td key={metric.id} class="number">
                  <Moved template={template} metric={metric} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </Table>
    </Card>
  );
}
