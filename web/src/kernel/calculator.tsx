// Every figure here is the server's: occupancy has one formula, and it is not in TypeScript.
import { useMemo } from "preact/hooks";
import { apiUrl, useApi } from "../api";
import { Chart } from "../chart/chart";
import type { Plot } from "../chart/plot";
import { bytes, count, limiters, percent, plural } from "../format";
import { hrefWith, replaceQuery, type Params, type Query } from "../route";
import type { Calculation, CurvePoint, Limiter, Usage } from "../types";
import { QueryInput } from "../ui/controls";
import { Stat } from "../ui/layout";
import { Loaded, Notes, Notice } from "../ui/states";
import { GpuSelect } from "./launch";
import { Meter } from "./metrics";

const FIELDS = [
  { name: "block_size", label: "Block size", placeholder: "best" },
  { name: "registers", label: "Registers" },
  { name: "smem", label: "Static smem", placeholder: "0" },
  { name: "dynamic_smem", label: "Dynamic smem", placeholder: "0" },
  { name: "barriers", label: "Barriers", placeholder: "auto" },
  { name: "max_threads", label: "Launch bounds", placeholder: "none" },
  { name: "local_memory", label: "Local memory", placeholder: "0" },
];
const INPUTS = ["gpu", ...FIELDS.map((field) => field.name)];

const RESOURCES: Record<Calculation["resources"][number]["resource"], [string, typeof count]> = {
  registers_per_thread: ["Registers per thread", count],
  registers_per_block: ["Registers per block", count],
  threads_per_block: ["Threads per block", count],
  smem_per_block: ["Shared memory per block", bytes],
  barriers: ["Barriers", count],
  cmem: ["Constant memory", bytes],
  local_memory: ["Local memory per thread", bytes],
};

/** The calculator's inputs for a kernel, launched as its occupancy assumes. */
export function calculatorInputs(usage: Usage): Params {
  const { occupancy } = usage;
  return {
    gpu: occupancy?.gpu,
    block_size: occupancy?.block_size_source === "best" ? null : occupancy?.block_size,
    dynamic_smem: occupancy?.dynamic_smem || null,
    registers: usage.registers,
    smem: usage.static_smem,
    barriers: usage.barriers,
    max_threads: usage.max_threads,
    local_memory: usage.local_memory,
  };
}

function Curve(props: {
  title: string;
  points: CurvePoint[];
  current: number;
  unit: string;
  steps: number[];
  format?: (value: number) => string;
  onPick: (value: number) => void;
}) {
  const { points, current, unit, steps, format = count } = props;
  const plot = useMemo((): Plot => {
    const describe = (index: number) => {
      const { value = 0, blocks_per_sm: blocks = 0 } = points[index] ?? {};
      return `Up to ${count(value)} ${unit}: ${plural(blocks, "block")} per SM`;
    };
    return {
      xs: points.map((point) => point.value),
      lines: [{ label: "Occupancy", style: 0, values: points.map((point) => point.occupancy) }],
      formatX: format,
      formatY: percent,
      describe,
      fraction: true,
      holdsUpTo: true,
      xSteps: steps,
    };
  }, [points]);
  return (
    <Chart
      title={props.title}
      plot={plot}
      height={190}
      selected={current}
      onPick={(index) => props.onPick(plot.xs[index] ?? current)}
    />
  );
}

function Curves({
  result,
  inputs,
  change,
}: {
  result: Calculation;
  inputs: Params;
  change: (inputs: Params) => void;
}) {
  const { curves } = result;
  if (!curves) return null;
  const staticSmem = Number(inputs.smem ?? 0);
  return (
    <div class="chart-grid">
      <Curve
        title="Occupancy by block size"
        points={curves.block_size}
        current={result.block_size}
        unit="threads"
        steps={[128, 256, 512]}
        onPick={(value) => change({ block_size: value })}
      />
      <Curve
        title="Occupancy by registers"
        points={curves.registers}
        current={Number(inputs.registers)}
        unit="registers"
        steps={[16, 32, 64, 128]}
        onPick={(value) => change({ registers: value })}
      />
      <Curve
        title="Occupancy by shared memory"
        points={curves.smem}
        current={staticSmem + result.dynamic_smem}
        unit="bytes"
        steps={[4, 8, 16, 32, 64, 128].map((kib) => kib * 1024)}
        format={(value) => `${value / 1024} KiB`}
        onPick={(value) =>
          change(
            value < staticSmem
              ? { smem: value, dynamic_smem: 0 }
              : { dynamic_smem: value - staticSmem },
          )
        }
      />
    </div>
  );
}

