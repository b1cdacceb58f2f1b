// The figures that tables and charts of kernels show. The server's table of metrics lists them.
import { createContext, type ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { apiUrl, useApi } from "../api";
import { bytes, count, launchShape, limiters, microseconds, percent, UNKNOWN } from "../format";
import type { Metric, Occupancy, Results, Usage } from "../types";
import { Loaded } from "../ui/states";
import { figure } from "./select";

const FORMATS = { count, bytes, fraction: percent, time: microseconds };

/** A metric of the table, or what a profile measured. */
export type Quantity = Pick<Metric, "id" | "label" | "worse"> & { scale: keyof typeof FORMATS };

export const GPU_TIME: Quantity = {
  id: "gpu_time",
  label: "Measured time per launch",
  worse: "higher",
  scale: "time",
};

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

/**
 * A table's columns: the headline metrics that any of its rows has. Dynamic shared memory follows
 * the static, where a row is launched with some, as most JIT kernels are.
 */
export function useColumns(rows: (Usage | null)[]): Metric[] {
  const all = useMetrics();
  const dynamic = all.filter(
    (metric) =>
      metric.id === "dynamic_smem" && !metric.headline && rows.some((row) => figure(metric, row)),
  );
  return all.flatMap((metric) => [
    ...(metric.headline && rows.some((row) => figure(metric, row) !== null) ? [metric] : []),
    ...(metric.id === "static_smem" ? dynamic : []),
  ]);
}

/** A column's heading, which may wrap anywhere but inside its brackets. */
export function headingOf({ label }: Metric): string {
  return label.replace(/\(.*\)/, (aside) => aside.replaceAll(" ", "\u00a0"));
}

export function formatOf(metric: Quantity) {
  return FORMATS[metric.scale];
}

interface Pair<T> {
  metric: Quantity;
  before?: T | null;
  after?: T | null;
  /** A change for the worse is coloured only then, as most are harmless drift. */
  alarming: boolean;
}

/** A kernel's figure, preceded by the earlier one where that differs. */
export function Delta({ before, after, ...rest }: Pair<Usage>) {
  const { metric } = rest;
  if (!before || !after) return <>{formatOf(metric)(figure(metric, after ?? before))}</>;
  return <Movement {...rest} before={figure(metric, before)} after={figure(metric, after)} />;
}

export function Movement({ metric, before, after, alarming }: Pair<number>) {
  const format = formatOf(metric);
  if (before === after) return <span class="muted">{format(after)}</span>;
  const rose = before != null && after != null ? after > before : undefined;
  const better = rose === (metric.worse === "lower");
  const tone = better ? "pass" : alarming && rose !== undefined ? "fail" : undefined;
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
      {occupancy.unusable_gpu && <div class="warn">not for {occupancy.unusable_gpu}</div>}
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
