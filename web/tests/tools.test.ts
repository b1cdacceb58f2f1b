import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { emptyDaemon, kernelLog } from "./data";
import { assertRestores, openPage, shows } from "./harness";

test("the calculator names the limiter, the headroom and what cannot launch", async (t) => {
  const daemon = await emptyDaemon();
  const page = await openPage(t, `${daemon.url}#/calculator?gpu=A100&registers=64&block_size=256`);
  const main = page.locator("main");
  await shows(
    main,
    /Occupancy50%.*Blocks per SM4.*Limited byregisters.*1 register more loses a block/,
  );
  await page.getByLabel("Dynamic smem").fill("100000");
  await shows(main, /Blocks per SM1.*Limited byshared memory/);
  await assertRestores(page);
  await page.getByLabel("Dynamic smem").fill("200000");
  await shows(main, /Cannot launch.*exceeds/);

  await page.goto(`${daemon.url}#/calculator?gpu=GTX+480&registers=57&smem=4344&block_size=128`);
  await shows(main, /Blocks per SM4.*published rules/);
  await page.goto(`${daemon.url}#/calculator?local_memory=600000`);
  await shows(main, "Local memory per thread600,000 exceeds");
  await page.goto(`${daemon.url}#/calculator?gpu=Voodoo`);
  await shows(page.getByRole("alert"), "Voodoo");
  await page.goto(`${daemon.url}#/calculator?dynamic_smem=-1`);
  await shows(page.getByRole("alert"), /^Dynamic shared memory must be/);
});

test("a log is pasted, dropped or chosen, and nothing is stored", async (t) => {
  const daemon = await emptyDaemon();
  const page = await openPage(t, `${daemon.url}#/log`, { permissions: ["clipboard-write"] });
  const rows = page.locator("tbody tr");
  const paste = async (text: string) => {
    await page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
    await page.getByLabel("Paste a log").press("ControlOrMeta+v");
  };
  await paste(kernelLog("_Z4scanPf", 32) + kernelLog("_Z4sortPf", 128));
  await shows(rows.first(), /sort.*128.*25%/);
  await page.getByRole("button", { name: "Registers" }).click();
  await shows(rows.first(), /scan.*32.*100%/);
  await page.getByRole("link", { name: "sort" }).click();
  await shows(page.locator("main"), "16 of 64 warps on sm_80");
  await page.goBack();
  await shows(rows.first(), "scan");

  const dataTransfer = await page.evaluateHandle(
    (log) => {
      const dragged = new DataTransfer();
      dragged.items.add(new File([log], "build.log"));
      return dragged;
    },
    kernelLog("_Z7droppedPf", 24),
  );
  await page.locator("h1").dispatchEvent("drop", { dataTransfer });
  await shows(rows.first(), "dropped");

  const buffer = gzipSync(Buffer.from(`\ufeff${kernelLog("_Z6chosenPf", 24)}`, "utf16le"));
  await page.getByLabel("Choose a file").setInputFiles({ name: "log.gz", mimeType: "", buffer });
  await shows(rows.first(), "chosen");

  await paste("make: Nothing to be done for 'all'.");
  await shows(page.locator("main"), /-Xptxas[= ]-v/);
  const stored: unknown = await (await fetch(`${daemon.url}api/v1/projects`)).json();
  assert.deepEqual(stored, { projects: [] });
});

test("a file without kernels gets the hint that fits it", async (t) => {
  const daemon = await emptyDaemon();
  const page = await openPage(t, `${daemon.url}#/log`);
  const main = page.locator("main");
  const choose = async (name: string, content: string | Buffer, shown: RegExp) => {
    await page
      .getByLabel("Choose a file")
      .setInputFiles({ name, mimeType: "", buffer: Buffer.from(content) });
    await shows(main, shown);
    assert.doesNotMatch(
      await page.locator(".loaded .loaded, [role=alert]").first().innerText(),
      /-Xptxas|interleaved|ambiguous/,
    );
  };
  const helper =
    "ptxas info    : Function properties for _Z6helperf\n    8 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n";
  await choose("functions.log", helper, /1 device function.*helper/);
  await choose(
    "picture.png",
    await page.screenshot({ clip: { x: 0, y: 0, width: 8, height: 8 } }),
    /picture\.png/,
  );
  await choose(
    "failed.log",
    'k.cu(3): error: identifier "x" is undefined\n\n1 error detected in the compilation of "k.cu".\n',
    /failed.*undefined/,
  );
  await choose("pasted.log", kernelLog("_Z4scanPf", 32).trimEnd(), /1 kernel.*scan/);
});

test("every dropped file and folder is read, or named with the reason", async (t) => {
  const daemon = await emptyDaemon();
  const page = await openPage(t, `${daemon.url}#/log`);
  const logs = {
    "a.log": kernelLog("_Z4scanPf", 32),
    "empty.log": "make: done\n",
    "b.log": kernelLog("_Z4sortPf", 32),
  };
  for (const [name, log] of Object.entries(logs)) writeFileSync(join(daemon.folder, name), log);
  const files = [
    ...Object.keys(logs).map((name) => join(daemon.folder, name)),
    resolve("../tests/triton/base"),
  ];
  await shows(page.locator("h1"), "Read a file");
  // Only the browser itself can drop a folder.
  const browser = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"] as const)
    await browser.send("Input.dispatchDragEvent", { type, x: 300, y: 250, data });
  const table = page.getByRole("table", { name: "Kernels" });
  for (const text of ["scan", "sort", /tile_matmul.*num_warps/, "Dynamic shared memory"])
    await shows(table, text);
  await shows(page.locator(".notice"), "empty.log");
});