function Headroom({ result }: { result: Calculation }) {
  const { headroom } = result;
  const step = result.block_size_source === "best" ? "occupancy" : "a block";
  const registers = (value: number) => plural(value, "register");

  const cases: [number | null, (value: number) => string, string][] = [
    [headroom.registers_to_lose, registers, "more loses"],
    [headroom.registers_to_gain, registers, "fewer gains"],
    [headroom.smem_to_lose, bytes, "more shared memory loses"],
    [headroom.smem_to_gain, bytes, "less shared memory gains"],
  ];
  const known = cases.flatMap(([value, format, effect]) =>
    value === null ? (
      []
    ) : (
      <li>
        <strong>{format(value)}</strong> {effect} {step}
      </li>
    ),
  );
  return (
    <figure>
      <figcaption>
        <strong>Headroom</strong>
      </figcaption>
      <ul class="gauges">
        {known.length ? known : <li>Neither registers nor shared memory change the result.</li>}
      </ul>
    </figure>
  );
}

function Limits({ result }: { result: Calculation }) {
  const limits = Object.entries(result.block_limits) as [Limiter, number | null][];
  const most = Math.max(1, ...limits.map(([, blocks]) => blocks ?? 0));
  return (
    <figure>
      <figcaption>
        <strong>Blocks that each limit allows</strong>
      </figcaption>
      <ul class="gauges">
        {limits.map(
          ([limiter, blocks]) =>
            blocks !== null && (
              <li key={limiter} class="gauge">
                <span class="line">
                  <span class="capital">{limiters([limiter])}</span>
                  {result.limiters.includes(limiter) && <span class="badge warn">limiter</span>}
                </span>
                <Meter fraction={blocks / most} />
                <span>{count(blocks)}</span>
              </li>
            ),
        )}
      </ul>
    </figure>
  );
}

function Resources({ result }: { result: Calculation }) {
  return (
    <figure>
      <figcaption>
        <strong>Against the hardware's limits</strong>
      </figcaption>
      <ul class="gauges wide">
        {result.resources.map(({ resource, used, limit }) => {
          const [label, format] = RESOURCES[resource];
          return (
            used !== null && (
              <li key={resource} class={`gauge ${used > limit ? "fail" : ""}`}>
                <span>{label}</span>
                <Meter fraction={used / limit} />
                <span>
                  {count(used)} {used > limit ? "exceeds" : "of"} {format(limit)}
                </span>
              </li>
            )
          );
        })}
      </ul>
    </figure>
  );
}

function Figures({ result }: { result: Calculation }) {
  const best = result.block_size_source === "best";
  const launches = result.blocks_per_sm > 0;
  return (
    <dl class="stats" aria-live="polite">
      <Stat
        label={best ? "Best attainable occupancy" : "Occupancy"}
        value={launches ? percent(result.occupancy) : <span class="fail">Cannot launch</span>}
      >
        {result.warps_per_sm} of {result.max_warps_per_sm} warps on {result.gpu}
      </Stat>
      <Stat label="Blocks per SM" value={result.blocks_per_sm}>
        of {result.block_size} threads
        {result.block_size_source === "launch_bounds" && ", from launch bounds"}
      </Stat>
      <Stat
        label="Limited by"
        value={<span class="capital words">{limiters(result.limiters)}</span>}
      />
      {result.best_occupancy > 0 && (
        <Stat label="Best block size" value={result.best_block_size}>
          gives {percent(result.best_occupancy)}
        </Stat>
      )}
    </dl>
  );
}

/** Inputs come from the URL, where their names start with `prefix`, and else from `defaults`. */
export function Calculator({
  query,
  defaults,
  prefix = "",
}: {
  query: Query;
  defaults: Params;
  prefix?: string;
}) {
  const chosen = INPUTS.filter((name) => query[prefix + name] !== undefined);
  const inputs = {
    ...defaults,
    ...Object.fromEntries(chosen.map((name) => [name, query[prefix + name]])),
  };
  const change = (changes: Params) =>
    replaceQuery(
      Object.fromEntries(Object.entries(changes).map(([name, value]) => [prefix + name, value])),
    );
  const calculation = useApi<Calculation>(apiUrl("occupancy", { ...inputs, curves: "true" }));
  return (
    <div class="stack">
      <div class="controls">
        <GpuSelect query={query} name={`${prefix}gpu`} fallback={defaults.gpu?.toString()} />
        {FIELDS.map((field) => (
          <QueryInput
            key={field.name}
            {...field}
            name={prefix + field.name}
            type="number"
            query={query}
            fallback={defaults[field.name]?.toString()}
          />
        ))}
        {chosen.length > 0 && (
          <a
            class="button"
            href={hrefWith(Object.fromEntries(INPUTS.map((name) => [prefix + name, null])))}
          >
            Reset
          </a>
        )}
      </div>
      <Loaded from={calculation}>
        {(result) => (
          <>
            <Figures result={result} />
            {result.method === "published_rules" && (
              <Notice>
                Computed by NVIDIA's published rules: cuda_occupancy.h does not cover {result.arch}.
              </Notice>
            )}
            <Notes notes={result.notes} />
            <Curves result={result} inputs={inputs} change={change} />
            <div class="columns">
              <Headroom result={result} />
              <Limits result={result} />
              <Resources result={result} />
            </div>
          </>
        )}
      </Loaded>
    </div>
  );
}
