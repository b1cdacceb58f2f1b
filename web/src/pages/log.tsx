import { useEffect, useMemo, useState } from "preact/hooks";
import { apiUrl, useResource } from "../api";
import { distinct, plural, sentence } from "../format";
import { calculatorInputs } from "../kernel/calculator";
import { Diagnostics } from "../kernel/diagnostics";
import { LaunchControls, UnusableGpu } from "../kernel/launch";
import { useMetrics } from "../kernel/metrics";
import { selectKernels } from "../kernel/select";
import { varyingSettings } from "../kernel/settings";
import { KernelTable, useSorting } from "../kernel/table";
import { fileInput, textInput, transferredInputs, type Input } from "../read/inputs";
import { readInputs, type Reading } from "../read/parse";
import { href, launchOf, replaceQuery, type Query } from "../route";
import type { Kernel } from "../types";
import { onPage, pageOf, Pager, SearchInput } from "../ui/controls";
import { Card, PageHead } from "../ui/layout";
import { Empty, Loaded, Notes, Notice } from "../ui/states";

const DIAGNOSTICS_SHOWN = 200;

function Result({ reading, query }: { reading: Reading; query: Query }) {
  const { diagnostics, incompleteCount, notes, functions, problems } = reading;
  const isOnlyFunctions = reading.kernels.length === 0 && functions.length > 0;
  const all = isOnlyFunctions ? functions : reading.kernels;
  const metrics = useMetrics();
  const sorting = useSorting(query);
  const kernels = useMemo(
    () => selectKernels(all, { search: query.search, ...sorting }, metrics),
    [reading, query.search, sorting.sort, sorting.order],
  );
  // A JIT kernel's configurations, or a search narrowed to one template, stand side by side.
  const isOneFamily = distinct(kernels.map(({ family }) => family)).length === 1;
  const page = pageOf(query);
  const link = (kernel: Kernel) =>
    kernel.occupancy ? href(["calculator"], calculatorInputs(kernel)) : undefined;
  return (
    <>
      {problems.map(({ tone, text }, index) => (
        <Notice key={index} tone={tone}>
          {sentence(text)}
        </Notice>
      ))}
      {incompleteCount > 0 && (
        <Notice tone="warn">
          The log lacks the numbers of {plural(incompleteCount, "kernel")}.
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

/** Takes what is dropped or pasted anywhere on the page, except into a field. */
function useDropAndPaste(take: (inputs: Input[]) => void): boolean {
  const [dragging, setDragging] = useState(false);
  useEffect(() => {
    const control = new AbortController();
    const options = { signal: control.signal };
    const receive = (event: Event, data: DataTransfer | null) => {
      event.preventDefault();
      setDragging(false);
      if (data) take(transferredInputs(data));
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

/** The caller keeps the inputs, so that they are still there after a visit to the calculator. */
export function LogPage(props: {
  query: Query;
  inputs: Input[];
  onInputs: (inputs: Input[]) => void;
}) {
  const { query, inputs } = props;
  const take = (taken: Input[]) => {
    if (taken.length === 0) return;
    props.onInputs(taken);
    replaceQuery({ search: null });
  };
  const dragging = useDropAndPaste(take);
  const [first, ...others] = inputs;
  const launch = launchOf(query);
  const found = useResource(first ? apiUrl("parse", launch) : null, inputs, (_, signal) =>
    readInputs(inputs, launch, signal),
  );
  return (
    <>
      <PageHead
        title="Read a file"
        detail="See the kernels of a log or a binary, and their occupancy. Nothing is stored."
      />
      <div class={`drop ${dragging ? "dragging" : ""} ${first ? "filled" : ""}`}>
        <textarea
          aria-label="Paste a log"
          placeholder={
            first
              ? `${first.name}${others.length ? ` and ${others.length} more` : ""}. Drop or paste others instead.`
              : "Drop cubins, objects, libraries, programs or wheels, or a folder or archive of them, such as a JIT cache.\nOr drop or paste a log: the output of nvcc -Xptxas=-v, nvlink or cuobjdump -res-usage. Whole CI logs are fine."
          }
          onChange={({ currentTarget: field }) => {
            if (field.value) take([textInput(field.value)]);
            field.value = "";
          }}
        />
        <label class="button">
          Choose a file
          <input
            type="file"
            multiple
            class="unseen"
            onChange={({ currentTarget: input }) => {
              take([...(input.files ?? [])].map(fileInput));
              input.value = "";
            }}
          />
        </label>
      </div>
      {first && (
        <>
          <div class="controls">
            <SearchInput query={query} />
            <LaunchControls query={query} />
          </div>
          <Loaded from={found}>{(reading) => <Result reading={reading} query={query} />}</Loaded>
        </>
      )}
    </>
  );
}
