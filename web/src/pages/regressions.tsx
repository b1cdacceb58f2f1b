import { apiUrl, projectPath, useApi } from "../api";
import { pick } from "../route";
import { AsOf, IfBuilt, scopeOf, ScopeSelectors, type ProjectView } from "../scope";
import type { Regressions } from "../types";
import {
  CsvButton,
  pageOf,
  Pager,
  QueryInput,
  QuerySelect,
  QueryTabs,
  SearchInput,
} from "../ui/controls";
import { PageHead } from "../ui/layout";
import { Inherited, RegressionList, StillDeriving } from "../ui/regressions";
import { Empty, Loaded } from "../ui/states";

export function RegressionsPage(view: ProjectView) {
  const { project, query } = view;
  const status = query.status ?? "open";
  const page = pageOf(query);
  const found = useApi<Regressions>(
    apiUrl(projectPath(project.name, "regressions"), {
      ...scopeOf(project),
      ...pick(query, "arch", "severity", "since", "until", "search"),
      status,
      group: "family",
      recent_first: "true",
      ...page,
    }),
  );
  const counts = found.data?.counts;
  return (
    <>
      <PageHead
        title="Regressions"
        detail={
          <>
            <AsOf project={project} />
            <span>Fixes are noticed by themselves. Accept what was meant.</span>
          </>
        }
      >
        <ScopeSelectors {...view} arch />
      </PageHead>
      <div class="controls">
        <QueryTabs
          label="Status"
          query={{ status }}
          name="status"
          tabs={[
            { value: "open", label: "Open", total: counts?.open },
            { value: "accepted", label: "Accepted", total: counts?.accepted },
            { value: "fixed", label: "Fixed", total: counts?.fixed },
            { value: "removed", label: "Removed", total: counts?.removed },
          ]}
        />
        <SearchInput query={query} />
        <QuerySelect
          label="Severity"
          query={query}
          name="severity"
          none="Failures"
          options={[["warn", "Warnings too"]]}
        />
        <QueryInput label="Since (UTC)" query={query} name="since" type="date" />
        <QueryInput label="Until (UTC)" query={query} name="until" type="date" />
        <CsvButton of={found} fileName={`${project.name}-regressions`} />
      </div>
      <IfBuilt project={project}>
        <Loaded from={found}>
          {(answer) => {
            const { regressions, branch, deriving, group_total: total = 0 } = answer;
            const where = answer.inherited_count > 0 ? `came in on ${branch}` : "here";
            return (
              <>
                {deriving && <StillDeriving />}
                <div class="card">
                  {total === 0 && <Empty title={`No ${status} regressions ${where}`} />}
                  <RegressionList
                    project={project.name}
                    branch={branch}
                    regressions={regressions}
                  />
                </div>
                <Pager page={page} total={total} />
                {status === "open" && <Inherited project={project.name} of={answer} />}
              </>
            );
          }}
        </Loaded>
      </IfBuilt>
    </>
  );
}
