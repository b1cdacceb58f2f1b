import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { commit, emptyDaemon, kernelLog, storyDaemon, uploadLine } from "./data";
import { assertAccessible, openPage, shows, startDaemon } from "./harness";

/** Each page, and a text that it has once loaded. */
const PAGES = {
  "#/": "Add a project",
  "#/p/demo": "Nearest a cliff",
  "#/p/demo/kernel/blur%3C3%3E?variant=default&branch=main": "Blocks that each limit allows",
  "#/p/demo/regressions": "Accept",
  "#/p/demo/builds": "Tune blur",
  [`#/p/demo/build/${commit(2)}`]: "6 kernels",
  [`#/p/demo/build/${commit(2)}?tab=diagnostics`]: "spilled",
  "#/p/demo/compare": "Intended?",
  "#/p/demo/family/blur": "Argument 1",
  "#/p/demo/sizes": "do not tell their code size",
  "#/p/demo/setup": "Feed of regressions",
  "#/calculator": "Blocks that each limit allows",
  "#/log": "Choose a file",
};

const PHONE_HEIGHT = 550;

for (const [colorScheme, width] of [
  ["light", 1360],
  ["dark", 375],
] as const)
  test(`every page passes axe and fits the screen: ${colorScheme}, ${width} px`, async (t) => {
    const daemon = await storyDaemon();
    const page = await openPage(t, daemon.url, { colorScheme, viewport: { width, height: 300 } });
    for (const [fragment, text] of Object.entries(PAGES)) {
      await page.goto(daemon.url + fragment);
      await shows(page.locator("main"), text);
      await assertAccessible(page);
      assert.ok((await page.evaluate(() => document.body.scrollWidth)) <= width, fragment);
      for (const verdict of await page
        .getByRole("region", { name: "Verdict" })
        .locator("h2")
        .all()) {
        const box = await verdict.boundingBox();
        assert.ok(
          box && box.y + box.height < PHONE_HEIGHT,
          `the verdict is off the screen: ${fragment}`,
        );
      }
    }
  });

test("the theme follows the system until it is chosen, and is then kept", async (t) => {
  const daemon = await emptyDaemon();
  const page = await openPage(t, daemon.url, { colorScheme: "dark" });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await page.getByRole("button", { name: "Dark theme", pressed: true }).waitFor();
  const dark = await background();
  await page.getByRole("button", { name: "Dark theme" }).press("Enter");
  await page.reload();
  await page.getByRole("button", { name: "Dark theme", pressed: false }).waitFor();
  assert.notEqual(await background(), dark);
});

test("long tags, long names and many template arguments hide nothing", async (t) => {
  const daemon = await startDaemon(t);
  const symbol = (n: number) => `_Z21fused_attention_tilesI${`Li${1000 * n}E`.repeat(6)}EvPf`;
  const log = kernelLog(symbol(1), 32) + kernelLog(symbol(2), 64);
  const tag = "release-candidate-2025.03.01-with-a-long-name";
  await uploadLine(daemon, [log, log], (build) => ({ tag: `${tag}-${build}` }));
  const page = await openPage(t, `${daemon.url}#/p/demo/family/fused_attention_tiles`, {
    viewport: { width: 1024, height: 300 },
  });
  const occupancy = await page.getByRole("button", { name: "Occupancy" }).boundingBox();
  assert.ok(occupancy && occupancy.x + occupancy.width < 1024);

  await page.setViewportSize({ width: 390, height: 300 });
  const site = join(daemon.folder, "site");
  daemon.run("site", "--project", "demo", "--output", site);
  for (const path of ["", "/builds", "/kernel/fused_attention_tiles"]) {
    await page.goto(`${pathToFileURL(join(site, "index.html")).href}#/p/demo${path}`);
    await shows(page.locator("main table"), path === "/builds" ? tag : "fused");
    const overflowing = await page
      .locator("body, header, header *, td.grow, .kernel-name")
      .evaluateAll((all) =>
        all
          .filter(
            (it) =>
              !it.matches(".skip") &&
              (it.scrollWidth > it.clientWidth + 1 || it.scrollHeight > it.clientHeight + 4),
          )
          .filter((it) => it.clientWidth > 0)
          .map((it) => `${it.tagName} ${it.textContent}`),
      );
    assert.deepEqual(overflowing, [], path);
  }
});
