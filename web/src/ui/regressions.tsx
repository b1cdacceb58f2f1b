import { useState } from "preact/hooks";
import { useRefresh } from "../api";
import { count, distinct, finding, toolkit, plural, runs, shortCommit } from "../format";
import { KernelName, Provenance, ShortName } from "../kernel/name";
import { timeShare } from "../kernel/profile";
import { buildHref, href, kernelHref } from "../route";
import { canAsk } from "../site/files";
import type { Regression, Regressions } from "../types";
import { BuildLink, CompareLink, External, Time } from "./build";
import { Icon } from "./icon";
import { Card } from "./layout";
import { Snippet } from "./snippet";
import { Notice, VerdictBadge } from "./states";
import { Trail, TriageButton } from "./triage";

const DERIVING_POLL_SECONDS = 5;

interface Place {
  project: string;
  /** The branch being viewed, which may have merged the one where a regression came in. */
  branch: string;
}

/** Today's figures while it lasts, and else those that it came in with. */
export function figuresOf({ advice, message }: Regression): string {
  return finding(advice ?? message);
}

export function Ending({ project, regression }: { project: string; regression: Regression }) {
  const { fixed, removed, arch } = regression;
  if (!fixed) return null;
  const gone = regression.arch_dropped ? `No longer built for ${arch ?? "it"} since` : "Removed in";
  return (
    <span>
      {removed ? <span class="muted">{gone}</span> : <span class="pass">Fixed in</span>}{" "}
      <BuildLink project={project} build={fixed} />
    </span>
  );
}

function Row({ project, branch, regression }: Place & { regression: Regression }) {
  const { status, introduced } = regression;
  const share = regression.after?.time_share;
  const target =
    regression.rule === "diagnostic"
      ? canAsk("build", introduced)
        ? buildHref(project, introduced, { tab: "diagnostics" })
        : undefined
      : kernelHref(project, regression, { ...introduced, branch });
  return (
    <li>
      <div class="row-main">
        <KernelName kernel={regression} href={target}>
          {regression.arch && <span class="badge">{regression.arch}</span>}
          {regression.severity === "warn" && <VerdictBadge verdict="warn" />}
          {!!share && <span class="badge">{timeShare(share)} of GPU time</span>}
          {status === "accepted" && <span class="badge accepted">Accepted</span>}
        </KernelName>
        <Provenance kernel={regression} />
        <div class="wrap">{figuresOf(regression)}</div>
        <Trail regression={regression} />
      </div>
      <Ending project={project} regression={regression} />
      <TriageButton regressions={[regression]} />
    </li>
  );
}

/** Instantiations that regressed together are one row, which opens. */
function FamilyRows({ members, ...place }: Place & { members: [Regression, ...Regression[]] }) {
  const [open, setOpen] = useState(false);
  const [first] = members;
  const rows = () =>
    members.map((member, index) => <Row key={index} {...place} regression={member} />);
  const kernels = distinct(members.map(({ key }) => key)).length;
  if (kernels < 2 || !first.family) return <>{rows()}</>;
  const endedAlike = members.every(
    ({ fixed, removed }) => fixed?.build === first.fixed?.build && removed === first.removed,
  );
  const sources = distinct(members.map(({ source }) => source));
  return (
    <>
      <li>
        <div class="row-main">
          <div class="line wrapping">
            <button class="opener" aria-expanded={open} onClick={() => setOpen(!open)}>
              <Icon name="next" />
              <span class="kernel-name clip">
                <ShortName name={first.family} />
              </span>
              <span class="badge">{plural(kernels, "instantiation")}</span>
            </button>
            {distinct(members.map(({ arch }) => arch)).map((arch) => (
              <span key={arch} class="badge">
                {arch}
              </span>
            ))}
          </div>
          <div class="muted small clip">
            {sources.length > 1 ? plural(sources.length, "file") : sources[0]}
          </div>
          <div class="wrap">
            <span class="muted">For example</span> {figuresOf(first)}
          </div>
          {distinct(members.map(({ note }) => note)).map((note) => (
            <div key={note} class="note wrap">
              {note}
            </div>
          ))}
        </div>
        {endedAlike && <Ending project={place.project} regression={first} />}
        <TriageButton regressions={members} />
      </li>
      {open && (
        <li class="members">
          <ul class="rows">{rows()}</ul>
        </li>
      )}
    </>
  );
}

/** Where commits went unbuilt, the one named is only the first known to be bad. */
export function UntestedRange({ regression }: { regression: Regression }) {
  const { untested_commits: untested, last_good: good, bisect } = regression;
  if (untested === 0 || !bisect) return null;
  return (
    <details>
      <summary>
        {untested === null ? "Commits" : plural(untested, "commit")} since{" "}
        {shortCommit(good.commit)} {untested === null ? "may have" : "had"} no build: the cause may
        be earlier
      </summary>
      <Snippet label="Find the commit, with your build command" text={bisect} />
    </details>
  );
}

export function StillDeriving() {
  useRefresh(DERIVING_POLL_SECONDS);
  return <Notice>Older regressions are still being derived, so some may be missing here.</Notice>;
}

/** Grouped by the build that brought them, and in it by template. */
export function RegressionList({ regressions, ...place }: Place & { regressions: Regression[] }) {
  const { project } = place;
  return (
    <>
      {runs(regressions, ({ introduced }) => introduced.build).map((group) => {
        const [{ introduced, last_good: good }] = group;
        const families = runs(group, ({ family }) => family);
        const open = group.filter(({ status }) => status === "open");
        return (
          <div key={introduced.build} class="group">
            <div class="group-head">
              <BuildLink project={project} build={introduced} />
              <span class="group-title clip">{introduced.subject}</span>
              <span class="muted nowrap">
                <Time time={introduced.time} />
              </span>
              {group[0].toolkit_changed && (
                <span class="badge warn">
                  {toolkit(good.toolkit ?? "?")} → {introduced.toolkit}
                </span>
              )}
              <External url={introduced.commit_url}>Commit</External>
              <CompareLink project={project} build={introduced} base={good} isUsual>
                Compare
              </CompareLink>
              {open.length > 1 && families.length > 1 && <TriageButton regressions={open} />}
            </div>
            <UntestedRange regression={group[0]} />
            <ul class="rows">
              {families.map((members) => (
                <FamilyRows key={members[0].family} {...place} members={members} />
              ))}
            </ul>
          </div>
        );
      })}
    </>
  );
}

/** What was open where a side branch began. It is the other branch's to triage. */
export function Inherited({ project, of }: { project: string; of: Regressions }) {
  const { inherited, inherited_count: total, branch, variant } = of;
  const origin = inherited[0]?.inherited_from;
  if (!origin) return null;
  return (
    <Card
      title={`Open since before the branch left ${origin}`}
      flush
      aside={
        <a href={href(["p", project, "regressions"], { branch: origin, variant })}>
          {total > inherited.length ? `All ${count(total)}, on` : "See them on"} {origin}
        </a>
      }
    >
      <RegressionList project={project} branch={branch} regressions={inherited} />
    </Card>
  );
}
