import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import type { Page } from "playwright-core";
import { commit, kernelLog, storyDaemon, upload, uploadStory } from "./data";
import {
  assertRestores,
  downloadCsv,
  openPage,
  region,
  settled,
  shows,
  startDaemon,
  TALL,
} from "./harness";

async function openStory(t: TestContext, fragment: string, options = {}): Promise<Page> {
  const daemon = await storyDaemon();
  return openPage(t, daemon.url + fragment, options);
}

test("an empty server shows the command to paste, then the first build", async (t) => {
  const daemon = await startDaemon(t);
  const page = await openPage(t, daemon.url);
  await shows(page.locator("pre"), `${daemon.url}api/v1/projects/my-project/builds`);
  await upload(daemon, { commit: commit(1) }, kernelLog("_Z4scanPf", 32));
  await page.getByRole("link", { name: "demo" }).click();
  await shows(region(page, "Verdict"), "Not judged");
});

test("two clicks lead to what got worse, when, and what to do", async (t) => {
  const page = await openStory(t, "");
  await page.getByRole("link", { name: "demo" }).click();
  await shows(region(page, "Verdict"), "Fail: 1 kernel got worse");
  await region(page, "Open regressions").getByRole("link", { name: "blur<3>" }).click();

  await shows(region(page, "Verdict"), /Open: got worse in 44444444.*40 \S+ 69 registers/);
  const build = region(page, "Selected build");
  await shows(build, /Cache the weights.*Registers40 → 69.*Occupancy75% → 44%/);
  assert.equal(
    await build.getByRole("link", { name: "Commit" }).getAttribute("href"),
    `https://git.example.invalid/commit/${commit(4)}`,
  );
  await shows(region(page, "Events"), /Regression44444444.*Renamed33333333.*12.8 → 13.0/);
  await region(page, "Sibling instantiations").getByRole("link", { name: "blur<5>" }).click();
  await shows(page.locator("h1"), "blur<5>");
});

test("the charts share a cursor and a zoom, and a point leads to its build", async (t) => {
  const page = await openStory(t, "#/p/demo", TALL);
  await region(page, "Open regressions").getByRole("link", { name: "blur<3>" }).click();
  const plots = page.getByRole("group", { name: "Charts" }).locator(".u-over");
  const box = await plots.first().boundingBox();
  assert.ok(box);
  const at = (build: number) => [box.x + (box.width * (build - 0.7)) / 3.6, box.y + 40] as const;

  await page.mouse.move(...at(2));
  await shows(page.locator(".tooltip"), /22222222.*Unroll the scan.*sm_8040/);
  assert.equal(await plots.locator(".u-cursor-x:not(.u-off)").count(), await plots.count());
  await page.mouse.click(...at(2));
  await shows(region(page, "Selected build"), "Unroll the scan");
  await page.keyboard.press("ArrowRight");
  await shows(region(page, "Selected build"), "Pass a stride");

  await page.mouse.down();
  await page.mouse.move(...at(4), { steps: 4 });
  await page.mouse.up();
  await page.waitForURL(new RegExp(`from=${commit(2)}&to=${commit(4)}`));
  await assertRestores(page);
  await page.getByRole("button", { name: "Reset zoom" }).click();
  await page.getByRole("link", { name: "Open build" }).click();
  await shows(page.locator("h1"), "Build 33333333: Pass a stride");
});

test("a branch continues the history it forked from", async (t) => {
  const page = await openStory(t, "#/p/demo");
  await page.getByLabel("Branch").selectOption("tune");
  await shows(region(page, "Verdict"), /Pass.*Tune blur/);
  const changes = page.getByRole("link", { name: "See what changed" });
  await changes.click();
  // The page that is being left links to the kernel too.
  await changes.waitFor({ state: "detached" });
  await page.getByRole("link", { name: "blur<3>" }).first().click();
  await shows(region(page, "Selected build"), /tune.*Registers69 → 32/);
  await shows(region(page, "Trends"), "Only on tune");
  await shows(region(page, "Verdict"), /Fixed: got worse in 44444444.*Fixed in 55555555/);
  await page.getByRole("button", { name: "The previous build" }).click();
  await shows(region(page, "Selected build"), /Cache the weights.*main/);
});

