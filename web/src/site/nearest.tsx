// A link outlives the builds and branches that a static site holds. It then leads to the nearest page.
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { apiUrl, projectPath, reloadAll, useApi } from "../api";
import { shortCommit } from "../format";
import { href, type Route } from "../route";
import type { Build, Builds } from "../types";
import { Loaded, Notice } from "../ui/states";
import { canAsk, canCompare, renewIndex, siteFile } from "./files";
import { buildCalled } from "./stored";

/** Each is a parameter of the page that was reached, and names what the link was to. */
const REASONS = {
  gone_branch: (name: string) => `has no pages of branch ${name}, so this is the default branch`,
  gone_build: (name: string) => `no longer holds build ${shortCommit(name)}, so this is the newest`,
  gone_kernels: (name: string) =>
    `no longer holds the kernels of build ${shortCommit(name)}, so these are the newest build's`,
  gone_base: (name: string) =>
    `no longer holds the comparison with ${shortCommit(name)}, so this is with the build before`,
};

const KERNEL_FILTERS = ["search", "family", "source", "only", "sort"];

function nearestHref({ path, query }: Route, builds: Build[]): string | undefined {
  const [, , section = "", item] = path;
  const { branch, variant, base } = query;
  if (branch !== undefined && !siteFile("project", { branch })) {
    const isAboutBuild = section === "build" ? item : section && query.commit;
    return href(path, { ...query, branch: null, gone_branch: isAboutBuild ? null : branch });
  }
  const commit = section === "build" ? item : query.commit;
  if (!commit || !["build", "family", "compare"].includes(section)) return undefined;

  const newest = (reason: keyof typeof REASONS) =>
    href(section === "build" ? path.slice(0, 3) : path, {
      ...query,
      commit: null,
      base: base === commit ? null : base,
      [reason]: commit,
    });
  const build = buildCalled(builds, commit, variant);
  if (!build) return newest("gone_build");
  const needsKernels =
    section === "family" ||
    (section === "build" && (query.tab === "kernels" || KERNEL_FILTERS.some((it) => it in query)));
  if (needsKernels && !canAsk("kernels", build)) return newest("gone_kernels");
  if (section !== "compare" || base === undefined) return undefined;
  const earlier = buildCalled(builds, base, query.base_variant ?? build.variant);
  if (earlier && canCompare(build, earlier)) return undefined;
  return href(path, { ...query, base: null, base_variant: null, gone_base: base });
}

/** The link may be newer than the index that this page or a cache holds. */
function Detour({ to, builds }: { to: string; builds: Build[] }) {
  useEffect(() => {
    const from = location.href;
    void renewIndex().then((isRewritten) => {
      if (isRewritten) reloadAll();
      else if (location.href === from) location.replace(to);
    });
  }, [to, builds]);
  return <div class="loading" aria-busy="true" />;
}

export function Nearest(props: { project: string; route: Route; children: ComponentChildren }) {
  const { route } = props;
  const notices = Object.entries(REASONS).map(([name, explain]) => {
    const gone = route.query[name];
    return gone && <Notice key={name}>This site {explain(gone)}.</Notice>;
  });
  return (
    <Loaded from={useApi<Builds>(apiUrl(projectPath(props.project, "builds")))}>
      {({ builds }) => {
        const nearest = nearestHref(route, builds);
        return nearest ? <Detour to={nearest} builds={builds} /> : [notices, props.children];
      }}
    </Loaded>
  );
}
