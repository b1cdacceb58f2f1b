// Code size over a branch's builds, in total and by file.
import { useMemo } from "preact/hooks";
import { apiUrl, projectPath, useApi } from "../api";
import { Chart, LineSwatch } from "../chart/chart";
import { buildAxis, type Line, type Plot } from "../chart/plot";
import { bytes, percent, plural, shortBytes, shortCommit, signed, UNKNOWN } from "../format";
import { Meter } from "../kernel/metrics";
import { Heading } from "../kernel/table";
import { buildHref, hrefWith, replaceQuery, type Query } from "../route";
import { AsOf, IfBuilt, scopeOf, ScopeSelectors, type ProjectView } from "../scope";
import { canAsk, hasServer } from "../site/files";
import type { Sizes } from "../types";
import { onPage, pageOf, Pager } from "../ui/controls";
import { Card, PageHead, Table } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";

const BUILDS_SHOWN = 200;
const FILES_CHARTED = 6;

type File = Sizes["files"][number];

interface Props {
  project: string;
  sizes: Sizes;
  query: Query;
}

/** Kernels of no known file, such as those of loose cubins, have a row for each template. */
function fileName({ source, family }: File): string {
  return source ?? (family ? `${family} (no known file)` : "(unknown file)");
}

function Files({
  project,
  sizes,
  query,
  index,
  charted,
}: Props & { index: number; charted: File[] }) {
  const { builds, totals, variant } = sizes;
  const first = totals.findIndex((total) => total !== null);
  const build = { commit: builds[index]?.commit ?? "", variant };
  const page = pageOf(query);
  const growth = (file: File, since: number) => {
    // A build whose total is known has no code from a file that it lacks.
    const [before, after] = [since, index].map(
      (at) => file.sizes[at] ?? (totals[at] == null ? null : 0),
    );
    return before == null || after == null ? null : after - before;
  };
  const values: Partial<Record<string, (file: File) => number | null | undefined>> = {
    size: (file) => file.sizes[index],
    step: (file) => growth(file, index - 1),
    growth: (file) => growth(file, first),
  };
  const sorting = { sort: query.sort ?? "size", order: query.order ?? "desc" };
  const valueOf = (file: File) =>
    (values[sorting.sort]?.(file) ?? 0) * (sorting.order === "asc" ? 1 : -1);
  const isGone = (file: File) => file.sizes[index] === 0;
  // A file that has gone stays in the list for as long as it explains a change.
  const files = sizes.files
    .filter((file) => !isGone(file) || growth(file, index - 1) || growth(file, first))
    .sort((a, b) => valueOf(a) - valueOf(b));
  const presentCount = files.filter((file) => !isGone(file)).length;
  const change = (value: number | null) => (value === null ? UNKNOWN : signed(value, bytes));
  const column = { class: "number", sorting };
  return (
    <>
      <Card title={`${plural(presentCount, "file")} in ${shortCommit(build.commit)}`} flush>
        <Table label="Files">
          <thead>
            <tr>
              <th class="grow">File</th>
              <Heading {...column} id="size" label="Code size" />
              <th class="number">Share</th>
              <Heading {...column} id="step" label="Since the build before" />
              <Heading
                {...column}
                id="growth"
                label={`Since ${shortCommit(builds[first]?.commit ?? "")}`}
              />
            </tr>
          </thead>
          <tbody>
            {onPage(files, page).map((file) => {
              const [size, total] = [file.sizes[index], totals[index]];
              const share = size != null && total ? size / total : null;
              const kernels = {
                source: file.source ?? "",
                family: file.family,
                sort: "code_size",
                arch: query.arch,
              };
              return (
                <tr key={fileName(file)}>
                  <td class="grow">
                    <div class="line">
                      <a
                        class="clip"
                        title="Chart this file"
                        href={hrefWith({ file: fileName(file), page: query.page })}
                      >
                        {fileName(file)}
                      </a>
                      {isGone(file) && <span class="badge">removed</span>}
                      {charted.includes(file) && <LineSwatch style={charted.indexOf(file)} />}
                    </div>
                  </td>
                  <td class="number">
                    {size && canAsk("kernels", build) ? (
                      <a title="List its kernels" href={buildHref(project, build, kernels)}>
                        {bytes(size)}
                      </a>
                    ) : (
                      bytes(size)
                    )}
                  </td>
                  <td class="number">
                    <div class="line">
                      {percent(share)} <Meter fraction={share ?? 0} />
                    </div>
                  </td>
                  <td class="number">{change(growth(file, index - 1))}</td>
                  <td class="number">{change(growth(file, first))}</td>
                </tr>
              );
            })}
          </tbody>
        </Table>
      </Card>
      <Pager page={page} total={files.length} />
    </>
  );
}

function Body(props: Props) {
  const { sizes, query } = props;
  const { builds, totals, files } = sizes;
  const asked = builds.findIndex(({ commit }) => commit === query.at);
  const index = asked < 0 ? totals.findLastIndex((total) => total !== null) : asked;
  const chosen = files.find((file) => fileName(file) === query.file);
  const charted = chosen
    ? [chosen]
    : files.filter(({ removed }) => !removed).slice(0, FILES_CHARTED);
  const [total, byFile] = useMemo(() => {
    const plot = (lines: Line[]): Plot => ({ ...buildAxis(builds), lines, formatY: shortBytes });
    return [
      plot([{ label: "Total", style: 0, values: totals }]),
      plot(charted.map((file, style) => ({ label: fileName(file), style, values: file.sizes }))),
    ] as const;
  }, [sizes, chosen]);
  if (index < 0)
    return (
      <Empty title="These builds do not tell their code size">
        <p>
          A log does not state it. Ingest the build folder or its binaries:{" "}
          <code>ptxtrack ingest build</code>
        </p>
      </Empty>
    );
  const chart = {
    height: 220,
    group: "sizes",
    selected: index,
    onPick: (picked: number) => replaceQuery({ at: builds[picked]?.commit }),
  };
  return (
    <>
      <div class="chart-grid">
        <div class="card card-body">
          <Chart
            {...chart}
            title="Total"
            note={<span class="figure">{bytes(totals[index])}</span>}
            plot={total}
          />
        </div>
        <div class="card card-body">
          <Chart
            {...chart}
            title={chosen ? fileName(chosen) : "The largest files"}
            note={chosen && <a href={hrefWith({ file: null })}>Show the largest files</a>}
            plot={byFile}
          />
        </div>
      </div>
      <Files {...props} index={index} charted={charted} />
    </>
  );
}

export function SizesPage(view: ProjectView) {
  const { project, query } = view;
  const params = { ...scopeOf(project), arch: query.arch, limit: BUILDS_SHOWN };
  const found = useApi<Sizes>(apiUrl(projectPath(project.name, "sizes"), params));
  return (
    <>
      <PageHead
        title="Code size"
        detail={
          <>
            <AsOf project={project} />
            <span>The kernels' machine code. Click a build to list its files.</span>
          </>
        }
      >
        <ScopeSelectors {...view} arch={hasServer} />
      </PageHead>
      <IfBuilt project={project}>
        <Loaded from={found}>
          {(sizes) => <Body project={project.name} sizes={sizes} query={query} />}
        </Loaded>
      </IfBuilt>
    </>
  );
}