test("what-if starts from the kernel and asks the server", async (t) => {
  const page = await openStory(t, "#/p/demo");
  await region(page, "Open regressions").getByRole("link", { name: "blur<3>" }).click();
  const whatIf = region(page, "What if");
  await shows(whatIf, "28 of 64 warps on sm_80");
  await whatIf.getByLabel("Block size", { exact: true }).fill("256");
  await shows(whatIf, /38%.*5 registers fewer gains a block/);
  await whatIf.getByLabel("GPU").selectOption("RTX 4090");
  await shows(whatIf, "24 of 48 warps on RTX 4090");
  await assertRestores(page);
});

test("a regression is accepted with a note and reopened, and fixes are listed", async (t) => {
  const daemon = await startDaemon(t);
  await uploadStory(daemon);
  const page = await openPage(t, `${daemon.url}#/p/demo/regressions`);
  const main = page.locator("main");
  await page.getByRole("button", { name: "Accept" }).click();
  await page.keyboard.type("Faster on the A100");
  await page.keyboard.press("Enter");
  await shows(main, "No open regressions");
  await page.getByRole("link", { name: "Accepted 1" }).click();
  await shows(main, /blur<3>.*Faster on the A100/);
  await assertRestores(page);
  await page.getByRole("button", { name: "Reopen" }).click();
  await page.getByRole("link", { name: "Open 1" }).waitFor();
  await page.getByRole("link", { name: "Fixed 1" }).click();
  await shows(main, /22222222.*scan.*Fixed in 33333333/);
  await page.getByRole("link", { name: "scan" }).click();
  await shows(region(page, "Verdict"), /Fixed: got worse in 22222222.*Fixed in 33333333/);
});

test("a regression is accepted from its kernel's page, even after a rename", async (t) => {
  const daemon = await startDaemon(t);
  await upload(daemon, { commit: commit(1) }, kernelLog("_Z4blurPf", 32));
  await upload(daemon, { commit: commit(2) }, kernelLog("_Z4blurPf", 64));
  await upload(daemon, { commit: commit(3) }, kernelLog("_Z4blurPfi", 64));
  const page = await openPage(t, `${daemon.url}#/p/demo/kernel/blur`);
  await shows(region(page, "Verdict"), "Open: got worse in 22222222");
  await page.getByRole("button", { name: "Accept" }).click();
  await page.getByLabel("Why is this acceptable?").fill("Bound by memory anyway");
  await page.keyboard.press("Enter");
  await shows(region(page, "Verdict"), /Accepted: .*Bound by memory anyway/);
});

test("any two builds or variants compare", async (t) => {
  const page = await openStory(t, `#/p/demo/compare?commit=${commit(4)}&variant=default`);
  const changes = page.getByRole("table", { name: "Changes" });
  await shows(changes, /Fail.*blur<3>.*40 → 69/);
  await page.getByText("Show the 1 waiver").click();
  await shows(page.locator("pre"), "blur");
  assert.match(await downloadCsv(page), /blur<3>/);

  await page.getByLabel("Base variant").selectOption("next");
  await shows(changes, "128 → 69");
  await page.getByRole("link", { name: "Swap" }).click();
  await shows(changes, "69 → 128");
  await shows(region(page, "Verdict"), /Likely cause.*13\.0.*13\.2/);
  await assertRestores(page);

  await page.getByLabel("Base: type a commit or tag").fill("22222222");
  await page.keyboard.press("Enter");
  await shows(changes, "40 → 128");
  await page.getByRole("link", { name: /^Failing/ }).click();
  await changes.getByText("scan").waitFor({ state: "detached" });
});

