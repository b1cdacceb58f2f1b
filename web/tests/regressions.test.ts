// A kernel's headline, and triage.
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import type { Page } from "playwright-core";
import type { Regressions } from "../src/types";
import { commit, kernelLog, tilesLog, upload, uploadLine } from "./data";
import { openPage, region, shows, startDaemon, TALL, type Daemon } from "./harness";

async function openLine(t: TestContext, logs: string[], fragment: string) {
  const daemon = await startDaemon(t);
  await uploadLine(daemon, logs);
  return { daemon, page: await openPage(t, daemon.url + fragment) };
}

async function accept(page: Page, note: string): Promise<void> {
  await page.getByLabel("Why is this acceptable?").fill(note);
  await page.keyboard.press("Enter");
}

/** As someone at another desk would. */
async function decide(daemon: Daemon, kernel: string, status: string): Promise<void> {
  const project = `${daemon.url}api/v1/projects/demo`;
  const found = (await (
    await fetch(`${project}/regressions?search=${kernel}`)
  ).json()) as Regressions;
  const response = await fetch(`${project}/triage`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ids: found.regressions.map(({ id }) => id), status, note: "Theirs" }),
  });
  assert.ok(response.ok, await response.text());
}

test("a kernel's headline is its own, and what is open comes first", async (t) => {
  const stories: Record<string, number[]> = {
    _Z5againPf: [30, 48, 48, 72, 48],
    _Z6partlyPf: [30, 64, 56, 56, 56],
    _Z4gonePf: [30, 64, 64],
    _Z4calmPf: [30, 30, 30, 30, 30],
    _Z4normILi1024EEvPf: [30, 30],
    _Z4normILi1024ELb0EEvPf: [0, 0, 30, 30, 30],
    _Z4normILi1024ELb1EEvPf: [0, 0, 30, 64, 64],
  };
  const logs = [0, 1, 2, 3, 4].map((build) =>
    Object.entries(stories)
      .map(([symbol, { [build]: registers }]) => (registers ? kernelLog(symbol, registers) : ""))
      .join(""),
  );
  const { daemon, page } = await openLine(t, logs, "#/p/demo/kernel/again");
  const verdict = region(page, "Verdict");
  const open = async (name: string, headline: RegExp) => {
    await page.goto(`${daemon.url}#/p/demo/kernel/${encodeURIComponent(name)}`);
    await shows(page.locator("h1"), name);
    await shows(verdict, headline);
  };
  await open("again", /Open: got worse in 22222222.*30 → 48/);
  await page.getByRole("button", { name: "Accept" }).click();
  await accept(page, "Meant");
  await shows(verdict, /Accepted: got worse in 22222222.*30 → 48/);
  await open("partly", /Open: got worse in 22222222/);
  await shows(verdict, /30 → 56 registers.*32 would keep 100%.*When it came in: 30 → 64/);
  await open("gone", /^Removed: last seen in 33333333/);
  await open("calm", /No regression/);

  await page.goto(`${daemon.url}#/p/demo/build/${commit(2)}`);
  await page.getByRole("link", { name: "norm<1024>" }).click();
  await shows(page.locator("h1"), "norm<1024, true>");
  await shows(verdict, "Open: got worse in 44444444");
  await page.getByRole("button", { name: "Accept" }).click();
  await accept(page, "Meant");
  await shows(verdict, "Accepted: got worse in 44444444");
  await shows(page.locator("h1"), "norm<1024, true>");
  await region(page, "Trends").getByRole("button", { name: "<1024, false>" }).click();
  await shows(page.locator("h1"), "norm<1024, false>");
  await shows(verdict, "No regression");
  assert.equal(await page.getByRole("button", { name: "Accept" }).count(), 0);

  await page.goto(`${daemon.url}#/p/demo/regressions`);
  await shows(page.locator(".rows li").filter({ hasText: "partly" }), "30 → 56");
  await page.goto(`${daemon.url}#/p/demo/regressions?page=7`);
  await shows(page.locator("main"), "Page 7 is past the end");
  assert.doesNotMatch(await page.locator("main").innerText(), /No open regressions/);
  await page.goto(`${daemon.url}#/p/demo/regressions?status=removed`);
  await shows(page.locator(".rows"), /gone.*Removed in 44444444/);
});

test("notes form a trail that survives double clicks, other people and a failed refresh", async (t) => {
  const log = (registers: number) =>
    `nvcc -c src/algo.cu\n${kernelLog("_Z4scanPf", registers)}${kernelLog("_Z4sortPf", registers)}`;
  const { daemon, page } = await openLine(t, [log(32), log(64)], "#/p/demo/regressions");
  const other = await openPage(t, `${daemon.url}#/p/demo`, { hasClock: true });
  await shows(other.locator(".rows li"), /scan.*src\/algo\.cu/);
  await other.getByRole("button", { name: "Accept", exact: true }).first().click();
  await other.getByLabel("Why is this acceptable?").fill("Second opinion");
  await other.route("**/api/**", (route) => route.abort());
  await other.clock.fastForward(61_000);
  await shows(other.locator("[role=alert]"), "did not answer");
  assert.equal(await other.getByLabel("Why is this acceptable?").inputValue(), "Second opinion");
  await other.unroute("**/api/**");

  await page.getByRole("button", { name: "Accept these 2" }).click();
  await accept(page, "Bound by memory");
  await page.getByRole("link", { name: "Accepted 2" }).click();
  await other.keyboard.press("Enter");
  await shows(other.getByRole("dialog").getByRole("alert"), "Bound by memory");
  assert.equal(await other.getByLabel("Why is this acceptable?").inputValue(), "Second opinion");

  await page.setViewportSize(TALL.viewport);
  const reopen = await page.getByRole("button", { name: "Reopen" }).first().boundingBox();
  assert.ok(reopen);
  await page.mouse.click(reopen.x + 10, reopen.y + 10);
  await page.getByRole("link", { name: "Accepted 1" }).waitFor();
  await page.getByRole("button", { name: "Reopen" }).dispatchEvent("click", { detail: 2 });
  await page.getByRole("button", { name: "Undo" }).click();
  await page.getByRole("link", { name: "Accepted 2" }).waitFor();
  const trails = await page.getByRole("list", { name: "Notes" }).allInnerTexts();
  const entries = trails.map((trail) =>
    trail.replace(/, \w+ \d+, \d{4}, [\d:]+\s[AP]M/g, " (dated)").split("\n"),
  );
  const accepted = "Accepted (dated): Bound by memory";
  assert.deepEqual(entries.sort(), [[accepted], [accepted, "Reopened (dated)", accepted]]);
});

