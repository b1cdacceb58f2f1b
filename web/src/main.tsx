import "uplot/dist/uPlot.min.css";
import "./style/base.css";
import "./style/controls.css";
import "./style/layout.css";
import "./style/data.css";
import { render, type ComponentChildren } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { apiUrl, projectPath, storedToken, useApi, useIsLockedOut } from "./api";
import { WithMetrics } from "./kernel/metrics";
import { BuildPage } from "./pages/build";
import { BuildsPage, LatestBuildPage } from "./pages/builds";
import { CalculatorPage } from "./pages/calculator";
import { ComparePage } from "./pages/compare";
import { KernelPage } from "./pages/kernel";
import { FamilyPage } from "./pages/family";
import { LogPage } from "./pages/log";
import { OverviewPage } from "./pages/overview";
import { ProjectsPage } from "./pages/projects";
import { RegressionsPage } from "./pages/regressions";
import { SetupPage } from "./pages/setup";
import { SizesPage } from "./pages/sizes";
import type { Input } from "./read/inputs";
import { href, pick, usePinned, useRoute, type Route } from "./route";
import { scopeOf, type ProjectView } from "./scope";
import { SessionContext } from "./session";
import { hasServer, siteIndex } from "./site/files";
import { Nearest } from "./site/nearest";
import { ThemeContext, useTheme } from "./theme";
import type { Project, Session } from "./types";
import { Header } from "./ui/header";
import { PageHead } from "./ui/layout";
import { Loaded, Notice, SignInPrompt } from "./ui/states";
import { TriageProvider } from "./ui/triage";

const REVOKED =
  "Your token was revoked, or this server does not know it. Sign out, or give another.";

function NotFound() {
  return <PageHead title="No such page" detail={<a href={href([])}>Go to the projects</a>} />;
}

function Section(view: ProjectView) {
  const [, , section, item] = view.path;
  const isAboutBranch = !["builds", "build", "family", "compare"].includes(section ?? "");
  usePinned(view, isAboutBranch && !view.loading && scopeOf(view.project));
  switch (section) {
    case undefined:
      return <OverviewPage {...view} />;
    case "regressions":
      return <RegressionsPage {...view} />;
    case "builds":
      return <BuildsPage {...view} />;
    case "build":
      return item ? <BuildPage {...view} commit={item} /> : <LatestBuildPage {...view} />;
    case "kernel":
      return item ? <KernelPage {...view} pattern={item} /> : <LatestBuildPage {...view} />;
    case "family":
      return item ? <FamilyPage {...view} family={item} /> : <LatestBuildPage {...view} />;
    case "sizes":
      return <SizesPage {...view} />;
    case "compare":
      return <ComparePage {...view} />;
    case "setup":
      return <SetupPage {...view} />;
    default:
      return <NotFound />;
  }
}

function ProjectPage({ name, route }: { name: string; route: Route }) {
  const found = useApi<Project>(apiUrl(projectPath(name), pick(route.query, "branch", "variant")));
  return (
    <WithMetrics>
      <Loaded from={found}>
        {(project) => (
          <TriageProvider project={project}>
            <Section {...route} project={project} loading={found.loading} />
          </TriageProvider>
        )}
      </Loaded>
    </WithMetrics>
  );
}

/** One page's lifetime: it starts at the top, with the focus, and a crash ends only it. */
function Main({ arrived, children }: { arrived: boolean; children: ComponentChildren }) {
  const [crash] = useErrorBoundary(reportError) as [unknown, unknown];
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (!arrived) return;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  return (
    <main ref={main} class="stack" tabIndex={-1}>
      {crash ? (
        <Notice tone="fail">This page could not be shown. Try reloading it.</Notice>
      ) : (
        children
      )}
    </main>
  );
}

function Dashboard({ restart }: { restart: () => void }) {
  const route = useRoute();
  const [theme, toggleTheme] = useTheme();
  const [inputs, setInputs] = useState<Input[]>([]);
  const isLockedOut = useIsLockedOut();
  const site = siteIndex();
  const caller = useApi<Session>(hasServer ? apiUrl("session") : null);
  const isRevoked = isLockedOut && storedToken() !== null;
  const session = isRevoked ? undefined : caller.data;
  const firstRoute = useRef(route.path);
  const [root, name] = route.path;

  useLayoutEffect(() => {
    if (site && root === undefined) location.replace(href(["p", site.project]));
  }, [route]);

  const page = () => {
    if (isLockedOut) return <SignInPrompt reason={isRevoked ? REVOKED : "It needs a token."} />;
    if (root === "p" && name) {
      const shown = <ProjectPage name={name} route={route} />;
      return site ? (
        <Nearest project={name} route={route}>
          {shown}
        </Nearest>
      ) : (
        shown
      );
    }
    if (site) return root && <NotFound />;
    if (root === undefined) return <ProjectsPage />;
    if (root === "calculator") return <CalculatorPage query={route.query} />;
    if (root === "log")
      return (
        <WithMetrics>
          <LogPage query={route.query} inputs={inputs} onInputs={setInputs} />
        </WithMetrics>
      );
    return <NotFound />;
  };
  return (
    <SessionContext.Provider value={{ session, isRevoked, restart }}>
      <ThemeContext.Provider value={theme}>
        <Header route={route} onTheme={toggleTheme} />
        <Main key={href(route.path)} arrived={route.path !== firstRoute.current}>
          {page()}
        </Main>
      </ThemeContext.Provider>
    </SessionContext.Provider>
  );
}

function App() {
  const [restarts, setRestarts] = useState(0);
  return <Dashboard key={restarts} restart={() => setRestarts(restarts + 1)} />;
}

render(<App />, document.body);
