import { useMemo, useRef } from "preact/hooks";
import { apiUrl, projectPath, useApi, useRefresh, type Resource } from "../api";
import { Chart } from "../chart/chart";
import { buildAxis, type Plot } from "../chart/plot";
import { bytes, count, percent, plural, sentence, shortBytes } from "../format";
import { formatOf, useMetrics } from "../kernel/metrics";
import { ProfileNote } from "../kernel/profile";
import { KernelTable } from "../kernel/table";
import {
  buildHref,
  compareHref,
  href,
  kernelHref,
  usePinned,
  type Params,
  type Query,
} from "../route";
import { IfBuilt, scopeOf, ScopeSelectors, VariantStatuses, type ProjectView } from "../scope";
import { canAsk, hasServer } from "../site/files";
import type { Kernel, Overview, Project, Regressions } from "../types";
import { BuildLink, BuildTable, CompareLink, Coverage, headline, Time } from "../ui/build";
import { CodeSummary } from "../ui/evidence";
import { Card, PageHead } from "../ui/layout";
import { Inherited, RegressionList, StillDeriving } from "../ui/regressions";
import { Releases } from "../ui/releases";
import { Empty, Loaded, Notice, VerdictBanner } from "../ui/states";

const REFRESH_SECONDS = 60;
const REGRESSIONS_SHOWN = 10;

interface Props {
  project: string;
  overview: Overview;
  arch?: string;
}

function LatestVerdict({ project, overview }: Props) {
  const { latest, verdict, summary, verdict_reason: reason, open_count: open } = overview;
  const { branch } = overview;
  const judged = verdict && summary;
  const next = judged
    ? compareHref(project, latest, null, branch)
    : buildHref(project, latest, { branch });
  return (
    <VerdictBanner
      verdict={verdict}
      headline={judged ? headline(verdict, summary) : "no verdict on the latest build"}
      action={
        <a class="button primary" href={next}>
          {judged ? "See what changed" : "See its kernels"}
        </a>
      }
    >
      <p class="wrap">
        Latest build <BuildLink project={project} build={latest} branch={branch} /> {latest.subject}
      </p>
      {summary && (
        <p>
          <CodeSummary summary={summary} />
        </p>
      )}
      {reason && <p class="wrap">{sentence(reason)}</p>}
      <div class="facts">
        <span>branch {branch}</span>
        <span>variant {overview.variant}</span>
        <Time time={latest.time} />
        <span>{plural(latest.kernel_count, "kernel")}</span>
        {summary && (
          <span>
            {count(summary.changed)} changed, {count(summary.added)} added,{" "}
            {count(summary.removed - (summary.lost ?? 0))} removed
            {summary.lost && `, ${count(summary.lost)} not seen`}
          </span>
        )}
        {verdict !== "fail" && open > 0 && (
          <strong class="fail">{plural(open, "earlier regression")} still open</strong>
        )}
        {overview.accepted_count > 0 && (
          <a
            href={href(["p", project, "regressions"], { ...scopeOf(overview), status: "accepted" })}
          >
            {plural(overview.accepted_count, "accepted regression")}
          </a>
        )}
        <Coverage build={latest} />
      </div>
    </VerdictBanner>
  );
}

interface Series {
  title: string;
  of: (point: Overview["trend"][number]) => number | null | undefined;
  format: typeof count;
  /** How the build page shows the kernels behind a point. */
  view: Params;
}

const COUNTED: Series[] = [
  {
    title: "Mean occupancy",
    of: (point) => point.mean_occupancy,
    format: percent,
    view: { sort: "occupancy" },
  },
  {
    title: "Spilling kernels",
    of: (point) => point.spilling_count,
    format: count,
    view: { only: "spilling", sort: "spills" },
  },
  { title: "Kernels", of: (point) => point.kernel_count, format: count, view: {} },
];

function useTrends({ trend }: Overview): Series[] {
  const totals = useMetrics().map((metric): Series => ({
    title: `Total ${metric.label.toLowerCase()}`,
    of: (point) => point.totals[metric.id],
    format: formatOf(metric),
    view: { sort: metric.key },
  }));
  return [...COUNTED, ...totals.filter(({ of }) => trend.some(of))];
}

function Trend({
  project,
  overview: { trend, variant },
  arch,
  title,
  of,
  format,
  view,
}: Props & Series) {
  const fraction = format === percent;
  const plot = useMemo((): Plot => {
    const lines = [{ label: title, style: 0, values: trend.map((point) => of(point) ?? null) }];
    return {
      ...buildAxis(trend),
      lines,
      formatY: format === bytes ? shortBytes : format,
      fraction,
      fitted: fraction,
    };
  }, [trend]);
  const open = (index: number) => {
    const commit = trend[index]?.commit;
    const build = { commit: commit ?? "", variant };
    if (commit && canAsk("build", build))
      location.assign(buildHref(project, build, canAsk("kernels", build) ? { ...view, arch } : {}));
  };
  return (
    <div class="card card-body">
      <Chart
        title={title}
        note={<span class="figure">{format(plot.lines[0]?.values.at(-1))}</span>}
        plot={plot}
        height={130}
        group="overview"
        onPick={open}
      />
    </div>
  );
}

