// The files that `ptxtrack site` writes: answers of the API, as scripts, since a page that is
// opened from a folder may fetch nothing else.
import { ApiError } from "../error";
import type { BuildName, Query } from "../route";

/** Has the file of an answer, or the reason why a server would give none. */
interface Entry {
  operation: string;
  params: Query;
  file?: string;
  refusal?: string;
}

interface Index {
  project: string;
  written: string;
  /** Files of rows, which the answers share. */
  packs: string[];
  answers: Entry[];
}

/** Stands for the rows of the answer's `member`. */
interface Packed {
  member: string;
  runs: [pack: number, first: number, count: number][];
}

declare global {
  interface Window {
    ptxtrackSite?: Index;
    ptxtrackAnswer?: (answer: unknown) => void;
  }
}

export const NOT_HELD =
  "This static site does not hold that. Ask the ptxtrack command, or a server.";

export function siteIndex(): Index | undefined {
  return window.ptxtrackSite;
}

/** Controls that need a server are drawn only where this holds. */
export const hasServer = siteIndex() === undefined;

function entryName(operation: string, params: Query): string {
  const given = Object.entries(params).filter(([, value]) => value !== undefined);
  return JSON.stringify([operation, given.sort()]);
}

function entriesByName(): Map<string, Entry> {
  return new Map(siteIndex()?.answers.map((it) => [entryName(it.operation, it.params), it]));
}

let entries = entriesByName();

export function siteFile(operation: string, params: Query): string | undefined {
  return entries.get(entryName(operation, params))?.file;
}

export function siteHas(operation: string, params: Query): boolean {
  return entries.has(entryName(operation, params));
}

const answers = new WeakMap<Element, unknown>();
window.ptxtrackAnswer = (answer) => {
  if (document.currentScript) answers.set(document.currentScript, answer);
};

/** Gives the answer that the script passed on, if it loaded and did. */
function runScript(address: string): Promise<unknown> {
  return new Promise((resolve) => {
    const script = document.createElement("script");
    script.src = address;
    script.onload = script.onerror = () => {
      resolve(answers.get(script));
      script.remove();
    };
    document.head.append(script);
  });
}

const loads = new Map<string, Promise<unknown>>();

async function loadFile(file: string): Promise<unknown> {
  const load = loads.get(file) ?? runScript(file);
  loads.set(file, load);
  const answer = await load;
  if (answer !== undefined) return answer;
  loads.delete(file);
  throw new ApiError(`The site's file ${file} did not load.`, 0);
}

export async function loadAnswer(operation: string, params: Query): Promise<unknown> {
  const { file, refusal = NOT_HELD } = entries.get(entryName(operation, params)) ?? {};
  if (!file) throw new ApiError(refusal, 404);
  const packs = siteIndex()?.packs ?? [];
  const { packed, ...answer } = (await loadFile(file)) as { packed?: Packed };
  if (!packed) return answer;
  const needed = [...new Set(packed.runs.map(([pack]) => pack))];
  const loaded = await Promise.all(needed.map((pack) => loadFile(packs[pack] ?? "")));
  const rowsOf = new Map(needed.map((pack, place) => [pack, loaded[place] as unknown[]]));
  const rows = packed.runs.flatMap(
    ([pack, first, count]) => rowsOf.get(pack)?.slice(first, first + count) ?? [],
  );
  return { ...answer, [packed.member]: rows };
}

let renewal: Promise<boolean> | undefined;

/** Reads the index again, past any cache, and says whether the site has been rewritten. */
export function renewIndex(): Promise<boolean> {
  const renew = async () => {
    const before = JSON.stringify(siteIndex());
    await runScript(`data/index.js?${Date.now()}`);
    renewal = undefined;
    if (JSON.stringify(siteIndex()) === before) return false;
    entries = entriesByName();
    loads.clear();
    return true;
  };
  return (renewal ??= renew());
}

export function comparisonKey(build: BuildName, base?: BuildName): Query {
  const { commit, variant } = build;
  return { commit, variant, base: base?.commit, base_variant: base?.variant };
}

/** Whether there is an answer about this build. A static site holds only some. */
export function canAsk(
  operation: "build" | "kernels" | "check",
  build: BuildName,
  base?: BuildName,
): boolean {
  return hasServer || siteHas(operation, comparisonKey(build, base));
}

/** A static site can also set any two tables of kernels side by side, without a verdict. */
export function canCompare(build: BuildName, base: BuildName): boolean {
  return canAsk("check", build, base) || (canAsk("kernels", build) && canAsk("kernels", base));
}
