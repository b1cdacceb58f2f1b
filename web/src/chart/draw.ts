// Translates a plot into uPlot's options, and paints what uPlot does not.
import uPlot from "uplot";
import { indexAt, lineStyle, MARKS, type Mark, type Plot } from "./plot";

const FONT_PX = 11;
const MARK_ROW_PX = 20;
const RELEASE_SPACING_PX = 24;
const AXIS_PX = 64;
const LABEL_LETTERS = 16;
const LABEL_GAP_PX = 14;
const DOT_SPACING_PX = 12;
const WHOLE_STEPS = [1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8].flatMap((n) => [n, 2 * n, 5 * n]);

function color(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(name);
}

function font(scale = 1): string {
  return `${FONT_PX * scale}px ${getComputedStyle(document.body).fontFamily}`;
}

/** Paints in CSS pixels, with the origin at the plotting area's top left. */
function paint(
  chart: uPlot,
  painter: (context: CanvasRenderingContext2D, width: number, height: number) => void,
): void {
  const { ctx: context, bbox } = chart;
  context.save();
  context.translate(bbox.left, bbox.top);
  context.scale(uPlot.pxRatio, uPlot.pxRatio);
  context.font = font();
  context.lineWidth = 1;
  context.setLineDash([]);
  context.textBaseline = "middle";
  context.textAlign = "left";
  painter(context, bbox.width / uPlot.pxRatio, bbox.height / uPlot.pxRatio);
  context.restore();
}

function rule(context: CanvasRenderingContext2D, path: string, tone: string, dash: number[]): void {
  context.strokeStyle = color(tone);
  context.setLineDash(dash);
  context.stroke(new Path2D(path));
}

function paintBand(chart: uPlot, { band }: Plot): void {
  if (!band) return;
  paint(chart, (context, width, height) => {
    const left = Math.max(0, chart.valToPos(band.x, "x"));
    if (left >= width) return;
    context.fillStyle = color("--band");
    context.fillRect(left, 0, width - left, height);
    context.fillStyle = color("--muted");
    const labelWidth = context.measureText(band.label).width;
    context.fillText(band.label, Math.min(left + 6, width - labelWidth - 4), height - 9);
  });
}

function paintGuides(chart: uPlot, { guides = [] }: Plot): void {
  paint(chart, (context, width, height) => {
    let labelled = Infinity;
    for (const guide of [...guides].sort((a, b) => a.y - b.y)) {
      const y = Math.round(chart.valToPos(guide.y, "y")) + 0.5;
      if (y < 0 || y > height) continue;
      rule(context, `M0 ${y}H${width + 4}`, "--cliff", [3, 3]);
      if (labelled - y < LABEL_GAP_PX) continue;
      context.fillStyle = color("--text");
      context.fillText(guide.label, width + 8, y);
      labelled = y;
    }
  });
}

/** Where releases crowd each other, the later ones are kept. */
function marksWithRoom(chart: uPlot, { marks = [] }: Plot): Mark[] {
  let taken = Infinity;
  const hasRoom = ({ kind, x }: Mark) => {
    const place = chart.valToPos(x, "x");
    if (kind !== "release") return true;
    if (taken - place < RELEASE_SPACING_PX) return false;
    taken = place;
    return true;
  };
  return [...marks].reverse().filter(hasRoom).reverse();
}

function paintMarks(chart: uPlot, plot: Plot): void {
  const marks = marksWithRoom(chart, plot);
  paint(chart, (context, width, height) => {
    // A label stands left of its mark, if no other mark or label is there.
    const xs = marks.map((mark) => chart.valToPos(mark.x, "x"));
    for (const mark of marks) {
      const x = Math.round(chart.valToPos(mark.x, "x"));
      if (x < 0 || x > width) continue;
      const together = marks.filter((other) => other.x === mark.x);
      const place = together.indexOf(mark);
      const { color: tone, shape } = MARKS[mark.kind];
      context.save();
      context.globalAlpha = 0.35;
      if (place === 0) rule(context, `M${x + 0.5} -3V${height}`, tone, []);
      context.globalAlpha = 1;
      context.translate(x + (place - (together.length - 1) / 2) * 13, -MARK_ROW_PX / 2);
      context.fillStyle = color(tone);
      context.fill(new Path2D(shape));
      context.restore();
      if (!mark.label) continue;
      const right = x - together.length * 7;
      const label =
        mark.label.length > LABEL_LETTERS ? `…${mark.label.slice(-LABEL_LETTERS)}` : mark.label;
      const left = right - context.measureText(label).width;
      if (left < -AXIS_PX || xs.some((other) => other > left - 16 && other < x - 1)) continue;
      context.fillStyle = color("--text");
      context.fillText(label, left, -MARK_ROW_PX / 2);
    }
  });
}