test("nine instantiations are one row, accepted all or none, with a note that outlives a merge", async (t) => {
  const { daemon, page } = await openLine(t, [tilesLog(32)], "#/");
  await upload(daemon, { commit: commit(2), parent: commit(1), branch: "wide" }, tilesLog(64));
  const rows = page.locator(".rows li").filter({ has: page.locator("> .row-main") });
  for (const path of ["", "/regressions"]) {
    await page.goto(`${daemon.url}#/p/demo${path}?branch=wide`);
    await shows(page.locator("h1"), path ? "Regressions" : "demo");
    await shows(rows, /tile9 instantiations.*src\/tile\.cu/);
    assert.equal(await rows.count(), 1);
  }
  await page.getByRole("button", { name: "9 instantiations" }).click();
  await shows(rows.last(), /tile<\d+, \d+>/);
  assert.equal(await rows.count(), 10);

  // The server stores it, and its answer is lost.
  await page.route("**/triage", async (route) => {
    await route.fetch();
    await route.abort();
  });
  await page.getByRole("button", { name: "Accept these 9" }).click();
  await accept(page, "Wider tiles are faster");
  await shows(page.getByRole("dialog"), "did not confirm");
  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: "Accepted 9" }).waitFor();

  await upload(daemon, { commit: commit(3), parent: commit(1) }, tilesLog(64));
  await page.goto(`${daemon.url}#/p/demo/regressions?branch=main&status=accepted`);
  await shows(page.locator(".group-head"), "33333333");
  await shows(page.locator("main"), "Wider tiles are faster");
});

test("an unfinished list says so, and completes itself", async (t) => {
  const daemon = await startDaemon(t);
  await uploadLine(daemon, [tilesLog(32), tilesLog(64)]);
  const page = await openPage(t, "about:blank", { hasClock: true });
  // Deriving takes long only with thousands of builds, so the first answer is made to say it.
  const unfinished = { deriving: true, regressions: [], total: 0 };
  await page.route("**/regressions?*", async (route) => {
    const whole = (await (await route.fetch()).json()) as object;
    await route.fulfill({ json: { ...whole, ...unfinished } });
  });
  await page.goto(`${daemon.url}#/p/demo`);
  await shows(page.locator("main"), /still being derived.*None found so far/);
  await page.unroute("**/regressions?*");
  await page.clock.runFor(6000);
  await shows(region(page, "Open regressions"), "9 instantiations");
});

test("a refused group keeps its note and names the kernel, and Undo spares another's decision", async (t) => {
  const log = (registers: number) =>
    kernelLog("_Z4scanPf", registers) + kernelLog("_Z4sortPf", registers);
  const { daemon, page } = await openLine(t, [log(32), log(64)], "#/p/demo/regressions");
  await page.getByRole("button", { name: "Accept these 2" }).click();
  await decide(daemon, "scan", "accepted");
  await accept(page, "A long explanation");
  await shows(page.getByRole("dialog").getByRole("alert"), "scan");
  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: "Open 1" }).waitFor();
  await page.getByRole("button", { name: "Accept" }).click();
  assert.equal(await page.getByLabel("Why is this acceptable?").inputValue(), "A long explanation");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Accepted 2" }).waitFor();

  await decide(daemon, "sort", "open");
  await decide(daemon, "sort", "accepted");
  await page.getByRole("button", { name: "Undo" }).click();
  await shows(page.getByRole("alert"), "sort");
  await page.getByRole("link", { name: "Accepted 2" }).waitFor();
});

test("a branch shows what it inherits, and says where accepting it holds", async (t) => {
  const log = (registers: number) => kernelLog("_Z4scanPf", registers);
  const { daemon, page } = await openLine(
    t,
    [log(32) + kernelLog("_Z4scanPf", 32, "sm_90"), log(64)],
    "#/",
  );
  await upload(daemon, { commit: commit(3), parent: commit(2), branch: "side" }, log(64));
  await page.goto(`${daemon.url}#/p/demo?branch=side`);
  await shows(region(page, "Open regressions"), "None came in on side");
  await region(page, "Open since before the branch left main")
    .getByRole("link", { name: "scan" })
    .click();
  await shows(region(page, "Verdict"), "Open on main: got worse in 22222222");
  await page.getByRole("button", { name: "Accept" }).click();
  await shows(page.getByRole("dialog"), "came in on main");
  await accept(page, "Meant");
  await shows(page.getByRole("status"), "Accepted 1 regression on main");
  await region(page, "Trends").getByRole("button", { name: "sm_90" }).click();
  await shows(region(page, "Verdict"), "No longer built for sm_90");
});
