// The list of a comparison's changes, with its filters and summaries.
import { apiUrl, projectPath, useApi, type Resource } from "../api";
import { plural, shortCommit } from "../format";
import { ProfileNote } from "../kernel/profile";
import { kernelHref, type Query } from "../route";
import { ArchSelect } from "../scope";
import type { Build, Builds, Change, Check } from "../types";
import { CompareLink } from "../ui/build";
import { CsvButton, FilterChip, pageOf, Pager, QueryTabs, SearchInput } from "../ui/controls";
import { variantName } from "../ui/releases";
import { Empty } from "../ui/states";
import { ReleaseSummary } from "./summary";
import { ChangeTable } from "./table";
import { TemplateSummary } from "./templates";
import { Waivers } from "./waivers";

export const CHANGES_PER_PAGE = 100;

const VIEWS = [
  ["fail", "Failing"],
  ["warn", "Warnings"],
  ["changed", "Changed"],
  ["added", "Added"],
  ["removed", "Removed"],
  ["lost", "Not seen"],
] as const;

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

export function Changes(props: {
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
          branch: query.branch ?? build.branch,
          ...(!change.after && baseline && { commit: baseline.commit, variant: baseline.variant }),
        });
  const isFiltered = ["show", "search", "arch", "family"].some((name) => name in query);
  const views = VIEWS.filter(([value]) =>
    value === "lost"
      ? counts.lost > 0
      : comparison.verdict !== null || !["fail", "warn"].includes(value),
  );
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
      {!isFiltered && <ReleaseSummary comparison={comparison} />}
      <TemplateSummary templates={comparison.templates} query={query} />
      <Waivers of={changes} />
      <div class="card">
        <div class="card-head">
          <h2 aria-live="polite">{plural(total, "change")}</h2>
          <FilterChip label="Template" name="family" query={query} />
          <ProfileNote profile={comparison.profile} />
        </div>
        {total === 0 && <Empty title="Nothing matches" />}
        {changes.length > 0 && <ChangeTable changes={changes} link={link} />}
      </div>
      <Pager page={pageOf(query, CHANGES_PER_PAGE)} total={total} />
    </>
  );
}