test("a build's kernels are paged, sorted, searched and grouped by the server", async (t) => {
  const daemon = await startDaemon(t);
  const tiles = Array.from({ length: 120 }, (_, n) => kernelLog(`_Z4tileILi${n}EEvPf`, 20 + n));
  await upload(
    daemon,
    { commit: commit(1) },
    tiles.join("") + kernelLog("_Z4scanPf", 16, "sm_80", 8),
  );
  const page = await openPage(t, `${daemon.url}#/p/demo/build/${commit(1)}?variant=default`);
  const rows = page.locator("tbody tr");
  await shows(rows.first(), "tile<119>");
  assert.equal(await rows.count(), 50);
  await page.getByRole("button", { name: "Last" }).click();
  await shows(rows.first(), "tile<19>");
  await assertRestores(page);

  await page.getByRole("button", { name: "Registers" }).click();
  await shows(rows.first(), "scan");
  await page.getByLabel("Search").fill("tile<11");
  await shows(page.locator("h2"), /^11 kernels/);
  await assertRestores(page);
  assert.equal((await downloadCsv(page)).trim().split("\n").length, 1 + 11);

  await page.getByLabel("Search").fill("");
  await page.getByLabel("Group by").selectOption("Template");
  await shows(page.locator("h2"), "2 groups");
  await page.getByRole("button", { name: "Spilling" }).click();
  await shows(rows.first(), "scan");
  await page.getByRole("button", { name: "Kernels" }).click();
  await shows(rows.first(), "tile");
  await page.getByRole("button", { name: "Template" }).click();
  await shows(rows.first(), "scan");
  await page.getByRole("button", { name: "Lowest occupancy" }).click();
  await shows(rows.first(), "tile");
  await page.getByRole("link", { name: "tile", exact: true }).click();
  await shows(page.locator("h2"), "120 kernels");
  await page.goBack();
  await shows(page.locator("h2"), "2 groups");
});

test("a build explains its diagnostics and its coverage", async (t) => {
  const daemon = await startDaemon(t);
  await uploadStory(daemon);
  const partial = { commit: commit(6), parent: commit(4), partial: "true" };
  await upload(daemon, partial, kernelLog("_Z4scanPf", 30));
  const page = await openPage(t, `${daemon.url}#/p/demo/build/${commit(2)}`);
  await page.getByRole("link", { name: "Diagnostics 1" }).click();
  await shows(page.locator(".rows"), "spilled to local memory in function 'scan'");
  await shows(page.locator(".group-title"), /registers/i);

  await page.goto(`${daemon.url}#/p/demo/build/${commit(6)}?tab=coverage`);
  await page.locator(".stats").getByRole("link", { name: "5" }).click();
  await shows(page.locator("h2"), "5 kernels");
  assert.equal(await page.locator("tbody tr").filter({ hasText: "carried" }).count(), 5);
});

test("a regression that is a diagnostic leads to its explanation", async (t) => {
  const daemon = await startDaemon(t);
  const log = kernelLog("_Z4gemmPf", 64, "sm_90a");
  const loss =
    "ptxas info    : (C7510) Potential Performance Loss: wgmma.mma_async instructions are " +
    "serialized due to function calls in the function '_Z4gemmPf'\n";
  await upload(daemon, { commit: commit(1) }, log);
  await upload(daemon, { commit: commit(2) }, loss + log);
  const page = await openPage(t, `${daemon.url}#/p/demo`);
  await region(page, "Open regressions").getByRole("link", { name: "gemm" }).click();
  await shows(page.locator(".message"), "serialized due to function calls in the function 'gemm'");
});

test("what is missing or unreachable is said", async (t) => {
  const daemon = await startDaemon(t);
  await uploadStory(daemon);
  const page = await openPage(t, `${daemon.url}#/p/absent`);
  await shows(page.getByRole("alert"), "absent");
  await page.goto(`${daemon.url}#/%E0`);
  await shows(page.locator("h1"), "No such page");
  await page.goto(`${daemon.url}#/p/demo/build/abcdef12`);
  await shows(page.getByRole("alert"), "abcdef12");
  await page.getByRole("link", { name: "Overview" }).click();
  await shows(page.locator("h1"), "demo");
  await settled(page);
  await daemon.stop();
  await page.getByLabel("Branch").selectOption("tune");
  await shows(page.getByRole("alert"), /did not answer.*Try again/);
});
