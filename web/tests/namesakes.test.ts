// Kernels that are easily taken for each other: commands, feed links and sums name the right ones.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { finding } from "../src/format";
import type { Kernels } from "../src/types";
import { commit, kernelLog, upload, uploadLine } from "./data";
import { findProgram, holds, openPage, region, sharedDaemon, shows, startDaemon } from "./harness";

function compiled(file: string, registers: number, arch = "sm_80"): string {
  return `nvcc -c ${file}\n${kernelLog("_Z4scanPf", registers, arch)}`;
}

/** Three kernels called scan get worse in build 2, each by another amount. */
const namesakesDaemon = sharedDaemon(async (daemon) => {
  const log = (a: number, b: number, hopper: number) =>
    compiled("a.cu", a) + kernelLog("_Z4scanPf", hopper, "sm_90") + compiled("b.cu", b);
  const later = log(48, 64, 96);
  await uploadLine(daemon, [log(32, 32, 32) + kernelLog("_Z7retiredPi", 20), later, later]);
});

test("commands name a namesake's file and the last good build, and a removed kernel has none", async (t) => {
  const daemon = await namesakesDaemon();
  const page = await openPage(t, `${daemon.url}#/p/demo/kernel/scan?focus_source=b.cu`);
  const commands = region(page, "In the source").locator("pre");
  await shows(commands, /^ptxtrack explain scan .*--source b\.cu --arch sm_80$/);
  await shows(commands, /^ptxtrack tune scan .*--source b\.cu --base 1{12}$/);
  await page.goto(`${daemon.url}#/p/demo/kernel/retired`);
  await shows(region(page, "Verdict"), "Removed");
  assert.equal(await commands.count(), 0);
});

test("each entry of a site's feed has its own title, and opens its own regression", async (t) => {
  const daemon = await namesakesDaemon();
  daemon.run("site", "--project", "demo", "--output", "site");
  const feed = pathToFileURL(join(daemon.folder, "site/regressions.atom"));
  const entries = readFileSync(feed, "utf8").matchAll(
    /<entry>.*<title>(.*)<\/title>.*href="(.*?)"/g,
  );
  const links = new Map([...entries].map(([, title, link = ""]) => [title, link]));
  const page = await openPage(t, "about:blank");
  const expected = { "sm_80, a.cu": 48, "sm_80, b.cu": 64, "sm_90, a.cu": 96 };
  for (const [place, registers] of Object.entries(expected)) {
    const link = links.get(`scan (${place}), occupancy in 2222222222: open`);
    assert.ok(link, [...links.keys()].join("\n"));
    await page.goto(new URL(link.replaceAll("&amp;", "&"), feed).href);
    await shows(region(page, "Verdict"), `32 → ${registers} registers`);
  }
});

test("of two variants with as many open regressions, the one that fails is shown", async (t) => {
  const daemon = await startDaemon(t);
  await uploadLine(
    daemon,
    [32, 64, 64].map((n) => compiled("a.cu", n)),
    () => ({ variant: "a" }),
  );
  await upload(daemon, { commit: commit(1), variant: "b" }, compiled("a.cu", 32));
  await upload(daemon, { commit: commit(3), variant: "b" }, compiled("a.cu", 64));
  await holds(await openPage(t, `${daemon.url}#/p/demo`), { variant: "b" });
});

test("an alias in a finding stays as the policy file spells it", () => {
  assert.equal(finding("32 -> 48, add `a -> b`, 1 -> 2"), "32 → 48, add `a -> b`, 1 → 2");
});

/** PTX of `tile<size>`, whose code grows with the size. */
function tile(size: number): string {
  const stores = Array.from(
    { length: size },
    (_, n) => `st.volatile.global.u32 [p+${4 * n}], ${n};`,
  );
  return `.visible .entry _Z4tileILi${size}EEvPf(.param .u64 x) {
    .reg .u64 p; ld.param.u64 p, [x]; ${stores.join(" ")} ret; }\n`;
}

test(
  "a template's code size counts its added and removed instantiations",
  { skip: !findProgram("ptxas") && "ptxas is not installed" },
  async (t) => {
    const daemon = await startDaemon(t);
    const totals = [];
    for (const [index, sizes] of [
      [8, 16, 24],
      [64, 128],
      [32, 48, 96, 256],
    ].entries()) {
      const start = ".version 8.0\n.target sm_80\n.address_size 64\n";
      writeFileSync(join(daemon.folder, "tile.ptx"), start + sizes.map(tile).join(""));
      const names = ["--project", "demo", "--commit", commit(index + 1)];
      daemon.run("ingest", "tile.ptx", "--branch", "main", ...names);
      const { kernels } = JSON.parse(daemon.run("show", ...names, "--format", "json")) as Kernels;
      totals.push(kernels.reduce((sum, kernel) => sum + (kernel.code_size ?? NaN), 0));
    }
    const page = await openPage(t, "about:blank");
    for (const build of [2, 3]) {
      await page.goto(
        `${daemon.url}#/p/demo/compare?commit=${commit(build)}&base=${commit(build - 1)}`,
      );
      const sums = totals.slice(build - 2, build).map((total) => `${total.toLocaleString("en")} B`);
      await shows(page.getByRole("table", { name: "Templates" }), sums.join(" → "));
    }
  },
);
