import { useEffect, useMemo, useState } from "preact/hooks";
import { apiUrl, useApi } from "../api";
import { plural, sentence } from "../format";
import { calculatorInputs } from "../kernel/calculator";
import { Diagnostics } from "../kernel/diagnostics";
import { LaunchControls, launchOf } from "../kernel/launch";
import { figure, useMetrics } from "../kernel/metrics";
import { KernelTable, matchesSearch, useSorting, type Sorting } from "../kernel/table";
import { href, replaceQuery, type Query } from "../route";
import type { Kernel, Metric, Parsed } from "../types";
import { onPage, pageOf, Pager, QueryInput } from "../ui/controls";
import { Card, PageHead } from "../ui/layout";
import { Empty, Loaded, Notice } from "../ui/states";

const DIAGNOSTICS_SHOWN = 200;

function sortValue(kernel: Kernel, sort: string, metrics: Metric[]) {
  if (sort === "name" || sort === "arch" || sort === "source") return kernel[sort];
  if (sort === "headroom") return kernel.occupancy?.headroom.registers_to_lose;
  const metric = metrics.find(({ key }) => key === sort);
  return metric && figure(metric, kernel);
}

/** Unknown values come last either way. */
function sorted(kernels: Kernel[], { sort, order }: Sorting, metrics: Metric[]): Kernel[] {
  const sign = order === "asc" ? 1 : -1;
  return kernels
    .map((kernel) => ({ kernel, value: sortValue(kernel, sort, metrics) }))
    .sort(({ value: a }, { value: b }) => {
      if (a == null || b == null) return Number(a == null) - Number(b == null);
      return sign * (Number(a > b) - Number(a < b));
    })
    .map(({ kernel }) => kernel);
}

function Result({ parsed, query }: { parsed: Parsed; query: Query }) {
  const { kernels: all = [], diagnostics = [], incomplete = [], notes = [] } = parsed;
  const metrics = useMetrics();
  const sorting = useSorting(query);
  const kernels = useMemo(
    () =>
      sorted(
        all.filter((kernel) => matchesSearch(kernel, query.search)),
        sorting,
        metrics,
      ),
    [parsed, query.search, sorting.sort, sorting.order],
  );
  const page = pageOf(query);
  const link = (kernel: Kernel) =>
    kernel.occupancy ? href(["calculator"], calculatorInputs(kernel)) : undefined;
  return (
    <>
      {parsed.failed && (
        <Notice tone="fail">The compiler failed, so kernels may be missing.</Notice>
      )}
      {incomplete.length > 0 && (
        <Notice tone="warn">
          The log lacks the numbers of {plural(incomplete.length, "kernel")}.
        </Notice>
      )}
      {notes.map((note) => (
        <Notice key={note}>{sentence(note)}</Notice>
      ))}
      <Card title={plural(kernels.length, "kernel")} flush>
        {kernels.length === 0 ? (
          <Empty title={parsed.kernel_count ? "Nothing matches" : "This log has no kernels"}>
            {parsed.kernel_count === 0 && !parsed.failed && (
              <p>
                Compile with <code>-Xptxas=-v</code>, from a clean build, and keep stderr: ptxas
                writes there.
              </p>
            )}
          </Empty>
        ) : (
          <KernelTable
            label="Kernels"
            kernels={onPage(kernels, page)}
            sorting={sorting}
            link={link}
          />
        )}
      </Card>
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
  const parsed = useApi<Parsed>(log ? apiUrl("parse", launchOf(query)) : null, log);
  return (
    <>
      <PageHead
        title="Read a log"
        detail="See a log's kernels and their occupancy. Nothing is stored."
      />
      <div class={`drop ${dragging ? "dragging" : ""} ${log ? "filled" : ""}`}>
        <textarea
          aria-label="Paste a log"
          placeholder={
            log
              ? `${log.name}. Drop or paste another to replace it.`
              : "Drop a file or paste here: the output of nvcc -Xptxas=-v, nvlink or cuobjdump -res-usage.\nWhole CI logs are fine, and so are .gz, .zst and .zip."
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
            <QueryInput
              label="Search"
              query={query}
              name="search"
              type="search"
              placeholder="Name or file"
            />
            <LaunchControls query={query} />
          </div>
          <Loaded from={parsed}>{(data) => <Result parsed={data} query={query} />}</Loaded>
        </>
      )}
    </>
  );
}
