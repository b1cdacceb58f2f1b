// What binaries, line tables and profiles add to the pages.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { commit, kernelLog, uploadLine } from "./data";
import {
  assertAccessible,
  findProgram,
  holds,
  openPage,
  region,
  shows,
  startDaemon,
  tab,
} from "./harness";

const NVCC = findProgram("nvcc");

/** Holds `count` values at once in the 32 registers that its bounds leave. */
function source(count: number): string {
  return `__global__ void __launch_bounds__(1024, 2) mix(volatile float *x) {
    float held[${count}];
    _Pragma("unroll") for (int i = 0; i < ${count}; i++) held[i] = x[i];
    _Pragma("unroll") for (int i = 0; i < ${count}; i++) x[i] = held[${count} - 1 - i];
}\n`;
}

test(
  "a binary gives code size, source lines and the drop page's table",
  { skip: !NVCC && "nvcc is not installed" },
  async (t) => {
    const daemon = await startDaemon(t);
    const compile = (...flags: string[]) =>
      execFileSync("nvcc", ["-arch=sm_80", "-lineinfo", ...flags, "mix.cu"], {
        cwd: daemon.folder,
      });
    for (const [build, count] of [
      [1, 8],
      [2, 64],
    ] as const) {
      writeFileSync(join(daemon.folder, "mix.cu"), source(count));
      compile("-c");
      const url = `https://github.com/example/demo/commit/${commit(build)}`;
      daemon.run(
        "ingest",
        "mix.o",
        "--project",
        "demo",
        "--branch",
        "main",
        "--commit",
        commit(build),
        "--commit-url",
        url,
      );
    }
    const page = await openPage(t, `${daemon.url}#/p/demo`);
    await shows(page.locator("figure"), /Total code size [\d,]+ B/);
    await region(page, "Open regressions").getByRole("link", { name: "mix" }).click();
    const lines = page.getByRole("list", { name: "Lines that spill" });
    assert.match(
      (await lines.getByRole("link").first().getAttribute("href")) ?? "",
      new RegExp(`/blob/${commit(2)}/mix\\.cu#L[34]$`),
    );
    await shows(region(page, "In the source"), /ptxtrack explain .*ptxtrack tune /);
    await shows(
      region(page, "In the source"),
      new RegExp(`ptxtrack tune .*--base ${commit(1).slice(0, 8)}`),
    );
    for (const title of ["Code size", "Instruction mix"])
      await shows(region(page, "Trends").locator("figcaption"), title);
    await shows(region(page, "Events"), /Code changed22222222.*\d+ → \d+ instructions/);
    await page.getByRole("link", { name: "See the commit's changes" }).click();
    await shows(region(page, "Verdict"), /code of 1 kernel changed.*Nothing was timed/);
    await shows(
      page.getByRole("list", { name: "Instructions that changed" }),
      /Local accesses 0 → \d+/,
    );

    await tab(page, "Code size").click();
    await shows(page.getByRole("table", { name: "Files" }), /mix\.cu[\d,]+ B100%.*\+[\d,]+ B/);
    await assertAccessible(page);
    const side = ["--project", "demo", "--branch", "side", "--commit", commit(4)];
    daemon.run("ingest", resolve("../tests/triton/base"), ...side, "--parent", commit(2));
    await page.goto(`${daemon.url}#/p/demo/sizes?branch=side`);
    const files = region(page, "2 files in 44444444").locator("tbody tr");
    await shows(files.first(), "tile_matmul");
    await page.getByRole("button", { name: "Since the build before" }).click();
    await holds(page, { sort: "step" });
    await page.getByRole("button", { name: "Since the build before" }).click();
    await shows(files.first(), /mix\.curemoved/);

    await page.getByRole("link", { name: "Read a file" }).click();
    await page.getByLabel("Choose a file").setInputFiles(join(daemon.folder, "mix.o"));
    await shows(page.locator("tbody tr"), /mix.*sm_8032/);
    compile("-ptx");
    daemon.run("ingest", "mix.ptx", "--project", "demo", "--branch", "main", "--commit", commit(3));
    await page.goto(`${daemon.url}#/p/demo/build/${commit(3)}`);
    await shows(page.locator("tbody tr"), /mix.*from PTX/);
  },
);

