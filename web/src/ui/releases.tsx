// The comparisons that a lead asks for: one release against the last, one toolkit against another.
import { shortCommit, toolkit } from "../format";
import { href, type BuildName } from "../route";
import { canCompare } from "../site/files";
import type { Build, Overview, Project } from "../types";
import { CompareLink, Time } from "./build";
import { Card } from "./layout";

const TOOLKITS_SHOWN = 2;

interface Question {
  text: string;
  time: string;
  build: BuildName;
  base: BuildName;
}

function releaseQuestions({ releases }: Overview): Question[] {
  const name = (build: Build) => build.tags[0] ?? "the latest build";
  return releases.map(({ build, base }) => ({
    text: `From ${name(base)} to ${name(build)}`,
    time: build.time,
    build,
    base,
  }));
}

function upgradeQuestions({ trend, variant }: Overview): Question[] {
  const known = trend.flatMap(({ toolkit, ...point }) =>
    toolkit ? { ...point, toolkit, variant } : [],
  );
  return known
    .flatMap((build, index) => {
      const base = known[index - 1];
      if (!base || base.toolkit === build.toolkit) return [];
      const text = `From ${toolkit(base.toolkit)} to ${build.toolkit}, in ${shortCommit(build.commit)}`;
      return { text, time: build.time, build, base };
    })
    .reverse()
    .slice(0, TOOLKITS_SHOWN);
}

export function variantName({ variant, toolkit: version }: Build): string {
  return version ? `${variant} (${toolkit(version)})` : variant;
}

/** The newest commit that this variant shares with each other one, so that only the variant differs. */
function variantQuestions({ statuses }: Project, { builds, variant }: Overview): Question[] {
  return statuses.flatMap(({ latest: other }) => {
    const own = builds.find(({ commit }) => commit === other.commit);
    if (!own || other.variant === variant) return [];
    const isNewer =
      (other.toolkit ?? "").localeCompare(own.toolkit ?? "", "en", { numeric: true }) > 0;
    const [base, build] = isNewer ? [own, other] : [other, own];
    return {
      text: `From ${variantName(base)} to ${variantName(build)}`,
      time: own.time,
      build,
      base,
    };
  });
}

export function Releases({ project, overview }: { project: Project; overview: Overview }) {
  const releases = { variant: overview.variant, tagged: "true" };
  const questions = [
    ...releaseQuestions(overview),
    ...variantQuestions(project, overview),
    ...upgradeQuestions(overview),
  ].filter(({ build, base }) => canCompare(build, base));
  if (questions.length === 0) return null;
  return (
    <Card
      title="What changed between releases and toolkits"
      aside={
        overview.releases.length > 0 && (
          <a href={href(["p", project.name, "builds"], releases)}>All releases</a>
        )
      }
    >
      <ul class="questions">
        {questions.map(({ text, time, build, base }) => (
          <li key={text} class="wrap">
            <CompareLink project={project.name} build={build} base={base}>
              {text}
            </CompareLink>{" "}
            <span class="muted small nowrap">
              <Time time={time} />
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
