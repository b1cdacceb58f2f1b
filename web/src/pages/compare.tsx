import { apiUrl, projectPath, useApi } from "../api";
import { Changes, CHANGES_PER_PAGE } from "../compare/changes";
import { Pickers } from "../compare/pickers";
import { Verdict } from "../compare/verdict";
import { pick, usePinned } from "../route";
import { branchOf, headOf, IfBuilt, type ProjectView } from "../scope";
import type { Check } from "../types";
import { pageOf } from "../ui/controls";
import { PageHead } from "../ui/layout";
import { Loaded } from "../ui/states";

export function ComparePage(view: ProjectView) {
  const { project, query } = view;
  const asked = query.commit
    ? pick(query, "commit", "variant")
    : { commit: headOf(project)?.commit, variant: project.variant };
  // Choosing only another variant previews it on the same commit.
  const isAcross = query.base_variant !== undefined && query.base_variant !== asked.variant;
  const base = query.base ?? (isAcross ? asked.commit : undefined);
  const url = apiUrl(projectPath(project.name, "check"), {
    ...asked,
    base,
    base_variant: base && query.base_variant,
    allow_first: "true",
    summary: base && "true",
    ...pick(query, "search", "arch", "family", "show"),
    ...pageOf(query, CHANGES_PER_PAGE),
  });
  const found = useApi<Check>(asked.commit ? url : null);
  const { build, baseline } = (found.loading ? undefined : found.data) ?? {};
  usePinned(
    view,
    !view.loading &&
      build && {
        commit: build.commit,
        variant: build.variant,
        branch: query.branch ?? branchOf(project, build),
        ...(base && baseline && { base: baseline.commit, base_variant: baseline.variant }),
      },
  );
  const variant = asked.variant ?? project.variant;
  return (
    <>
      <PageHead title="Compare" />
      <Pickers
        project={project}
        build={{ commit: asked.commit, variant }}
        base={{ commit: base, variant: query.base_variant ?? variant }}
        shown={found.data}
      />
      {asked.commit ? (
        <Loaded from={found}>
          {(comparison) => (
            <>
              <Verdict project={project.name} comparison={comparison} />
              <Changes project={project.name} comparison={comparison} from={found} query={query} />
            </>
          )}
        </Loaded>
      ) : (
        <IfBuilt project={project}>{null}</IfBuilt>
      )}
    </>
  );
}
