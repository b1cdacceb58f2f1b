import type { Limiter, Occupancy, Tier } from "./types";

export const UNKNOWN = "–";

const numbers = new Intl.NumberFormat("en-US");
const percentages = new Intl.NumberFormat("en-US", { style: "percent" });
const changes = new Intl.NumberFormat("en-US", {
  style: "percent",
  signDisplay: "exceptZero",
  maximumFractionDigits: 1,
});
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const days = new Intl.DateTimeFormat("en", { dateStyle: "medium" });
const moments = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });

export function count(value: number | null | undefined): string {
  return value == null ? UNKNOWN : numbers.format(value);
}

export function bytes(value: number | null | undefined): string {
  return value == null ? UNKNOWN : `${count(value)} B`;
}

/** For axes, where whole megabytes would not fit. */
export function shortBytes(value: number | null | undefined): string {
  if (value == null || value < 1e5) return bytes(value);
  return value < 1e6 ? `${numbers.format(value / 1e3)} kB` : `${numbers.format(value / 1e6)} MB`;
}

export function microseconds(value: number | null | undefined): string {
  return value == null ? UNKNOWN : `${numbers.format(Number(value.toPrecision(3)))} µs`;
}

export function signed(value: number, format: (value: number) => string): string {
  return value === 0 ? "same" : `${value > 0 ? "+" : "−"}${format(Math.abs(value))}`;
}

export function percent(value: number | null | undefined): string {
  return value == null ? UNKNOWN : percentages.format(value);
}

/** 1.25 is "+25%". */
export function ratioChange(ratio: number): string {
  return changes.format(ratio - 1).replace("-", "−");
}

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** A build may be named by something other than a hash, such as a tag. That stays whole. */
export function shortCommit(commit: string): string {
  return /^[0-9a-f]{12,}$/i.test(commit) ? commit.slice(0, 8) : commit;
}

export function day(time: string): string {
  return days.format(new Date(time));
}

export function moment(time: string): string {
  return moments.format(new Date(time));
}

export function age(time: string): string {
  const minutes = Math.round((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 0 || minutes > 14 * 24 * 60) return day(time);
  if (minutes < 1) return "just now";
  if (minutes < 60) return relative.format(-minutes, "minute");
  if (minutes < 24 * 60) return relative.format(-Math.floor(minutes / 60), "hour");
  return relative.format(-Math.floor(minutes / (24 * 60)), "day");
}

export function sentence(text: string): string {
  // A name that opens the text, such as sm_80 or a path, keeps its case.
  const opened = text.replace(/^[a-z](?=[a-z]*[ ,])/, (letter) => letter.toUpperCase());
  return finding(opened) + (/[.?!]$/.test(text) ? "" : ".");
}

/** The server writes its findings for terminals too, and so in ASCII. Quoted text is for pasting. */
export function finding(message: string): string {
  return message.replace(/`[^`]*`| -> /g, (part) => (part === " -> " ? " → " : part));
}

export function toolkit(version: string): string {
  return /^\d/.test(version) ? `CUDA ${version}` : version;
}

/** For commands that people paste into a shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

const LIMITERS: Record<Limiter, string> = {
  warps: "warps per SM",
  registers: "registers",
  smem: "shared memory",
  blocks: "blocks per SM",
  barriers: "barriers",
  launch_bounds: "launch bounds",
};

export function limiters(names: Limiter[]): string {
  return names.map((name) => LIMITERS[name]).join(", ");
}

const BLOCK_SIZE_SOURCES: Record<Occupancy["block_size_source"], string> = {
  flag: "as chosen",
  policy: "from the policy",
  launch_bounds: "from launch bounds",
  required: "as it requires",
  profile: "as profiled",
  best: "best attainable",
};

export function launchShape(occupancy: Occupancy): string {
  const source = BLOCK_SIZE_SOURCES[occupancy.block_size_source];
  const dynamic = occupancy.dynamic_smem ? `, ${bytes(occupancy.dynamic_smem)} dynamic smem` : "";
  return `${occupancy.gpu}, ${occupancy.block_size} threads (${source})${dynamic}`;
}

const TIERS: Record<Tier, string> = {
  symbol: "same symbol",
  key: "same kernel, new symbol",
  parameters: "parameters changed",
  template: "template arguments changed",
  alias: "alias in the policy",
  code: "same code",
  instantiation: "another instantiation of its template",
  name: "a like name",
  file: "in the same file",
};

/** How a kernel was linked to the one called `from` in the build before. */
export function renaming(from: string, name: string, tier: Tier, doubtful: boolean): string {
  const was = from === name ? "" : `was ${from}: `;
  return `${was}${TIERS[tier]}${doubtful ? " (a doubtful match)" : ""}`;
}

export function distinct<T>(values: (T | null | undefined)[]): T[] {
  return [...new Set(values)].filter((value) => value != null);
}

/** Splits a list wherever the key changes, and so keeps the server's order. */
export function runs<T>(items: T[], key: (item: T) => unknown): [T, ...T[]][] {
  const result: [T, ...T[]][] = [];
  for (const item of items) {
    const run = result.at(-1);
    if (run && key(run[0]) === key(item)) run.push(item);
    else result.push([item]);
  }
  return result;
}
