// A build's kernels, summed up by template or by file.
import { count, percent } from "../format";
import { formatOf, useMetrics } from "../kernel/metrics";
import { timeShare } from "../kernel/profile";
import { GROUP_COUNTS, Heading, type Sorting } from "../kernel/table";
import { hrefWith } from "../route";
import type { KernelGroup } from "../types";
import { Table } from "../ui/layout";

export function Groups({
  by,
  groups,
  sorting,
}: {
  by: string;
  groups: KernelGroup[];
  sorting: Sorting;
}) {
  const summed = useMetrics().filter(({ id }) => groups.some(({ totals }) => totals[id] != null));
  const isProfiled = groups.some((group) => group.time_share);
  return (
    <Table label="Groups">
      <thead>
        <tr>
          <Heading
            id="name"
            label={by === "family" ? "Template" : "File"}
            class="grow"
            sorting={sorting}
          />
          {Object.entries(GROUP_COUNTS).map(([id, label]) => (
            <Heading key={id} id={id} label={label} class="number" sorting={sorting} />
          ))}
          <Heading id="registers" label="Most registers" class="number" sorting={sorting} />
          <Heading id="occupancy" label="Lowest occupancy" class="number" sorting={sorting} />
          {summed.map(({ id, key, label }) => (
            <Heading key={id} id={key ?? id} label={label} class="number" sorting={sorting} />
          ))}
          {isProfiled && (
            <Heading id="time_share" label="GPU time" class="number" sorting={sorting} />
          )}
        </tr>
      </thead>
      <tbody>
        {groups.map((group) => (
          <tr key={group.group}>
            <td class="grow">
              <div class="line">
                <a
                  class="kernel-name clip"
                  href={hrefWith({ group: null, [by]: group.group ?? "" })}
                >
                  {group.group ?? "(unknown)"}
                </a>
              </div>
            </td>
            <td class="number">{count(group.kernel_count)}</td>
            <td class={`number ${group.spilling_count ? "fail" : "muted"}`}>
              {count(group.spilling_count)}
            </td>
            <td class="number">{count(group.max_registers)}</td>
            <td class="number">{percent(group.min_occupancy)}</td>
            {summed.map((metric) => (
              <td key={metric.id} class="number">
                {formatOf(metric)(group.totals[metric.id])}
              </td>
            ))}
            {isProfiled && <td class="number">{timeShare(group.time_share)}</td>}
          </tr>
        ))}
      </tbody>
    </Table>
  );
}
