import { KernelName } from "../kernel/name";
import { kernelHref } from "../route";
import type { Kernels } from "../types";
import { BuildLink } from "../ui/build";
import { Card } from "../ui/layout";
import type { BuildView } from "./view";

/** What a search finds only in earlier builds. */
export function FormerKernels({
  project,
  build,
  former,
}: Omit<BuildView, "query"> & Pick<Kernels, "former">) {
  if (!former?.length) return null;
  return (
    <Card title="Renamed or removed since" flush>
      <ul class="rows">
        {former.map(({ last_seen: seen, ...kernel }, index) => (
          <li key={index}>
            <div class="row-main">
              <KernelName
                kernel={kernel}
                href={kernelHref(project, kernel, { ...seen, branch: build.branch })}
              />
            </div>
            <span class="muted nowrap">
              last seen in <BuildLink project={project} build={seen} />
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
