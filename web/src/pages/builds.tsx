import { useLayoutEffect } from "preact/hooks";
import { apiUrl, projectPath, useApi } from "../api";
import { buildHref, pick } from "../route";
import { headOf, IfBuilt, scopeOf, ScopeSelectors, type ProjectView } from "../scope";
import type { Builds } from "../types";
import { BuildTable } from "../ui/build";
import { pageOf, Pager, QuerySelect } from "../ui/controls";
import { PageHead } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";

export function BuildsPage({ project, query }: ProjectView) {
  const page = pageOf(query);
  const params = { ...pick(query, "branch", "variant", "tagged"), ...page };
  const found = useApi<Builds>(apiUrl(projectPath(project.name, "builds"), params));
  const all = { query, none: "All" };
  return (
    <>
      <PageHead title="Builds">
        <QuerySelect {...all} label="Branch" name="branch" options={project.branches} />
        <QuerySelect {...all} label="Variant" name="variant" options={project.variants} />
        <QuerySelect {...all} label="Show" name="tagged" options={[["true", "Releases"]]} />
      </PageHead>
      <Loaded from={found}>
        {({ builds, total }) => (
          <>
            <div class="card">
              {total ? (
                <BuildTable project={project.name} builds={builds} />
              ) : (
                <Empty title="No builds match" />
              )}
            </div>
            <Pager page={page} total={total} />
          </>
        )}
      </Loaded>
    </>
  );
}

/** Leads on to the scope's newest build, so that the address always names the one shown. */
export function LatestBuildPage(view: ProjectView) {
  const { project, query } = view;
  const latest = headOf(project);
  useLayoutEffect(() => {
    if (latest)
      location.replace(buildHref(project.name, latest, { ...query, ...scopeOf(project) }));
  }, [latest]);
  if (latest) return null;
  return (
    <>
      <PageHead title="Kernels">
        <ScopeSelectors {...view} />
      </PageHead>
      <IfBuilt project={project}>{null}</IfBuilt>
    </>
  );
}
