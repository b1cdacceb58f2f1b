// Answers the dashboard's requests from a static site's files, which hold each list whole.
import { ApiError } from "../error";
import { runs } from "../format";
import { searchFor, selectKernels } from "../kernel/select";
import { parseRoute, pick, type Query } from "../route";
import type { Results } from "../types";
import { check } from "./check";
import { comparisonKey, NOT_HELD } from "./files";
import { formerKernels } from "./former";
import { agrees, buildsCalled, findBuild, paged, stored } from "./stored";

async function builds(query: Query): Promise<Results["builds"]> {
  const { builds: all } = await stored("builds", pick(query, "branch"));
  const rows = (query.commit ? buildsCalled(all, query.commit) : all).filter(
    (build) => agrees(build, query, "variant") && (!query.tagged || build.tags.length > 0),
  );
  return { builds: paged(rows, query), total: rows.length };
}

async function project(query: Query): Promise<Results["project"]> {
  const whole = await stored("project", pick(query, "branch"));
  return { ...whole, variant: query.variant ?? whole.variant };
}

async function kernels(query: Query): Promise<Results["kernels"]> {
  const build = await findBuild(query.commit, query.variant);
  const whole = await stored("kernels", comparisonKey(build));
  const { metrics } = await stored("metric_table");
  const narrowed = whole.kernels.filter((row) => agrees(row, query, "arch", "family", "source"));
  const rows = selectKernels(narrowed, query, metrics);
  const former = query.former ? await formerKernels(whole, query.search) : undefined;
  return { ...whole, kernels: paged(rows, query), total: rows.length, former };
}

async function regressions(query: Query): Promise<Results["regressions"]> {
  const whole = await stored("regressions", pick(query, "branch", "variant"));
  const { since = "", until = "9", severity } = query;
  const isFound = searchFor(query.search);
  const isWanted = (row: (typeof whole.regressions)[number]) => {
    const day = row.introduced.time.slice(0, 10);
    return (
      agrees(row, query, "arch") &&
      isFound(row) &&
      (severity === "warn" || row.severity === "fail") &&
      day >= since &&
      day <= until
    );
  };
  const found = whole.regressions.filter(isWanted);
  const counts = { ...whole.counts };
  for (const status of Object.keys(counts) as (keyof typeof counts)[])
    counts[status] = found.filter((row) => row.status === status).length;
  const rows = found.filter((row) => agrees(row, query, "status"));
  const groups = runs(rows, ({ introduced, family }) => `${introduced.build} ${family ?? ""}`);
  const inherited = whole.inherited.filter(isWanted);
  return {
    ...whole,
    counts,
    total: rows.length,
    group_total: groups.length,
    regressions: paged(groups, query).flat(),
    inherited,
    inherited_count: whole.inherited_count - (whole.inherited.length - inherited.length),
  };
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
  metrics: () => stored("metric_table"),
  overview: (query) => stored("overview", pick(query, "branch", "variant")),
  sizes: (query) => stored("sizes", pick(query, "branch", "variant")),
  build: async ({ commit, variant }) =>
    stored("build", comparisonKey(await findBuild(commit, variant))),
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
