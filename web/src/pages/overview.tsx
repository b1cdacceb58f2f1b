import { useMemo } from "preact/hooks";
import { apiUrl, projectPath, useApi, useRefresh } from "../api";
import { Chart } from "../chart/chart";
import { buildAxis, type Plot } from "../chart/plot";
import { count, percent, plural, sentence } from "../format";
import { formatOf, useMetrics } from "../kernel/metrics";
import { KernelTable } from "../kernel/table";
import { buildHref, compareHref, href, kernelHref, pick, type Params } from "../route";
import type { Overview } from "../types";
import {
  BuildLink,
  BuildTable,
  Coverage,
  headline,
  ScopeSelectors,
  Time,
  type ProjectView,
} from "../ui/build";
import { Card, PageHead } from "../ui/layout";
import { RegressionList } from "../ui/regressions";
import { Empty, Loaded, VerdictBanner } from "../ui/states";

const REFRESH_SECONDS = 60;

interface Props {
  project: string;
  overview: Overview;
  arch?: string;
}

function LatestVerdict({ project, overview }: Props) {
  const { latest, verdict, summary, verdict_reason: reason, open_count: open } = overview;
  const judged = verdict && summary;
  return (
    <VerdictBanner
      verdict={verdict}
      headline={judged ? headline(verdict, summary) : "no verdict on the latest build"}
      action={
        <a class="button primary" href={(judged ? compareHref : buildHref)(project, latest)}>
          {judged ? "See what changed" : "See its kernels"}
        </a>
      }
    >
      <p class="wrap">
        Latest build <BuildLink project={project} build={latest} /> {latest.subject}
      </p>
      {reason && <p class="wrap">{sentence(reason)}</p>}
      <div class="facts">
        <Time time={latest.time} />
        <span>{plural(latest.kernel_count, "kernel")}</span>
        {summary && (
          <span>
            {count(summary.changed)} changed, {count(summary.added)} added, {count(summary.removed)}{" "}
            removed
          </span>
        )}
        {verdict !== "fail" && open > 0 && (
          <strong class="fail">{plural(open, "earlier regression")} still open</strong>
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
    of: (point) => point.totals?.[metric.id],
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
    return { ...buildAxis(trend), lines, formatY: format, fraction, fitted: fraction };
  }, [trend]);
  const open = (index: number) => {
    const commit = trend[index]?.commit;
    if (commit) location.assign(buildHref(project, { commit, variant }, { ...view, arch }));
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

function Body({ project, overview, arch, reload }: Props & { reload: () => void }) {
  const { branch, variant, latest, regressions, open_count: open, near_cliff: near } = overview;
  return (
    <>
      <LatestVerdict project={project} overview={overview} />
      <div class="chart-grid overview-trends">
        {useTrends(overview).map((series) => (
          <Trend key={series.title} project={project} overview={overview} arch={arch} {...series} />
        ))}
      </div>
      <Card
        title="Open regressions"
        flush
        aside={
          <a href={href(["p", project, "regressions"], { branch, variant, arch })}>
            {open > regressions.length ? `All ${count(open)}` : "Triage"}
          </a>
        }
      >
        {open === 0 && (
          <Empty title="No open regressions">
            <p>Every regression on {branch} is fixed or accepted, or there was none.</p>
          </Empty>
        )}
        <RegressionList
          project={project}
          branch={branch}
          regressions={regressions}
          onChange={reload}
        />
      </Card>
      <Card
        title="Nearest a cliff"
        flush
        aside={<a href={buildHref(project, latest, { sort: "headroom", arch })}>All kernels</a>}
      >
        {near.length === 0 ? (
          <Empty title="No kernel is close to losing occupancy" />
        ) : (
          <KernelTable
            label="Kernels nearest a cliff"
            kernels={near}
            link={(kernel) => kernelHref(project, kernel, { ...latest, branch })}
          />
        )}
      </Card>
      <Card
        title="Recent builds"
        flush
        aside={<a href={href(["p", project, "builds"], { branch, variant })}>All builds</a>}
      >
        <BuildTable project={project} builds={overview.builds} />
      </Card>
    </>
  );
}

export function OverviewPage({ project, query }: ProjectView) {
  const overview = useApi<Overview>(
    apiUrl(projectPath(project.name, "overview"), pick(query, "branch", "variant", "arch")),
  );
  useRefresh(overview, REFRESH_SECONDS);
  return (
    <>
      <PageHead title={project.name}>
        <ScopeSelectors project={project} query={query} arch />
      </PageHead>
      <Loaded from={overview}>
        {(data) => (
          <Body project={project.name} overview={data} arch={query.arch} reload={overview.reload} />
        )}
      </Loaded>
    </>
  );
}
