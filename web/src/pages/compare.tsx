import { apiUrl, projectPath, useApi, type Resource } from "../api";
import { count, distinct, day, plural, sentence, shortCommit } from "../format";
import { ProfileNote } from "../kernel/profile";
import { compareHref, kernelHref, pick, pushQuery, usePinned, type Query } from "../route";
import { ArchSelect, headOf, IfBuilt, type ProjectView } from "../scope";
import { hasServer } from "../site/files";
import type { Build, Builds, Change, Check, Project } from "../types";
import { BuildLink, CompareLink, Coverage, headline } from "../ui/build";
import { ChangeTable } from "../ui/changes";
import {
  CsvButton,
  FilterChip,
  pageOf,
  Pager,
  QueryTabs,
  SearchInput,
  Select,
  type Option,
} from "../ui/controls";
import { Icon } from "../ui/icon";
import { PageHead } from "../ui/layout";
import { variantName } from "../ui/releases";
import { Snippet } from "../ui/snippet";
import { Empty, Loaded, Notes, Notice, VerdictBanner } from "../ui/states";
import { TemplateSummary } from "../ui/templates";

const BUILDS_OFFERED = 200;
const CHANGES_PER_PAGE = 100;

const VIEWS = [
  ["fail", "Failing"],
  ["warn", "Warnings"],
  ["changed", "Changed"],
  ["added", "Added"],
  ["removed", "Removed"],
  ["lost", "Not seen"],
] as const;

function BuildPicker(props: {
  label: string;
  project: Project;
  commit: string | undefined;
  variant: string;
  none?: string;
  onChange: (commit: string | undefined, variant: string | undefined) => void;
}) {
  const { label, project, commit, variant, onChange } = props;
  const path = projectPath(project.name, "builds");
  const recent = useApi<Builds>(apiUrl(path, { variant, limit: BUILDS_OFFERED }));
  const tagged = useApi<Builds>(apiUrl(path, { variant, tagged: "true", limit: BUILDS_OFFERED }));
  const builds = [tagged, recent].flatMap(({ data }) => data?.builds ?? []);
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
        onChange={(value) => onChange(value, variant)}
      />
      <label class="field typed">
        <span aria-hidden="true">or</span>
        <input
          aria-label={`${label}: type a commit or tag`}
          placeholder="Commit or tag"
          onChange={({ currentTarget: input }) => {
            if (input.value.trim()) onChange(input.value.trim(), variant);
            input.value = "";
          }}
        />
      </label>
      {project.variants.length > 1 && (
        <Select
          label={`${label} variant`}
          value={variant}
          options={project.variants}
          onChange={(value) => onChange(commit, value)}
        />
      )}
    </div>
  );
}

function Verdict({ project, comparison }: { project: string; comparison: Check }) {
  const { verdict, summary, build, baseline, findings, notes, architectures } = comparison;
  const judged = baseline !== null || verdict !== "pass";
  return (
    <>
      <VerdictBanner
        verdict={judged ? verdict : null}
        headline={judged ? headline(verdict, summary) : "no build comes before this one"}
      >
        <p class="wrap">
          <BuildLink project={project} build={build} /> {build.subject}
        </p>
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
      {Object.entries(architectures).map(
        ([what, archs]) =>
          archs.length > 0 && (
            <Notice key={what}>
              Architectures {what}: {archs.join(", ")}.
            </Notice>
          ),
      )}
      {findings.map(({ severity, message }, index) => (
        <Notice key={index} tone={severity === "pass" ? "info" : severity}>
          {sentence(message)}
        </Notice>
      ))}
      <Waivers of={findings} />
      <Notes notes={notes} />
    </>
  );
}

/** Those of the rows on the screen, so that one kernel can be waived without the rest. */
function Waivers({ of }: { of: { waiver?: string | null }[] }) {
  const waivers = distinct(of.map(({ waiver }) => waiver?.trim()));
  if (waivers.length === 0) return null;
  return (
    <details class="waivers">
      <summary>
        Intended? Show the {plural(waivers.length, "waiver")} that would accept this
      </summary>
      <Snippet label="Add to the policy file, with your reason" text={waivers.join("\n\n")} />
    </details>
  );
}

function NothingCompared({ project, build }: { project: string; build: Build }) {
  const { data } = useApi<Builds>(apiUrl(projectPath(project, "builds"), { commit: build.commit }));
  const others = data?.builds.filter(({ variant }) => variant !== build.variant);
  return (
    <Empty title="Nothing was compared">
      <p>Variant {build.variant} has no earlier build.</p>
      {others?.map((other) => (
        <CompareLink
          key={other.variant}
          class="button"
          project={project}
          build={build}
          base={other}
        >
          Compare with this commit in {variantName(other)}
        </CompareLink>
      ))}
    </Empty>
  );
}

