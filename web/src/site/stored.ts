// The answers that a static site holds, and the builds that they are about.
import { ApiError } from "../error";
import type { Query } from "../route";
import type { Build, Check, Results } from "../types";
import { loadAnswer, NOT_HELD } from "./files";

type Stored = Omit<Results, "check"> & { check: Check };

export async function stored<K extends keyof Stored>(
  operation: K,
  params: Query = {},
): Promise<Stored[K]> {
  return (await loadAnswer(operation, params)) as Stored[K];
}

export function paged<T>(rows: T[], { offset = "0", limit }: Query): T[] {
  return rows.slice(Number(offset), limit ? Number(offset) + Number(limit) : undefined);
}

/** Whether the row has the query's value for each of these names that the query gives. */
export function agrees<T>(row: T, query: Query, ...names: (keyof T & string)[]): boolean {
  return names.every((name) => query[name] === undefined || query[name] === (row[name] ?? ""));
}

/** As on a server, a whole commit goes before a tag, and a tag before the start of a commit. */
export function buildsCalled(builds: Build[], name: string): Build[] {
  const found = [
    builds.filter(({ commit }) => commit === name),
    builds.filter(({ tags }) => tags.includes(name)),
    builds.filter(({ commit }) => commit.startsWith(name)),
  ].find((some) => some.length > 0);
  return found?.every(({ commit }) => commit === found[0]?.commit) ? found : [];
}

/** Without a variant: the one called "default", else the first. */
export function buildCalled(builds: Build[], name: string, variant?: string): Build | undefined {
  const found = buildsCalled(builds, name).sort((a, b) => (a.variant < b.variant ? -1 : 1));
  const named = found.find((build) => build.variant === (variant ?? "default"));
  return variant === undefined ? (named ?? found[0]) : named;
}

export async function findBuild(name = "", variant?: string): Promise<Build> {
  const build = buildCalled((await stored("builds")).builds, name, variant);
  if (!build) throw new ApiError(NOT_HELD, 404);
  return build;
}
