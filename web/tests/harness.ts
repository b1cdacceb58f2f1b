// Runs the built daemon and a real browser.
import axe from "axe-core";
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after, type TestContext } from "node:test";
import playwright, {
  type Browser,
  type BrowserContextOptions,
  type BrowserType,
  type Locator,
  type Page,
} from "playwright-core";

const BUILD = resolve(process.env.PTXTRACK_BUILD ?? "../build");
const TIMEOUT_MS = Number(process.env.PTXTRACK_TEST_TIMEOUT_MS ?? 60_000);

export interface Daemon {
  url: string;
  /** A scratch folder, removed with the daemon. */
  folder: string;
  /** Runs the CLI on the daemon's database. */
  run: (...words: string[]) => string;
  /** Makes a token, as the server's administrator would. */
  token: (access: "read" | "write") => string;
  stop: () => Promise<void>;
}

/** A test, or whatever else cleans up when it ends. */
interface Owner {
  after: (cleanUp: () => Promise<void>) => void;
}

const lastCleanUps: (() => Promise<void>)[] = [];
after(() => Promise.all(lastCleanUps.map((cleanUp) => cleanUp())));

/** One daemon for all the tests that only read what `fill` stores. It starts at first use. */
export function sharedDaemon(fill?: (daemon: Daemon) => Promise<void>): () => Promise<Daemon> {
  let shared: Promise<Daemon> | undefined;
  const start = async () => {
    const daemon = await startDaemon({ after: (stop) => lastCleanUps.push(stop) });
    await fill?.(daemon);
    return daemon;
  };
  return () => (shared ??= start());
}

export async function startDaemon(t: Owner, ...flags: string[]): Promise<Daemon> {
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

  const run = (...words: string[]) =>
    execFileSync(join(BUILD, "ptxtrack"), [...words, ...database], {
      env,
      cwd: folder,
      encoding: "utf8",
    });
  const token = (access: string) => {
    const output = run("token", "create", access, "--access", access, "--format", "json");
    return (JSON.parse(output) as { token: string }).token;
  };
  return { url: `${String(ready).replace("listening on ", "")}/`, folder, run, token, stop };
}

/** The first of these programs that is installed. */
export function findProgram(...names: string[]): string | undefined {
  const folders = [...(process.env.PATH ?? "").split(":"), "/usr/sbin"];
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** The path of a Firefox to test with. scripts/check-release names one. */
export const FIREFOX = process.env.FIREFOX;

const LAUNCHERS = {
  chromium: () =>
    playwright.chromium.launch({
      executablePath:
        process.env.CHROMIUM ??
        findProgram("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"),
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        // These save CPU time.
        "--disable-software-rasterizer",
        "--in-process-gpu",
        "--js-flags=--max-opt=1",
      ],
    }),
  // Playwright's own `firefox` needs a patched browser. This one drives a stock Firefox over BiDi.
  firefox: () =>
    (playwright as unknown as { _bidiFirefox: BrowserType })._bidiFirefox.launch({
      executablePath: FIREFOX,
    }),
};

type Engine = keyof typeof LAUNCHERS;

const USUAL_ENGINE = process.env.PTXTRACK_TEST_BROWSER === "firefox" ? "firefox" : "chromium";
const browsers: Partial<Record<Engine, Promise<Browser>>> = {};
after(() => Promise.all(Object.values(browsers).map(async (browser) => (await browser).close())));

/** A low window has little to paint. Tests that aim the mouse themselves need a tall one. */
const VIEWPORT = { width: 1360, height: 300 };
export const TALL = { viewport: { width: 1360, height: 900 } };

/** Playwright would poll on each frame, and so keep the page painting. */
const POLLED = { polling: 30 };

/** Starting a page's process costs as much as a short test, so plain pages are used again. */
const sparePages: Page[] = [];

interface PageOptions extends BrowserContextOptions {
  engine?: Engine;
  /** Lets the test move the page's clock. */
  hasClock?: boolean;
}

/** The test fails if the page throws, breaks the Content-Security-Policy or asks another host. */
export async function openPage(
  t: TestContext,
  url: string,
  { viewport, ...special }: PageOptions = {},
): Promise<Page> {
  const { engine = USUAL_ENGINE, hasClock, ...options } = special;
  const isPlain = Object.keys(special).length === 0;
  const browser = await (browsers[engine] ??= LAUNCHERS[engine]());
  const page = (isPlain ? sparePages.pop() : undefined) ?? (await browser.newPage(options));
  await page.setViewportSize(viewport ?? VIEWPORT);
  if (hasClock) await page.clock.install();
  page.setDefaultTimeout(TIMEOUT_MS);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
  page.on("console", (message) => {
    const text = message.text();
    if (message.type() === "error" && !text.startsWith("Failed to load")) faults.push(text);
  });
  page.on("request", (request) => {
    if (!["127.0.0.1", ""].includes(new URL(request.url()).hostname)) faults.push(request.url());
  });
  t.after(async () => {
    if (isPlain) {
      await page.goto("about:blank");
      await page.unrouteAll();
      for (const event of ["pageerror", "console", "request"]) page.removeAllListeners(event);
      sparePages.push(page);
    } else await page.context().close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

export function region(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

export function tab(page: Page, name: string): Locator {
  return page.getByRole("navigation", { name: "Project" }).getByRole("link", { name });
}

export async function signIn(page: Page, token: string): Promise<void> {
  await page.getByLabel("Access token").fill(token);
  await page.keyboard.press("Enter");
}

/** Waits until the URL's fragment has these parameters. */
export async function holds(page: Page, params: Record<string, string>): Promise<void> {
  await page.waitForFunction(
    (wanted) => {
      const query = new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
      return Object.entries(wanted).every(([name, value]) => query.get(name) === value);
    },
    params,
    POLLED,
  );
}

/** Waits until the element's text matches. */
export async function shows(locator: Locator, text: string | RegExp): Promise<void> {
  await locator
    .filter({ hasText: text })
    .first()
    .waitFor()
    .catch(async (cause: unknown) => {
      const found = JSON.stringify(await locator.allTextContents());
      throw new Error(`${locator.page().url()} shows ${found}, not ${String(text)}`, { cause });
    });
}

export async function settled(page: Page): Promise<void> {
  await page.waitForFunction(
    () => document.querySelector("h1") && !document.querySelector("[aria-busy=true]"),
    null,
    POLLED,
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
    "axe.run({preload: false, resultTypes: ['violations']})",
  );
  const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  assert.deepEqual(found, [], page.url());
}
