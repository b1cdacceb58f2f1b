// Searching and sorting the lists that the browser holds whole: a dropped file's, a static site's.
// The rules are the server's, and a test holds the two together.
import type { Query } from "../route";
import type { Identity, Kernel, Metric, Usage } from "../types";

export function figure({ id }: Pick<Metric, "id">, usage: Usage | null | undefined): number | null {
  if (id === "dynamic_smem" && usage?.occupancy?.dynamic_smem) return usage.occupancy.dynamic_smem;
  const value = id === "occupancy" ? usage?.occupancy?.occupancy : usage?.[id as keyof Usage];
  return typeof value === "number" ? value : null;
}

/** For each piece between a word's stars, an expression that finds it. */
function piecesOf(word: string): RegExp[] {
  const literal = (letter: string) => letter.replace(/\W/, "\\$&");
  return (word.match(/(\\.|[^*])+/g) ?? []).map((piece) => {
    const letters = piece.match(/\\?./g) ?? [];
    return new RegExp(
      letters.map((letter) => (letter === "?" ? "." : literal(letter.slice(-1)))).join(""),
      "i",
    );
  });
}

function occurs(pieces: RegExp[], text: string): boolean {
  let rest = text.replaceAll(" ", "");
  return pieces.every((piece) => {
    const found = piece.exec(rest);
    rest = found ? rest.slice(found.index + found[0].length) : "";
    return found;
  });
}

/** Every word must occur, whatever its case and the name's blanks. `*` and `?` are wildcards. */
export function searchFor(search = ""): (kernel: Identity) => boolean {
  const words = search
    .replace(/,\s+/g, ",")
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => ({ word, pieces: piecesOf(word) }));
  return ({ name, family, signature, source, configuration, symbol, key }) =>
    words.every(
      ({ word, pieces }) =>
        word === key ||
        [name, family, signature, source, configuration, word.startsWith("_") && symbol].some(
          (text) => text && occurs(pieces, text),
        ),
    );
}

const SUBSETS: Partial<Record<string, (kernel: Kernel) => unknown>> = {
  spilling: (kernel) => kernel.spills,
  ambiguous: (kernel) => kernel.ambiguous,
  carried: (kernel) => kernel.carried,
};

function sortValue(kernel: Kernel, sort: string, metrics: Metric[]) {
  if (sort === "name" || sort === "arch" || sort === "source" || sort === "time_share")
    return kernel[sort];
  if (sort === "headroom") return kernel.occupancy?.headroom.registers_to_lose;
  const metric = metrics.find(({ key }) => key === sort);
  return metric && figure(metric, kernel);
}

export const naturalOrder = new Intl.Collator("en", { numeric: true });

/** Follows the query's `search`, `only`, `sort` and `order`. Unknown values come last either way. */
export function selectKernels(kernels: Kernel[], query: Query, metrics: Metric[]): Kernel[] {
  const { search, only = "", sort = "name", order } = query;
  const sign = order === "desc" ? -1 : 1;
  const isInSubset = SUBSETS[only] ?? (() => true);
  const isFound = searchFor(search);
  return kernels
    .filter((kernel) => isInSubset(kernel) && isFound(kernel))
    .map((kernel) => ({ kernel, value: sortValue(kernel, sort, metrics) }))
    .sort(({ value: a }, { value: b }) => {
      if (a == null || b == null) return Number(a == null) - Number(b == null);
      return sign * (typeof a === "number" ? a - Number(b) : naturalOrder.compare(a, String(b)));
    })
    .map(({ kernel }) => kernel);
}
