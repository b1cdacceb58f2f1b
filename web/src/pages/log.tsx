import { useEffect, useMemo, useState } from "preact/hooks";
import { apiUrl, useApi } from "../api";
import { distinct, plural, sentence } from "../format";
import { calculatorInputs } from "../kernel/calculator";
import { Diagnostics } from "../kernel/diagnostics";
import { LaunchControls, UnusableGpu } from "../kernel/launch";
import { useMetrics } from "../kernel/metrics";
import { selectKernels } from "../kernel/select";
import { varyingSettings } from "../kernel/settings";
import { KernelTable, useSorting } from "../kernel/table";
import { href, launchOf, replaceQuery, type Query } from "../route";
import type { Kernel, Parsed } from "../types";
import { onPage, pageOf, Pager, SearchInput } from "../ui/controls";
import { Card, PageHead } from "../ui/layout";
import { Empty, Loaded, Notes, Notice } from "../ui/states";

const DIAGNOSTICS_SHOWN = 200;

function Result({ parsed, query }: { parsed: Parsed; query: Query }) {
  const { diagnostics = [], incomplete = [], notes, functions = [], hint } = parsed;
  const isOnlyFunctions = parsed.kernel_count === 0 && functions.length > 0;
  const all = isOnlyFunctions ? functions : (parsed.kernels ?? []);
  const metrics = useMetrics();
  const sorting = useSorting(query);
  const kernels = useMemo(
    () => selectKernels(all, { search: query.search, ...sorting }, metrics),
    [parsed, query.search, sorting.sort, sorting.order],
  );
  // A JIT kernel's configurations, or a search narrowed to one template, stand side by side.
  const isOneFamily = distinct(kernels.map(({ family }) => family)).length === 1;
  const page = pageOf(query);
  const link = (kernel: Kernel) =>
    kernel.occupancy ? href(["calculator"], calculatorInputs(kernel)) : undefined;
  return (
    <>
      {hint && <Notice tone={parsed.failed ? "fail" : "warn"}>{sentence(hint)}</Notice>}
      {parsed.failed && !hint && (
        <Notice tone="fail">The compiler failed, so kernels may be missing.</Notice>
      )}
      {incomplete.length > 0 && (
        <Notice tone="warn">
          The log lacks the numbers of {plural(incomplete.length, "kernel")}.
        </Notice>
      )}
      <Notes notes={notes} />
      <UnusableGpu kernels={kernels} />
      {all.length > 0 && (
        <Card title={plural(kernels.length, isOnlyFunctions ? "device function" : "kernel")} flush>
          {kernels.length === 0 ? (
            <Empty title="Nothing matches" />
          ) : (
            <KernelTable
              label="Kernels"
              kernels={onPage(kernels, page)}
              settings={isOneFamily ? varyingSettings(kernels) : []}
              sorting={sorting}
              link={link}
            />
          )}
        </Card>
      )}
      <Pager page={page} total={kernels.length} />
      {diagnostics.length > 0 && (
        <Card
          title={plural(diagnostics.length, "diagnostic")}
          flush
          aside={diagnostics.length > DIAGNOSTICS_SHOWN && `The worst ${DIAGNOSTICS_SHOWN}`}
        >
          <Diagnostics diagnostics={diagnostics} page={{ limit: DIAGNOSTICS_SHOWN, offset: 0 }} />
        </Card>
      )}
    </>
  );
}

function textLog(text: string): File {
  return new File([text], "Pasted text");
}

/** Takes a log that is dropped or pasted anywhere on the page, except into a field. */
function useDropAndPaste(take: (log: File) => void): boolean {
  const [dragging, setDragging] = useState(false);
  useEffect(() => {
    const control = new AbortController();
    const options = { signal: control.signal };
    const receive = (event: Event, data: DataTransfer | null) => {
      event.preventDefault();
      setDragging(false);
      const text = data?.getData("text/plain");
      const log = data?.files[0] ?? (text ? textLog(text) : undefined);
      if (log) take(log);
    };
    const hover = (event: DragEvent) => {
      event.preventDefault();
      setDragging(true);
    };
    const paste = (event: ClipboardEvent) => {
      if (!(event.target instanceof HTMLInputElement)) receive(event, event.clipboardData);
    };
    document.addEventListener("dragover", hover, options);
    document.addEventListener("dragleave", () => setDragging(false), options);
    document.addEventListener("drop", (event) => receive(event, event.dataTransfer), options);
    document.addEventListener("paste", paste, options);
    return () => control.abort();
  }, []);
  return dragging;
}

/** The log is kept by the caller, so that it is still there after a visit to the calculator. */
export function LogPage(props: { query: Query; log?: File; onLog: (log: File) => void }) {
  const { query, log } = props;
  const take = (file: File) => {
    props.onLog(file);
    replaceQuery({ search: null });
  };
  const dragging = useDropAndPaste(take);
  const parsed = useApi<Parsed>(
    log ? apiUrl("parse", { name: log.name, ...launchOf(query) }) : null,
    log,
  );
  return (
    <>
      <PageHead
        title="Read a file"
        detail="See the kernels of a log or a binary, and their occupancy. Nothing is stored."
      />
      <div class={`drop ${dragging ? "dragging" : ""} ${log ? "filled" : ""}`}>
        <textarea
          aria-label="Paste a log"
          placeholder={
            log
              ? `${log.name}. Drop or paste another to replace it.`
              : "Drop a cubin, object, library, program or wheel, or an archive of them or of a JIT cache.\nOr drop or paste a log: the output of nvcc -Xptxas=-v, nvlink or cuobjdump -res-usage. Whole CI logs are fine."
          }
          onChange={({ currentTarget: field }) => {
            if (field.value) take(textLog(field.value));
            field.value = "";
          }}
        />
        <label class="button">
          Choose a file
          <input
            type="file"
            class="unseen"
            onChange={({ currentTarget: input }) => {
              if (input.files?.[0]) take(input.files[0]);
              input.value = "";
            }}
          />
        </label>
      </div>
      {log && (
        <>
          <div class="controls">
            <SearchInput query={query} />
            <LaunchControls query={query} />
          </div>
          <Loaded from={parsed}>{(data) => <Result parsed={data} query={query} />}</Loaded>
        </>
      )}
    </>
  );
}