function OpenRegressions({
  project,
  overview,
  arch,
  found,
}: Props & { found: Resource<Regressions> }) {
  const scope = { ...scopeOf(overview), arch };
  return (
    <Loaded from={found}>
      {(answer) => {
        const { regressions, total, branch, deriving } = answer;
        const none =
          answer.inherited_count > 0 ? `None came in on ${branch}` : "No open regressions";
        return (
          <>
            {deriving && <StillDeriving />}
            <Card
              title="Open regressions"
              flush
              aside={
                <a href={href(["p", project, "regressions"], scope)}>
                  {total > regressions.length
                    ? `All ${count(total)}`
                    : hasServer
                      ? "Triage"
                      : "All"}
                </a>
              }
            >
              {total === 0 && <Empty title={deriving ? "None found so far" : none} />}
              <RegressionList project={project} branch={branch} regressions={regressions} />
            </Card>
            <Inherited project={project} of={answer} />
          </>
        );
      }}
    </Loaded>
  );
}

function Body({
  project: whole,
  overview,
  arch,
  open,
}: Omit<Props, "project"> & { project: Project; open: Resource<Regressions> }) {
  const { branch, variant, latest, near_cliff: near, costliest } = overview;
  const project = whole.name;
  const props = { project, overview, arch };
  const link = (kernel: Kernel) => kernelHref(project, kernel, { ...latest, branch });
  const allKernels = (sort: string) => (
    <a class="nowrap" href={buildHref(project, latest, { branch, sort, arch })}>
      All kernels
    </a>
  );
  return (
    <>
      <LatestVerdict {...props} />
      {whole.statuses.length > 1 && <VariantStatuses statuses={whole.statuses} current={variant} />}
      <div class="chart-grid overview-trends">
        {useTrends(overview).map((series) => (
          <Trend key={series.title} {...props} {...series} />
        ))}
      </div>
      <OpenRegressions {...props} found={open} />
      <Releases project={whole} overview={overview} />
      {costliest.length > 0 && (
        <Card
          title="Most GPU time"
          flush
          aside={[<ProfileNote profile={overview.profile} />, allKernels("time_share")]}
        >
          <KernelTable
            label="Kernels that take the most GPU time"
            kernels={costliest}
            link={link}
          />
        </Card>
      )}
      <Card title="Nearest a cliff" flush aside={allKernels("headroom")}>
        {near.length === 0 ? (
          <Empty title="No kernel is close to losing occupancy" />
        ) : (
          <KernelTable label="Kernels nearest a cliff" kernels={near} link={link} />
        )}
      </Card>
      <Card
        title="Recent builds"
        flush
        aside={<a href={href(["p", project, "builds"], { branch, variant })}>All builds</a>}
      >
        <BuildTable project={project} builds={overview.builds} branch={branch} />
      </Card>
    </>
  );
}

/** The overview follows its branch. A link that was made at an earlier commit leads back to it. */
function MovedOn({ project, query, latest }: ProjectView & { latest: string | undefined }) {
  const shown = useRef(new Set<string | undefined>([undefined]));
  const linked = useRef<Query>({});
  if (!shown.current.has(query.commit)) linked.current = query;
  shown.current.add(latest);
  const { commit, branch = project.branch, variant = project.variant } = linked.current;
  const isThisScope = branch === project.branch && variant === project.variant;
  if (!latest || !commit || !isThisScope || shown.current.has(commit)) return null;
  const link = { project: project.name, build: { commit, variant } };
  return (
    <Notice>
      The branch has moved on since this link was made at <BuildLink {...link} />.{" "}
      <CompareLink {...link}>See that build's verdict</CompareLink>
    </Notice>
  );
}

export function OverviewPage(view: ProjectView) {
  const { project, query } = view;
  // A static site has only the overview of all architectures.
  const arch = hasServer ? query.arch : undefined;
  const params = { ...scopeOf(project), arch };
  const found = useApi<Overview>(apiUrl(projectPath(project.name, "overview"), params));
  const open = useApi<Regressions>(
    apiUrl(projectPath(project.name, "regressions"), {
      ...params,
      status: "open",
      group: "family",
      recent_first: "true",
      limit: REGRESSIONS_SHOWN,
    }),
  );
  useRefresh(REFRESH_SECONDS);
  const latest = view.loading || found.loading ? undefined : found.data?.latest;
  usePinned(view, latest && { commit: latest.commit });
  return (
    <>
      <PageHead title={project.name}>
        <ScopeSelectors {...view} arch={hasServer} />
      </PageHead>
      <MovedOn {...view} latest={latest?.commit} />
      <IfBuilt project={project}>
        <Loaded from={found}>
          {(overview) => <Body project={project} overview={overview} arch={arch} open={open} />}
        </Loaded>
      </IfBuilt>
    </>
  );
}
