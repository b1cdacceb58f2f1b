import { useMemo } from "preact/hooks";
import { apiUrl, projectPath, useApi } from "../api";
import { count, distinct, plural, shortCommit } from "../format";
import { Calculator, calculatorInputs } from "../kernel/calculator";
import { Culprit } from "../kernel/culprit";
import { Events, Inspector } from "../kernel/inspector";
import { FullNameButton, ShortName } from "../kernel/name";
import { KernelTable } from "../kernel/table";
import {
  eventsOf,
  focusOf,
  forkIndex,
  isCrowded,
  lastIndex,
  tracksOf,
  type Timeline,
} from "../kernel/timeline";
import { Trends } from "../kernel/trends";
import { buildHref, hrefWith, kernelHref, pick, type Query } from "../route";
import type { History, Kernels } from "../types";
import { ArchSelect, ScopeSelectors, type ProjectView } from "../ui/build";
import { QueryInput } from "../ui/controls";
import { Card, PageHead } from "../ui/layout";
import { Empty, Loaded, Notice } from "../ui/states";

const RECENT_BUILDS = 1000;
const SIBLINGS_SHOWN = 12;

function useTimeline(
  history: History | undefined,
  { project, query }: ProjectView,
): Timeline | undefined {
  const tracks = useMemo(() => (history ? tracksOf(history) : []), [history]);
  const focus = focusOf(tracks, query);
  const events = useMemo(
    () => (history && focus ? eventsOf(history, isCrowded(tracks) ? [focus] : tracks) : []),
    [history, focus],
  );
  if (!history || !focus) return undefined;
  const asked = history.builds.findIndex((build) => build.commit === query.at);
  const fork = forkIndex(history, project.default_branch);
  return { history, tracks, events, focus, fork, selected: asked < 0 ? lastIndex(focus) : asked };
}

function Siblings({ project, timeline }: { project: string; timeline: Timeline }) {
  const { history, focus } = timeline;
  const { family, arch, key } = focus.series;
  const commit = history.builds[lastIndex(focus)]?.commit;
  const params = { commit, variant: history.variant, family, arch, limit: SIBLINGS_SHOWN + 1 };
  const url = apiUrl(projectPath(project, "kernels"), {
    ...params,
    sort: "registers",
    order: "desc",
  });
  const members = useApi<Kernels>(family ? url : null);
  if (!family || (members.data?.total ?? Infinity) < 2) return null;
  return (
    <Loaded from={members}>
      {({ build, kernels, total }) => (
        <Card
          title="Sibling instantiations"
          flush
          aside={
            <a href={buildHref(project, build, { family, arch })}>
              All {count(total)} in {shortCommit(build.commit)}
            </a>
          }
        >
          <KernelTable
            label="Siblings"
            kernels={kernels.filter((kernel) => kernel.key !== key)}
            link={(kernel) => kernelHref(project, kernel, { ...build, branch: history.branch })}
          />
        </Card>
      )}
    </Loaded>
  );
}

function Body({ project, query, timeline }: { project: string; query: Query; timeline: Timeline }) {
  const { history, focus, selected } = timeline;
  const point = focus.points[selected] ?? focus.points[lastIndex(focus)];
  return (
    <>
      <Culprit project={project} timeline={timeline} />
      {history.series_total > history.series.length && (
        <Notice>
          Showing {count(history.series.length)} of {plural(history.series_total, "line")}. Choose
          an architecture to see fewer.
        </Notice>
      )}
      {!query.all && history.builds.length >= RECENT_BUILDS && (
        <Notice>
          These are the newest {count(RECENT_BUILDS)} builds.{" "}
          <a href={hrefWith({ all: 1 })}>Show the whole history</a>
        </Notice>
      )}
      <div class="split">
        <Trends timeline={timeline} query={query} />
        <div class="stack">
          <Inspector project={project} timeline={timeline} />
          <Events {...timeline} />
        </div>
      </div>
      {point?.occupancy && (
        <Card
          title="What if"
          aside={
            <span class="muted small">
              Starting from {shortCommit(point.commit)}, {focus.label}
            </span>
          }
        >
          <Calculator query={query} defaults={calculatorInputs(point)} />
        </Card>
      )}
      <Siblings project={project} timeline={timeline} />
    </>
  );
}

export function KernelPage({ project, query, pattern }: ProjectView & { pattern: string }) {
  const history = useApi<History>(
    apiUrl(projectPath(project.name, "history"), {
      pattern,
      ...pick(query, "branch", "variant", "arch", "source"),
      block_size: query.threads,
      limit: query.all ? null : RECENT_BUILDS,
    }),
  );
  const timeline = useTimeline(history.data, { project, query });
  const series = timeline?.focus.series;
  const sources = distinct(history.data?.series.map(({ source }) => source) ?? []);
  return (
    <>
      <PageHead
        title={series?.name ?? "Kernel"}
        heading={
          series && (
            <span class="line">
              <span class="kernel-name clip">
                <ShortName name={series.name} />
              </span>
              <FullNameButton kernel={series} />
            </span>
          )
        }
        detail={
          series && (
            <>
              {series.source && <span>{series.source}</span>}
              {sources.length > 1 && <span>and {plural(sources.length - 1, "other file")}</span>}
              <span>in {plural(series.points.length, "build")}</span>
            </>
          )
        }
      >
        <ScopeSelectors project={project} query={query} />
        <ArchSelect query={query} archs={project.archs} />
        <QueryInput
          label="Threads per block"
          query={query}
          name="threads"
          type="number"
          placeholder="auto"
        />
      </PageHead>
      <Loaded from={history}>
        {() =>
          timeline ? (
            <Body project={project.name} query={query} timeline={timeline} />
          ) : (
            <Empty title="No history of this kernel here">
              <p>Try another branch, variant or architecture.</p>
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
