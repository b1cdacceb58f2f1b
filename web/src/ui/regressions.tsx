import { useState } from "preact/hooks";
import { apiUrl, postJson, projectPath, useAction } from "../api";
import { finding, toolkit, plural, runs, sentence, shellWord, shortCommit } from "../format";
import { KernelName } from "../kernel/name";
import { buildHref, compareHref, kernelHref } from "../route";
import { SignInForm, useCanWrite } from "../session";
import type { Regression } from "../types";
import { BuildLink, External, Time } from "./build";
import { Dialog } from "./layout";
import { Snippet } from "./snippet";
import { Notice, VerdictBadge } from "./states";

interface Triage {
  project: string;
  /** The branch being viewed, which may have merged the one where a regression came in. */
  branch: string;
  onChange: () => void;
}

/** Accepts open regressions, or reopens accepted ones. */
export function TriageButton(
  props: Omit<Triage, "branch"> & { regressions: Regression[]; status: "accepted" | "open" },
) {
  const { project, regressions, status } = props;
  const [asking, setAsking] = useState(false);
  const [note, setNote] = useState("");
  const { busy, error, run } = useAction();
  const canWrite = useCanWrite(project);
  const verb = status === "open" ? "Reopen" : "Accept";

  const save = async () => {
    const body = status === "open" ? { status } : { status, note: note.trim() };
    for (const { id } of regressions)
      await postJson(apiUrl(projectPath(project, "regressions", id)), body);
    setAsking(false);
    props.onChange();
  };
  const failure = error && (
    <span role="alert" class="fail">
      {sentence(error.message)}
    </span>
  );
  const form = (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        run(save);
      }}
    >
      <label class="field">
        <span>Why is this acceptable?</span>
        <input
          required
          autofocus
          pattern=".*\S.*"
          placeholder="Measured faster despite the lower occupancy"
          value={note}
          onInput={(event) => setNote(event.currentTarget.value)}
        />
      </label>
      {failure}
      <button class="primary" disabled={busy}>
        Accept with this note
      </button>
    </form>
  );
  return (
    <>
      <button
        disabled={busy}
        onClick={() => (canWrite && status === "open" ? run(save) : setAsking(true))}
      >
        {regressions.length > 1 ? `${verb} these ${regressions.length}` : verb}
      </button>
      {!asking && failure}
      {asking && (
        <Dialog
          title={`${verb} ${plural(regressions.length, "regression")}`}
          onClose={() => setAsking(false)}
        >
          {canWrite ? form : [<Notice>This needs a token that may write.</Notice>, <SignInForm />]}
        </Dialog>
      )}
    </>
  );
}

function Row({ regression, ...triage }: Triage & { regression: Regression }) {
  const { project, branch } = triage;
  const { status, introduced, fixed, note } = regression;
  const href =
    regression.rule === "diagnostic"
      ? buildHref(project, introduced, { tab: "diagnostics" })
      : kernelHref(project, regression, { ...introduced, branch });
  return (
    <li>
      <div class="row-main">
        <KernelName kernel={regression} href={href}>
          {regression.arch && <span class="badge">{regression.arch}</span>}
          {regression.severity === "warn" && <VerdictBadge verdict="warn" />}
          {status === "accepted" && <span class="badge accepted">Accepted</span>}
        </KernelName>
        <div class="wrap">{finding(regression.message)}</div>
        {note && status !== "open" && <div class="note wrap">{note}</div>}
      </div>
      {fixed ? (
        <span class="nowrap">
          <span class="pass">Fixed in</span> <BuildLink project={project} build={fixed} />
        </span>
      ) : (
        <TriageButton
          {...triage}
          regressions={[regression]}
          status={status === "open" ? "accepted" : "open"}
        />
      )}
    </li>
  );
}

/** Where commits went unbuilt, the one named is only the first known to be bad. */
export function UntestedRange({ regression }: { regression: Regression }) {
  const { untested_commits: untested, last_good: good, introduced, key, arch } = regression;
  if (untested === 0 || !key || !regression.after) return null;
  const words = [...(arch ? ["--arch", arch] : []), key, good.commit, introduced.commit]
    .map(shellWord)
    .join(" ");
  return (
    <details>
      <summary>
        {untested === null ? "Commits" : plural(untested, "commit")} since{" "}
        {shortCommit(good.commit)} {untested === null ? "may have" : "had"} no build: the cause may
        be earlier
      </summary>
      <Snippet
        label="Find the commit, with your build command"
        text={`ptxtrack bisect ${words} -- make`}
      />
    </details>
  );
}

/** Grouped by the build that brought them. */
export function RegressionList({ regressions, ...triage }: Triage & { regressions: Regression[] }) {
  const { project } = triage;
  return (
    <>
      {runs(regressions, ({ introduced }) => introduced.build).map((group) => {
        const [{ introduced, last_good: good, id }] = group;
        const open = group.filter(({ status }) => status === "open");
        return (
          <div key={id} class="group">
            <div class="group-head">
              <BuildLink project={project} build={introduced} />
              <span class="group-title clip">{introduced.subject}</span>
              <span class="muted nowrap">
                <Time time={introduced.time} />
              </span>
              {group[0].toolkit_changed && (
                <span class="badge warn">
                  {toolkit(good.toolkit ?? "?")} → {introduced.toolkit}
                </span>
              )}
              <External url={introduced.commit_url}>Commit</External>
              <a href={compareHref(project, introduced, good)}>Compare</a>
              {open.length > 1 && <TriageButton {...triage} regressions={open} status="accepted" />}
            </div>
            <UntestedRange regression={group[0]} />
            <ul class="rows">
              {group.map((regression) => (
                <Row key={regression.id} {...triage} regression={regression} />
              ))}
            </ul>
          </div>
        );
      })}
    </>
  );
}
