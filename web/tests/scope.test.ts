// A page never shows one branch, variant, commit or launch under another's name.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { commit, kernelLog, storyDaemon, upload, uploadLine } from "./data";
import { holds, openPage, region, settled, shows, startDaemon, tab, type Daemon } from "./harness";

/** `feature` fails in cuda13 alone, though cuda12 came last. `narrow` is built only in cuda12. */
async function uploadVariants(daemon: Daemon): Promise<void> {
  const send = (build: number, branch: string, variant: string, registers: number) =>
    upload(
      daemon,
      { commit: commit(build), branch, variant, ...(build > 1 && { parent: commit(1) }) },
      kernelLog("_Z4scanPf", registers),
    );
  await send(1, "main", "cuda12", 32);
  await send(1, "main", "cuda13", 30);
  await send(2, "feature", "cuda13", 128);
  await send(2, "feature", "cuda12", 32);
  await send(3, "narrow", "cuda12", 32);
}

test("the selectors, the verdict and the URL name one scope, also after a refresh", async (t) => {
  const daemon = await startDaemon(t);
  await uploadVariants(daemon);
  const page = await openPage(t, `${daemon.url}#/p/demo?branch=feature`, { hasClock: true });
  const verdict = region(page, "Verdict");
  await shows(verdict, /Fail.*branch feature.*variant cuda13/);
  await holds(page, { branch: "feature", variant: "cuda13", commit: commit(2) });
  await shows(page.getByRole("list", { name: "Variants" }), /cuda12Pass/);

  const later = { commit: commit(4), parent: commit(2), branch: "feature", variant: "cuda12" };
  await upload(daemon, later, kernelLog("_Z4scanPf", 32));
  await page.getByLabel("Variant", { exact: true }).selectOption("cuda12");
  await shows(verdict, /Pass.*44444444.*variant cuda12/);
  await upload(
    daemon,
    { ...later, commit: commit(5), parent: commit(4) },
    kernelLog("_Z4scanPf", 31),
  );
  await upload(
    daemon,
    { ...later, commit: commit(6), parent: commit(2), variant: "cuda13" },
    kernelLog("_Z4scanPf", 255),
  );
  await page.clock.fastForward(61_000);
  await shows(verdict, /Pass.*55555555.*variant cuda12/);
  assert.equal(await page.getByLabel("Variant", { exact: true }).inputValue(), "cuda12");

  await page.goto(`${daemon.url}#/`);
  await shows(page.getByRole("list", { name: "Variants" }), /cuda12.*cuda13/);
  await page.goto(`${daemon.url}#/p/demo?branch=feature&variant=cuda12&commit=${commit(2)}`);
  await shows(page.locator(".notice"), /moved on.*22222222/);
});

test("a branch built in one variant has kernels, a badge and commands that work", async (t) => {
  const daemon = await startDaemon(t);
  await uploadVariants(daemon);
  const page = await openPage(t, `${daemon.url}#/p/demo?branch=narrow&variant=cuda13`);
  await shows(page.locator("main"), /No build of narrow in variant cuda13.*built as:cuda12/);
  await page.getByLabel("Branch").selectOption("main");
  await shows(region(page, "Verdict"), "variant cuda13");
  await page.getByLabel("Branch").selectOption("narrow");
  await holds(page, { branch: "narrow", variant: "cuda12" });
  await tab(page, "Kernels").click();
  await shows(page.locator("main"), /Build 33333333.*1 kernel/);

  await tab(page, "Set up").click();
  await page
    .getByAltText("This project's badge")
    .evaluate((badge: HTMLImageElement) => badge.decode());
  await shows(page.locator("pre"), /ptxtrack run .*--variant cuda12/);
  const curl = await page.locator("pre").filter({ hasText: "curl" }).innerText();
  const shell = (script: string) =>
    execFileSync("sh", ["-ec", script], { cwd: daemon.folder, stdio: "pipe" });
  shell(
    "git init -q -b 'fix/c++17#12'; git -c user.name=t -c user.email=t@example.invalid commit -q --allow-empty -m One",
  );
  writeFileSync(join(daemon.folder, "build.log"), "Nothing was compiled.\n");
  assert.throws(() => shell(curl), { status: 22 });
  writeFileSync(join(daemon.folder, "build.log"), kernelLog("_Z4scanPf", 32));
  const stored = JSON.parse(shell(curl).toString()) as { branch: string; variant: string };
  assert.deepEqual([stored.branch, stored.variant], ["fix/c++17#12", "cuda12"]);
});

