// Answers the dashboard's requests from a static site's files, which hold each list whole.
import { ApiError } from "../error";
import { runs } from "../format";
import { searchFor, selectKernels } from "../kernel/select";
import { parseRoute, pick, type Query } from "../route";
import type { Build, Change, Check, Regression, Results } from "../types";
import { loadAnswer, siteFile } from "./files";

type Stored = Omit<Results, "check"> & { check: Check; metrics: Results["metric_table"] };

const NOT_HELD = "This static site does not hold that. Ask the ptxtrack command, or a server.";

async function stored<K extends keyof Stored>(operation: K, params: Query): Promise<Stored[K]> {
  const file = siteFile(operation, params);
  if (!file) throw new ApiError(NOT_HELD, 404);
  const answer = await loadAnswer(file);
  if (!answer) throw new ApiError(`The site's file ${file} did not load. Reload the page.`, 0);
  return answer as Stored[K];
}

function paged<T>(rows: T[], { offset = "0", limit }: Query): T[] {
  return rows.slice(Number(offset), limit ? Number(offset) + Number(limit) : undefined);
}

/** Whether the row has the query's value for each of these names that the query gives. */
function agrees<T>(row: T, query: Query, ...names: (keyof T & string)[]): boolean {
  return names.every((name) => query[name] === undefined || query[name] === (row[name] ?? ""));
}

function isCalled(build: Build, commit: string | undefined): boolean {
  return commit === undefined || build.commit.startsWith(commit) || build.tags.includes(commit);
}

async function builds(query: Query): Promise<Results["builds"]> {
  const rows = (await stored("builds", {})).builds.filter(
    (build) =>
      agrees(build, query, "branch", "variant") &&
      isCalled(build, query.commit) &&
      (!query.tagged || build.tags.length > 0),
  );
  return { builds: paged(rows, query), total: rows.length };
}

/** The build's full name, under which its files are listed. */
async function findBuild(commit: string | undefined, variant: string | undefined) {
  const [build] = (await builds({ commit, variant })).builds;
  if (!build) throw new ApiError(NOT_HELD, 404);
  return { commit: build.commit, variant: build.variant };
}

async function project(query: Query): Promise<Results["project"]> {
  const whole = await stored("project", pick(query, "branch"));
  return { ...whole, variant: query.variant ?? whole.variant };
}

async function kernels(query: Query): Promise<Results["kernels"]> {
  const whole = await stored("kernels", await findBuild(query.commit, query.variant));
  const { metrics } = await stored("metrics", {});
  const narrowed = whole.kernels.filter((row) => agrees(row, query, "arch", "family", "source"));
  const rows = selectKernels(narrowed, query, metrics);
  return { ...whole, kernels: paged(rows, query), total: rows.length };
}

function isShown({ severity, status, lost }: Change, show = "all"): boolean {
  return ["all", severity, lost ? "lost" : status].includes(show);
}

async function wholeCheck(query: Query): Promise<Check> {
  const build = await findBuild(query.commit, query.variant);
  if (query.base === undefined) return stored("check", build);
  const base = await findBuild(query.base, query.base_variant ?? build.variant);
  const pair = { ...build, base: base.commit, base_variant: base.variant };
  if (siteFile("check", pair)) return stored("check", pair);
  const usual = await stored("check", build);
  if (usual.baseline?.commit === base.commit && build.variant === base.variant) return usual;
  throw new ApiError(NOT_HELD, 404);
}

async function check(query: Query): Promise<Check> {
  const whole = await wholeCheck(query);
  const isFound = searchFor(query.search);
  const found = whole.changes.filter(
    (change) =>
      agrees(change, query, "arch", "family") &&
      [change, change.before].some((kernel) => kernel && isFound(kernel)),
  );
  const rows = found.filter((change) => isShown(change, query.show));
  const counts = { ...whole.counts };
  for (const show of Object.keys(counts) as (keyof typeof counts)[])
    counts[show] = found.filter((change) => isShown(change, show)).length;
  const cut = `This static site lists the worst ${whole.changes.length} of ${whole.total} changes`;
  return {
    ...whole,
    changes: paged(rows, query),
    total: rows.length,
    counts,
    // The stored summary covers whole templates, so it would misstate a part of one.
    templates:
      query.search || query.arch || query.show
        ? []
        : whole.templates.filter((template) => agrees(template, query, "family")),
    notes: whole.changes.length < whole.total ? [...whole.notes, cut] : whole.notes,
  };
}

function hasStatus(regression: Regression, status: string | undefined): boolean {
  return status === "removed" ? regression.removed : regression.status === status;
}

async function regressions(query: Query): Promise<Results["regressions"]> {
  const whole = await stored("regressions", pick(query, "branch", "variant"));
  const { since = "", until = "9", severity } = query;
  const isFound = searchFor(query.search);
  const found = whole.regressions.filter((row) => {
    const day = row.introduced.time.slice(0, 10);
    return (
      agrees(row, query, "arch") &&
      isFound(row) &&
      (severity === "warn" || row.severity === "fail") &&
      day >= since &&
      day <= until
    );
  });
  const counts = { ...whole.counts };
  for (const status of Object.keys(counts) as (keyof typeof counts)[])
    counts[status] = found.filter((row) => hasStatus(row, status)).length;
  const rows = found.filter((row) => hasStatus(row, query.status));
  const groups = runs(rows, ({ introduced, family }) => `${introduced.build} ${family ?? ""}`);
  const totals = { total: rows.length, group_total: groups.length, counts };
  return { ...whole, ...totals, regressions: paged(groups, query).flat() };
}

async function history(query: Query): Promise<Results["history"]> {
  const whole = await stored("history", pick(query, "branch", "variant"));
  const { pattern = "" } = query;
  const all = whole.series.filter((series) => agrees(series, query, "arch", "source"));
  const named = all.filter(({ key, name, family, former_keys: former }) =>
    [key, name, family, ...former].includes(pattern),
  );
  const series = named.length ? named : all.filter(searchFor(pattern));
  return { ...whole, series, series_total: series.length };
}

const OPERATIONS: Partial<Record<string, (query: Query) => Promise<unknown>>> = {
  metrics: () => stored("metrics", {}),
  overview: (query) => stored("overview", pick(query, "branch", "variant")),
  sizes: (query) => stored("sizes", pick(query, "branch", "variant")),
  build: async ({ commit, variant }) => stored("build", await findBuild(commit, variant)),
  project,
  builds,
  kernels,
  check,
  regressions,
  history,
};

export function answerFromSite(url: string): Promise<unknown> {
  const { path, query } = parseRoute(url.replace("api/v1/", ""));
  const [root = "", , operation = "project"] = path;
  const answer = OPERATIONS[root === "projects" ? operation : root];
  return answer ? answer(query) : Promise.reject(new ApiError(NOT_HELD, 404));
}
