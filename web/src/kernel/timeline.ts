// A kernel's history, arranged by build for the charts.
import type { MarkKind } from "../chart/plot";
import { distinct, finding, renaming, sentence } from "../format";
import type { Query } from "../route";
import type { History, Point, Series } from "../types";

export interface Track {
  series: Series;
  label: string;
  style: number;
  /** One for each build of the history; undefined where the build lacks the kernel. */
  points: (Point | undefined)[];
}

export interface Event {
  index: number;
  kind: MarkKind;
  text: string;
  /** For a regression. */
  track?: Track;
}

export interface Timeline {
  history: History;
  tracks: Track[];
  events: Event[];
  /** The track whose figures and cliffs are shown. */
  focus: Track;
  /** An index of the history's builds. */
  selected: number;
  fork: number | undefined;
}

const MOST_LINES_APART = 6;

/** Past a few lines no colours tell them apart, and all but the focused one recede. */
export function isCrowded(tracks: Track[]): boolean {
  return tracks.length > MOST_LINES_APART;
}

/** Without its folders, unless another file has the same name. */
function fileLabel({ source }: Series, all: Series[]): string {
  if (!source) return "unknown file";
  const base = (path: Series["source"]) => path?.replace(/.*[/\\]/, "");
  const clash = all.some((other) => other.source !== source && base(other.source) === base(source));
  return clash ? source : (base(source) ?? source);
}

function labelOf(series: Series, all: Series[]): string {
  const varies = (field: "name" | "family" | "source") =>
    all.some((other) => other[field] !== series[field]);
  const name = varies("family") ? series.name : series.name.replace(/^[^<]+(?=<)/, "");
  return [
    series.arch ?? "unknown architecture",
    varies("name") && name,
    varies("source") && fileLabel(series, all),
  ]
    .filter(Boolean)
    .join(" ");
}

export function tracksOf(history: History): Track[] {
  return history.series.map((series, style) => {
    const byBuild = new Map(series.points.map((point) => [point.build, point]));
    const points = history.builds.map((build) => byBuild.get(build.build));
    return { series, label: labelOf(series, history.series), style, points };
  });
}

export function lastIndex(track: Track): number {
  return track.points.findLastIndex((point) => point !== undefined);
}

export function pointBefore(track: Track, index: number): Point | undefined {
  return track.points.slice(0, index).findLast((point) => point !== undefined);
}

export function focusParams({ series }: Track): Query {
  return {
    focus: series.arch ?? undefined,
    focus_source: series.source ?? undefined,
    focus_key: series.key ?? undefined,
  };
}

/** The track that the URL asks for, or the nearest to it; among equals, the most recent. */
export function focusOf(tracks: Track[], query: Query): Track | undefined {
  const matches = (track: Track) =>
    Object.entries(focusParams(track)).filter(([name, value]) => value === query[name]).length;
  return [...tracks].sort((a, b) => matches(b) - matches(a) || lastIndex(b) - lastIndex(a))[0];
}

function toolkitEvents({ builds }: History): Event[] {
  const events: Event[] = [];
  let known: string | null = null;
  builds.forEach(({ toolkit }, index) => {
    if (toolkit !== null && known !== null && toolkit !== known)
      events.push({ index, kind: "toolkit", text: `${known} → ${toolkit}` });
    known = toolkit ?? known;
  });
  return events;
}

function trackEvents(track: Track): Event[] {
  return track.points.flatMap((point, index) => {
    const events: Event[] = [];
    if (point?.regression) {
      const kind = point.regression.severity === "fail" ? "fail" : "warn";
      events.push({ index, kind, text: finding(point.regression.message), track });
    }
    if (point?.renamed) {
      const { tier, from, doubtful } = point.renamed;
      const text = sentence(renaming(from, track.series.name, tier, doubtful));
      events.push({ index, kind: "rename", text });
    }
    return events;
  });
}

/** Newest first. A rename that several tracks share is listed once. */
export function eventsOf(history: History, tracks: Track[]): Event[] {
  const all = [...tracks.flatMap(trackEvents), ...toolkitEvents(history)];
  const unique = new Map(
    all.map((event) => [`${event.index} ${event.track?.style ?? ""} ${event.text}`, event]),
  );
  return [...unique.values()].sort((a, b) => b.index - a.index);
}

export function marksOf(events: Event[]): { x: number; kind: MarkKind }[] {
  return distinct(events.map((event) => event.kind)).flatMap((kind) => {
    const indices = events.filter((event) => event.kind === kind).map((event) => event.index);
    return distinct(indices).map((x) => ({ x, kind }));
  });
}

/** Where the branch's own builds begin, after the history that it forked from. */
export function forkIndex({ builds, branch }: History, defaultBranch: string): number | undefined {
  // The default branch holds other branches' builds by merging them, not by forking.
  if (branch === defaultBranch) return undefined;
  const index = builds.findLastIndex((build) => build.branch !== branch) + 1;
  return index > 0 && index < builds.length ? index : undefined;
}
