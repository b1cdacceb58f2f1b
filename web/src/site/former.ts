// What a static site knows of the kernels that a build no longer has: their histories.
import { searchFor } from "../kernel/select";
import type { Build, History, Kernels, Series } from "../types";
import { siteFile } from "./files";
import { stored } from "./stored";

const FORMER_KERNELS_SHOWN = 20;

/** The history of the build's branch, or else of the default branch, which may have merged it. */
export async function historyAround({ branch, variant }: Build): Promise<History | undefined> {
  const { default_branch: fallback } = await stored("project");
  const scope = [branch, fallback]
    .map((name) => ({ branch: name, variant }))
    .find((it) => siteFile("history", it));
  return scope && stored("history", scope);
}

/** Each name that the kernel had, with the place of the last build that had it. */
function namesOf(series: Series, places: Map<number, number>) {
  const { points, key, family, arch, source, configuration } = series;
  return points.flatMap((point, index) => {
    const next = points[index + 1];
    const last = (places.get(point.build) ?? 0) + (point.span ?? 1) - 1;
    if (!next) return { kernel: series, last };
    const name = next.renamed?.from;
    const kernel = { name: name ?? "", key, family, arch, source, configuration };
    return name && name !== series.name ? { kernel, last } : [];
  });
}

export async function formerKernels(table: Kernels, search?: string): Promise<Kernels["former"]> {
  const { build } = table;
  const history = await historyAround(build);
  if (!history) return [];
  const places = new Map(history.builds.map((it, place) => [it.build, place]));
  const now =
    places.get(build.build) ?? history.builds.findLastIndex((it) => it.time <= build.time);
  const present = new Set(table.kernels.map(({ name, arch }) => `${name} ${arch ?? ""}`));
  const isFound = searchFor(search);
  return history.series
    .flatMap((series) => namesOf(series, places))
    .filter(
      ({ kernel, last }) =>
        last < now && !present.has(`${kernel.name} ${kernel.arch ?? ""}`) && isFound(kernel),
    )
    .sort((a, b) => b.last - a.last)
    .slice(0, FORMER_KERNELS_SHOWN)
    .map(({ kernel, last }) => ({ ...kernel, last_seen: { ...build, ...history.builds[last] } }));
}
