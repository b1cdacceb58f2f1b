// Finds the comparison that a request asks for among a static site's, and filters its changes.
import { count } from "../format";
import { searchFor } from "../kernel/select";
import type { Query } from "../route";
import type { Change, Check } from "../types";
import { comparisonKey, siteFile, siteHas } from "./files";
import { agrees, buildsCalled, findBuild, paged, stored } from "./stored";
import { compareUnjudged } from "./unjudged";

const RANKS = { pass: 0, warn: 1, fail: 2 };

function isShown({ severity, status, lost }: Change, show = "all"): boolean {
  return ["all", severity, lost ? "lost" : status].includes(show);
}

/** Of a comparison that is too long to list, the site has the worst changes of each kind. */
async function storedCheck(key: Query): Promise<Check> {
  const whole = await stored("check", key);
  const keys = Object.keys(whole.counts).map((show) => ({ ...key, show }));
  const kinds = await Promise.all(
    keys.filter((it) => siteFile("check", it)).map((it) => stored("check", it)),
  );
  // Answers share their equal rows.
  return { ...whole, changes: [...new Set([whole, ...kinds].flatMap(({ changes }) => changes))] };
}

async function checkOfVariant(query: Query): Promise<Check> {
  const build = await findBuild(query.commit, query.variant);
  const usual = comparisonKey(build);
  if (query.base === undefined) return storedCheck(usual);
  const base = await findBuild(query.base, query.base_variant ?? build.variant);
  const pair = comparisonKey(build, base);
  if (siteHas("check", pair)) return storedCheck(pair);
  const isUsual =
    siteFile("check", usual) && (await stored("check", usual)).baseline?.build === base.build;
  return isUsual ? storedCheck(usual) : compareUnjudged(build, base);
}

/** A commit is as good as its worst variant. Of equal ones, a server shows "default" or the first. */
async function wholeCheck(query: Query): Promise<Check> {
  if (query.variant ?? query.base_variant) return checkOfVariant(query);
  const builds = buildsCalled((await stored("builds")).builds, query.commit ?? "");
  const variants = builds.map(({ variant }) => variant).sort();
  const tried = await Promise.allSettled(
    variants.map((variant) => checkOfVariant({ ...query, variant })),
  );
  const rank = ({ verdict, build }: Check) =>
    2 * RANKS[verdict ?? "pass"] + Number(build.variant === "default");
  const checks = tried.flatMap((it) => (it.status === "fulfilled" ? [it.value] : []));
  return checks.sort((a, b) => rank(b) - rank(a))[0] ?? checkOfVariant(query);
}

/** Pages count from the worst change, and each is in the comparison's order. */
function pageOfChanges(rows: Change[], query: Query): Change[] {
  const worstFirst = [...rows].sort((a, b) => RANKS[b.severity] - RANKS[a.severity]);
  const page = new Set(paged(worstFirst, query));
  return rows.filter((row) => page.has(row));
}

export async function check(query: Query): Promise<Check> {
  const whole = await wholeCheck(query);
  const isFound = searchFor(query.search);
  const found = whole.changes.filter((change) =>
    [change.after, change.before].some(
      (kernel) => kernel && agrees(kernel, query, "arch", "family") && isFound(kernel),
    ),
  );
  const rows = found.filter((change) => isShown(change, query.show));
  const isNarrowed = [query.search, query.arch, query.family].some((it) => it !== undefined);
  const counts = { ...whole.counts };
  if (isNarrowed)
    for (const show of Object.keys(counts) as (keyof typeof counts)[])
      counts[show] = found.filter((change) => isShown(change, show)).length;
  const cut = `This static site lists, and searches, the worst ${count(whole.changes.length)} of these ${count(whole.total)} changes`;
  return {
    ...whole,
    changes: pageOfChanges(rows, query),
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
