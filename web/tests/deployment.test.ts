// The dashboard as it is deployed: behind nginx with TLS and a path prefix, and as a static site.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { storyDaemon, uploadStory } from "./data";
import {
  assertAccessible,
  assertRestores,
  downloadCsv,
  findProgram,
  FIREFOX,
  openPage,
  region,
  shows,
  signIn,
  startDaemon,
  tab,
} from "./harness";

const NGINX = findProgram("nginx");
const needsNginx = { skip: !NGINX && "nginx is not installed" };

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Serves this one location over TLS. Gives a function that lists the requests that failed. */
async function startNginx(t: TestContext, port: number, location: string): Promise<() => string[]> {
  const folder = mkdtempSync(join(tmpdir(), "ptxtrack-nginx-"));
  const certify =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out cert.pem";
  execFileSync("openssl", certify.split(" "), { cwd: folder, stdio: "ignore" });
  const scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
     http {
       ${scratch.join(" ")}
       types { text/html html; text/css css; text/javascript js; image/svg+xml svg; }
       log_format brief '$status $uri'; access_log access.log brief;
       server {
         listen 127.0.0.1:${port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
         ${location}
       }
     }`,
  );
  const child = spawn(NGINX ?? "nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], {
    stdio: "inherit",
  });
  const exit = once(child, "exit");
  t.after(async () => {
    child.kill();
    await exit;
    rmSync(folder, { recursive: true });
  });
  for (;;) {
    const socket = connect(port, "127.0.0.1");
    const isUp = await once(socket, "connect").then(
      () => true,
      () => false,
    );
    socket.destroy();
    if (isUp) break;
    assert.equal(child.exitCode, null);
    await setTimeout(20);
  }
  return () => readFileSync(join(folder, "access.log"), "utf8").match(/^(40\d|5\d\d) .*/gm) ?? [];
}

for (const engine of ["chromium", "firefox"] as const) {
  const skip = needsNginx.skip || (engine === "firefox" && !FIREFOX && "FIREFOX is not set");
  test(`the main paths work behind nginx with TLS and a prefix: ${engine}`, { skip }, async (t) => {
    const port = await freePort();
    const url = `https://127.0.0.1:${port}/tools/ptx/`;
    const daemon = await startDaemon(t, "--public-url", url, "--public-read");
    const failures = await startNginx(
      t,
      port,
      `location /tools/ptx/ { proxy_pass ${daemon.url}; }`,
    );
    const token = daemon.token("write");
    await uploadStory(daemon, token);

    const page = await openPage(t, `${url}#/p/demo?variant=default`, {
      engine,
      ignoreHTTPSErrors: true,
    });
    await page.getByRole("button", { name: "Sign in" }).click();
    await signIn(page, token);
    await shows(page.getByRole("banner"), "write access");
    await region(page, "Open regressions").getByRole("link", { name: "blur<3>" }).click();
    await shows(page.locator("main"), "28 of 64 warps");
    await page.getByRole("button", { name: "Accept" }).click();
    await page.getByLabel("Why is this acceptable?").fill("Meant");
    await page.keyboard.press("Enter");
    await shows(region(page, "Verdict"), /Accepted by write.*Meant/);
    await assertRestores(page);
    await tab(page, "Kernels").click();
    if (engine === "chromium") assert.match(await downloadCsv(page), /scan/);

    await tab(page, "Set up").click();
    await page
      .getByAltText("This project's badge")
      .evaluate((badge: HTMLImageElement) => badge.decode());
    await shows(page.locator("pre"), `${url}api/v1/projects/demo/regressions.atom`);
    assert.deepEqual(failures(), []);
  });
}

test("a static site works from a folder and under a path", needsNginx, async (t) => {
  const daemon = await storyDaemon();
  const site = join(daemon.folder, "site");
  daemon.run("site", "--project", "demo", "--output", site);
  const port = await freePort();
  const failures = await startNginx(t, port, `location /some/where/ { alias ${site}/; }`);
  await openPage(t, `https://127.0.0.1:${port}/some/where/#/p/demo/regressions?variant=default`, {
    ignoreHTTPSErrors: true,
  }).then((page) => shows(page.locator(".rows"), "blur<3>"));
  assert.deepEqual(failures(), []);

  const home = pathToFileURL(join(site, "index.html")).href;
  const page = await openPage(t, home);
  await page.getByLabel("Variant", { exact: true }).selectOption("default");
  await shows(region(page, "Verdict"), "Fail: 1 kernel got worse");
  await region(page, "Open regressions").getByRole("link", { name: "blur<3>" }).click();
  await shows(region(page, "Selected build"), "Registers40 → 69");
  await assertAccessible(page);
  await page.getByRole("link", { name: "See the commit's changes" }).click();
  await shows(page.getByRole("table", { name: "Changes" }), /Fail.*blur<3>/);
  await tab(page, "Kernels").click();
  await page.getByLabel("Search").fill("blur 5");
  await shows(page.locator("h2"), "2 kernels");
  assert.equal(await page.getByRole("button", { name: /CSV|Sign in/ }).count(), 0);
  await page.goto(`${home}#/p/demo/setup`);
  await page
    .getByAltText("This project's badge")
    .evaluate((badge: HTMLImageElement) => badge.decode());
});