test("a JIT kernel's configurations stand side by side, each with its own page", async (t) => {
  const daemon = await startDaemon(t);
  daemon.run(
    "ingest",
    resolve("../tests/triton/base"),
    "--project",
    "demo",
    "--branch",
    "main",
    "--commit",
    commit(1),
  );
  const page = await openPage(t, `${daemon.url}#/p/demo/family/row_scale`);
  const table = page.getByRole("table", { name: "Instantiations" });
  await shows(table.locator("thead"), /^Kernel.num_warpsArch/);
  await table.getByRole("row", { name: "num_warps=8" }).getByRole("link").click();
  await shows(page.locator(".page-title"), "num_warps=8");
  await shows(region(page, "Selected build"), "256 threads");
  assert.doesNotMatch(await page.locator("main").innerText(), /ptxtrack tune/);
});

test("a profile puts the costliest kernels first, and says how old it is", async (t) => {
  const daemon = await startDaemon(t);
  const profiles = resolve("../tests/profiles");
  const profiled = ["--profile", join(profiles, "ncu-raw.csv.gz")];
  for (const build of [1, 2, 3]) {
    const names = ["--project", "demo", "--branch", "main", "--commit", commit(build)];
    const parent = build > 1 ? ["--parent", commit(build - 1)] : [];
    daemon.run(
      "ingest",
      join(profiles, "app.log"),
      ...names,
      ...parent,
      ...(build < 3 ? profiled : []),
    );
  }
  const page = await openPage(t, `${daemon.url}#/p/demo`);
  const costliest = region(page, "Most GPU time");
  await shows(costliest, /profile of 22222222.*1 build back/);
  await shows(costliest.locator("tbody tr").first(), /sm_90\d+%/);
  await costliest.getByRole("link", { name: "norm<1024, true>" }).click();
  await shows(page.locator(".page-title"), /\d+% of GPU time.*profile of 22222222/);
  await shows(region(page, "Trends"), "Measured time per launch");
  await page.getByRole("button", { name: "The previous build" }).click();
  await shows(region(page, "Selected build"), /Measured time per launch[\d.]+ µs/);
  await tab(page, "Kernels").click();
  await shows(page.locator("tbody tr").last(), /never_run.*none known/);
});

test("a measurement shows its interval, and each shape that was launched", async (t) => {
  const daemon = await startDaemon(t);
  const name = "_Z4scanPf";
  const shapes = (ns: number) => [
    [64, 256, 0, 10, 8 * ns],
    [4096, 128, 0, 10, 12 * ns],
  ];
  const time = { before_ns: 100_000, after_ns: 150_000, low: 1.45, high: 1.55 };
  const side = { name, arch: 80, launches: 20 };
  const before = { ...side, registers: 30, shapes: shapes(100_000) };
  const timings = [{ before, after: { ...side, registers: 32 }, paired: 20, time }];
  const profile = {
    ptxtrack_profile: 1,
    gpu: "A100",
    arch: 80,
    kernels: [{ name, shapes: shapes(150_000) }],
    measurements: [{ runs: 5, total: time, control: null, timings }],
  };
  writeFileSync(join(daemon.folder, "measured.json"), JSON.stringify(profile));
  writeFileSync(join(daemon.folder, "build.log"), kernelLog(name, 32));
  await uploadLine(daemon, [kernelLog(name, 30)]);
  const names = ["--project", "demo", "--branch", "main", "--commit", commit(2)];
  daemon.run("ingest", "build.log", ...names, "--parent", commit(1), "--profile", "measured.json");

  const page = await openPage(t, `${daemon.url}#/p/demo/compare`);
  const interval = "+50% (+45% to +55%)";
  await shows(region(page, "Verdict"), `1 kernel timed; total GPU time ${interval}`);
  await shows(page.getByRole("table", { name: "Changes" }), interval);
  await page.getByRole("table", { name: "Changes" }).getByRole("link", { name: "scan" }).click();
  await shows(region(page, "Selected build"), interval);
  await shows(region(page, "Profiled launches"), /4,096128.*180 µs.*64256.*120 µs/);
});
