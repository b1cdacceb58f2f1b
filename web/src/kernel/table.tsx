import { UNKNOWN } from "../format";
import { pushQuery, type Query } from "../route";
import type { Kernel, Metric } from "../types";
import { Table } from "../ui/layout";
import {
  formatOf,
  headingOf,
  HeadroomCell,
  OccupancyCell,
  useColumns,
  useMetrics,
} from "./metrics";
import { KernelName, Provenance } from "./name";
import { timeShare } from "./profile";
import { figure } from "./select";
import type { Setting } from "./settings";

export interface Sorting {
  sort: string;
  order: string;
}

/** Columns that only a grouped table has. */
export const GROUP_COUNTS = { kernel_count: "Kernels", spilling_count: "Spilling" };

/** With more columns of settings than this, occupancy stands before them, to stay on the screen. */
const MOST_SETTINGS_FIRST = 2;

/** A column sorts worst first until the URL says otherwise. */
export function useSorting(query: Query, usual = "registers"): Sorting {
  const isOfGroups = (query.sort ?? "") in GROUP_COUNTS;
  const { sort = usual, order } = isOfGroups && !query.group ? ({} as Query) : query;
  const isLarger = useMetrics().some(({ key, worse }) => key === sort && worse === "higher");
  const highestFirst = isLarger || sort === "time_share" || sort in GROUP_COUNTS;
  return { sort, order: order ?? (highestFirst ? "desc" : "asc") };
}

export function Heading(props: { id: string; label: string; class?: string; sorting?: Sorting }) {
  const { id, label, sorting } = props;
  if (!sorting) return <th class={props.class}>{label}</th>;
  const active = sorting.sort === id;
  const ascending = sorting.order === "asc";
  const reversed = ascending ? "desc" : "asc";
  return (
    <th
      class={props.class}
      aria-sort={active ? (ascending ? "ascending" : "descending") : undefined}
    >
      <button class="sort" onClick={() => pushQuery({ sort: id, order: active ? reversed : null })}>
        {label}
        {active && <span aria-hidden="true">{ascending ? "↑" : "↓"}</span>}
      </button>
    </th>
  );
}

function Figure({ metric, kernel }: { metric: Metric; kernel: Kernel }) {
  if (metric.id === "occupancy") return <OccupancyCell occupancy={kernel.occupancy} />;
  const value = figure(metric, kernel);
  const tone = !value ? "muted" : metric.id === "spills" ? "fail" : "";
  return <span class={tone}>{formatOf(metric)(value)}</span>;
}

export function KernelTable({
  label,
  kernels,
  link,
  sorting,
  settings = [],
}: {
  label: string;
  kernels: Kernel[];
  link: (kernel: Kernel) => string | undefined;
  sorting?: Sorting;
  /** Further columns, for kernels of one family. */
  settings?: Setting[];
}) {
  const columns = useColumns(kernels);
  const leading = columns.filter(
    ({ id }) => id === "occupancy" && settings.length > MOST_SETTINGS_FIRST,
  );
  const metrics = columns.filter((metric) => !leading.includes(metric));
  const heading = (metric: Metric) => (
    <Heading
      key={metric.id}
      id={metric.key ?? metric.id}
      label={headingOf(metric)}
      class="number"
      sorting={metric.key ? sorting : undefined}
    />
  );
  const cell = (kernel: Kernel) => (metric: Metric) => (
    <td key={metric.id} class="number">
      <Figure metric={metric} kernel={kernel} />
    </td>
  );
  const isProfiled = kernels.some((kernel) => kernel.time_share);
  return (
    <Table label={label}>
      <thead>
        <tr>
          <Heading id="name" label="Kernel" class="grow" sorting={sorting} />
          {leading.map(heading)}
          {settings.map(({ label }) => (
            <th key={label} class="number setting">
              {label}
            </th>
          ))}
          <Heading id="arch" label="Arch" sorting={sorting} />
          {isProfiled && (
            <Heading id="time_share" label="GPU time" class="number" sorting={sorting} />
          )}
          {metrics.map(heading)}
          <Heading id="headroom" label="Register headroom" sorting={sorting} />
        </tr>
      </thead>
      <tbody>
        {kernels.map((kernel, index) => (
          <tr key={index}>
            <td class="grow">
              <KernelName kernel={kernel} href={link(kernel)} />
              <Provenance kernel={kernel} />
            </td>
            {leading.map(cell(kernel))}
            {settings.map(({ label, of }) => (
              <td key={label} class="number label kernel-name" title={of(kernel)}>
                {of(kernel) ?? UNKNOWN}
              </td>
            ))}
            <td>{kernel.arch ?? UNKNOWN}</td>
            {isProfiled && (
              <td class={`number ${kernel.time_share ? "" : "muted"}`}>
                {timeShare(kernel.time_share)}
              </td>
            )}
            {metrics.map(cell(kernel))}
            <td>
              <HeadroomCell occupancy={kernel.occupancy} />
            </td>
          </tr>
        ))}
      </tbody>
    </Table>
  );
}
