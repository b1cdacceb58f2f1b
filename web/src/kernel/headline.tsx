// The kernel page's headline. It is about the focused kernel alone, and what is open comes first.
import { day, finding, launchShape, sentence, shortCommit } from "../format";
import type { Regression } from "../types";
import { BuildLink, CompareLink, External } from "../ui/build";
import { Ending, figuresOf, UntestedRange } from "../ui/regressions";
import { VerdictBanner } from "../ui/states";
import { Trail, TriageButton } from "../ui/triage";
import { lastIndex, openRegressions, type Timeline } from "./timeline";
import { selectBuild } from "./trends";

interface Props {
  project: string;
  timeline: Timeline;
}

const LABELS = { open: "Open", accepted: "Accepted", fixed: "Fixed", removed: "Removed" };

const RANKS = { open: 6, accepted: 2, fixed: 0, removed: 0 };

/** What lasts before what has ended, a failure before a warning; then the selected, else the newest. */
function regressionToTell({ history, focus, selected }: Timeline): Regression | undefined {
  const rank = ({ status, severity, introduced }: Regression) =>
    RANKS[status] +
    (RANKS[status] && severity === "fail" ? 2 : 0) +
    Number(introduced.build === history.builds[selected]?.build);
  const place = ({ introduced }: Regression) =>
    history.builds.findIndex(({ build }) => build === introduced.build);
  return [...focus.series.regressions].sort((a, b) => rank(b) - rank(a) || place(b) - place(a))[0];
}

/** What the headline must not hide: the other open regressions, and a launch that cannot work. */
function Remarks({ timeline, told }: { timeline: Timeline; told?: Regression }) {
  const { history, tracks, focus } = timeline;
  const occupancy = focus.points[lastIndex(focus)]?.occupancy;
  const others = [
    focus,
    ...tracks.filter((track) => track !== focus && track.series.key === focus.series.key),
  ]
    .flatMap((track) => openRegressions(track).map((regression) => ({ track, regression })))
    .filter(({ regression }) => regression !== told);
  return (
    <>
      {occupancy?.blocks_per_sm === 0 && (
        <p>
          <strong class="fail">It cannot launch</strong> on {launchShape(occupancy)}.
        </p>
      )}
      {others.map(({ track, regression }, position) => (
        <p key={position}>
          <button
            class="link"
            onClick={() =>
              selectBuild(
                history,
                history.builds.findIndex(({ build }) => build === regression.introduced.build),
                track,
              )
            }
          >
            {told?.status === "open" ? "Also open" : "Open"}
            {track !== focus && ` on ${track.label}`}, since{" "}
            {shortCommit(regression.introduced.commit)}
          </button>
          : {figuresOf(regression)}
        </p>
      ))}
    </>
  );
}

function RegressionBanner({ project, timeline, regression }: Props & { regression: Regression }) {
  const { status, severity, introduced, last_good: good, advice } = regression;
  return (
    <VerdictBanner
      verdict={status === "open" ? severity : status === "accepted" ? "warn" : null}
      label={
        LABELS[status] +
        (regression.inherited_from && !regression.fixed ? ` on ${regression.inherited_from}` : "")
      }
      headline={`got worse in ${shortCommit(introduced.commit)}, on ${day(introduced.time)}`}
      action={
        <div class="controls">
          <TriageButton regressions={[regression]} />
          <CompareLink
            class="button primary"
            project={project}
            build={introduced}
            base={good}
            isUsual
          >
            See the commit's changes
          </CompareLink>
        </div>
      }
    >
      <p>
        {introduced.subject && `${introduced.subject}: `}
        {figuresOf(regression)} <External url={introduced.commit_url}>Commit</External>
      </p>
      <p class="muted">
        <Ending project={project} regression={regression} /> {regression.fixed?.subject}
        {advice &&
          advice !== regression.message &&
          `When it came in: ${sentence(regression.message)}`}
      </p>
      <Trail regression={regression} />
      {status === "open" && <UntestedRange regression={regression} />}
      <Remarks timeline={timeline} told={regression} />
    </VerdictBanner>
  );
}

export function Headline({ project, timeline }: Props) {
  const { history, focus } = timeline;
  const regression = regressionToTell(timeline);
  const { arch, arch_dropped: isDropped } = focus.series;
  const [last, next] = history.builds.slice(lastIndex(focus));
  if (focus.series.removed && last && next && regression?.status !== "open")
    return (
      <VerdictBanner
        verdict={null}
        label={isDropped ? `No longer built for ${arch ?? "this architecture"}` : "Removed"}
        headline={`last seen in ${shortCommit(last.commit)}, on ${day(last.time)}`}
      >
        <p>
          {isDropped ? "Only other architectures have" : "No build has"} had this kernel since{" "}
          <BuildLink project={project} build={{ ...next, variant: history.variant }} />{" "}
          {next.subject}
        </p>
        {regression?.removed && (
          <p>
            It left with the regression from {shortCommit(regression.introduced.commit)}:{" "}
            {finding(regression.message)}
          </p>
        )}
        <Remarks timeline={timeline} />
      </VerdictBanner>
    );
  if (regression)
    return <RegressionBanner project={project} timeline={timeline} regression={regression} />;
  return (
    <VerdictBanner
      verdict={
        history.deriving || focus.points[lastIndex(focus)]?.occupancy?.blocks_per_sm === 0
          ? null
          : "pass"
      }
      label="No regression"
      headline={`${focus.label} on ${history.branch}`}
    >
      <Remarks timeline={timeline} />
    </VerdictBanner>
  );
}
