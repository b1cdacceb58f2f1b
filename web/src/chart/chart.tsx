import type { ComponentChildren } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { ThemeContext } from "../theme";
import { plotOptions } from "./draw";
import { indexAt, lineStyle, MARKS, type MarkKind, type Plot } from "./plot";

/** The first and last index shown. */
export type Zoom = [number, number];

interface Props {
  title: string;
  note?: ComponentChildren;
  /** Memoised: another object builds the chart anew. */
  plot: Plot;
  height: number;
  rightMargin?: number;
  /** Charts of one group share their cursor. */
  group?: string;
  /** The x to highlight. */
  selected?: number;
  zoom?: Zoom;
  onPick?: (index: number) => void;
  onZoom?: (zoom: Zoom | undefined) => void;
}

/** What the charts of one page share. */
export type ChartControls = Pick<Props, "group" | "selected" | "zoom" | "onPick" | "onZoom">;

const LEAST_DRAG_PX = 8;

export function LineSwatch({ style }: { style: number }) {
  const { color, dash } = lineStyle(style);
  return (
    <svg class="swatch" viewBox="0 0 24 8" aria-hidden="true">
      <path d="M0 4h24" stroke={`var(${color})`} stroke-dasharray={dash.join(" ")} />
    </svg>
  );
}

export function MarkIcon({ kind }: { kind: MarkKind }) {
  return (
    <svg class="mark" viewBox="-6 -6 12 12" aria-hidden="true">
      <path d={MARKS[kind].shape} fill={`var(${MARKS[kind].color})`} />
    </svg>
  );
}

function xRange({ xs }: Plot, [from, to]: Zoom = [0, xs.length - 1]) {
  const [first, last] = [xs[from] ?? 0, xs[to] ?? 0];
  const margin = Math.max(0.3, (last - first) * 0.015);
  return { min: first - margin, max: last + margin };
}

/** What a screen reader gets in place of the picture. */
function summary({ title, plot, selected }: Props): string {
  const index = selected === undefined ? plot.xs.length - 1 : indexAt(plot, selected);
  const values = plot.lines.flatMap(({ label, values: { [index]: value } }) =>
    value == null ? [] : `${label} ${plot.formatY(value)}`,
  );
  return `${title}. ${plot.describe(index)}: ${values.join(", ") || "no value"}`;
}

function Tooltip({ plot, index, left }: { plot: Plot; index: number; left: number }) {
  return (
    <div class={`tooltip ${left > 0.5 ? "before" : "after"}`} style={{ left: `${left * 100}%` }}>
      <div class="clip">{plot.describe(index)}</div>
      {plot.lines.map(({ label, style, faint, values: { [index]: value } }) =>
        value == null || faint ? null : (
          <div key={style} class="line">
            <LineSwatch style={style} />
            <span class="clip muted">{label}</span>
            <strong>{plot.formatY(value)}</strong>
          </div>
        ),
      )}
    </div>
  );
}

export function Chart(props: Props) {
  const { plot, height, rightMargin = 32, group, selected, zoom } = props;
  const theme = useContext(ThemeContext);
  const host = useRef<HTMLDivElement>(null);
  const drawn = useRef<uPlot>(null);
  const latest = useRef(props);
  latest.current = props;
  const [hover, setHover] = useState<{ index: number; left: number }>();

  useLayoutEffect(() => {
    const element = host.current;
    if (!element) return;
    const options = plotOptions(plot, { rightMargin, selected: () => latest.current.selected });
    const showTooltip = (chart: uPlot) => {
      const { idx: index, left = 0 } = chart.cursor;
      const share = (left + chart.over.offsetLeft) / chart.width;
      setHover(index != null && chart.over.matches(":hover") ? { index, left: share } : undefined);
    };
    const zoomToSelection = (chart: uPlot) => {
      const { left, width } = chart.select;
      const [from, to] = [chart.posToIdx(left), chart.posToIdx(left + width)];
      chart.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
      if (to > from) latest.current.onZoom?.([from, to]);
    };
    const chart = new uPlot(
      {
        ...options,
        width: element.clientWidth,
        height,
        cursor: {
          y: false,
          drag: { x: Boolean(latest.current.onZoom), setScale: false, dist: LEAST_DRAG_PX },
          bind: { dblclick: () => () => (latest.current.onZoom?.(undefined), null) },
          sync: group
            ? { key: group, filters: { pub: (type) => type === "mousemove" } }
            : undefined,
        },
        hooks: { ...options.hooks, setCursor: [showTooltip], setSelect: [zoomToSelection] },
      },
      [plot.xs, ...plot.lines.map((line) => line.values)],
      element,
    );
    chart.over.addEventListener("click", ({ clientX }) =>
      latest.current.onPick?.(chart.posToIdx(clientX - chart.over.getBoundingClientRect().left)),
    );
    const resizing = new ResizeObserver(() =>
      chart.setSize({ width: element.clientWidth, height }),
    );
    resizing.observe(element);
    drawn.current = chart;
    return () => {
      resizing.disconnect();
      chart.destroy();
    };
  }, [plot, height, rightMargin, group, theme]);

  // Setting the scale also repaints the selection.
  useLayoutEffect(
    () => drawn.current?.setScale("x", xRange(plot, zoom)),
    [plot, height, rightMargin, group, theme, selected, zoom?.[0], zoom?.[1]],
  );

  return (
    <figure class={`chart ${props.onPick ? "pickable" : ""}`}>
      <figcaption>
        <strong>{props.title}</strong> <span class="muted small">{props.note}</span>
      </figcaption>
      <div class="chart-area">
        <div ref={host} role="img" aria-label={summary(props)} style={{ height: `${height}px` }} />
        {hover && <Tooltip plot={plot} {...hover} />}
      </div>
    </figure>
  );
}
