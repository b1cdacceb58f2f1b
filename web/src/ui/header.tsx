import { useContext, useState } from "preact/hooks";
import { forgetToken, storedToken } from "../api";
import { age } from "../format";
import { href, launchOf, pick, type Route } from "../route";
import { SessionContext, SignInForm } from "../session";
import { hasServer, siteIndex } from "../site/files";
import { ThemeContext } from "../theme";
import type { Session } from "../types";
import { Icon } from "./icon";
import { Dialog } from "./layout";

/** Each tab's label, the page it leads to, and any other page that belongs to it. */
const TABS: [string, ...string[]][] = [
  ["Overview"],
  ["Regressions", "regressions"],
  ["Kernels", "build", "kernel", "family"],
  ["Code size", "sizes"],
  ["Builds", "builds"],
  ["Compare", "compare"],
  ["Set up", "setup"],
];

function describe({ name, access, project }: Session): string {
  return `${name ?? "Token"}: ${access} access${project === null ? "" : ` to ${project}`}`;
}

function Account() {
  const { session, isRevoked, restart } = useContext(SessionContext);
  const [asking, setAsking] = useState(false);
  const signOut = () => {
    forgetToken();
    restart();
  };
  const site = siteIndex();
  if (site) return <span class="muted small nowrap">Written {age(site.written)}</span>;
  if (storedToken() !== null)
    return (
      <>
        {isRevoked && <span class="badge fail">Token revoked</span>}
        {session && (
          <span class="muted small clip account" title={describe(session)}>
            {describe(session)}
          </span>
        )}
        <button onClick={signOut}>Sign out</button>
      </>
    );
  if (session?.access === "admin") return null;
  return (
    <>
      {session && session.access !== "none" && (
        <button onClick={() => setAsking(true)}>Sign in</button>
      )}
      {asking && (
        <Dialog title="Sign in" onClose={() => setAsking(false)}>
          <SignInForm />
        </Dialog>
      )}
    </>
  );
}

export function Header({ route, onTheme }: { route: Route; onTheme: () => void }) {
  const theme = useContext(ThemeContext);
  const [root, name, section] = route.path;
  const project = root === "p" ? name : undefined;
  const scope = pick(route.query, "branch", "variant");
  const current = (is: boolean) => (is ? "page" : undefined);
  return (
    <header class="top">
      <button class="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the content
      </button>
      <div class="brand">
        <a class="line bare" href={href([])}>
          <img src="icon.svg" alt="" width={22} height={22} /> ptxtrack
        </a>
        {project !== undefined && <span class="clip project">{project}</span>}
      </div>
      {project !== undefined && (
        <nav class="tabs" aria-label="Project">
          {TABS.map(([label, ...pages]) => (
            <a
              key={label}
              href={href(["p", project, ...pages.slice(0, 1)], {
                ...scope,
                ...(pages.includes("kernel") && launchOf(route.query)),
              })}
              aria-current={current(section ? pages.includes(section) : pages.length === 0)}
            >
              {label}
            </a>
          ))}
        </nav>
      )}
      <span class="spacer" />
      {hasServer && (
        <nav class="tabs tools" aria-label="Tools">
          <a href={href(["calculator"])} aria-current={current(root === "calculator")}>
            Calculator
          </a>
          <a href={href(["log"])} aria-current={current(root === "log")}>
            Read a file
          </a>
        </nav>
      )}
      <div class="line">
        <button
          class="quiet"
          aria-label="Dark theme"
          aria-pressed={theme === "dark"}
          onClick={onTheme}
        >
          <Icon name="theme" />
        </button>
        <Account />
      </div>
    </header>
  );
}
