// Choosing the two builds of a comparison.
import { apiUrl, projectPath, useApi } from "../api";
import { day, shortCommit } from "../format";
import { compareHref, pushQuery, type Params } from "../route";
import { canCompare } from "../site/files";
import type { Build, Builds, Check, Project } from "../types";
import { Select, type Option } from "../ui/controls";
import { Icon } from "../ui/icon";

const BUILDS_OFFERED = 200;

interface Choice {
  commit: string | undefined;
  variant: string;
}

function BuildPicker(props: {
  label: string;
  project: Project;
  chosen: Choice;
  none?: string;
  isOffered?: (build: Build) => boolean;
  onChange: (choice: Choice) => void;
}) {
  const { label, project, isOffered = () => true, onChange } = props;
  const { commit, variant } = props.chosen;
  const path = projectPath(project.name, "builds");
  const recent = useApi<Builds>(apiUrl(path, { variant, limit: BUILDS_OFFERED }));
  const tagged = useApi<Builds>(apiUrl(path, { variant, tagged: "true", limit: BUILDS_OFFERED }));
  const builds = [tagged, recent].flatMap(({ data }) => data?.builds ?? []).filter(isOffered);
  const options = [...new Map(builds.map((build) => [build.commit, build])).values()].map(
    (build): Option => {
      const about = build.subject?.slice(0, 70) ?? day(build.time);
      return [
        build.commit,
        [...build.tags, shortCommit(build.commit), about, `(${build.branch})`].join(" "),
      ];
    },
  );
  return (
    <div class="picker">
      <Select
        label={label}
        value={commit}
        none={props.none}
        options={options}
        onChange={(value) => onChange({ commit: value, variant })}
      />
      <label class="field typed">
        <span aria-hidden="true">or</span>
        <input
          aria-label={`${label}: type a commit or tag`}
          placeholder="Commit or tag"
          onChange={({ currentTarget: input }) => {
            if (input.value.trim()) onChange({ commit: input.value.trim(), variant });
            input.value = "";
          }}
        />
      </label>
      {project.variants.length > 1 && (
        <Select
          label={`${label} variant`}
          value={variant}
          options={project.variants}
          onChange={(value = variant) => onChange({ commit, variant: value })}
        />
      )}
    </div>
  );
}

/** The base that goes with another build. One commit in two variants stays one commit. */
function baseAfter(next: Choice, build: Choice, base: Choice): Params {
  const isOneCommit = base.commit === build.commit && base.variant !== build.variant;
  if (base.commit && !isOneCommit) return {};
  if (!isOneCommit || next.variant === base.variant) return { base: null, base_variant: null };
  return { base: null, base_variant: base.variant };
}

export function Pickers(props: { project: Project; build: Choice; base: Choice; shown?: Check }) {
  const { project, build, base, shown } = props;
  return (
    <div class="controls pickers">
      <BuildPicker
        label="Base"
        project={project}
        chosen={base}
        none="Automatic: the nearest ancestor"
        isOffered={(other) =>
          other.status === "complete" && (!shown || canCompare(shown.build, other))
        }
        onChange={({ commit, variant }) =>
          pushQuery({
            base: commit,
            base_variant: commit || variant !== base.variant ? variant : null,
          })
        }
      />
      {shown?.baseline &&
        shown.build.status === "complete" &&
        canCompare(shown.baseline, shown.build) && (
          <a class="button" href={compareHref(project.name, shown.baseline, shown.build)}>
            <Icon name="swap" /> Swap
          </a>
        )}
      <BuildPicker
        label="Build"
        project={project}
        chosen={build}
        onChange={(next) => pushQuery({ ...next, branch: null, ...baseAfter(next, build, base) })}
      />
    </div>
  );
}
