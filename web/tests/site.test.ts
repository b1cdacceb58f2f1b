// A static site gives the daemon's answers, and its links outlive it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import type { Page } from "playwright-core";
import { commit, kernelLog, upload, uploadLine } from "./data";
import { holds, openPage, region, shows, startDaemon, tab, type Daemon } from "./harness";

/** Returns the address of its page. */
function writeSite(daemon: Daemon, ...flags: string[]): string {
  const folder = join(daemon.folder, "site");
  daemon.run("site", "--project", "demo", "--output", folder, ...flags);
  return pathToFileURL(join(folder, "index.html")).href;
}

function log(registers: number, hasOld = false): string {
  const tiles = [16, 32].map((size) => kernelLog(`_Z4tileILi${size}EEvPf`, registers));
  return (
    tiles.join("") + kernelLog("_Z4scanPf", 32) + (hasOld ? kernelLog("_Z7retiredPf", 20) : "")
  );
}

/**
 * Main runs 1, 2, 3, 4, in two variants. It took 3 and 4 from `feature` by a fast-forward, and
 * `cut` starts there with no commit of its own. 5 is a backport to the first release, and the
 * newest by date. On `broken`, 6 fails to compile and 7 lacks a shard.
 */
async function uploadMess(daemon: Daemon): Promise<void> {
  const failure =
    'k.cu(3): error: expected a ";"\n\n1 error detected in the compilation of "k.cu".\n';
  const builds: [number, number, string, Record<string, string>][] = [
    [1, 0, log(32, true), { tag: "v1.2" }],
    [2, 1, log(64), { tag: "v1.3" }],
    [2, 1, log(32), { variant: "cuda13" }],
    [3, 2, log(64), { branch: "feature" }],
    [4, 3, log(96), { branch: "feature" }],
    [4, 3, log(96), {}],
    [4, 3, log(32), { variant: "cuda13" }],
    [4, 3, log(96), { branch: "cut" }],
    [5, 1, log(30, true), { branch: "release/1.2", tag: "v1.2.1" }],
    [6, 4, kernelLog("_Z4scanPf", 32) + failure, { branch: "broken" }],
    [7, 6, log(96), { branch: "broken", shard: "a", shards: "2" }],
  ];
  for (const [build, parent, text, extra] of builds) {
    const place = { commit: commit(build), ...(parent > 0 && { parent: commit(parent) }) };
    await upload(
      daemon,
      { ...place, time: `2025-03-0${build}T12:00:00Z`, variant: "cuda12", ...extra },
      text,
    );
  }
}

/** What the page answers, apart from what only a server offers and what a site withholds. */
function answersOn(page: Page): Promise<string[]> {
  return page.evaluate(() => {
    const main = document.querySelector("main")?.cloneNode(true) as HTMLElement;
    for (const it of main.querySelectorAll("button:not(.opener, .sort), .message")) it.remove();
    // A site has the summary by template only of a whole comparison.
    if (/[?&](arch|show)=/.test(location.hash))
      main.querySelector("[aria-label=Templates]")?.remove();
    const parts =
      "h1, .banner, table, .rows, .segments, .questions, .variants, .events, .pairs, .empty, [role=alert]";
    return [...main.querySelectorAll(parts)].map((it) => it.textContent);
  });
}

async function visit(page: Page, link: string): Promise<void> {
  await page.evaluate(async (hash) => {
    location.hash = hash;
    const isBusy = () =>
      !document.querySelector("h1") || document.querySelector("[aria-busy=true]");
    for (let tries = 0; tries < 1000 && (tries < 2 || isBusy()); tries++)
      await new Promise((resolve) => window.setTimeout(resolve, 30));
  }, link);
}

function linksOn(page: Page): Promise<string[]> {
  return page
    .locator("a[href^='#/p/']")
    .evaluateAll((all) => all.map((a) => a.getAttribute("href") ?? ""));
}

const FILTERS = ["show", "family", "arch", "tab", "status", "sort", "tagged"];

/** One link of a kind is followed: each build, each branch and variant, and each filter once. */
function kindOf(link: string): string {
  const [path = "", search] = link.split("?");
  const query = new URLSearchParams(search);
  const [, , , section = "", item] = path.split("/");
  const filter = FILTERS.find((name) => query.has(name));
  const [commit, variant] = [
    section === "build" ? item : query.get("commit"),
    query.get("variant"),
  ];
  if (filter) return `${section} ${filter}`;
  if (query.has("base")) return `since ${query.get("base") ?? ""}`;
  if (commit && ["build", "compare"].includes(section)) return [section, commit, variant].join();
  return ["", "kernel"].includes(section) && variant
    ? [section, query.get("branch"), variant].join()
    : section;
}