test("Compare names its commit, and says what it could not compare", async (t) => {
  const daemon = await startDaemon(t);
  const [scan, sort] = [kernelLog("_Z4scanPf", 32), kernelLog("_Z4sortPf", 32)];
  const failure =
    'sort.cu(3): error: identifier "x" is undefined\n\n1 error detected in the compilation of "sort.cu".\n';
  await uploadLine(daemon, [scan + sort, scan + failure]);
  await upload(daemon, { commit: commit(1), variant: "next" }, kernelLog("_Z4scanPf", 64) + sort);
  const page = await openPage(t, `${daemon.url}#/p/demo/compare?variant=default`);
  await holds(page, { commit: commit(2), variant: "default" });
  await shows(page.getByRole("table", { name: "Changes" }), /not seen.*sort/);
  await page.getByRole("link", { name: "Removed 0" }).waitFor();
  await shows(page.getByRole("table", { name: "Templates" }), "Not judgedsort");

  await page.goto(`${daemon.url}#/p/demo/compare?variant=next`);
  await shows(page.locator("main"), "Nothing was compared");
  await page.getByRole("link", { name: "Compare with this commit in default" }).click();
  await shows(page.getByRole("table", { name: "Changes" }), "32 → 64");

  await page.getByLabel("Base", { exact: true }).focus();
  for (const key of ["Home", "ArrowDown", ...Array<string>(10).fill("Tab")])
    await page.keyboard.press(key);
  assert.equal(await page.locator(".pickers :focus").count(), 0);
});

test("a chosen launch follows to the kernel's page, and a GPU that cannot run it is named", async (t) => {
  const daemon = await storyDaemon();
  const page = await openPage(
    t,
    `${daemon.url}#/p/demo/build/${commit(4)}?variant=default&gpu=RTX+3090&block_size=256`,
  );
  await shows(page.locator(".notice"), "RTX 3090 cannot run code compiled for sm_90");
  await page.getByRole("link", { name: "blur<3>" }).first().click();
  await shows(region(page, "Selected build"), /Occupancy100% → 50%.*RTX 3090, 256 threads/);
  await page.getByLabel("GPU").first().selectOption("A100");
  await shows(region(page, "Selected build"), /Occupancy75% → 38%.*A100, 256 threads/);
  await page.getByLabel("Block size").first().fill("1024");
  await shows(region(page, "Verdict"), /Open: got worse in 44444444.*cannot launch on A100, 1024/);
});

test("a long branch name leaves the list of builds whole", async (t) => {
  const daemon = await startDaemon(t);
  await upload(
    daemon,
    { commit: commit(1), branch: "feature/".padEnd(95, "x") },
    kernelLog("_Z4scanPf", 32),
  );
  const page = await openPage(t, `${daemon.url}#/p/demo/builds`);
  await settled(page);
  const list = page.getByRole("group", { name: "Builds" });
  assert.ok(await list.evaluate(({ scrollWidth, clientWidth }) => scrollWidth <= clientWidth));
});

test("two variants of one commit stay of one commit, and an address needs no variant", async (t) => {
  const daemon = await startDaemon(t);
  await uploadVariants(daemon);
  const page = await openPage(
    t,
    `${daemon.url}#/p/demo/compare?commit=${commit(2)}&variant=cuda13&base_variant=cuda12`,
  );
  const changes = page.getByRole("table", { name: "Changes" });
  await shows(changes, "32 → 128");
  await holds(page, { base: commit(2) });
  await page.getByLabel("Build", { exact: true }).selectOption(commit(1));
  await shows(changes, "32 → 30");
  await holds(page, { commit: commit(1), base: commit(1), base_variant: "cuda12" });

  for (const path of [`build/${commit(1)}`, `family/scan?commit=${commit(1)}`]) {
    await page.goto(`${daemon.url}#/p/demo/${path}`);
    await holds(page, { variant: "cuda12" });
  }
  await page.goto(`${daemon.url}#/p/demo/compare?commit=${commit(2)}`);
  await shows(region(page, "Verdict"), /Fail.*variant cuda13/);
});
