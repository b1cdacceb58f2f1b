// A kernel's history, arranged by build for the charts.
import type { Mark, MarkKind } from "../chart/plot";
import { count, finding, renaming, sentence } from "../format";
import type { Query } from "../route";
import type { History, Point, Regression, Series } from "../types";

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
  /** For a regression, or new code. */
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

/** Some projects tag every commit, which would bury the other events. */
const RELEASES_LISTED = 5;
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
  const varies = (field: "name" | "family" | "source" | "configuration") =>
    all.some((other) => other[field] !== series[field]);
  const name = varies("family") ? series.name : series.name.replace(/^[^<]+(?=<)/, "");
  return [
    series.arch ?? "unknown architecture",
    varies("name") && name,
    varies("configuration") && series.configuration,
    varies("source") && fileLabel(series, all),
  ]
    .filter(Boolean)
    .join(" ");
}

export function tracksOf(history: History): Track[] {
  const places = new Map(history.builds.map(({ build }, index) => [build, index]));
  return history.series.map((series, style) => {
    // The server sends one point for all the consecutive builds in which nothing changed.
    const points: Track["points"] = history.builds.map(() => undefined);
    for (const point of series.points) {
      const first = places.get(point.build) ?? 0;
      const later = {
        ...point,
        renamed: undefined,
        regression: undefined,
        code: point.fingerprint ? ("same" as const) : undefined,
      };
      history.builds.slice(first, first + (point.span ?? 1)).forEach(({ build, commit }, step) => {
        points[first + step] = step === 0 ? point : { ...later, build, commit };
      });
    }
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
    focus_configuration: series.configuration ?? undefined,
    focus_key: series.key ?? undefined,
  };
}

export function openRegressions({ series }: Track): Regression[] {
  return series.regressions.filter(({ status }) => status === "open");
}

/**
 * The track that the URL asks for, or the nearest to it. Among equals: one with this very key, one
 * that the selected build has or made worse, one with an open regression, the most recent.
 */
export function focusOf(tracks: Track[], query: Query, pattern: string): Track | undefined {
  const merits = [
    (track: Track) =>
      Object.entries(focusParams(track)).filter(([name, value]) => value && value === query[name])
        .length,
    ({ series }: Track) => [series.key, series.name].includes(pattern),
    ({ points }: Track) => points.some((point) => point && point.commit === query.at),
    ({ series }: Track) =>
      series.regressions.some(({ introduced }) => introduced.commit === query.at),
    (track: Track) => openRegressions(track).some(({ severity }) => severity === "fail"),
    (track: Track) => openRegressions(track).length > 0,
    lastIndex,
  ];
  const order = (a: Track, b: Track) =>
    merits.map((merit) => Number(merit(b)) - Number(merit(a))).find(Boolean) ?? 0;
  return [...tracks].sort(order)[0];
}

function releaseEvents({ builds }: History): Event[] {
  return builds.flatMap(({ tags }, index) =>
    tags.length ? { index, kind: "release", text: tags.join(", ") } : [],
  );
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

function codeEvents(track: Track): Event[] {
  return track.points.flatMap((point, index) => {
    if (point?.code !== "changed") return [];
    const [before, after] = [pointBefore(track, index), point].map((it) =>
      count(it?.instructions?.total),
    );
    const text =
      before === after ? `Still ${after} instructions` : `${before} → ${after} instructions`;
    return { index, kind: "code", text, track };
  });
}

/** Newest first. A rename that several tracks share is listed once. */
export function eventsOf(history: History, tracks: Track[], focus: Track): Event[] {
  const all = [
    ...(isCrowded(tracks) ? [focus] : tracks).flatMap(trackEvents),
    ...codeEvents(focus),
    ...toolkitEvents(history),
    ...releaseEvents(history).slice(-RELEASES_LISTED),
  ];
  const unique = new Map(
    all.map((event) => [`${event.index} ${event.track?.style ?? ""} ${event.text}`, event]),
  );
  return [...unique.values()].sort((a, b) => b.index - a.index);
}

export function marksOf(events: Event[]): Mark[] {
  const marks = events.flatMap(({ index: x, kind }) => (kind === "release" ? [] : { x, kind }));
  return [...new Map(marks.map((mark) => [`${mark.x} ${mark.kind}`, mark])).values()];
}

/** Where the branch's own builds begin, after the history that it forked from. */
export function forkIndex({ builds, branch }: History, defaultBranch: string): number | undefined {
  // The default branch holds other branches' builds by merging them, not by forking.
  if (branch === defaultBranch) return undefined;
  const index = builds.findLastIndex((build) => build.branch !== branch) + 1;
  return index > 0 && index < builds.length ? index : undefined;
}
