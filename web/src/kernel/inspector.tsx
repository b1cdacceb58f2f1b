// What the kernel page says about the selected build.
import { MarkIcon } from "../chart/chart";
import { MARKS } from "../chart/plot";
import { day, launchShape, limiters, shortCommit, toolkit } from "../format";
import { buildHref } from "../route";
import { canAsk } from "../site/files";
import type { Metric, Point } from "../types";
import { BuildLink, CompareLink, External } from "../ui/build";
import { TimeRatio } from "../ui/evidence";
import { Icon } from "../ui/icon";
import { Card } from "../ui/layout";
import { Notice } from "../ui/states";
import { InstructionChanges } from "./instructions";
import { Delta, GPU_TIME, useMetrics } from "./metrics";
import { figure } from "./select";
import { pointBefore, type Timeline } from "./timeline";
import { selectBuild } from "./trends";

function Figures({
  point,
  before,
  timedBefore,
}: {
  point: Point;
  before?: Point;
  timedBefore?: Point;
}) {
  // A detail is left out where it is zero, or repeats the headline figure that is derived from it.
  const tells = (detail: Metric) =>
    (figure(detail, point) || figure(detail, before)) &&
    !(detail.id === "smem" && point.smem === point.static_smem);
  const metrics = useMetrics().filter((metric) =>
    metric.headline ? figure(metric, point) !== null : tells(metric),
  );
  return (
    <>
      <dl class="pairs">
        {metrics.map((metric) => (
          <div key={metric.id}>
            <dt>{metric.label}</dt>
            <dd>
              <Delta metric={metric} before={before} after={point} alarming={!!point.regression} />
            </dd>
          </div>
        ))}
        {point.gpu_time !== undefined && (
          <div>
            <dt>{GPU_TIME.label}</dt>
            <dd>
              <Delta metric={GPU_TIME} before={timedBefore} after={point} alarming={false} />
              {point.time && (
                <div>
                  <TimeRatio {...point.time} />
                </div>
              )}
            </dd>
          </div>
        )}
        {point.code && point.code !== "unknown" && (
          <div>
            <dt>Code</dt>
            <dd>{point.code === "changed" ? <strong>changed</strong> : "same"}</dd>
          </div>
        )}
      </dl>
      <InstructionChanges before={before} after={point} />
      {point.occupancy && (
        <p class="muted small">
          On {launchShape(point.occupancy)}; limited by {limiters(point.occupancy.limiters)}.
        </p>
      )}
      {point.ambiguous && (
        <Notice tone="warn">The log was interleaved: these may be another kernel's numbers.</Notice>
      )}
      {point.carried && <Notice>Not in this build's log: carried from its parent.</Notice>}
    </>
  );
}

export function Inspector({ project, timeline }: { project: string; timeline: Timeline }) {
  const { history, focus, selected } = timeline;
  const { variant, builds } = history;
  const chosen = builds[selected];
  if (!chosen) return null;
  const build = { ...chosen, variant };
  const point = focus.points[selected];
  const before = pointBefore(focus, selected);
  const nameThen = focus.points
    .slice(selected + 1)
    .map((later) => later?.renamed?.from)
    .find((name) => name && name !== focus.series.name);
  const step = (name: "previous" | "next", index: number) => (
    <button
      class="quiet"
      aria-label={`The ${name} build`}
      disabled={!builds[index]}
      onClick={() => selectBuild(history, index)}
    >
      <Icon name={name} />
    </button>
  );
  return (
    <Card
      title="Selected build"
      aside={[step("previous", selected - 1), step("next", selected + 1)]}
    >
      <div class="stack tight">
        <p class="wrap">
          <BuildLink project={project} build={build} /> {build.subject}
        </p>
        <div class="facts small">
          <span>{day(build.time)}</span>
          <span>{build.branch}</span>
          {build.toolkit && <span>{toolkit(build.toolkit)}</span>}
          <span>{focus.label}</span>
        </div>
        {point && nameThen && (
          <p class="muted small wrap">
            Called <span class="kernel-name">{nameThen}</span> in this build.
          </p>
        )}
        {point ? (
          <Figures
            point={point}
            before={before}
            timedBefore={focus.points.slice(0, selected).findLast((earlier) => earlier?.gpu_time)}
          />
        ) : (
          <Notice>This build does not have the kernel.</Notice>
        )}
        <div class="facts">
          {canAsk("build", build) && <a href={buildHref(project, build)}>Open build</a>}
          {before && (
            <CompareLink project={project} build={build} base={{ ...before, variant }} isUsual>
              Compare
            </CompareLink>
          )}
          <External url={build.commit_url}>Commit</External>
        </div>
      </div>
    </Card>
  );
}

export function Events({ history, events, selected }: Timeline) {
  if (events.length === 0) return null;
  return (
    <Card title="Events" flush>
      <ul class="events">
        {events.map((event, position) => (
          <li key={position}>
            <button
              aria-current={event.index === selected}
              onClick={() => selectBuild(history, event.index, event.track)}
            >
              <span class="line">
                <MarkIcon kind={event.kind} />
                <strong>{MARKS[event.kind].label}</strong>
                <span class="commit muted">
                  {shortCommit(history.builds[event.index]?.commit ?? "")}
                </span>
                <span class="muted small clip">{event.track?.label}</span>
              </span>
              <span class="muted small wrap">{event.text}</span>
            </button>
          </li>
        ))}
      </ul>
    </Card>
  );
}
