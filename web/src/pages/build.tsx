import { apiUrl, projectPath, useApi } from "../api";
import { CoverageTab } from "../build/coverage";
import { DiagnosticsTab } from "../build/diagnostics";
import { KernelsTab } from "../build/kernels";
import { ModulesTab } from "../build/modules";
import type { BuildView } from "../build/view";
import { plural, shortCommit, toolkit } from "../format";
import { usePinned } from "../route";
import { branchOf, type ProjectView } from "../scope";
import { canAsk } from "../site/files";
import type { BuildDetail } from "../types";
import { BuildLink, CompareLink, Coverage, External, Tags, Time } from "../ui/build";
import { QueryTabs } from "../ui/controls";
import { PageHead } from "../ui/layout";
import { Loaded, Notes, Notice } from "../ui/states";

function Body(props: BuildView) {
  const { build, query } = props;
  const isListed = canAsk("kernels", build);
  const tab =
    query.tab ?? (build.kernel_count === 0 ? "diagnostics" : isListed ? "kernels" : "coverage");
  return (
    <>
      {build.status === "failed" && (
        <Notice tone="fail">
          The compiler failed, so kernels may be missing. See the diagnostics.
        </Notice>
      )}
      {build.incomplete.length > 0 && (
        <Notice tone="warn">
          The log lacks the numbers of {plural(build.incomplete.length, "kernel")}.
        </Notice>
      )}
      <Notes notes={build.notes} />
      <QueryTabs
        label="Parts of the build"
        query={{ tab }}
        name="tab"
        tabs={[
          ...(isListed ? [{ value: "kernels", label: "Kernels", total: build.kernel_count }] : []),
          { value: "diagnostics", label: "Diagnostics", total: build.diagnostic_count },
          { value: "modules", label: "Modules", total: build.modules.length },
          { value: "coverage", label: "Coverage" },
        ]}
      />
      {tab === "kernels" && <KernelsTab {...props} />}
      {tab === "diagnostics" && <DiagnosticsTab {...props} />}
      {tab === "modules" && <ModulesTab {...props} />}
      {tab === "coverage" && <CoverageTab {...props} />}
    </>
  );
}

export function BuildPage(view: ProjectView & { commit: string }) {
  const {
    project: { name },
    query,
    commit,
  } = view;
  const found = useApi<BuildDetail>(
    apiUrl(projectPath(name, "build"), { commit, variant: query.variant }),
  );
  // A commit may be on several branches, and links then stay on the one that led here.
  const build = found.data && {
    ...found.data,
    branch: query.branch ?? branchOf(view.project, found.data),
  };
  usePinned(view, !found.loading && build && { branch: build.branch, variant: build.variant });
  return (
    <>
      <PageHead
        title={`Build ${shortCommit(commit)}${build?.subject ? `: ${build.subject}` : ""}`}
        detail={
          build && (
            <>
              <Time time={build.time} />
              <Tags tags={build.tags} />
              <span>branch {found.data?.branch}</span>
              <span>variant {build.variant}</span>
              {build.toolkit && <span>{toolkit(build.toolkit)}</span>}
              {build.pull_request && <span>pull request {build.pull_request}</span>}
              {build.previous && (
                <span>
                  after <BuildLink project={name} build={build.previous} />
                </span>
              )}
              <External url={build.commit_url}>Commit</External>
              <External url={build.job_url}>CI job</External>
              <Coverage build={build} />
            </>
          )
        }
      >
        {build && (
          <CompareLink class="button primary" project={name} build={build}>
            See what changed
          </CompareLink>
        )}
      </PageHead>
      <Loaded from={found}>
        {() => build && <Body project={name} build={build} query={query} />}
      </Loaded>
    </>
  );
}
