// Search, downloads, and what a lead asks.
import assert from "node:assert/strict";
import { test } from "node:test";
import { searchFor } from "../src/kernel/select";
import type { Kernels } from "../src/types";
import { commit, kernelLog, tilesLog, upload, uploadLine } from "./data";
import { downloadCsv, holds, openPage, region, shows, startDaemon, tab } from "./harness";

const NAMES = [
  "_Z26flash_attn_combine_resultsILi64EEvPf",
  "_Z8soft_maxI6__halfEvPT_",
  "_Z8soft_maxIfEvPT_",
  "_Z12rms_norm_f32ILi1024ELb1EEvPf",
  "_Z12rms_norm_f32ILi1024ELb0EEvPf",
];

function namesLog(registers: number): string {
  return `nvcc -c src/ops.cu\n${NAMES.map((symbol) => kernelLog(symbol, registers)).join("")}`;
}

function csvRows(csv: string): string[] {
  return csv.trim().split("\n").slice(1);
}

test("the server's lists and the browser's find the same kernels", async (t) => {
  const daemon = await startDaemon(t);
  await uploadLine(daemon, [namesLog(32), namesLog(64)]);
  const ask = async (path: string, search = "") => {
    const query = new URLSearchParams({
      search,
      ...(path !== "regressions" && { commit: commit(2) }),
    }).toString();
    return (await (
      await fetch(`${daemon.url}api/v1/projects/demo/${path}?${query}`)
    ).json()) as Kernels;
  };
  const { kernels } = await ask("kernels");
  const expected = {
    " Combine ": 1,
    "soft_max half": 1,
    "rms_norm_f32<1024,true": 1,
    "rms_norm_f32<1024, true>": 1,
    "rms*false": 1,
    "soft?max": 2,
    "ops.cu": 5,
    "float\\*": 4,
    "1024, false": 1,
    "(float": 4,
    "[a-z]+": 0,
    _Z8soft_maxIfEvPT_: 1,
  };
  for (const [search, total] of Object.entries(expected)) {
    assert.equal(kernels.filter(searchFor(search)).length, total, search);
    for (const path of ["kernels", "check", "regressions"])
      assert.equal((await ask(path, search)).total, total, `${path}: ${search}`);
  }
});

test("a search finds removed kernels, and a CSV is the view on the screen", async (t) => {
  const daemon = await startDaemon(t);
  await uploadLine(daemon, [namesLog(32) + kernelLog("_Z7retiredPi", 20), namesLog(64)]);
  const page = await openPage(t, `${daemon.url}#/p/demo/build/${commit(2)}?group=family`);
  await shows(page.locator("h2"), "3 groups");
  assert.equal(csvRows(await downloadCsv(page)).length, 3);
  await page.getByLabel("Search").fill("retired");
  await region(page, "Renamed or removed since").getByRole("link", { name: "retired" }).click();
  await shows(region(page, "Verdict"), "Removed: last seen in 11111111");

  await tab(page, "Compare").click();
  await page.getByRole("link", { name: "Failing 5" }).click();
  await page.getByLabel("Search").fill("soft_max half");
  await shows(page.locator("h2"), /^1 change/);
  const [row = "", ...others] = csvRows(await downloadCsv(page));
  assert.match(row, /soft_max<__half>/);
  assert.deepEqual(others, []);
});

test("releases, toolkits and tile sizes are each two clicks away", async (t) => {
  const daemon = await startDaemon(t);
  const tags: Record<number, string> = { 1: "v1.2", 3: "v1.3" };
  await uploadLine(daemon, [tilesLog(32), tilesLog(40), tilesLog(48)], (build) => ({
    toolkit: "12.8",
    ...(tags[build] && { tag: tags[build] }),
  }));
  await upload(daemon, { commit: commit(3), variant: "next", toolkit: "13.0" }, tilesLog(64));
  const page = await openPage(t, daemon.url);
  const templates = page.getByRole("table", { name: "Templates" });
  await page.getByRole("link", { name: "demo" }).click();
  await shows(region(page, "Recent builds"), /33333333v1\.3.*11111111v1\.2/);
  await page.getByRole("link", { name: "From v1.2 to v1.3" }).click();
  await shows(templates, /tile9 failing, 9 changed32 → 48.9 worse/);
  await shows(region(page, "By architecture").locator("tbody tr"), /^sm_8009000/);
  assert.deepEqual(
    await page.locator("table").evaluateAll((tables) => tables.map((table) => table.ariaLabel)),
    ["By architecture", "Templates", "Changes"],
  );
  await page.goBack();
  await page.getByRole("link", { name: "From default (CUDA 12.8) to next (CUDA 13.0)" }).click();
  await shows(templates, "48 → 64");

  await page.goto(`${daemon.url}#/p/demo/compare?commit=v1.2&base=v1.3&variant=default`);
  await shows(templates, "48 → 32");
  await holds(page, { commit: commit(1), base: commit(3) });
  await page.getByRole("link", { name: "tile<16, 32>" }).click();
  await shows(region(page, "Events"), /Release33333333v1\.3/);
  await page.getByRole("link", { name: "All 9 side by side" }).click();
  await page.getByLabel("Argument 1").selectOption("32");
  await shows(page.locator("h2"), "3 instantiations");
  assert.deepEqual(await page.locator("tbody td:nth-child(3)").allInnerTexts(), ["16", "32", "64"]);
});