function paintIntervals(chart: uPlot, { xs, lines }: Plot): void {
  paint(chart, (context, width) => {
    for (const { intervals = [], style, faint } of lines)
      intervals.forEach((interval, index) => {
        const x = chart.valToPos(xs[index] ?? 0, "x");
        if (!interval || faint || x < 0 || x > width) return;
        const [low = 0, high = 0] = interval.map((y) => Math.max(0, chart.valToPos(y, "y")));
        const whisker = `M${x - 4} ${low}h8M${x} ${low}V${high}M${x - 4} ${high}h8`;
        rule(context, whisker, lineStyle(style).color, []);
      });
  });
}

function paintSelection(chart: uPlot, plot: Plot, selected: number | undefined): void {
  if (selected === undefined) return;
  const index = indexAt(plot, selected);
  paint(chart, (context, width, height) => {
    const x = chart.valToPos(selected, "x");
    if (x < 0 || x > width) return;
    context.fillStyle = color("--selection");
    context.fillRect(x - 5, 0, 10, height);
    for (const line of plot.lines) {
      const value = line.values[index];
      if (value == null || line.faint) continue;
      context.beginPath();
      context.arc(x, chart.valToPos(value, "y"), 4.5, 0, 2 * Math.PI);
      context.fillStyle = color("--surface");
      context.strokeStyle = color(lineStyle(line.style).color);
      context.lineWidth = 2.5;
      context.fill();
      context.stroke();
    }
  });
}

function yRange(plot: Plot, min: number | null, max: number | null): [number, number] {
  if (min === null || max === null) return [0, 1];
  if (!plot.fitted) {
    const tops = plot.lines.flatMap(({ intervals = [] }) => intervals.map((it) => it?.[1] ?? 0));
    return plot.fraction ? [0, 1.04] : [Math.min(0, min), Math.max(1, max, ...tops) * 1.12];
  }
  if (plot.fraction) return [Math.max(0, min - 0.03), Math.min(1.005, max + 0.03)];
  const levels = (plot.guides ?? []).map((guide) => guide.y);
  const below = levels.filter((y) => y < min && y >= min / 2);
  const above = levels.filter((y) => y >= max && y <= max * 2);
  const low = below.length ? Math.max(...below) : min;
  const high = above.length ? Math.min(...above) : max;
  const margin = Math.max(2, (high - low) * 0.1);
  return [Math.max(0, low - margin), high + margin];
}

export function plotOptions(
  plot: Plot,
  { rightMargin, selected }: { rightMargin: number; selected: () => number | undefined },
): Omit<uPlot.Options, "width" | "height"> {
  const axis = { stroke: color("--muted"), font: font(), ticks: { show: false }, gap: 6 };
  return {
    padding: [plot.marks?.length ? MARK_ROW_PX : 8, rightMargin, 0, 0],
    legend: { show: false },
    scales: {
      x: { time: false, range: (_, min, max) => [min, max] },
      y: { range: (_, min, max) => yRange(plot, min, max) },
    },
    axes: [
      {
        ...axis,
        size: plot.formatX(0).includes("\n") ? 40 : 26,
        lineGap: 1.3,
        space: plot.xSteps ? 48 : 100,
        incrs: plot.xSteps ?? WHOLE_STEPS,
        grid: { show: false },
        values: (_, ticks) => ticks.map(plot.formatX),
      },
      {
        ...axis,
        size: AXIS_PX,
        space: 22,
        incrs: plot.fraction ? [0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1] : WHOLE_STEPS,
        grid: { stroke: color("--grid"), width: 1 },
        values: (_, ticks) => ticks.map(plot.formatY),
      },
    ],
    series: [
      {},
      ...plot.lines.map((line): uPlot.Series => {
        const { color: tone, dash } = lineStyle(line.style);
        const stroke = color(line.faint ? "--control" : tone);
        const known = line.values.filter((value) => value !== null).length;
        return {
          stroke,
          width: line.faint ? 1 : 2,
          dash: line.faint ? [] : dash.map((length) => length * uPlot.pxRatio),
          paths: uPlot.paths.stepped?.({ align: plot.holdsUpTo ? -1 : 1 }),
          spanGaps: plot.sampled,
          points: {
            size: 5,
            fill: stroke,
            show: ({ width }, _, from, to) =>
              !plot.xSteps && !line.faint && Math.min(known, to - from) * DOT_SPACING_PX < width,
          },
        };
      }),
    ],
    hooks: {
      drawAxes: [
        (chart) => paintBand(chart, plot),
        (chart) => paintGuides(chart, plot),
        (chart) => paintMarks(chart, plot),
      ],
      draw: [
        (chart) => paintIntervals(chart, plot),
        (chart) => paintSelection(chart, plot, selected()),
      ],
    },
  };
}
