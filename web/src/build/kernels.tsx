import { useLayoutEffect, useState } from "preact/hooks";
import { apiUrl, projectPath, useApi } from "../api";
import { plural, shortCommit } from "../format";
import { LaunchControls, UnusableGpu } from "../kernel/launch";
import { ProfileNote } from "../kernel/profile";
import { KernelTable, useSorting } from "../kernel/table";
import { familyHref, kernelHref, launchOf, pick } from "../route";
import { ArchSelect } from "../scope";
import { hasServer } from "../site/files";
import type { Kernels } from "../types";
import {
  CsvButton,
  FilterChip,
  pageOf,
  Pager,
  QuerySelect,
  SearchInput,
  type Option,
} from "../ui/controls";
import { Empty, Loaded } from "../ui/states";
import { FormerKernels } from "./former";
import { Groups } from "./groups";
import type { BuildView } from "./view";

export function KernelsTab({ project, build, query }: BuildView) {
  const page = pageOf(query);
  const [usualSort, setUsualSort] = useState<string>();
  const sorting = useSorting(query, usualSort);
  const found = useApi<Kernels>(
    apiUrl(projectPath(project, "kernels"), {
      commit: build.commit,
      variant: build.variant,
      ...pick(query, "search", "arch", "family", "source", "only", "group"),
      ...launchOf(query),
      former: query.search && "true",
      ...sorting,
      ...page,
    }),
  );
  // With a profile, the kernels that take the time come first.
  useLayoutEffect(() => {
    if (found.data?.profile) setUsualSort("time_share");
  }, [found.data]);
  const noun = query.group ? "group" : query.only === "functions" ? "device function" : "kernel";
  return (
    <>
      <div class="controls">
        <SearchInput query={query} />
        <ArchSelect query={query} archs={build.archs} />
        <QuerySelect
          label="Show"
          query={query}
          name="only"
          none="All kernels"
          options={[
            ["spilling", "Spilling"],
            ["ambiguous", "Ambiguous"],
            ["carried", "Carried"],
            ...(hasServer ? [["functions", "Device functions"] satisfies Option] : []),
          ]}
        />
        {hasServer && (
          <QuerySelect
            label="Group by"
            query={query}
            name="group"
            none="Nothing"
            options={[
              ["family", "Template"],
              ["source", "File"],
            ]}
          />
        )}
        <LaunchControls query={query} />
        <CsvButton of={found} fileName={`${project}-${shortCommit(build.commit)}`} />
      </div>
      <Loaded from={found}>
        {({ kernels, groups, total, former, profile }) => (
          <>
            <UnusableGpu kernels={kernels} />
            <div class="card">
              <div class="card-head">
                <h2 aria-live="polite">{plural(total, noun)}</h2>
                <FilterChip label="Template" name="family" query={query} />
                <FilterChip label="File" name="source" query={query} />
                {query.family && (
                  <a href={familyHref(project, query.family, build, query.arch)}>Side by side</a>
                )}
                <ProfileNote profile={profile} />
              </div>
              {total === 0 && <Empty title="Nothing matches" />}
              {query.group && groups.length > 0 && (
                <Groups by={query.group} groups={groups} sorting={sorting} />
              )}
              {kernels.length > 0 && (
                <KernelTable
                  label="Kernels"
                  kernels={kernels}
                  sorting={sorting}
                  link={(kernel) =>
                    query.only === "functions" ? undefined : kernelHref(project, kernel, build)
                  }
                />
              )}
            </div>
            <Pager page={page} total={total} />
            <FormerKernels project={project} build={build} former={former} />
          </>
        )}
      </Loaded>
    </>
  );
}
