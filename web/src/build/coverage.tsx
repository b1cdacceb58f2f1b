import { count } from "../format";
import { hrefWith } from "../route";
import { canAsk, hasServer } from "../site/files";
import { Stat } from "../ui/layout";
import { Snippet } from "../ui/snippet";
import type { BuildView } from "./view";

export function CoverageTab({ build }: BuildView) {
  const listed = (only: string, total: number) =>
    total && canAsk("kernels", build) ? (
      <a href={hrefWith({ tab: null, only })}>{count(total)}</a>
    ) : (
      count(total)
    );
  const shards = build.shards_expected > 0 ? ` of ${build.shards_expected}` : "";
  return (
    <div class="card card-body stack">
      <dl class="stats">
        <Stat label="Kernels" value={count(build.kernel_count)}>
          {build.archs.join(", ")}
        </Stat>
        <Stat label="Carried" value={listed("carried", build.carried_count)}>
          Missing from a partial log, and taken from the parent build.
        </Stat>
        <Stat label="Ambiguous" value={listed("ambiguous", build.ambiguous_count)}>
          Compilers wrote over each other. Building with <code>ptxtrack cc</code> avoids that.
        </Stat>
        <Stat label="Shards" value={`${build.shards_received}${shards}`}>
          {build.shards.filter(Boolean).join(", ")}
        </Stat>
      </dl>
      {build.policy ? (
        <Snippet label="The policy uploaded with this build" text={build.policy} />
      ) : (
        hasServer && (
          <p class="muted">No policy came with this build, so the default rules apply.</p>
        )
      )}
    </div>
  );
}
