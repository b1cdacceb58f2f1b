// Sets two builds' kernels side by side where a static site holds no comparison of them. It gives
// no verdict: there is one judge, and it is not in the browser.
import { distinct } from "../format";
import { figure } from "../kernel/select";
import type { Build, Change, Check, Kernel, Metric } from "../types";
import { comparisonKey } from "./files";
import { historyAround } from "./former";
import { stored } from "./stored";

interface Pair {
  before: Kernel | null;
  after: Kernel | null;
}

/** Gives each kernel of `pairs` that has no partner the one with its label, if there is one. */
function pairBy(pairs: Pair[], label: (kernel: Kernel) => unknown[]): Pair[] {
  const waiting = new Map<string, Pair>();
  for (const pair of pairs)
    if (pair.before && !pair.after) waiting.set(JSON.stringify(label(pair.before)), pair);
  return pairs.filter(({ before, after }) => {
    if (before || !after) return true;
    const name = JSON.stringify(label(after));
    const partner = waiting.get(name);
    waiting.delete(name);
    if (partner) partner.after = after;
    return !partner;
  });
}

async function pairKernels(build: Build, base: Build): Promise<Pair[]> {
  const [after, before, history] = await Promise.all([
    stored("kernels", comparisonKey(build)),
    stored("kernels", comparisonKey(base)),
    historyAround(build),
  ]);
  const renames = new Map<Kernel["key"], Kernel["key"]>(
    history?.series.flatMap(({ key, former_keys: former }) => former.map((old) => [old, key])),
  );
  const labels = [
    (it: Kernel) => [it.key, it.arch, it.configuration, it.source],
    (it: Kernel) => [renames.get(it.key) ?? it.key, it.arch, it.configuration, it.source],
    (it: Kernel) => [renames.get(it.key) ?? it.key, it.arch, it.configuration],
  ];
  return labels.reduce<Pair[]>(pairBy, [
    ...after.kernels.map((kernel) => ({ before: null, after: kernel })),
    ...before.kernels.map((kernel) => ({ before: kernel, after: null })),
  ]);
}

function codeOf({ before, after }: Pair): Change["code"] {
  if (!before?.fingerprint || !after?.fingerprint) return "unknown";
  return before.fingerprint === after.fingerprint ? "same" : "changed";
}

function changeOf(pair: Pair, build: Build, metrics: Metric[]): Change | [] {
  const { before, after } = pair;
  const kernel = after ?? before;
  const isSame =
    before &&
    after &&
    codeOf(pair) !== "changed" &&
    metrics.every((metric) => figure(metric, before) === figure(metric, after));
  if (!kernel || isSame) return [];
  return {
    ...kernel,
    ...pair,
    kind: "kernel",
    status: !before ? "added" : !after ? "removed" : "changed",
    lost: !after && build.status !== "complete",
    code: codeOf(pair),
    severity: "pass",
    match: null,
    doubtful: false,
    waiver: null,
    findings: [],
  };
}

export async function compareUnjudged(build: Build, base: Build): Promise<Check> {
  const pairs = await pairKernels(build, base);
  const metrics = (await stored("metric_table")).metrics.filter(({ headline }) => headline);
  const changes = pairs.flatMap((pair) => changeOf(pair, build, metrics));
  const having = (status: Change["status"]) => changes.filter((it) => it.status === status).length;
  const [changed, added, removed] = [having("changed"), having("added"), having("removed")];
  const lost = changes.filter((it) => it.lost).length;
  const withCode = (code: Change["code"]) =>
    pairs.filter((pair) => pair.before && pair.after && codeOf(pair) === code).length;
  return {
    verdict: null,
    build,
    baseline: { ...base, reason: "it was asked for", skipped_commits: null },
    summary: {
      ...{ changed, added, removed, lost, failing: 0, warning: 0 },
      unchanged: pairs.length - changes.length,
      same_code: withCode("same"),
      changed_code: withCode("changed"),
      unknown_code: withCode("unknown"),
      measured: 0,
    },
    counts: {
      all: changes.length,
      fail: 0,
      warn: 0,
      changed,
      added,
      removed: removed - lost,
      lost,
    },
    total: changes.length,
    changes,
    archs: distinct(changes.map(({ arch }) => arch)).sort(),
    architectures: { added: [], dropped: [] },
    findings: [],
    notes: [],
    causes: [],
    templates: [],
    profile: null,
  };
}