function Changes(props: {
  project: string;
  comparison: Check;
  from: Resource<Check>;
  query: Query;
}) {
  const { project, comparison, query } = props;
  const { summary, changes, build, baseline, counts, total } = comparison;
  if (!baseline && !summary.failing && !summary.warning)
    return (
      <div class="card">
        <NothingCompared project={project} build={build} />
      </div>
    );
  if (summary.changed + summary.added + summary.removed === 0)
    return (
      <div class="card">
        <Empty title="No kernel changed" />
      </div>
    );
  const link = (change: Change) =>
    change.kind === "function"
      ? undefined
      : kernelHref(project, change, {
          ...build,
          commit: (change.after ? build : (baseline ?? build)).commit,
        });
  const views = VIEWS.filter(([value]) => value !== "lost" || counts.lost > 0);
  return (
    <>
      <div class="controls">
        <QueryTabs
          label="Kinds of change"
          query={query}
          name="show"
          tabs={[
            { value: undefined, label: "All", total: counts.all },
            ...views.map(([value, label]) => ({ value, label, total: counts[value] })),
          ]}
        />
        <SearchInput query={query} />
        <ArchSelect query={query} archs={comparison.archs} />
        <CsvButton of={props.from} fileName={`${project}-${shortCommit(build.commit)}-changes`} />
      </div>
      <TemplateSummary templates={comparison.templates} query={query} />
      <Waivers of={changes} />
      <div class="card">
        <div class="card-head">
          <h2 aria-live="polite">{plural(total, "change")}</h2>
          <FilterChip label="Template" name="family" query={query} />
          <ProfileNote profile={comparison.profile} />
        </div>
        {changes.length === 0 ? (
          <Empty title="Nothing matches" />
        ) : (
          <ChangeTable changes={changes} link={link} />
        )}
      </div>
      <Pager page={pageOf(query, CHANGES_PER_PAGE)} total={total} />
    </>
  );
}

export function ComparePage(view: ProjectView) {
  const { project, query } = view;
  const asked = query.commit
    ? pick(query, "commit", "variant")
    : { commit: headOf(project)?.commit, variant: project.variant };
  // Choosing only another variant previews it on the same commit.
  const isAcross = query.base_variant !== undefined && query.base_variant !== asked.variant;
  const base = query.base ?? (isAcross ? asked.commit : undefined);
  const url = apiUrl(projectPath(project.name, "check"), {
    ...asked,
    base,
    base_variant: base && query.base_variant,
    allow_first: "true",
    ...pick(query, "search", "arch", "family", "show"),
    ...pageOf(query, CHANGES_PER_PAGE),
  });
  const found = useApi<Check>(asked.commit ? url : null);
  const { build, baseline } = (found.loading ? undefined : found.data) ?? {};
  usePinned(
    view,
    !view.loading &&
      build && {
        commit: build.commit,
        variant: build.variant,
        branch: build.branch,
        ...(base && baseline && { base: baseline.commit, base_variant: baseline.variant }),
      },
  );
  const variant = asked.variant ?? project.variant;
  return (
    <>
      <PageHead title="Compare" />
      <div class="controls pickers">
        {hasServer && (
          <>
            <BuildPicker
              label="Base"
              project={project}
              commit={base}
              variant={query.base_variant ?? variant}
              none="Automatic: the nearest ancestor"
              onChange={(value, chosen) => pushQuery({ base: value, base_variant: chosen })}
            />
            {found.data?.baseline && (
              <a
                class="button"
                href={compareHref(project.name, found.data.baseline, found.data.build)}
              >
                <Icon name="swap" /> Swap
              </a>
            )}
          </>
        )}
        <BuildPicker
          label="Build"
          project={project}
          commit={asked.commit}
          variant={variant}
          onChange={(value, chosen) =>
            pushQuery({
              commit: value,
              variant: chosen,
              ...(!(hasServer && base) && { base: null, base_variant: null }),
            })
          }
        />
      </div>
      {asked.commit ? (
        <Loaded from={found}>
          {(comparison) => (
            <>
              <Verdict project={project.name} comparison={comparison} />
              <Changes project={project.name} comparison={comparison} from={found} query={query} />
            </>
          )}
        </Loaded>
      ) : (
        <IfBuilt project={project}>{null}</IfBuilt>
      )}
    </>
  );
}
