import { UNKNOWN } from "../format";
import { pushQuery, type Query } from "../route";
import type { Identity, Kernel, Metric } from "../types";
import { Table } from "../ui/layout";
import { figure, formatOf, HeadroomCell, OccupancyCell, useColumns, useMetrics } from "./metrics";
import { KernelName } from "./name";

export interface Sorting {
  sort: string;
  order: string;
}

/** A column sorts worst first until the URL says otherwise. */
export function useSorting({ sort = "registers", order }: Query): Sorting {
  const highestFirst = useMetrics().some(({ key, worse }) => key === sort && worse === "higher");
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

function Remarks({ kernel }: { kernel: Kernel }) {
  if (!kernel.source && !kernel.ambiguous && !kernel.carried) return null;
  return (
    <div class="line muted small">
      <span class="clip">{kernel.source}</span>
      {kernel.ambiguous && (
        <span class="badge warn" title="Interleaved output: these may be another kernel's numbers">
          ambiguous
        </span>
      )}
      {kernel.carried && (
        <span class="badge" title="Not in this build's log: the parent's numbers">
          carried
        </span>
      )}
    </div>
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
}: {
  label: string;
  kernels: Kernel[];
  link: (kernel: Kernel) => string | undefined;
  sorting?: Sorting;
}) {
  const metrics = useColumns(kernels);
  return (
    <Table label={label}>
      <thead>
        <tr>
          <Heading id="name" label="Kernel" class="grow" sorting={sorting} />
          <Heading id="arch" label="Arch" sorting={sorting} />
          {metrics.map(({ id, key, label }) => (
            <Heading key={id} id={key ?? id} label={label} class="number" sorting={sorting} />
          ))}
          <Heading id="headroom" label="Register headroom" sorting={sorting} />
        </tr>
      </thead>
      <tbody>
        {kernels.map((kernel, index) => (
          <tr key={index}>
            <td class="grow">
              <KernelName kernel={kernel} href={link(kernel)} />
              <Remarks kernel={kernel} />
            </td>
            <td>{kernel.arch ?? UNKNOWN}</td>
            {metrics.map((metric) => (
              <td key={metric.id} class="number">
                <Figure metric={metric} kernel={kernel} />
              </td>
            ))}
            <td>
              <HeadroomCell occupancy={kernel.occupancy} />
            </td>
          </tr>
        ))}
      </tbody>
    </Table>
  );
}

/** For the lists that the browser holds whole. Every word must occur. */
export function matchesSearch(kernel: Identity, search = ""): boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return words.every((word) =>
    [kernel.name, kernel.signature, kernel.source].some((text) =>
      text?.toLowerCase().includes(word),
    ),
  );
}
