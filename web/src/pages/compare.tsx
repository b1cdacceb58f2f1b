import { useState } from "preact/hooks";
import { apiUrl, projectPath, useApi } from "../api";
import { count, distinct, day, plural, sentence, shortCommit } from "../format";
import { matchesSearch } from "../kernel/table";
import { compareHref, hrefWith, kernelHref, pushQuery, type Query } from "../route";
import type { Builds, Change, Check, Project } from "../types";
import { ArchSelect, BuildLink, headline, type ProjectView } from "../ui/build";
import { ChangeTable } from "../ui/changes";
import {
  CsvButton,
  onPage,
  pageOf,
  Pager,
  QueryInput,
  QueryTabs,
  Select,
  type Option,
} from "../ui/controls";
import { Icon } from "../ui/icon";
import { PageHead } from "../ui/layout";
import { Snippet } from "../ui/snippet";
import { Empty, Loaded, Notice, VerdictBanner } from "../ui/states";
import { useLatestBuild } from "./builds";

const BUILDS_OFFERED = 200;
const WORST_CHANGES = 1000;
// A blank cannot be part of a commit's name.
const TYPE_A_COMMIT = "type one";

const VIEWS: { value: string | undefined; label: string; shows: (change: Change) => boolean }[] = [
  { value: undefined, label: "All", shows: () => true },
  { value: "fail", label: "Failing", shows: ({ severity }) => severity === "fail" },
  { value: "warn", label: "Warnings", shows: ({ severity }) => severity === "warn" },
  { value: "changed", label: "Changed", shows: ({ status }) => status === "changed" },
  { value: "added", label: "Added", shows: ({ status }) => status === "added" },
  { value: "removed", label: "Removed", shows: ({ status }) => status === "removed" },
];

