// A kernel's instructions, counted by class.
import { useMemo } from "preact/hooks";
import { Chart, LineSwatch, type ChartControls } from "../chart/chart";
import type { Plot } from "../chart/plot";
import { count } from "../format";
import type { Usage } from "../types";
import type { Track } from "./timeline";

type Counts = NonNullable<Usage["instructions"]>;

const CLASSES = Object.entries({
  total: "Instructions",
  fp64: "FP64",
  tensor: "Tensor",
  global_loads: "Global loads",
  global_stores: "Global stores",
  global_atomics: "Global atomics",
  shared: "Shared accesses",
  local: "Local accesses",
  calls: "Calls",
  barriers: "Barriers",
}) as [keyof Counts, string][];

/** The classes whose counts differ. */
export function InstructionChanges(props: { before?: Usage | null; after?: Usage | null }) {
  const [before, after] = [props.before?.instructions, props.after?.instructions];
  const moved = CLASSES.filter(([name]) => before && after && before[name] !== after[name]);
  if (moved.length === 0) return null;
  return (
    <ul class="facts small" aria-label="Instructions that changed">
      {moved.map(([name, label]) => (
        <li key={name}>
          {label} {count(before?.[name])} → <strong>{count(after?.[name])}</strong>
        </li>
      ))}
    </ul>
  );
}

/** The total has a chart of its own, since it would flatten the classes. `frame` is memoised. */
export function InstructionCharts(props: {
  track: Track;
  frame: Omit<Plot, "lines" | "formatY">;
  controls: ChartControls;
}) {
  const { track, frame, controls } = props;
  const [total, mix] = useMemo(() => {
    const lines = CLASSES.map(([name, label], index) => ({
      label,
      style: Math.max(0, index - 1),
      values: track.points.map((point) => point?.instructions?.[name] ?? null),
    })).filter(({ values }) => values.some(Boolean));
    const plot = (some: typeof lines): Plot => ({ ...frame, lines: some, formatY: count });
    return [plot(lines.slice(0, 1)), plot(lines.slice(1))] as const;
  }, [track, frame]);
  if (total.lines.length === 0) return null;
  return (
    <div class="chart-grid">
      <Chart {...controls} title="Instructions" note={track.label} plot={total} height={170} />
      {mix.lines.length > 0 && (
        <div>
          <Chart {...controls} title="Instruction mix" note={track.label} plot={mix} height={170} />
          <ul class="facts small">
            {mix.lines.map(({ label, style }) => (
              <li key={label} class="line">
                <LineSwatch style={style} /> {label}
              </li>
            ))}
          </ul>
        </div>
      )}
    </div>
  );
}
