import { useMemo } from "preact/hooks";
import { apiUrl, projectPath, useApi } from "../api";
import { count, distinct, plural, shortCommit } from "../format";
import { Calculator, calculatorInputs } from "../kernel/calculator";
import { Fix, SourceLine } from "../kernel/fix";
import { Headline } from "../kernel/headline";
import { Events, Inspector } from "../kernel/inspector";
import { LaunchControls, UnusableGpu } from "../kernel/launch";
import { FullNameButton, ShortName } from "../kernel/name";
import { GpuTime, LaunchShapes } from "../kernel/profile";
import { varyingSettings } from "../kernel/settings";
import { KernelTable } from "../kernel/table";
import {
  eventsOf,
  focusOf,
  focusParams,
  forkIndex,
  lastIndex,
  openRegressions,
  tracksOf,
  type Timeline,
} from "../kernel/timeline";
import { Trends } from "../kernel/trends";
import { familyHref, hrefWith, kernelHref, launchOf, pick, usePinned, type Query } from "../route";
import { ArchSelect, AsOf, IfBuilt, scopeOf, ScopeSelectors, type ProjectView } from "../scope";
import { canAsk, hasServer } from "../site/files";
import type { History, Kernels } from "../types";
import { Card, PageHead } from "../ui/layout";
import { StillDeriving } from "../ui/regressions";
import { Empty, Loaded, Notice } from "../ui/states";

const RECENT_BUILDS = 1000;
const SIBLINGS_SHOWN = 12;

type KernelView = ProjectView & { pattern: string };

function useTimeline(
  history: History | undefined,
  { project, query, pattern }: KernelView,
): Timeline | undefined {
  const tracks = useMemo(() => (history ? tracksOf(history) : []), [history]);
  const focus = focusOf(tracks, query, pattern);
  const events = useMemo(
    () => (history && focus ? eventsOf(history, tracks, focus) : []),
    [history, focus],
  );
  if (!history || !focus) return undefined;
  const asked = history.builds.findIndex((build) => build.commit === query.at);
  const fork = forkIndex(history, project.default_branch);
  return { history, tracks, events, focus, fork, selected: asked < 0 ? lastIndex(focus) : asked };
}

function Siblings({
  project,
  query,
  timeline,
}: {
  project: string;
  query: Query;
  timeline: Timeline;
}) {
  const { history, focus } = timeline;
  const { family, arch } = focus.series;
  const last = { commit: history.builds[lastIndex(focus)]?.commit ?? "", variant: history.variant };
  const params = { ...last, family, arch, ...launchOf(query), limit: SIBLINGS_SHOWN };
  const url = apiUrl(projectPath(project, "kernels"), params);
  const members = useApi<Kernels>(family && canAsk("kernels", last) ? url : null);
  if (!family || (members.data?.total ?? 0) < 2) return null;
  return (
    <Loaded from={members}>
      {({ build, kernels, total }) => (
        <Card
          title="Sibling instantiations"
          flush
          aside={
            <a href={familyHref(project, family, build, arch)}>
              All {count(total)} side by side, in {shortCommit(build.commit)}
            </a>
          }
        >
          <KernelTable
            label="Siblings"
            kernels={kernels}
            settings={varyingSettings(kernels)}
            link={(kernel) => kernelHref(project, kernel, { ...build, branch: history.branch })}
          />
        </Card>
      )}
    </Loaded>
  );
}

function Body({ project, query, timeline }: { project: string; query: Query; timeline: Timeline }) {
  const { history, tracks, focus, selected } = timeline;
  const point = focus.points[selected] ?? focus.points[lastIndex(focus)];
  const needsFix = openRegressions(focus).length > 0;
  const kernels = distinct(tracks.map(({ series }) => series.key)).length;
  return (
    <>
      <Headline project={project} timeline={timeline} />
      {history.deriving && <StillDeriving />}
      {kernels > 1 && (
        <Notice>
          This name leads to {kernels} kernels. The headline and the figures are those of{" "}
          <span class="kernel-name">{focus.series.name}</span>; the legend chooses another.
        </Notice>
      )}
      <UnusableGpu kernels={tracks.map(({ series }) => ({ ...series, ...series.points.at(-1) }))} />
      {history.series_total > history.series.length && (
        <Notice>
          Showing {count(history.series.length)} of {plural(history.series_total, "line")}. Choose
          an architecture to see fewer.
        </Notice>
      )}
      {hasServer && !query.all && history.builds.length >= RECENT_BUILDS && (
        <Notice>
          These are the newest {count(RECENT_BUILDS)} builds.{" "}
          <a href={hrefWith({ all: 1 })}>Show the whole history</a>
        </Notice>
      )}
      {needsFix && <Fix series={focus.series} />}
      <div class="split">
        <Trends timeline={timeline} query={query} />
        <div class="stack">
          <Inspector project={project} timeline={timeline} />
          <Events {...timeline} />
        </div>
      </div>
      <LaunchShapes series={focus.series} />
      {!needsFix && <Fix series={focus.series} />}
      {hasServer && point?.occupancy && (
        <Card
          title="What if"
          aside={
            <span class="muted small">
              Starting from {shortCommit(point.commit)}, {focus.label}
            </span>
          }
        >
          <Calculator prefix="if_" query={query} defaults={calculatorInputs(point)} />
        </Card>
      )}
      <Siblings project={project} query={query} timeline={timeline} />
    </>
  );
}

export function KernelPage(view: KernelView) {
  const { project, query, pattern } = view;
  const history = useApi<History>(
    apiUrl(projectPath(project.name, "history"), {
      pattern,
      ...scopeOf(project),
      ...pick(query, "arch", "source"),
      ...launchOf(query),
      compact: "true",
      limit: query.all ? null : RECENT_BUILDS,
    }),
  );
  const timeline = useTimeline(history.data, view);
  // Accepting a regression must not move the focus to another kernel that has one.
  usePinned(view, !view.loading && !history.loading && timeline && focusParams(timeline.focus));
  const series = timeline?.focus.series;
  const sources = distinct(history.data?.series.map(({ source }) => source) ?? []);
  return (
    <>
      <PageHead
        title={series?.name ?? "Kernel"}
        heading={
          series && (
            <span class="line">
              <span class="kernel-name whole">
                <ShortName name={series.name} />
              </span>
              <FullNameButton kernel={series} />
            </span>
          )
        }
        detail={
          series && (
            <>
              {series.lines ? (
                <SourceLine at={series.lines} />
              ) : (
                series.source && <span>{series.source}</span>
              )}
              {series.configuration && <span>{series.configuration}</span>}
              {series.assembled_from && <span>assembled from {series.assembled_from} PTX</span>}
              {sources.length > 1 && <span>and {plural(sources.length - 1, "other file")}</span>}
              <span>in {plural(timeline.focus.points.filter(Boolean).length, "build")}</span>
              <AsOf project={project} />
              <GpuTime project={project} series={series} />
            </>
          )
        }
      >
        <ScopeSelectors {...view} />
        <ArchSelect query={query} archs={project.archs} />
        <LaunchControls query={query} />
      </PageHead>
      <IfBuilt project={project}>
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
      </IfBuilt>
    </>
  );
}
