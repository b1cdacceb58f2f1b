import { useContext } from "preact/hooks";
import { apiUrl, projectPath } from "../api";
import { shellWord } from "../format";
import { href, serverUrl } from "../route";
import { IfBuilt, scopeOf, ScopeSelectors, type ProjectView } from "../scope";
import { SessionContext } from "../session";
import { hasServer, siteFile } from "../site/files";
import { QuerySelect } from "../ui/controls";
import { Card, PageHead } from "../ui/layout";
import { Snippet } from "../ui/snippet";
import { Notice } from "../ui/states";

export function UploadCommands({ project, variant }: { project: string; variant?: string }) {
  const { session } = useContext(SessionContext);
  const needsToken = session && (session.signed_in || !["write", "admin"].includes(session.access));
  const server = serverUrl();
  const named = variant === "default" ? undefined : variant;
  const options = Object.entries({ server, project, variant: named }).flatMap(([name, value]) =>
    value ? `--${name} ${shellWord(value)}` : [],
  );
  const curl = [
    "curl --fail-with-body --data-binary @build.log",
    needsToken && '-H "Authorization: Bearer $PTXTRACK_TOKEN"',
    '--url-query "commit=$(git rev-parse HEAD)"',
    '--url-query "branch=$(git branch --show-current)"',
    shellWord(`${server}/${apiUrl(projectPath(project, "builds"), { variant: named })}`),
  ];
  return (
    <div class="stack">
      <Snippet
        label="In your repository, after a build: its folder, or any binary"
        text={`ptxtrack ingest ${options.join(" ")} build`}
      />
      <Snippet
        label="Or around your build command, which adds the compiler's diagnostics"
        text={`ptxtrack run ${options.join(" ")} -- make -j16`}
      />
      <Snippet
        label="Or with curl 7.87 or later and the log of a whole build, compiled with -Xptxas=-v"
        text={curl.filter(Boolean).join(" \\\n  ")}
      />
      {needsToken && (
        <p class="muted">
          All three read a token that may write from <code>PTXTRACK_TOKEN</code>.
        </p>
      )}
    </div>
  );
}

export function SetupPage(view: ProjectView) {
  const { project, query } = view;
  const { session } = useContext(SessionContext);
  const scope = scopeOf(project);
  const canCoverAll = hasServer || project.branch === project.default_branch;
  const coversAll = canCoverAll && query.covers !== "variant";
  const isPlain = project.branch === project.default_branch;
  const covered = coversAll ? { branch: isPlain ? undefined : project.branch } : scope;
  const badge =
    siteFile("badge", covered) ?? apiUrl(projectPath(project.name, "badge.svg"), covered);
  const feed =
    siteFile("feed", covered) ?? apiUrl(projectPath(project.name, "regressions.atom"), covered);
  // An image or a link carries no token.
  const canOpen = !hasServer || (session && !(session.private && session.signed_in));
  const absolute = (relative: string) => `${serverUrl()}/${relative}`;
  const overview = absolute(href(["p", project.name], covered));
  return (
    <>
      <PageHead title="Set up">
        <ScopeSelectors {...view} />
        {canCoverAll && (
          <QuerySelect
            label="Badge and feed of"
            query={query}
            name="covers"
            none="All variants"
            options={[["variant", "This variant"]]}
          />
        )}
      </PageHead>
      {session?.private && (
        <Notice tone="warn">
          Others need a token to see the badge and the feed, unless ptxtrackd runs with{" "}
          <code>--public-read</code>. A feed reader gives the token as its password.
        </Notice>
      )}
      <IfBuilt project={project}>
        <Card title="Badge" aside={canOpen && <img src={badge} alt="This project's badge" />}>
          <div class="stack">
            <Snippet label="Markdown" text={`[![ptxtrack](<${absolute(badge)}>)](<${overview}>)`} />
            <Snippet label="Image address" text={absolute(badge)} />
          </div>
        </Card>
        <Card title="Feed of regressions" aside={canOpen && <a href={feed}>Open the feed</a>}>
          <Snippet label="Atom, for a feed reader or a chat channel" text={absolute(feed)} />
        </Card>
      </IfBuilt>
      {hasServer && (
        <Card title="Send a build">
          <UploadCommands project={project.name} variant={project.variant} />
        </Card>
      )}
    </>
  );
}
