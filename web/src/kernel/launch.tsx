import { apiUrl, useApi } from "../api";
import { distinct } from "../format";
import type { Query } from "../route";
import { hasServer } from "../site/files";
import type { Gpus, Identity, Usage } from "../types";
import { QueryInput, QuerySelect, type Option } from "../ui/controls";
import { Notice } from "../ui/states";

export function GpuSelect(props: { query: Query; name: string; none?: string; fallback?: string }) {
  const { data } = useApi<Gpus>(apiUrl("gpus"));
  const options = (data?.gpus ?? [])
    .filter((gpu) => gpu.supported)
    .reverse()
    .flatMap(({ arch, generation, names }): Option[] => [
      [arch, `${arch} (${generation})`],
      ...names.map((name): Option => [name, `\u2003${name}`]),
    ]);
  return <QuerySelect {...props} label="GPU" options={options} />;
}

/** The launch for which a table's occupancy is computed. */
export function LaunchControls({ query }: { query: Query }) {
  const number = { query, type: "number", placeholder: "auto" } as const;
  if (!hasServer) return null;
  return (
    <>
      <GpuSelect query={query} name="gpu" none="As compiled" />
      <QueryInput {...number} label="Block size" name="block_size" />
      <QueryInput {...number} label="Dynamic smem" name="dynamic_smem" />
    </>
  );
}

/** Says so where the chosen GPU cannot run some of the code on the screen. */
export function UnusableGpu({
  kernels,
}: {
  kernels: (Pick<Identity, "arch"> & Pick<Usage, "occupancy">)[];
}) {
  const unusable = kernels.filter(({ occupancy }) => occupancy?.unusable_gpu);
  const gpu = unusable[0]?.occupancy?.unusable_gpu;
  if (!gpu) return null;
  return (
    <Notice tone="warn">
      {gpu} cannot run code compiled for {distinct(unusable.map(({ arch }) => arch)).join(" or ")}.
      Its occupancy is shown for the architecture that it was compiled for.
    </Notice>
  );
}