function BuildPicker(props: {
  label: string;
  project: Project;
  commit: string | undefined;
  variant: string;
  none?: string;
  onChange: (commit: string | undefined, variant: string | undefined) => void;
}) {
  const { label, project, commit, variant, onChange } = props;
  const [typing, setTyping] = useState(false);
  const { data } = useApi<Builds>(
    apiUrl(projectPath(project.name, "builds"), { variant, limit: BUILDS_OFFERED }),
  );
  const options = (data?.builds ?? []).map((build): Option => {
    const about = build.subject?.slice(0, 70) ?? day(build.time);
    return [build.commit, `${shortCommit(build.commit)} ${about} (${build.branch})`];
  });
  const known = commit && data?.builds.filter((build) => build.commit.startsWith(commit));
  const finishTyping = (text: string) => {
    setTyping(false);
    if (text.trim()) onChange(text.trim(), variant);
  };
  return (
    <div class="picker">
      {typing ? (
        <label class="field">
          <span>{label}</span>
          <input
            ref={(input) => input?.focus()}
            placeholder="A commit, then Enter"
            onKeyDown={(event) => event.key === "Enter" && event.currentTarget.blur()}
            onBlur={(event) => finishTyping(event.currentTarget.value)}
          />
        </label>
      ) : (
        <Select
          label={label}
          value={known && known.length === 1 ? known[0]?.commit : commit}
          none={props.none}
          options={[[TYPE_A_COMMIT, "Type a commit…"], ...options]}
          onChange={(value) =>
            value === TYPE_A_COMMIT ? setTyping(true) : onChange(value, variant)
          }
        />
      )}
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
  const { verdict, summary, build, baseline, findings, notes } = comparison;
  const judged = baseline !== null || verdict !== "pass";
  const across = baseline && baseline.variant !== build.variant;
  return (
    <>
      <VerdictBanner
        verdict={judged ? verdict : null}
        headline={judged ? headline(verdict, summary) : "no build comes before this one"}
      >
        <p class="wrap">
          <BuildLink project={project} build={build} /> {across && `(${build.variant}) `}
          {build.subject}
        </p>
        <div class="facts">
          {baseline && (
            <span>
              against <BuildLink project={project} build={baseline} />
              {across && ` (${baseline.variant})`}: {baseline.reason}
            </span>
          )}
          {!!baseline?.skipped_commits && (
            <span>{plural(baseline.skipped_commits, "commit")} skipped</span>
          )}
          <span>{count(summary.unchanged)} unchanged</span>
        </div>
      </VerdictBanner>
      {findings.map(({ severity, message }, index) => (
        <Notice key={index} tone={severity === "pass" ? "info" : severity}>
          {sentence(message)}
        </Notice>
      ))}
      <Waivers of={findings} />
      {notes.map((note) => (
        <Notice key={note}>{sentence(note)}</Notice>
      ))}
    </>
  );
}

/** Follows the list's filters, so that one kernel can be waived without the rest. */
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

function Changes(props: { project: string; comparison: Check; query: Query; csv: string }) {
  const { project, query } = props;
  const { summary, changes, build, baseline } = props.comparison;
  const total = summary.changed + summary.added + summary.removed;
  if (total === 0)
    return (
      <div class="card">
        <Empty title="No kernel changed" />
      </div>
    );
  const searched = changes.filter(
    (change) => matchesSearch(change, query.search) && (!query.arch || change.arch === query.arch),
  );
  const view = VIEWS.find(({ value }) => value === query.show);
  const shown = view ? searched.filter(view.shows) : searched;
  const page = pageOf(query, 100);
  const link = (change: Change) =>
    change.kind === "function"
      ? undefined
      : kernelHref(project, change, change.status === "removed" && baseline ? baseline : build);
  return (
    <>
      {changes.length < total && (
        <Notice>
          The list and its filters cover the worst {count(changes.length)} of{" "}
          {plural(total, "change")}. <a href={hrefWith({ all: 1 })}>Load them all</a>
        </Notice>
      )}
      <div class="controls">
        <QueryTabs
          label="Kinds of change"
          query={query}
          name="show"
          tabs={VIEWS.map((tab) => ({ ...tab, total: searched.filter(tab.shows).length }))}
        />
        <QueryInput
          label="Search"
          query={query}
          name="search"
          type="search"
          placeholder="Name or file"
        />
        <ArchSelect query={query} archs={distinct(changes.map(({ arch }) => arch)).sort()} />
        <CsvButton url={props.csv} fileName={`${project}-${shortCommit(build.commit)}-changes`} />
      </div>
      <Waivers of={shown} />
      <div class="card">
        {shown.length === 0 ? (
          <Empty title="Nothing matches" />
        ) : (
          <ChangeTable changes={onPage(shown, page)} link={link} />
        )}
      </div>
      <Pager page={page} total={shown.length} />
    </>
  );
}

export function ComparePage({ project, query }: ProjectView) {
  const latest = useLatestBuild({ project, query }, query.commit === undefined);
  const commit = query.commit ?? latest.data?.builds[0]?.commit;
  const variant = query.variant ?? project.default_variant;
  const baseVariant = query.base_variant ?? variant;
  // Choosing only another variant previews it on the same commit.
  const base = query.base ?? (baseVariant === variant ? undefined : commit);
  const path = projectPath(project.name, "check");
  const params = { commit, variant, base, base_variant: base && baseVariant, allow_first: "true" };
  const limit = query.all ? null : WORST_CHANGES;
  const comparison = useApi<Check>(commit ? apiUrl(path, { ...params, limit }) : null);
  const { build, baseline } = comparison.data ?? {};
  return (
    <>
      <PageHead title="Compare" />
      <div class="controls">
        <BuildPicker
          label="Base"
          project={project}
          commit={base}
          variant={baseVariant}
          none="Automatic: the nearest ancestor"
          onChange={(value, chosen) => pushQuery({ commit, base: value, base_variant: chosen })}
        />
        {build && baseline && (
          <a class="button" href={compareHref(project.name, baseline, build)}>
            <Icon name="swap" /> Swap
          </a>
        )}
        <BuildPicker
          label="Build"
          project={project}
          commit={commit}
          variant={variant}
          onChange={(value, chosen) => pushQuery({ commit: value, variant: chosen })}
        />
      </div>
      {commit ? (
        <Loaded from={comparison}>
          {(data) => (
            <>
              <Verdict project={project.name} comparison={data} />
              <Changes
                project={project.name}
                comparison={data}
                query={query}
                csv={apiUrl(path, { ...params, format: "csv" })}
              />
            </>
          )}
        </Loaded>
      ) : (
        <Loaded from={latest}>{() => <Empty title="Choose a build to compare" />}</Loaded>
      )}
    </>
  );
}
