import { useMemo } from "preact/hooks";
import { Chart, LineSwatch, MarkIcon, type ChartControls, type Zoom } from "../chart/chart";
import { buildAxis, MARKS, type Plot } from "../chart/plot";
import { distinct, launchShape, percent, shortBytes } from "../format";
import { pushQuery, replaceQuery, type Query } from "../route";
import type { History, Point } from "../types";
import { Select } from "../ui/controls";
import { InstructionCharts } from "./instructions";
import { formatOf, GPU_TIME, useMetrics, type Quantity } from "./metrics";
import { figure } from "./select";
import { focusParams, isCrowded, lastIndex, marksOf, type Timeline, type Track } from "./timeline";

const CLIFF_LABELS_PX = 80;

export function selectBuild(history: History, index: number, track?: Track): void {
  const build = history.builds[index];
  if (build) replaceQuery({ at: build.commit, ...(track && focusParams(track)) });
}

/** These have a row each, and the other charts share theirs. */
function isMajor({ id }: Quantity): boolean {
  return id === "registers" || id === "occupancy";
}

/** What all charts of the page have in common. */
function frameOf({ history, events, fork }: Timeline): Omit<Plot, "lines" | "formatY"> {
  const axis = buildAxis(history.builds);
  return {
    ...axis,
    marks: [...(axis.marks ?? []), ...marksOf(events)],
    band: fork === undefined ? undefined : { x: fork - 0.5, label: history.branch },
  };
}

function timeInterval(point: Point | undefined): [number, number] | undefined {
  const { gpu_time: time, time: measured } = point ?? {};
  if (!time || !measured) return undefined;
  return [(time * measured.low) / measured.ratio, (time * measured.high) / measured.ratio];
}

function plotOf(metric: Quantity, timeline: Timeline): Plot {
  const { tracks, focus } = timeline;
  const cliffs = focus.series.cliffs.map(({ registers, occupancy }) => ({
    y: registers,
    label: `≤ ${registers}: ${percent(occupancy)}`,
  }));
  return {
    ...frameOf(timeline),
    lines: tracks
      .map(({ label, style, points }) => ({
        label,
        style,
        faint: isCrowded(tracks) && style !== focus.style,
        values: points.map((point) => figure(metric, point)),
        intervals: metric === GPU_TIME ? points.map(timeInterval) : undefined,
      }))
      .sort((a, b) => Number(b.faint) - Number(a.faint)),
    formatY: metric.scale === "bytes" ? shortBytes : formatOf(metric),
    fraction: metric.scale === "fraction",
    fitted: metric.id === "registers",
    sampled: metric === GPU_TIME,
    guides: metric.id === "registers" ? cliffs : undefined,
  };
}

function zoomOf({ builds }: History, query: Query): Zoom | undefined {
  const from = builds.findIndex((build) => build.commit === query.from);
  const to = builds.findIndex((build) => build.commit === query.to);
  return from >= 0 && to > from ? [from, to] : undefined;
}

function setZoom({ builds }: History, zoom: Zoom | undefined): void {
  pushQuery({ from: zoom && builds[zoom[0]]?.commit, to: zoom && builds[zoom[1]]?.commit });
}

function Trend(props: {
  metric: Quantity;
  timeline: Timeline;
  controls: ChartControls;
  note?: string;
  alone: boolean;
}) {
  const { metric, timeline } = props;
  const { history, focus } = timeline;
  const plot = useMemo(() => plotOf(metric, timeline), [history, focus]);
  const major = isMajor(metric);
  return (
    <Chart
      title={metric.label}
      note={props.note}
      plot={plot}
      height={metric.id === "registers" ? 270 : major ? 170 : 150}
      rightMargin={major || props.alone ? CLIFF_LABELS_PX : undefined}
      {...props.controls}
    />
  );
}

/** Why a metric needs no chart, if it needs none. */
function flatness(metric: Quantity, tracks: Track[]): string | undefined {
  const values = tracks.flatMap(({ series }) =>
    series.points.map((point) => figure(metric, point)),
  );
  if (values.every((value) => value == null)) return "unknown";
  if (values.some(Boolean) || isMajor(metric)) return undefined;
  return values.includes(null) ? "none, where known" : "none in any build";
}

