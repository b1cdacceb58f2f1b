// What a chart shows, apart from how it is drawn.
import { day, shortCommit } from "../format";

export interface Line {
  label: string;
  /** Picks the colour and the dashes, so that a line looks the same in every chart. */
  style: number;
  values: (number | null)[];
  /** For each value that was measured, the interval that the true one lies in. */
  intervals?: ([low: number, high: number] | undefined)[];
  /** One of a crowd: drawn faintly, and left out of the tooltip. */
  faint?: boolean;
}

export type MarkKind = "fail" | "warn" | "code" | "rename" | "toolkit" | "release";

export interface Mark {
  x: number;
  kind: MarkKind;
  label?: string;
}

export interface Plot {
  /** Ascending whole numbers. */
  xs: number[];
  /** Later ones are drawn on top. */
  lines: Line[];
  /** May have two lines. */
  formatX: (x: number) => string;
  formatY: (y: number) => string;
  /** The heading of the tooltip at an index of `xs`. */
  describe: (index: number) => string;
  /** A share from 0 to 1, where the values are otherwise whole numbers. */
  fraction?: boolean;
  /** The axis spans just the values, where it otherwise starts at zero. */
  fitted?: boolean;
  /** A value holds up to its x, where it otherwise holds from its x on. */
  holdsUpTo?: boolean;
  /** Only some builds have a value, and the line joins them. */
  sampled?: boolean;
  /** The distances between ticks to choose from. */
  xSteps?: number[];
  /** Labelled levels. The axis reaches to the nearest one above and below the lines. */
  guides?: { y: number; label: string }[];
  marks?: Mark[];
  /** Shades everything from an x on. */
  band?: { x: number; label: string };
}

/** The first index whose x is at least `x`, or -1. */
export function indexAt(plot: Plot, x: number): number {
  return plot.xs.findIndex((candidate) => candidate >= x);
}

const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3], [4, 4], [12, 5]];

export function lineStyle(style: number): { color: string; dash: number[] } {
  const cycle = Math.floor(style / DASHES.length);
  return {
    color: `--line-${style % DASHES.length}`,
    dash: DASHES[(style + cycle) % DASHES.length] ?? [],
  };
}

export const MARKS: Record<MarkKind, { label: string; color: string; shape: string }> = {
  fail: { label: "Regression", color: "--fail", shape: "M0 -5.5L6 5H-6z" },
  warn: { label: "Warning", color: "--warn", shape: "M0 5.5L6 -5H-6z" },
  code: {
    label: "Code changed",
    color: "--text",
    shape: "M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0 -7 0",
  },
  rename: { label: "Renamed", color: "--muted", shape: "M0 -5.5L5.5 0L0 5.5L-5.5 0z" },
  toolkit: { label: "Toolkit changed", color: "--accent", shape: "M-4 -4h8v8h-8z" },
  release: { label: "Release", color: "--pass", shape: "M-4 -5.5H5L2 -2L5 1.5H-2.5V5.5H-4z" },
};

/** Builds stand in commit order, evenly spaced whatever the time between them. */
export function buildAxis(
  builds: { commit: string; time: string; subject?: string | null; tags: string[] }[],
): Pick<Plot, "xs" | "formatX" | "describe" | "marks"> {
  const words = (index: number) => {
    const build = builds[index];
    return build
      ? [shortCommit(build.commit).slice(0, 12), day(build.time), ...build.tags, build.subject]
      : [];
  };
  return {
    xs: builds.map((_, index) => index),
    marks: builds.flatMap(({ tags: [label] }, x) => (label ? { x, kind: "release", label } : [])),
    formatX: (index) => words(index).slice(0, 2).join("\n"),
    describe: (index) => words(index).filter(Boolean).join(" · "),
  };
}