test("the daemon and the site give the same answers of a messy history, with no dead end", async (t) => {
  const daemon = await startDaemon(t);
  await uploadMess(daemon);
  // A small window has little to paint.
  const options = { viewport: { width: 400, height: 200 } };
  const served = await openPage(t, `${daemon.url}#/p/demo`, options);
  const written = await openPage(t, writeSite(daemon), options);
  await shows(written.locator(".questions"), /From v1\.3 to the latest build.*From v1\.2 to v1\.3/);
  assert.doesNotMatch(await written.locator(".questions").innerText(), /v1\.3 to v1\.2\.1/);

  const branches = await served.getByLabel("Branch").locator("option").allTextContents();
  assert.equal(branches.length, 5);
  const starts = [
    ...branches.map((branch) => `#/p/demo/regressions?branch=${branch}`),
    `#/p/demo/build/${commit(3)}?search=retired`,
    "#/p/demo/compare?commit=v1.2.1&base=v1.2",
    `#/p/demo/compare?commit=v1.3&base=${commit(4)}`,
  ];
  const links = new Map(starts.map((link) => [link, link]));
  const differences = [];
  for (const link of links.values()) {
    const pages = [served, written];
    await Promise.all(pages.map((page) => visit(page, link)));
    // The smaller parts of a page arrive on their own.
    let answers = await Promise.all(pages.map(answersOn));
    for (let tries = 0; tries < 100 && !isDeepStrictEqual(answers[0], answers[1]); tries++) {
      await setTimeout(100);
      answers = await Promise.all(pages.map(answersOn));
    }
    if (!isDeepStrictEqual(answers[0], answers[1])) differences.push({ link, answers });
    for (const alert of await written.locator("[role=alert]").allTextContents())
      assert.match(alert, /shard/, link);
    assert.doesNotMatch(answers.join(), /No such page|No history of|No build of/, link);
    assert.doesNotMatch(written.url(), /gone_/, link);
    for (const next of (await Promise.all(pages.map(linksOn))).flat())
      if (!links.has(kindOf(next))) links.set(kindOf(next), next);
  }
  t.diagnostic(`${links.size} pages`);
  assert.deepEqual(differences, [], JSON.stringify(differences, null, 1));

  // Main took its newest build from `feature`, and its links stay on main.
  await visit(served, "#/p/demo?branch=main&variant=cuda12");
  await served.getByRole("link", { name: "See what changed" }).click();
  await holds(served, { branch: "main", commit: commit(4) });

  const badge = await (await fetch(`${daemon.url}api/v1/projects/demo/badge.svg`)).text();
  assert.match(badge, /regressions/);
  assert.equal(readFileSync(join(daemon.folder, "site/badge.svg"), "utf8"), badge);
});

test("links and an open tab outlive a rewrite, and any two builds compare", async (t) => {
  const daemon = await startDaemon(t);
  const name = (build: number) => `build-${build}`;
  const send = async (first: number, last: number) => {
    for (let build = first; build <= last; build++) {
      const params = {
        commit: name(build),
        parent: name(build - 1),
        ...(build === 1 && { tag: "v1" }),
      };
      await upload(daemon, params, log(30 + build, build < 3));
    }
  };
  await send(1, 3);
  const home = writeSite(daemon);
  const page = await openPage(t, home);
  const sinceRelease = await page
    .getByRole("link", { name: "From v1 to the latest build" })
    .getAttribute("href");

  await send(4, 12);
  writeSite(daemon, "--builds", "10");
  await tab(page, "Code size").click();
  await shows(page.locator(".page-title"), name(12));
  const changes = page.getByRole("table", { name: "Changes" });
  await page.goto(home + (sinceRelease ?? ""));
  await shows(changes, "31 → 33");
  await shows(region(page, "Verdict"), "Fail");
  await page.goto(`${home}#/p/demo/family/tile?commit=${name(3)}`);
  await shows(page.locator("tbody tr"), /tile<16>.*33/);

  await page.goto(`${home}#/p/demo/compare?commit=${name(12)}`);
  await page.getByLabel("Base", { exact: true }).selectOption(name(10));
  await shows(region(page, "Verdict"), "Fail: 2 kernels got worse");
  await page.getByLabel("Base", { exact: true }).selectOption(name(4));
  await shows(changes, "34 → 42");
  await shows(page.locator("main"), /Not judged.*ptxtrack check .*--base build-4/);

  await page.goto(`${home}#/p/demo/build/${name(2)}?variant=default&search=retired`);
  await shows(page.locator(".notice"), "no longer holds build build-2");
  await holds(page, { search: "retired" });
  await shows(region(page, "Renamed or removed since"), /retired.*last seen in build-2/);
  await page.goto(`${home}#/p/demo/regressions?branch=deleted`);
  await shows(page.locator("main"), /no pages of branch deleted.*tile/);
});

test("a large comparison is counted whole, and summed up", async (t) => {
  const daemon = await startDaemon(t);
  const many = (count: number, registers: (n: number) => number) =>
    Array.from({ length: count }, (_, n) => kernelLog(`_Z5k${1000 + n}Pf`, registers(n))).join("");
  await uploadLine(daemon, [many(2263, () => 32), many(2100, (n) => (n < 20 ? 64 : 30))]);
  const page = await openPage(t, `${writeSite(daemon)}#/p/demo/compare`);
  await shows(region(page, "Templates that moved most"), /k\d{4}/);
  await page.getByRole("link", { name: "Removed 163" }).click();
  await shows(page.locator("h2"), "163 changes");
  await page.getByRole("link", { name: "All 2,263" }).click();
  await page.getByLabel("Search").fill("k32");
  await page.getByRole("link", { name: "Removed 63" }).waitFor();
});
