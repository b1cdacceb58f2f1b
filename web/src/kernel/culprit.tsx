// The kernel page's headline: where it got worse, whether it still is, and what to try.
import { apiUrl, projectPath, useApi } from "../api";
import { bytes, day, finding, plural, shortCommit } from "../format";
import { buildHref, compareHref } from "../route";
import type { Point, Regression, Regressions } from "../types";
import { BuildLink, External } from "../ui/build";
import { TriageButton, UntestedRange } from "../ui/regressions";
import { VerdictBanner } from "../ui/states";
import { pointBefore, type Event, type Timeline, type Track } from "./timeline";

function advice(point: Point, before: Point | undefined): string {
  const { registers_to_gain: registers, smem_to_gain: smem } = point.occupancy?.headroom ?? {};
  const fell = (point.occupancy?.occupancy ?? 1) < (before?.occupancy?.occupancy ?? 0);
  if ((point.spills ?? 0) > (before?.spills ?? 0))
    return (
      "To stop the spills, keep fewer values live (unroll less), " +
      "or allow more registers in __launch_bounds__ or -maxrregcount."
    );
  if (fell && registers != null)
    return (
      `Saving ${plural(registers, "register")} regains a step. ` +
      "A minimum of blocks in __launch_bounds__ makes the compiler try, at the risk of spills."
    );
  if (fell && smem != null) return `Saving ${bytes(smem)} of shared memory regains a step.`;
  if ((point.local_memory ?? 0) > (before?.local_memory ?? 0))
    return "Look for an array that is indexed at run time, or a call that is no longer inlined.";
  return "";
}

/** The selected one, else the newest; the focused line's before the others'. */
function regressionToTell({ events, focus, selected }: Timeline): Event | undefined {
  const rank = (event: Event) =>
    2 * Number(event.track === focus) + Number(event.index === selected);
  return events.filter((event) => event.track).sort((a, b) => rank(b) - rank(a))[0];
}

/** The triage list's entry for a point, which may know the kernel by the name it had then. */
function findEntry(entries: Regression[], { series, points }: Track, index: number) {
  const nameThen = points.slice(index + 1).find((point) => point?.renamed)?.renamed?.from;
  const candidates = entries.filter(
    ({ introduced, arch, after }) =>
      after && introduced.build === points[index]?.build && arch === series.arch,
  );
  const named = candidates.filter(({ key, name }) => key === series.key || name === nameThen);
  return named.length === 1 ? named[0] : named.find(({ source }) => source === series.source);
}

export function Culprit({ project, timeline }: { project: string; timeline: Timeline }) {
  const { history, fork = 0 } = timeline;
  const { variant, builds } = history;
  const { index = -1, track } = regressionToTell(timeline) ?? {};
  const build = builds[index];
  // What a branch inherited is triaged on the branch that it forked from.
  const branch = index < fork ? builds[fork - 1]?.branch : history.branch;
  const filter = { branch, variant, arch: track?.series.arch, severity: "warn" };
  const url = apiUrl(projectPath(project, "regressions"), {
    ...filter,
    since: build?.time,
    until: build?.time,
  });
  const listed = useApi<Regressions>(build ? url : null);
  const point = track?.points[index];
  if (!build || !point?.regression || !track) return null;

  const entry = findEntry(listed.data?.regressions ?? [], track, index);
  const before = pointBefore(track, index);
  const bad = { commit: build.commit, variant };
  const settled = entry && entry.status !== "open";
  const looks = {
    open: { verdict: point.regression.severity, label: "Open" },
    accepted: { verdict: null, label: "Accepted" },
    // Not green: another of the kernel's regressions may still be open.
    fixed: { verdict: null, label: "Fixed" },
    unlisted: { verdict: listed.loading ? null : point.regression.severity, label: "Regression" },
  } as const;
  return (
    <VerdictBanner
      {...looks[entry?.status ?? "unlisted"]}
      headline={`got worse in ${shortCommit(build.commit)}, on ${day(build.time)}`}
      busy={listed.loading}
      action={
        <div class="controls">
          {entry && entry.status !== "fixed" && (
            <TriageButton
              project={project}
              regressions={[entry]}
              status={settled ? "open" : "accepted"}
              onChange={listed.reload}
            />
          )}
          <a
            class="button primary"
            href={compareHref(project, bad, before && { ...before, variant })}
          >
            See the commit's changes
          </a>
        </div>
      }
    >
      <p>
        {build.subject && [<a href={buildHref(project, bad)}>{build.subject}</a>, ": "]}
        {finding(point.regression.message)} <External url={build.commit_url}>Commit</External>
      </p>
      {entry?.fixed ? (
        <p class="muted">
          Fixed in <BuildLink project={project} build={entry.fixed} /> {entry.fixed.subject}
        </p>
      ) : (
        <p class="muted">{settled ? entry.note : advice(point, before)}</p>
      )}
      {entry && !settled && <UntestedRange regression={entry} />}
    </VerdictBanner>
  );
}
