// What a reviewer reads first: the verdict, which code changed, why, and whether it was timed.
import { count, plural, sentence, shellWord } from "../format";
import type { Check } from "../types";
import { BuildLink, Coverage, headline } from "../ui/build";
import { CodeSummary, TimeSummary } from "../ui/evidence";
import { variantName } from "../ui/releases";
import { Snippet } from "../ui/snippet";
import { Notes, Notice, VerdictBanner } from "../ui/states";
import { Waivers } from "./waivers";

function headlineOf({ verdict, baseline, summary }: Check): string {
  if (verdict === null)
    return "this static site holds the figures of these two builds, but no verdict";
  return baseline === null && verdict === "pass"
    ? "no build comes before this one"
    : headline(verdict, summary);
}

function CheckCommand({
  project,
  comparison: { build, baseline },
}: {
  project: string;
  comparison: Check;
}) {
  if (!baseline) return null;
  const options = {
    project,
    commit: build.commit,
    variant: build.variant,
    base: baseline.commit,
    "base-variant": baseline.variant,
  };
  const words = Object.entries(options).map(([name, value]) => `--${name} ${shellWord(value)}`);
  return <Snippet label="Have them judged" text={`ptxtrack check ${words.join(" ")}`} />;
}

export function Verdict({ project, comparison }: { project: string; comparison: Check }) {
  const { verdict, summary, build, baseline, findings, notes, architectures } = comparison;
  const toolkits = findings.filter(({ rule }) => rule === "toolkit");
  const causes = [...comparison.causes, ...toolkits.map(({ message }) => message)];
  const judged = baseline !== null || verdict !== "pass";
  return (
    <>
      <VerdictBanner verdict={judged ? verdict : null} headline={headlineOf(comparison)}>
        <p class="wrap">
          <BuildLink project={project} build={build} /> {build.subject}
        </p>
        {baseline && (
          <p>
            <CodeSummary summary={summary} />{" "}
            <TimeSummary summary={summary} profile={comparison.profile} />
          </p>
        )}
        {causes.map((cause) => (
          <p key={cause}>
            <strong>Likely cause:</strong> {sentence(cause)}
          </p>
        ))}
        <div class="facts">
          <span>branch {build.branch}</span>
          <span>variant {variantName(build)}</span>
          {baseline && (
            <span>
              against <BuildLink project={project} build={baseline} />
              {baseline.variant !== build.variant && ` in ${variantName(baseline)}`}:{" "}
              {baseline.reason}
            </span>
          )}
          {!!baseline?.skipped_commits && (
            <span>{plural(baseline.skipped_commits, "commit")} skipped</span>
          )}
          {baseline && <span>{count(summary.unchanged)} unchanged</span>}
          <Coverage build={build} />
        </div>
      </VerdictBanner>
      {verdict === null && <CheckCommand project={project} comparison={comparison} />}
      {Object.entries(architectures).map(
        ([what, archs]) =>
          archs.length > 0 && (
            <Notice key={what}>
              Architectures {what}: {archs.join(", ")}.
            </Notice>
          ),
      )}
      {findings
        .filter((it) => !toolkits.includes(it))
        .map(({ severity, message }, index) => (
          <Notice key={index} tone={severity === "pass" ? "info" : severity}>
            {sentence(message)}
          </Notice>
        ))}
      <Waivers of={findings} />
      <Notes notes={notes} />
    </>
  );
}
