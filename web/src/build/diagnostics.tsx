import { count, plural } from "../format";
import { Diagnostics } from "../kernel/diagnostics";
import { kernelHref } from "../route";
import { hasServer } from "../site/files";
import { pageOf, Pager } from "../ui/controls";
import { Empty, Notice } from "../ui/states";
import type { BuildView } from "./view";

export function DiagnosticsTab({ project, build, query }: BuildView) {
  const { diagnostics, diagnostic_count: total } = build;
  const page = pageOf(query, 100);
  return (
    <>
      {total > diagnostics.length && (
        <Notice>
          These are {count(diagnostics.length)} of {plural(total, "diagnostic")}.
        </Notice>
      )}
      {!hasServer && total > 0 && (
        <Notice>
          The compiler's own words may quote source, so a static site leaves them out.
        </Notice>
      )}
      <div class="card">
        {total === 0 && <Empty title="The compiler had nothing to say" />}
        <Diagnostics
          diagnostics={diagnostics}
          page={page}
          link={(diagnostic) => kernelHref(project, diagnostic, build)}
        />
      </div>
      <Pager page={page} total={diagnostics.length} />
    </>
  );
}
