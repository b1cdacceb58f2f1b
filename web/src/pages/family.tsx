// A family's instantiations side by side, with a column for each argument in which they differ.
import { useMemo } from "preact/hooks";
import { apiUrl, projectPath, useApi } from "../api";
import { distinct, plural } from "../format";
import { LaunchControls, UnusableGpu } from "../kernel/launch";
import { useMetrics } from "../kernel/metrics";
import { ProfileNote } from "../kernel/profile";
import { naturalOrder, selectKernels } from "../kernel/select";
import { varyingSettings } from "../kernel/settings";
import { KernelTable, useSorting } from "../kernel/table";
import { kernelHref, launchOf, pick, usePinned, type Query } from "../route";
import { ArchSelect, headOf, type ProjectView } from "../scope";
import type { Kernels } from "../types";
import { BuildLink } from "../ui/build";
import { onPage, pageOf, Pager, QuerySelect } from "../ui/controls";
import { Card, PageHead } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";

function Members({ project, answer, query }: { project: string; answer: Kernels; query: Query }) {
  const { kernels, build } = answer;
  const settings = useMemo(() => varyingSettings(kernels), [kernels]);
  const sorting = useSorting(query, "name");
  const page = pageOf(query, 100);
  const rows = selectKernels(kernels, { ...sorting }, useMetrics()).filter((kernel) =>
    settings.every(({ label, of }) => [undefined, of(kernel)].includes(query[`with_${label}`])),
  );
  return (
    <>
      <div class="controls">
        {settings.map(({ label, of }) => (
          <QuerySelect
            key={label}
            label={label}
            query={query}
            name={`with_${label}`}
            none="Any"
            options={distinct(kernels.map(of)).sort((a, b) => naturalOrder.compare(a, b))}
          />
        ))}
      </div>
      <UnusableGpu kernels={rows} />
      <Card
        title={plural(rows.length, "instantiation")}
        flush
        aside={<ProfileNote profile={answer.profile} />}
      >
        {rows.length === 0 ? (
          <Empty title="Nothing matches" />
        ) : (
          <KernelTable
            label="Instantiations"
            kernels={onPage(rows, page)}
            settings={settings}
            sorting={sorting}
            link={(kernel) =>
              kernelHref(project, kernel, { ...build, branch: query.branch ?? build.branch })
            }
          />
        )}
      </Card>
      <Pager page={page} total={rows.length} />
    </>
  );
}

export function FamilyPage(view: ProjectView & { family: string }) {
  const { project, query, family } = view;
  const wanted = query.commit
    ? pick(query, "commit", "variant")
    : { commit: headOf(project)?.commit, variant: project.variant };
  const found = useApi<Kernels>(
    apiUrl(projectPath(project.name, "kernels"), {
      ...wanted,
      family,
      arch: query.arch,
      ...launchOf(query),
    }),
  );
  const build = found.data?.build;
  usePinned(view, !found.loading && build && { commit: build.commit, variant: build.variant });
  return (
    <>
      <PageHead
        title={family}
        detail={
          build && (
            <>
              <span>
                side by side in <BuildLink project={project.name} build={build} />
              </span>
              <span>branch {build.branch}</span>
              <span>variant {build.variant}</span>
            </>
          )
        }
      >
        <ArchSelect query={query} archs={project.archs} />
        <LaunchControls query={query} />
      </PageHead>
      <Loaded from={found}>
        {(answer) => <Members project={project.name} answer={answer} query={query} />}
      </Loaded>
    </>
  );
}
