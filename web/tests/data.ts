// A small project with a story, sent as raw logs.
import assert from "node:assert/strict";
import { sharedDaemon, type Daemon } from "./harness";

export function kernelLog(symbol: string, registers: number, arch = "sm_80", spills = 0): string {
  const stack = spills ? `, ${spills} bytes cumulative stack size` : "";
  return [
    `ptxas info    : Compiling entry function '${symbol}' for '${arch}'`,
    `ptxas info    : Function properties for ${symbol}`,
    `    ${spills} bytes stack frame, ${spills} bytes spill stores, ${spills} bytes spill loads`,
    `ptxas info    : Used ${registers} registers, used 1 barriers${stack}, 364 bytes cmem[0]\n`,
  ].join("\n");
}

export async function upload(
  daemon: Daemon,
  params: Record<string, string>,
  log: string,
  token?: string,
): Promise<void> {
  const query = new URLSearchParams({ branch: "main", ...params }).toString();
  const response = await fetch(`${daemon.url}api/v1/projects/demo/builds?${query}`, {
    method: "POST",
    body: log,
    headers: token ? { Authorization: `Bearer ${token}` } : {},
  });
  assert.ok(response.ok, await response.text());
}

/** Uploads each log as the next commit of main, from build 1 on. */
export async function uploadLine(
  daemon: Daemon,
  logs: string[],
  extra: (build: number) => Record<string, string> = () => ({}),
): Promise<void> {
  for (const [index, log] of logs.entries()) {
    const build = index + 1;
    const params = {
      commit: commit(build),
      ...(index > 0 && { parent: commit(index) }),
      time: `2025-03-0${build}T12:00:00Z`,
    };
    await upload(daemon, { ...params, ...extra(build) }, log);
  }
}

/** The nine instantiations of `tile<Rows, Columns>`, in one file. */
export function tilesLog(registers: number): string {
  const sizes = [16, 32, 64];
  const tiles = sizes.flatMap((rows) =>
    sizes.map((columns) => kernelLog(`_Z4tileILi${rows}ELi${columns}EEvPf`, registers)),
  );
  return `nvcc -Xptxas=-v -c src/tile.cu\n${tiles.join("")}`;
}

/** Build 1 is "11111111…". */
export function commit(build: number): string {
  return String(build).repeat(40);
}

function storyLog(blur: string, blurRegisters: number, scanSpills: number): string {
  const warning = `ptxas warning : Registers are spilled to local memory in function '_Z4scanPf', ${scanSpills} bytes spill stores, ${scanSpills} bytes spill loads\n`;
  const perArch = (arch: string) => [
    kernelLog(`_Z4blurILi3EEv${blur}`, arch === "sm_80" ? blurRegisters : 40, arch),
    kernelLog(`_Z4blurILi5EEv${blur}`, 48, arch),
    kernelLog("_Z4scanPf", 32, arch, arch === "sm_80" ? scanSpills : 0),
  ];
  return (scanSpills ? warning : "") + ["sm_80", "sm_90"].flatMap(perArch).join("");
}

/**
 * On sm_80, scan spills in build 2 and is mended in 3, where blur gains a parameter. In 4, blur<3>
 * goes from 40 to 69 registers. The branch `tune` mends that in 5. Build 4 has a second variant.
 */
export async function uploadStory(daemon: Daemon, token?: string): Promise<void> {
  const builds: [number, string, string, Record<string, string>?][] = [
    [1, "Start", storyLog("Pf", 40, 0)],
    [2, "Unroll the scan", storyLog("Pf", 40, 96)],
    [3, "Pass a stride", storyLog("Pfi", 40, 0), { toolkit: "13.0" }],
    [4, "Cache the weights", storyLog("Pfi", 69, 0), { toolkit: "13.0" }],
    [4, "Cache the weights", storyLog("Pfi", 128, 0), { toolkit: "13.2", variant: "next" }],
    [5, "Tune blur", storyLog("Pfi", 32, 0), { toolkit: "13.0", branch: "tune" }],
  ];
  for (const [build, subject, log, extra] of builds) {
    const params = {
      commit: commit(build),
      ...(build > 1 && { parent: commit(build - 1) }),
      time: `2025-03-0${build}T12:00:00Z`,
      commit_url: `https://git.example.invalid/commit/${commit(build)}`,
      toolkit: "12.8",
      subject,
      ...extra,
    };
    await upload(daemon, params, log, token);
  }
}

export const storyDaemon = sharedDaemon(uploadStory);
export const emptyDaemon = sharedDaemon();
