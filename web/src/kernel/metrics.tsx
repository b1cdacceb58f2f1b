// The figures that tables and charts of kernels show. The server's table of metrics lists them.
import { createContext, type ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { apiUrl, useApi } from "../api";
import { bytes, count, launchShape, limiters, percent, UNKNOWN } from "../format";
import type { Metric, Occupancy, Results, Usage } from "../types";
import { Loaded } from "../ui/states";

const FORMATS = { count, bytes, fraction: percent };

const MetricsContext = createContext<Metric[]>([]);

export function WithMetrics({ children }: { children: ComponentChildren }) {
  return (
    <Loaded from={useApi<Results["metric_table"]>(apiUrl("metrics"))}>
      {({ metrics }) => (
        <MetricsContext.Provider value={metrics}>{children}</MetricsContext.Provider>
      )}
    </Loaded>
  );
}

export function useMetrics(): Metric[] {
  return useContext(MetricsContext);
}

/** A table's columns: the headline metrics that any of its rows has. */
export function useColumns(rows: (Usage | null)[]): Metric[] {
  return useMetrics().filter(
    (metric) => metric.headline && rows.some((row) => figure(metric, row) !== null),
  );
}

export function figure({ id }: Metric, usage: Usage | null | undefined): number | null {
  const value = id === "occupancy" ? usage?.occupancy?.occupancy : usage?.[id as keyof Usage];
  return typeof value === "number" ? value : null;
}

export function formatOf(metric: Metric) {
  return FORMATS[metric.scale];
}

/**
 * The figure, preceded by the earlier one where that differs. A change for the worse is coloured
 * only if `alarming`, as most are harmless drift.
 */
export function Delta(props: {
  metric: Metric;
  before?: Usage | null;
  after?: Usage | null;
  alarming: boolean;
}) {
  const { metric } = props;
  const format = formatOf(metric);
  const [before, after] = [figure(metric, props.before), figure(metric, props.after)];
  if (!props.before || !props.after) return <>{format(after ?? before)}</>;
  if (before === after) return <span class="muted">{format(after)}</span>;
  const rose = before != null && after != null ? after > before : undefined;
  const better = rose === (metric.worse === "lower");
  const tone = better ? "pass" : props.alarming && rose !== undefined ? "fail" : undefined;
  return (
    <>
      <span class="muted">{format(before)} → </span>
      <strong class={tone}>
        {format(after)}
        {rose !== undefined && (
          <span class="trend" aria-hidden="true">
            {rose ? "▲" : "▼"}
          </span>
        )}
      </strong>
    </>
  );
}

/** Which GPU and block size a figure in a table is for. */
export function Launch({ occupancy }: { occupancy: Occupancy | null | undefined }) {
  if (!occupancy) return null;
  return (
    <div class="muted small" title={launchShape(occupancy)}>
      {occupancy.gpu}, {occupancy.block_size_source === "best" ? "best: " : ""}
      {occupancy.block_size} threads
    </div>
  );
}

export function Meter({ fraction }: { fraction: number }) {
  return (
    <span class="meter" aria-hidden="true">
      <span style={{ width: `${Math.min(1, fraction) * 100}%` }} />
    </span>
  );
}

export function OccupancyCell({ occupancy }: { occupancy: Occupancy | null | undefined }) {
  if (!occupancy) return <span class="muted">{UNKNOWN}</span>;
  return (
    <div title={`Limited by ${limiters(occupancy.limiters)}`}>
      {occupancy.blocks_per_sm === 0 ? (
        <strong class="fail">Cannot launch</strong>
      ) : (
        <div class="line">
          <Meter fraction={occupancy.occupancy} /> {percent(occupancy.occupancy)}
        </div>
      )}
      <Launch occupancy={occupancy} />
    </div>
  );
}

export function HeadroomCell({ occupancy }: { occupancy: Occupancy | null | undefined }) {
  const { registers_to_lose: lose, registers_to_gain: gain } = occupancy?.headroom ?? {};
  if (lose == null && gain == null) return <span class="muted">{UNKNOWN}</span>;
  return (
    <>
      {lose != null && <div class={lose === 1 ? "warn" : ""}>Drops at +{lose}</div>}
      {gain != null && <div class="muted small">Rises at −{gain}</div>}
    </>
  );
}
