// The branch and variant that a page is about. The server resolves them, the URL then holds them,
// and every request names both, so nothing on a page can be about another.
import type { ComponentChildren } from "preact";
import { apiUrl, projectPath, request } from "./api";
import { plural } from "./format";
import { hrefWith, pushQuery, type Route } from "./route";
import { hasServer } from "./site/files";
import type { Build, Project, VariantStatus } from "./types";
import { BuildLink } from "./ui/build";
import { QuerySelect, Select } from "./ui/controls";
import { Empty, VerdictBadge } from "./ui/states";

/** What every page of a project is given. */
export interface ProjectView extends Route {
  project: Project;
  /** `project` still answers the URL before this one. */
  loading: boolean;
}

export function scopeOf({ branch, variant }: Pick<Project, "branch" | "variant">) {
  return { branch, variant };
}

export function headOf({ statuses, variant }: Project) {
  return statuses.find((status) => status.variant === variant)?.latest;
}

/** The build's branch, unless a static site has no pages of it. */
export function branchOf({ branches, default_branch }: Project, { branch }: Build): string {
  return hasServer || branches.includes(branch) ? branch : default_branch;
}

/** The commit up to which a page about a branch tells its story. */
export function AsOf({ project }: { project: Project }) {
  const head = headOf(project);
  if (!head) return null;
  return (
    <span>
      as of <BuildLink project={project.name} build={head} />
    </span>
  );
}

/** These name a build, which another branch or variant does not have. */
const NO_BUILD = { commit: null, at: null, from: null, to: null };

/** Keeps the variant if that branch has it, and else leaves the choice to the server. */
async function chooseBranch({ name, variant }: Project, branch: string | undefined) {
  const there = await request<Project>(apiUrl(projectPath(name), { branch })).catch(
    () => undefined,
  );
  const lacksIt = there?.statuses.every((status) => status.variant !== variant);
  pushQuery({ ...NO_BUILD, branch, variant: lacksIt ? null : variant });
}

export function ScopeSelectors({ project, query, arch }: ProjectView & { arch?: boolean }) {
  return (
    <>
      <Select
        label="Branch"
        value={project.branch}
        options={project.branches}
        onChange={(branch) => void chooseBranch(project, branch)}
      />
      <Select
        label="Variant"
        value={project.variant}
        options={project.statuses.map(({ variant }) => variant)}
        onChange={(variant) => pushQuery({ ...NO_BUILD, variant })}
      />
      {arch && <ArchSelect query={query} archs={project.archs} />}
    </>
  );
}

export function ArchSelect({ query, archs }: Pick<Route, "query"> & { archs: string[] }) {
  return <QuerySelect label="Architecture" query={query} name="arch" options={archs} none="All" />;
}

export function VariantStatuses(props: {
  statuses: VariantStatus[];
  current?: string;
  link?: (variant: string) => string;
}) {
  const {
    statuses,
    current,
    link = (variant: string) => hrefWith({ ...NO_BUILD, variant }),
  } = props;
  return (
    <ul class="variants" aria-label="Variants">
      {statuses.map(({ variant, verdict, open_count: open }) => (
        <li key={variant}>
          <a class="button" href={link(variant)} aria-current={variant === current}>
            <span class="clip">{variant}</span>
            <VerdictBadge verdict={verdict} />
            {open > 0 && <span class="badge fail">{plural(open, "open regression")}</span>}
          </a>
        </li>
      ))}
    </ul>
  );
}

/** Shows its children if the scope has builds, and else the variants that the branch does have. */
export function IfBuilt({ project, children }: { project: Project; children: ComponentChildren }) {
  if (headOf(project)) return <>{children}</>;
  return (
    <Empty title={`No build of ${project.branch} in variant ${project.variant}`}>
      {project.statuses.length > 0 && <p>The branch is built as:</p>}
      <VariantStatuses statuses={project.statuses} />
    </Empty>
  );
}
