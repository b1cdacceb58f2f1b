// Runs the built daemon and a real Chromium.
import axe from "axe-core";
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after, type TestContext } from "node:test";
import {
  chromium,
  type Browser,
  type BrowserContextOptions,
  type Locator,
  type Page,
} from "playwright-core";

const BUILD = resolve(process.env.PTXTRACK_BUILD ?? "../build");
const TIMEOUT_MS = Number(process.env.PTXTRACK_TEST_TIMEOUT_MS ?? 60_000);

export interface Daemon {
  url: string;
  /** Makes a token, as the server's administrator would. */
  token: (access: "read" | "write") => string;
  stop: () => Promise<void>;
}

export async function startDaemon(t: TestContext, ...flags: string[]): Promise<Daemon> {
  const folder = mkdtempSync(join(tmpdir(), "ptxtrack-web-"));
  const database = ["--db", join(folder, "history.db")];
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("PTXTRACK_"));
  const env = { ...Object.fromEntries(inherited), HOME: folder };
  const listen = ["--listen", "127.0.0.1:0", "--quiet"];
  const child = spawn(join(BUILD, "ptxtrackd"), [...database, ...listen, ...flags], {
    env,
    stdio: ["ignore", "pipe", "pipe"],
  });
  let messages = "";
  child.stderr.on("data", (text: Buffer) => (messages += text.toString()));
  const exit = once(child, "exit");
  const stop = async () => {
    child.kill();
    const outcome = await exit;
    rmSync(folder, { recursive: true, force: true });
    assert.deepEqual(outcome, [0, null], messages);
  };
  t.after(stop);
  const [ready] = (await Promise.race([once(createInterface(child.stdout), "line"), exit])) as [
    unknown,
  ];
  assert.match(String(ready), /^listening on /, messages);

  const token = (access: string) => {
    const words = ["token", "create", access, "--access", access, "--format", "json", ...database];
    const output = execFileSync(join(BUILD, "ptxtrack"), words, { env, encoding: "utf8" });
    return (JSON.parse(output) as { token: string }).token;
  };
  return { url: `${String(ready).replace("listening on ", "")}/`, token, stop };
}

function findChromium(): string {
  const search = "command -v chromium || command -v chromium-browser || command -v google-chrome";
  return process.env.CHROMIUM ?? execFileSync("sh", ["-c", search], { encoding: "utf8" }).trim();
}

let browser: Promise<Browser> | undefined;
after(async () => (await browser)?.close());

/** The test fails if the page throws, breaks the Content-Security-Policy or asks another host. */
export async function openPage(
  t: TestContext,
  url: string,
  options: BrowserContextOptions = {},
): Promise<Page> {
  browser ??= chromium.launch({
    executablePath: findChromium(),
    args: ["--disable-gpu", "--disable-quic"],
  });
  const page = await (
    await browser
  ).newPage({ viewport: { width: 1360, height: 900 }, ...options });
  page.setDefaultTimeout(TIMEOUT_MS);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
  page.on("console", (message) => {
    const text = message.text();
    if (message.type() === "error" && !text.startsWith("Failed to load")) faults.push(text);
  });
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) faults.push(request.url());
  });
  t.after(async () => {
    await page.context().close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/** Waits until the element's text matches. */
export async function shows(locator: Locator, text: string | RegExp): Promise<void> {
  await locator.filter({ hasText: text }).first().waitFor();
}

export async function settled(page: Page): Promise<void> {
  await page.waitForFunction(
    () => document.querySelector("h1") && !document.querySelector("[aria-busy=true]"),
  );
}

/** The URL alone must bring back what is on the screen. */
export async function assertRestores(page: Page): Promise<void> {
  const view = async () => {
    await settled(page);
    const fields = await page.locator("main :is(input, select)").all();
    return [
      // The options of a list arrive on their own.
      await page.locator("main :is(h1, h2, table, dl, [aria-current=true])").allInnerTexts(),
      await Promise.all(fields.map((field) => field.inputValue())),
    ];
  };
  const before = await view();
  await page.reload();
  assert.deepEqual(await view(), before);
}

export async function downloadCsv(page: Page): Promise<string> {
  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "CSV" }).click();
  return readFileSync(await (await download).path(), "utf8");
}

export async function assertAccessible(page: Page): Promise<void> {
  await settled(page);
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>(
    "axe.run({resultTypes: ['violations']})",
  );
  const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  assert.deepEqual(found, [], page.url());
}
