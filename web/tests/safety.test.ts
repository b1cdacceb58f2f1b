import assert from "node:assert/strict";
import { test } from "node:test";
import { commit, kernelLog, upload, uploadStory } from "./data";
import {
  assertRestores,
  downloadCsv,
  openPage,
  settled,
  shows,
  signIn,
  startDaemon,
  tab,
} from "./harness";

test("a private server asks for a token, and each token does only what it may", async (t) => {
  const daemon = await startDaemon(t, "--private", "--public-url", "https://ci.example.invalid");
  const [reader, writer] = [daemon.token("read"), daemon.token("write")];
  await uploadStory(daemon, writer);
  const page = await openPage(t, `${daemon.url}#/p/demo/regressions`);
  await signIn(page, "wrong");
  await shows(page.getByRole("alert"), /token/);
  await signIn(page, reader);
  await shows(page.locator("main"), "blur<3>");
  await shows(page.getByRole("banner"), "read: read access");
  await assertRestores(page);
  assert.match(await downloadCsv(page), /blur<3>/);
  assert.ok(!page.url().includes(reader));

  await page.getByRole("button", { name: "Accept" }).click();
  await shows(page.getByRole("dialog"), "needs a token that may write");
  await signIn(page, writer);
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.getByRole("button", { name: "Accept" }).click();
  await page.getByLabel("Why is this acceptable?").fill("Meant");
  await page.keyboard.press("Enter");
  await shows(page.locator("main"), "No open regressions");

  daemon.run("token", "revoke", "write");
  await tab(page, "Overview").click();
  await shows(page.getByRole("banner"), "Token revoked");
  await shows(page.locator("main"), "Your token was revoked");
  assert.equal(await page.getByLabel("Access token").count(), 1);

  const feed = await fetch(`${daemon.url}api/v1/projects/demo/regressions.atom`);
  assert.match(feed.headers.get("WWW-Authenticate") ?? "", /Basic realm=/);

  await page.getByRole("button", { name: "Sign out" }).click();
  await shows(page.locator("main"), "Sign in to see this");
  assert.equal(await page.evaluate(() => localStorage.length + sessionStorage.length), 0);
});

test("names, subjects and links from uploads stay text", async (t) => {
  const daemon = await startDaemon(t);
  const name = "<img/src=x/onerror=alert(1)>";
  const subject = '<script>alert(2)</script> & "quoted"';
  const branch = "fix/#1?a=b&c=%20<i>";
  const link = "javascript:alert(3)";
  await upload(daemon, { commit: commit(1) }, kernelLog(name, 32));
  const params = { commit: commit(2), parent: commit(1), subject, branch };
  await upload(daemon, { ...params, commit_url: link, job_url: link }, kernelLog(name, 128));

  const page = await openPage(t, `${daemon.url}#/p/demo`);
  const assertText = async (heading: string) => {
    await shows(page.locator("h1"), heading);
    await shows(page.locator("main"), name);
    await shows(page.locator("main"), subject);
    assert.equal(await page.locator("main :is(img, script, i, a:not([href^='#/']))").count(), 0);
  };
  await page.getByLabel("Branch").selectOption(branch);
  await assertText("demo");
  await page.getByRole("link", { name }).first().click();
  await assertText(name);
  await assertRestores(page);
  await page.getByRole("link", { name: "Open build" }).click();
  await assertText("Build");
  await page.getByRole("link", { name: "See what changed" }).click();
  await assertText("Compare");
});

test("a 14 KB name reads as a short one, with the whole a click away", async (t) => {
  const daemon = await startDaemon(t);
  const types = Array.from({ length: 700 }, (_, n) => `18TileIteratorNo${1000 + n}`);
  const symbol = `_Z4gemmI${types.join("")}EvPf`;
  await upload(daemon, { commit: commit(1) }, kernelLog(symbol, 64));
  const page = await openPage(t, `${daemon.url}#/p/demo/build/${commit(1)}`, {
    permissions: ["clipboard-read", "clipboard-write"],
  });
  await page.getByRole("link", { name: /^gemm</ }).click();
  await shows(page.locator("h1"), "gemm<");
  await settled(page);
  const heading = await page.locator("h1").boundingBox();
  assert.ok(heading && heading.height < 100 && heading.width < 1360);

  await page.getByRole("button", { name: "Show the full name" }).click();
  await shows(page.getByRole("dialog"), "TileIteratorNo1698, TileIteratorNo1699>");
  await page.getByRole("figure", { name: "Symbol" }).getByRole("button").click();
  await shows(page.getByRole("dialog"), "Copied");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), symbol);
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
});