function LineChoice({ tracks, focus }: Timeline) {
  const choose = (track: Track | undefined) => track && replaceQuery(focusParams(track));
  if (isCrowded(tracks))
    return (
      <Select
        label={`Highlight one of ${tracks.length} lines`}
        value={String(focus.style)}
        options={tracks.map(({ style, label }) => [String(style), label])}
        onChange={(style) => choose(tracks[Number(style)])}
      />
    );
  return (
    <>
      {tracks.map((track) => (
        <button
          key={track.style}
          aria-pressed={track === focus}
          title="Show this line's cliffs and figures"
          onClick={() => choose(track)}
        >
          <LineSwatch style={track.style} /> <span class="clip">{track.label}</span>
        </button>
      ))}
    </>
  );
}

function Charts({ timeline, zoom }: { timeline: Timeline; zoom: Zoom | undefined }) {
  const { history, tracks, focus, selected } = timeline;
  const frame = useMemo(() => frameOf(timeline), [history, focus]);
  const controls: ChartControls = {
    group: "history",
    selected,
    zoom,
    onPick: (index) => selectBuild(history, index),
    onZoom: (range) => setZoom(history, range),
  };
  const isTimed = tracks.some(({ series }) => series.points.some((point) => point.gpu_time));
  const metrics = [
    ...useMetrics().filter(({ headline }) => headline),
    ...(isTimed ? [GPU_TIME] : []),
  ];
  const flat = useMemo(
    () => new Map(metrics.map((metric) => [metric, flatness(metric, tracks)])),
    [tracks],
  );
  const shape = focus.points[lastIndex(focus)]?.occupancy;
  const cliffs = shape ? `with the occupancy cliffs on ${launchShape(shape)}` : undefined;
  const minor = metrics.filter((metric) => !isMajor(metric));
  // A small chart with its row to itself lines up with those above.
  const alone = minor.filter((metric) => !flat.get(metric)).length === 1;
  const chart = (metric: Quantity) =>
    !flat.get(metric) && (
      <Trend
        key={metric.id}
        metric={metric}
        timeline={timeline}
        controls={controls}
        note={metric.id === "registers" ? cliffs : undefined}
        alone={alone}
      />
    );
  return (
    <>
      {metrics.filter(isMajor).map(chart)}
      <div class="chart-grid">{minor.map(chart)}</div>
      <InstructionCharts track={focus} frame={frame} controls={controls} />
      <div class="facts">
        {[...flat].map(
          ([metric, reason]) =>
            reason && (
              <span key={metric.id}>
                <strong>{metric.label}:</strong> {reason}
              </span>
            ),
        )}
      </div>
    </>
  );
}

function Legend(timeline: Timeline) {
  const { events, history, fork } = timeline;
  return (
    <div class="legend">
      <LineChoice {...timeline} />
      {distinct(events.map((event) => event.kind)).map((kind) => (
        <span key={kind} class="line muted small">
          <MarkIcon kind={kind} /> {MARKS[kind].label}
        </span>
      ))}
      {fork !== undefined && (
        <span class="line muted small">
          <span class="shade" /> <span class="clip">Only on {history.branch}</span>
        </span>
      )}
    </div>
  );
}

export function Trends({ timeline, query }: { timeline: Timeline; query: Query }) {
  const { history, selected } = timeline;
  const zoom = zoomOf(history, query);
  const last = history.builds.length - 1;

  const zoomIn = () => {
    const [from, to] = zoom ?? [0, last];
    const reach = Math.max(1, Math.floor((to - from) / 4));
    setZoom(history, [Math.max(0, selected - reach), Math.min(last, selected + reach)]);
  };
  const keys: Partial<Record<string, () => void>> = {
    ArrowLeft: () => selectBuild(history, selected - 1),
    ArrowRight: () => selectBuild(history, selected + 1),
    Home: () => selectBuild(history, 0),
    End: () => selectBuild(history, last),
    "+": zoomIn,
    "-": () => setZoom(history, undefined),
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const action = keys[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  };

  return (
    <section class="card" aria-label="Trends">
      <div class="card-head">
        <Legend {...timeline} />
        <div class="card-aside">
          {zoom && <button onClick={() => setZoom(history, undefined)}>Reset zoom</button>}
          {last > 2 && <button onClick={zoomIn}>Zoom in</button>}
        </div>
      </div>
      <div
        class="card-body stack"
        tabIndex={0}
        role="group"
        aria-label="Charts"
        onKeyDown={onKeyDown}
      >
        <Charts timeline={timeline} zoom={zoom} />
        <p class="muted small">
          Click a build to inspect it, drag to zoom. Keys: <kbd>←</kbd> <kbd>→</kbd> step through
          builds, <kbd>+</kbd> <kbd>-</kbd> zoom.
        </p>
      </div>
    </section>
  );
}
