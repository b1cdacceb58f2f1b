// The URL fragment holds the whole view, so it restores under any path prefix.
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Build, Identity } from "./types";

export type Query = Partial<Record<string, string>>;
export type Params = Record<string, string | number | null | undefined>;

export interface Route {
  path: string[];
  query: Query;
}

/** Leaves out what is null or undefined. An empty text is a value. */
export function queryString(params: Params): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(params))
    if (value != null) search.set(name, String(value));
  const text = search.toString();
  return text && `?${text}`;
}

export function href(path: string[], params: Params = {}): string {
  return `#/${path.map(encodeURIComponent).join("/")}${queryString(params)}`;
}

export function parseRoute(address: string): Route {
  const [path = "", ...search] = address.split("?");
  const query = Object.fromEntries(new URLSearchParams(search.join("?")));
  try {
    return { path: path.split("/").filter(Boolean).map(decodeURIComponent), query };
  } catch {
    return { path: [path], query };
  }
}

function currentRoute(): Route {
  return parseRoute(location.hash.slice(1));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = () => setRoute(currentRoute());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

/** This view with some parameters changed. Any change but a page turn returns to the first page. */
export function hrefWith(changes: Params): string {
  const { path, query } = currentRoute();
  // What explains how a link led here does not hold for the next view.
  const kept = Object.entries(query).filter(([name]) => !name.startsWith("gone_"));
  return href(path, { ...Object.fromEntries(kept), page: null, ...changes });
}

/** For choices that Back should undo. */
export function pushQuery(changes: Params): void {
  location.assign(hrefWith(changes));
}

/** For typing and pointing, which would flood the history. */
export function replaceQuery(changes: Params): void {
  location.replace(hrefWith(changes));
}

/** Writes what the server answered for into the URL, so that a shared link shows the same. */
export function usePinned({ path, query }: Route, answered: Query | undefined | false): void {
  useLayoutEffect(() => {
    const now = currentRoute();
    const shown = href(path, query);
    const pinned = href(path, { ...query, ...answered });
    // The user may have left for a view that is not drawn yet.
    if (pinned !== shown && href(now.path, now.query) === shown) location.replace(pinned);
  });
}

export function pick(query: Query, ...names: string[]): Query {
  return Object.fromEntries(names.map((name) => [name, query[name]]));
}

/** The launch that occupancy is computed for. Links between pages of kernels carry it along. */
export function launchOf(query = currentRoute().query): Query {
  return pick(query, "gpu", "block_size", "dynamic_smem");
}

export type BuildName = Pick<Build, "commit" | "variant">;

export function buildHref(project: string, build: BuildName, params: Params = {}): string {
  const { commit, variant } = build;
  return href(["p", project, "build", commit], { variant, ...launchOf(), ...params });
}

export function compareHref(
  project: string,
  build: BuildName,
  base?: BuildName | null,
  branch?: string,
): string {
  return href(["p", project, "compare"], {
    branch,
    commit: build.commit,
    variant: build.variant,
    base: base?.commit,
    base_variant: base?.variant,
  });
}

export function familyHref(
  project: string,
  family: string,
  build: BuildName,
  arch?: string | null,
): string {
  const { commit, variant } = build;
  return href(["p", project, "family", family], { commit, variant, arch, ...launchOf() });
}

/** The kernel's history, opened at this build. A kernel without a name has none. */
export function kernelHref(
  project: string,
  kernel: Pick<Identity, "key" | "source" | "arch" | "configuration">,
  build: Pick<Build, "commit" | "variant" | "branch">,
): string | undefined {
  if (!kernel.key) return undefined;
  return href(["p", project, "kernel", kernel.key], {
    branch: build.branch,
    variant: build.variant,
    at: build.commit,
    focus: kernel.arch,
    focus_source: kernel.source,
    focus_configuration: kernel.configuration,
    ...launchOf(),
  });
}

/** Uploads choose these addresses, so `javascript:` and its like are never linked. */
export function webUrl(url: string | null | undefined): string | undefined {
  return url && /^https?:\/\//i.test(url) ? url : undefined;
}

/** The address of the server, as this browser reaches it. */
export function serverUrl(): string {
  return new URL(".", location.href).href.replace(/\/$/, "");
}
