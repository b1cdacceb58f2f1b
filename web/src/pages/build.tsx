import { useLayoutEffect, useState } from "preact/hooks";
import { apiUrl, projectPath, useApi } from "../api";
import { bytes, count, percent, plural, shortCommit, toolkit, UNKNOWN } from "../format";
import { Diagnostics } from "../kernel/diagnostics";
import { LaunchControls, UnusableGpu } from "../kernel/launch";
import { formatOf, useMetrics } from "../kernel/metrics";
import { KernelName } from "../kernel/name";
import { ProfileNote, timeShare } from "../kernel/profile";
import { Heading, KernelTable, useSorting, type Sorting } from "../kernel/table";
import { familyHref, hrefWith, kernelHref, launchOf, pick, usePinned, type Query } from "../route";
import { ArchSelect, type ProjectView } from "../scope";
import { canAsk, hasServer } from "../site/files";
import type { BuildDetail, KernelGroup, Kernels, Module } from "../types";
import { BuildLink, CompareLink, Coverage, External, Tags, Time } from "../ui/build";
import {
  CsvButton,
  FilterChip,
  onPage,
  pageOf,
  Pager,
  QuerySelect,
  QueryTabs,
  SearchInput,
  type Option,
} from "../ui/controls";
import { Card, PageHead, Stat, Table } from "../ui/layout";
import { Snippet } from "../ui/snippet";
import { Empty, Loaded, Notes, Notice } from "../ui/states";

interface Props {
  project: string;
  build: BuildDetail;
  query: Query;
}

function Groups({ by, groups, sorting }: { by: string; groups: KernelGroup[]; sorting: Sorting }) {
  const summed = useMetrics().filter(({ id }) => groups.some(({ totals }) => totals[id] != null));
  const isProfiled = groups.some((group) => group.time_share);
  return (
    <Table label="Groups">
      <thead>
        <tr>
          <Heading
            id="name"
            label={by === "family" ? "Template" : "File"}
            class="grow"
            sorting={sorting}
          />
          <th class="number">Kernels</th>
          <th class="number">Spilling</th>
          <Heading id="registers" label="Most registers" class="number" sorting={sorting} />
          <Heading id="occupancy" label="Lowest occupancy" class="number" sorting={sorting} />
          {summed.map(({ id, key, label }) => (
            <Heading key={id} id={key ?? id} label={label} class="number" sorting={sorting} />
          ))}
          {isProfiled && (
            <Heading id="time_share" label="GPU time" class="number" sorting={sorting} />
          )}
        </tr>
      </thead>
      <tbody>
        {groups.map((group) => (
          <tr key={group.group}>
            <td class="grow">
              <div class="line">
                <a
                  class="kernel-name clip"
                  href={hrefWith({ group: null, [by]: group.group ?? "" })}
                >
                  {group.group ?? "(unknown)"}
                </a>
              </div>
            </td>
            <td class="number">{count(group.kernel_count)}</td>
            <td class={`number ${group.spilling_count ? "fail" : "muted"}`}>
              {count(group.spilling_count)}
            </td>
            <td class="number">{count(group.max_registers)}</td>
            <td class="number">{percent(group.min_occupancy)}</td>
            {summed.map((metric) => (
              <td key={metric.id} class="number">
                {formatOf(metric)(group.totals[metric.id])}
              </td>
            ))}
            {isProfiled && <td class="number">{timeShare(group.time_share)}</td>}
          </tr>
        ))}
      </tbody>
    </Table>
  );
}

/** What a search finds only in earlier builds. */
function FormerKernels({ project, build, former }: Omit<Props, "query"> & Pick<Kernels, "former">) {
  if (!former?.length) return null;
  return (
    <Card title="Renamed or removed since" flush>
      <ul class="rows">
        {former.map(({ last_seen: seen, ...kernel }, index) => (
          <li key={index}>
            <div class="row-main">
              <KernelName
                kernel={kernel}
                href={kernelHref(project, kernel, { ...seen, branch: build.branch })}
              />
            </div>
            <span class="muted nowrap">
              last seen in <BuildLink project={project} build={seen} />
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function KernelsTab({ project, build, query }: Props) {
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

function DiagnosticsTab({ project, build, query }: Props) {
  const { diagnostics, diagnostic_count: total } = build;
  const page = pageOf(query, 100);
  return (
    <>
      {total > diagnostics.length && (
        <Notice>
          These are {count(diagnostics.length)} of {plural(total, "diagnostic")}.
        </Notice>
      )}
      <div class="card">
        {total === 0 && <Empty title="The compiler had nothing to say" />}
        <Diagnostics
          diagnostics={diagnostics}
          page={page}
          link={(diagnostic) => kernelHref(project, diagnostic, build)}
        />
      </div>
      <Pager page={page} total={diagnostics.length} />
    </>
  );
}

function ModulesTab({ modules, query }: { modules: Module[]; query: Query }) {
  const page = pageOf(query);
  const banks = ({ cmem }: Module) =>
    Object.entries(cmem ?? {}).map(([bank, size]) => `bank ${bank}: ${bytes(size)}`);
  return (
    <>
      <div class="card">
        {modules.length === 0 ? (
          <Empty title="The log gave no module totals" />
        ) : (
          <Table label="Modules">
            <thead>
              <tr>
                <th class="grow">File</th>
                <th>Arch</th>
                <th class="number">Global memory</th>
                <th>Constant memory</th>
              </tr>
            </thead>
            <tbody>
              {onPage(modules, page).map((module, index) => (
                <tr key={index}>
                  <td class="grow wrap">{module.source ?? "(unknown)"}</td>
                  <td>{module.arch ?? UNKNOWN}</td>
                  <td class="number">{bytes(module.gmem)}</td>
                  <td>{banks(module).join(", ") || UNKNOWN}</td>
                </tr>
              ))}
            </tbody>
          </Table>
        )}
      </div>
      <Pager page={page} total={modules.length} />
    </>
  );
}

function CoverageTab({ build }: Props) {
  const listed = (only: string, total: number) =>
    total && canAsk("kernels", build) ? (
      <a href={hrefWith({ tab: null, only })}>{count(total)}</a>
    ) : (
      count(total)
    );
  const shards = build.shards_expected > 0 ? ` of ${build.shards_expected}` : "";
  return (
    <div class="card card-body stack">
      <dl class="stats">
        <Stat label="Kernels" value={count(build.kernel_count)}>
          {build.archs.join(", ")}
        </Stat>
        <Stat label="Carried" value={listed("carried", build.carried_count)}>
          Missing from a partial log, and taken from the parent build.
        </Stat>
        <Stat label="Ambiguous" value={listed("ambiguous", build.ambiguous_count)}>
          Compilers wrote over each other. Building with <code>ptxtrack cc</code> avoids that.
        </Stat>
        <Stat label="Shards" value={`${build.shards_received}${shards}`}>
          {build.shards.filter(Boolean).join(", ")}
        </Stat>
      </dl>
      {build.policy ? (
        <Snippet label="The policy uploaded with this build" text={build.policy} />
      ) : (
        <p class="muted">No policy came with this build, so the default rules apply.</p>
      )}
    </div>
  );
}

function Body(props: Props) {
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
      {tab === "modules" && <ModulesTab modules={build.modules} query={query} />}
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
  const build = found.data && { ...found.data, branch: query.branch ?? found.data.branch };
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
