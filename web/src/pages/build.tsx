import { apiUrl, projectPath, useApi } from "../api";
import { bytes, count, percent, plural, sentence, shortCommit, toolkit, UNKNOWN } from "../format";
import { Diagnostics } from "../kernel/diagnostics";
import { LaunchControls, launchOf } from "../kernel/launch";
import { Heading, KernelTable, useSorting, type Sorting } from "../kernel/table";
import { compareHref, hrefWith, kernelHref, pick, type Query } from "../route";
import type { BuildDetail, KernelGroup, Kernels, Module } from "../types";
import { ArchSelect, BuildLink, Coverage, External, Time, type ProjectView } from "../ui/build";
import {
  CsvButton,
  onPage,
  pageOf,
  Pager,
  QueryInput,
  QuerySelect,
  QueryTabs,
} from "../ui/controls";
import { Icon } from "../ui/icon";
import { PageHead, Stat, Table } from "../ui/layout";
import { Snippet } from "../ui/snippet";
import { Empty, Loaded, Notice } from "../ui/states";

interface Props {
  project: string;
  build: BuildDetail;
  query: Query;
}

function Groups({ by, groups, sorting }: { by: string; groups: KernelGroup[]; sorting: Sorting }) {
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
          </tr>
        ))}
      </tbody>
    </Table>
  );
}

function FilterChip({ label, name, query }: { label: string; name: string; query: Query }) {
  const value = query[name];
  if (value === undefined) return null;
  return (
    <a class="button chip" href={hrefWith({ [name]: null })} title="Remove this filter">
      <span class="clip">
        {label}: {value || "(unknown)"}
      </span>
      <Icon name="fail" />
    </a>
  );
}

function KernelsTab({ project, build, query }: Props) {
  const path = projectPath(project, "kernels");
  const page = pageOf(query);
  const sorting = useSorting(query);
  const filters = {
    commit: build.commit,
    variant: build.variant,
    ...pick(query, "search", "arch", "family", "source", "only"),
    ...launchOf(query),
    ...sorting,
  };
  const found = useApi<Kernels>(apiUrl(path, { ...filters, group: query.group, ...page }));
  const noun = query.group ? "group" : query.only === "functions" ? "device function" : "kernel";
  return (
    <>
      <div class="controls">
        <QueryInput
          label="Search"
          query={query}
          name="search"
          type="search"
          placeholder="Name or file"
        />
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
            ["functions", "Device functions"],
          ]}
        />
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
        <LaunchControls query={query} />
        <CsvButton
          url={apiUrl(path, { ...filters, format: "csv" })}
          fileName={`${project}-${shortCommit(build.commit)}`}
        />
      </div>
      <Loaded from={found}>
        {({ kernels, groups, total }) => (
          <>
            <div class="card">
              <div class="card-head">
                <h2 aria-live="polite">{plural(total, noun)}</h2>
                <FilterChip label="Template" name="family" query={query} />
                <FilterChip label="File" name="source" query={query} />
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
    total ? <a href={hrefWith({ tab: null, only })}>{count(total)}</a> : 0;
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
  const tab = query.tab ?? (build.kernel_count === 0 ? "diagnostics" : "kernels");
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
      {build.notes.map((note) => (
        <Notice key={note}>{sentence(note)}</Notice>
      ))}
      <QueryTabs
        label="Parts of the build"
        query={{ tab }}
        name="tab"
        tabs={[
          { value: "kernels", label: "Kernels", total: build.kernel_count },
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

export function BuildPage({ project: { name }, query, commit }: ProjectView & { commit: string }) {
  const found = useApi<BuildDetail>(
    apiUrl(projectPath(name, "build"), { commit, variant: query.variant }),
  );
  const build = found.data;
  return (
    <>
      <PageHead
        title={`Build ${shortCommit(commit)}${build?.subject ? `: ${build.subject}` : ""}`}
        detail={
          build && (
            <>
              <Time time={build.time} />
              <span>branch {build.branch}</span>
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
          <a class="button primary" href={compareHref(name, build)}>
            See what changed
          </a>
        )}
      </PageHead>
      <Loaded from={found}>{(data) => <Body project={name} build={data} query={query} />}</Loaded>
    </>
  );
}
