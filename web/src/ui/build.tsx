import type { ComponentChildren } from "preact";
import { age, count, moment, plural, shortCommit, UNKNOWN } from "../format";
import { buildHref, compareHref, webUrl, type BuildName } from "../route";
import { canAsk, canCompare } from "../site/files";
import type { Build, Summary, Verdict } from "../types";
import { Icon } from "./icon";
import { Table } from "./layout";
import { VerdictBadge } from "./states";

export function Time({ time }: { time: string }) {
  return (
    <time dateTime={time} title={moment(time)}>
      {age(time)}
    </time>
  );
}

export function External({ url, children }: { url?: string | null; children: ComponentChildren }) {
  const href = webUrl(url);
  if (!href) return null;
  return (
    <a class="nowrap" href={href} target="_blank" rel="noreferrer">
      {children} <Icon name="external" />
    </a>
  );
}

export function Tags({ tags }: Partial<Pick<Build, "tags">>) {
  return (
    <>
      {tags?.map((tag) => (
        <span key={tag} class="badge tag" title={tag}>
          <Icon name="tag" />
          <span>
            <bdi>{tag}</bdi>
          </span>
        </span>
      ))}
    </>
  );
}

export function BuildLink({
  project,
  build,
  branch,
}: {
  project: string;
  build: BuildName & Partial<Build>;
  /** Where to stay, if a fast-forward brought the build from another branch. */
  branch?: string;
}) {
  const text = shortCommit(build.commit);
  return (
    <>
      {canAsk("build", build) ? (
        <a class="commit" href={buildHref(project, build, { branch })}>
          {text}
        </a>
      ) : (
        <span class="commit">{text}</span>
      )}
      <Tags tags={build.tags} />
    </>
  );
}

/** Absent where a static site lacks the comparison. `isUsual`: the build's own check will do there. */
export function CompareLink(props: {
  project: string;
  build: BuildName;
  base?: BuildName;
  isUsual?: boolean;
  branch?: string;
  class?: string;
  children: ComponentChildren;
}) {
  const { project, build, base } = props;
  const isExact = base ? canCompare(build, base) : canAsk("check", build);
  if (!isExact && !(props.isUsual && canAsk("check", build))) return null;
  return (
    <a class={props.class} href={compareHref(project, build, isExact ? base : null, props.branch)}>
      {props.children}
    </a>
  );
}

export function Coverage({ build }: { build: Build }) {
  const shards = `${build.shards_received} of ${plural(build.shards_expected, "shard")}`;
  return (
    <>
      {build.status === "failed" && <span class="badge fail">Compilation failed</span>}
      {build.status === "incomplete" && (
        <span class="badge warn">Incomplete{build.shards_expected > 1 && `: ${shards}`}</span>
      )}
      {build.ambiguous_count > 0 && (
        <span class="badge warn">{count(build.ambiguous_count)} ambiguous</span>
      )}
      {build.carried_count > 0 && <span class="badge">{count(build.carried_count)} carried</span>}
    </>
  );
}

export function headline(verdict: Verdict, summary: Summary): string {
  if (verdict === "pass") return "no new regressions";
  if (verdict === "fail")
    return summary.failing
      ? `${plural(summary.failing, "kernel")} got worse`
      : "the build as a whole has a problem";
  return summary.warning
    ? `${plural(summary.warning, "kernel")} worth a look`
    : "the build as a whole is worth a look";
}

/** With verdicts, all builds are of one branch and variant, which then need no columns. */
export function BuildTable({
  project,
  builds,
  branch,
}: {
  project: string;
  branch?: string;
  builds: (Build & { verdict?: Verdict | null })[];
}) {
  const judged = builds.some((build) => build.verdict !== undefined);
  return (
    <Table label="Builds">
      <thead>
        <tr>
          {judged && <th>Verdict</th>}
          <th class="grow">Build</th>
          {!judged && <th>Branch</th>}
          {!judged && <th>Variant</th>}
          {!judged && <th>Toolkit</th>}
          <th class="number">Kernels</th>
          <th>When</th>
          <th>Changes</th>
        </tr>
      </thead>
      <tbody>
        {builds.map((build) => (
          <tr key={build.build}>
            {judged && (
              <td>
                <VerdictBadge verdict={build.verdict ?? null} />
              </td>
            )}
            <td class="grow">
              <div class="line build">
                <BuildLink project={project} build={build} branch={branch} />
                <span class="clip" title={build.subject ?? undefined}>
                  {build.subject}
                </span>
                <Coverage build={build} />
              </div>
            </td>
            {!judged && (
              <td class="label" title={build.branch}>
                {build.branch}
              </td>
            )}
            {!judged && (
              <td class="label" title={build.variant}>
                {build.variant}
              </td>
            )}
            {!judged && <td>{build.toolkit ?? UNKNOWN}</td>}
            <td class="number">{count(build.kernel_count)}</td>
            <td class="muted">
              <Time time={build.time} />
            </td>
            <td>
              <CompareLink project={project} build={build} branch={branch}>
                Compare
              </CompareLink>
            </td>
          </tr>
        ))}
      </tbody>
    </Table>
  );
}
