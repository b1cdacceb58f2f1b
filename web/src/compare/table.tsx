import { distinct, finding, renaming, runs, UNKNOWN } from "../format";
import { Delta, GPU_TIME, headingOf, Launch, Movement, useColumns } from "../kernel/metrics";
import { SpillLines } from "../kernel/fix";
import { InstructionChanges } from "../kernel/instructions";
import { KernelName, Provenance } from "../kernel/name";
import { timeShare } from "../kernel/profile";
import { figure } from "../kernel/select";
import type { Change, Finding, Metric } from "../types";
import { TimeRatio } from "../ui/evidence";
import { Table } from "../ui/layout";
import { VerdictBadge } from "../ui/states";

const CODE_STATES = { same: "same code", changed: "code changed", unknown: null };

function origin({ match, before, name, doubtful }: Change): string | undefined {
  if (!match || !before || (!doubtful && (match === "symbol" || match === "key"))) return undefined;
  return renaming(before.name, name, match, doubtful);
}

/** Drift needs no words where the columns show it. */
function findingsWorthTelling({ findings, before, after }: Change, metrics: Metric[]): Finding[] {
  const shown =
    !before || !after || metrics.some((metric) => figure(metric, before) !== figure(metric, after));
  return findings.filter(({ rule }) => rule !== "drift" || !shown);
}

function ChangeRows(props: { change: Change; metrics: Metric[]; href: string | undefined }) {
  const { change, metrics, href } = props;
  const { severity, before, after, time } = change;
  const status = change.lost ? "not seen" : change.dropped ? "dropped" : change.status;
  const findings = findingsWorthTelling(change, metrics);
  const explained = findings.length > 0 || time || change.code === "changed";
  return (
    <>
      <tr class={explained ? "joined" : undefined}>
        <td>
          {severity === "pass" ? (
            <span class="badge capital">{status}</span>
          ) : (
            <VerdictBadge verdict={severity} />
          )}
        </td>
        <td class="grow">
          <KernelName kernel={change} href={href} />
          <Provenance kernel={after ?? change}>
            <span class="clip">
              {distinct([
                severity !== "pass" && status !== "changed" ? status : null,
                status === "changed" ? CODE_STATES[change.code] : null,
                change.lost ? "not all of the build was read, so it may still exist" : null,
                change.dropped ? "its architecture is no longer built" : null,
                change.kind === "function" ? "device function" : null,
                change.time_share ? `${timeShare(change.time_share)} of GPU time` : null,
                origin(change),
              ]).join(" · ")}
            </span>
          </Provenance>
        </td>
        <td>{change.arch ?? UNKNOWN}</td>
        {metrics.map((metric) => (
          <td key={metric.id} class="number">
            <Delta metric={metric} before={before} after={after} alarming={severity !== "pass"} />
            {metric.id === "occupancy" && <Launch occupancy={(after ?? before)?.occupancy} />}
          </td>
        ))}
      </tr>
      {explained && (
        <tr>
          <td />
          <td class="findings" colSpan={metrics.length + 2}>
            {findings.map(({ message, waived }, index) => (
              <div key={index} class="wrap">
                {finding(message)} {waived && <span class="badge accepted">Waived</span>}
              </div>
            ))}
            {time && (
              <div>
                {GPU_TIME.label}:{" "}
                <Movement
                  metric={GPU_TIME}
                  before={time.before_ns / 1000}
                  after={time.after_ns / 1000}
                  alarming={severity !== "pass"}
                />{" "}
                <TimeRatio {...time} />
              </div>
            )}
            <InstructionChanges before={before} after={after} />
            <SpillLines lines={after?.lines} />
          </td>
        </tr>
      )}
    </>
  );
}

/** A column in which nothing moved would only push occupancy off the screen. */
function isWorthAColumn(metric: Metric, changes: Change[]): boolean {
  return (
    ["registers", "occupancy"].includes(metric.id) ||
    changes.some(
      ({ before, after }) => (figure(metric, before) ?? 0) !== (figure(metric, after) ?? 0),
    )
  );
}

/** A body for each template and architecture. */
export function ChangeTable({
  changes,
  link,
}: {
  changes: Change[];
  link: (change: Change) => string | undefined;
}) {
  const metrics = useColumns(changes.flatMap(({ before, after }) => [before, after])).filter(
    (metric) => isWorthAColumn(metric, changes),
  );
  return (
    <Table label="Changes">
      <thead>
        <tr>
          <th>Result</th>
          <th class="grow">Kernel</th>
          <th>Arch</th>
          {metrics.map((metric) => (
            <th key={metric.id} class="number">
              {headingOf(metric)}
            </th>
          ))}
        </tr>
      </thead>
      {runs(changes, ({ family, arch }) => JSON.stringify([family, arch])).map((group, index) => (
        <tbody key={index} class="family">
          {group.map((change, row) => (
            <ChangeRows key={row} change={change} metrics={metrics} href={link(change)} />
          ))}
        </tbody>
      ))}
    </Table>
  );
}
