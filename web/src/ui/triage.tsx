// Accepting and reopening. The dialog and the undo live above the page, so no refresh takes them.
import { createContext, type ComponentChildren } from "preact";
import { useContext, useState } from "preact/hooks";
import { apiUrl, postJson, projectPath, reloadAll, useAction } from "../api";
import type { ApiError } from "../error";
import { moment, plural, sentence } from "../format";
import { SignInForm, useCanWrite } from "../session";
import { hasServer } from "../site/files";
import type { Project, Regression, Results } from "../types";
import { Icon } from "./icon";
import { Dialog } from "./layout";
import { Notice } from "./states";

type Status = "accepted" | "open";

/** `regressions` are as on the screen. The server refuses if someone has decided on one since. */
interface Step {
  regressions: Regression[];
  /** The branch that they came in on, if the one on the screen only inherits them. */
  origin?: string;
  from: Status;
  status: Status | "undo";
  note?: string;
}

const OTHER = { open: "accepted", accepted: "open" } as const;
const VERBS = { accepted: "Accept", open: "Reopen" };
const DONE = { accepted: "Accepted", open: "Reopened", undo: "Restored" };

const TriageContext = createContext<(regressions: Regression[], from: Status) => void>(
  () => undefined,
);

/** Notes not yet stored, by each regression's id. They outlast a closed dialog, and a group that shrinks. */
const drafts = new Map<string, string>();

function describe({ regressions, origin }: Step): string {
  return plural(regressions.length, "regression") + (origin ? ` on ${origin}` : "");
}

function Refusal({ error }: { error: ApiError }) {
  return (
    <p role="alert" class="fail wrap">
      {error.mayPass
        ? "The server did not confirm this. It stores all of it or none, and the page shows which once it answers again."
        : sentence(error.message)}
    </p>
  );
}

function NoteForm(props: { step: Step; busy: boolean; onSubmit: (step: Step) => void }) {
  const { step } = props;
  const [note, setNote] = useState(
    step.regressions.map(({ id }) => drafts.get(id)).find(Boolean) ?? "",
  );
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        props.onSubmit({ ...step, note: note.trim() });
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
          onInput={({ currentTarget: { value } }) => {
            for (const { id } of step.regressions) drafts.set(id, value);
            setNote(value);
          }}
        />
      </label>
      <button class="primary" disabled={props.busy}>
        Accept with this note
      </button>
    </form>
  );
}

export function TriageProvider({
  project,
  children,
}: {
  project: Project;
  children: ComponentChildren;
}) {
  const [asking, setAsking] = useState<Step>();
  const [done, setDone] = useState<Step>();
  const { busy, error, run, forget } = useAction();
  const canWrite = useCanWrite(project.name);

  const save = (step: Step) =>
    run(async () => {
      setDone(undefined);
      const { regressions, from, status, note } = step;
      const answer = await postJson<Results["triage"]>(
        apiUrl(projectPath(project.name, "triage")),
        {
          ids: regressions.map(({ id }) => id),
          revisions: regressions.map(({ revision }) => String(revision)),
          branch: step.origin ?? project.branch,
          from,
          status,
          note,
        },
      ).finally(reloadAll);
      for (const { id } of regressions) drafts.delete(id);
      setAsking(undefined);
      setDone({ ...step, regressions: answer.regressions });
    });
  const begin = (regressions: Regression[], from: Status) => {
    const step = {
      regressions: [...new Map(regressions.map((it) => [it.id, it])).values()],
      origin: regressions[0]?.inherited_from ?? undefined,
      from,
      status: OTHER[from],
    };
    if (busy) return;
    forget();
    if (canWrite && step.status === "open") save(step);
    else setAsking(step);
  };
  const dismiss = () => {
    forget();
    setAsking(undefined);
    setDone(undefined);
  };
  return (
    <TriageContext.Provider value={begin}>
      {children}
      {asking && (
        <Dialog title={`${VERBS[OTHER[asking.from]]} ${describe(asking)}`} onClose={dismiss}>
          {error && <Refusal error={error} />}
          {asking.origin && (
            <Notice tone="warn">
              This came in on {asking.origin}, so the decision holds there and on every branch that
              starts from it.
            </Notice>
          )}
          {canWrite && error?.status !== 401 ? (
            <NoteForm step={asking} busy={busy} onSubmit={save} />
          ) : (
            [<Notice>This needs a token that may write.</Notice>, <SignInForm />]
          )}
        </Dialog>
      )}
      {!asking && (done ?? error) && (
        <div class="toast" role="status">
          {error && <Refusal error={error} />}
          {done && `${DONE[done.status]} ${describe(done)}.`}
          {done && done.status !== "undo" && (
            <button
              onClick={() =>
                save({ ...done, from: OTHER[done.from], status: "undo", note: undefined })
              }
            >
              Undo
            </button>
          )}
          <button class="quiet" aria-label="Dismiss" onClick={dismiss}>
            <Icon name="fail" />
          </button>
        </div>
      )}
    </TriageContext.Provider>
  );
}

/** Accepts those that are open, or else reopens those that are accepted. */
export function TriageButton({ regressions }: { regressions: Regression[] }) {
  const begin = useContext(TriageContext);
  const from = regressions.some(({ status }) => status === "open") ? "open" : "accepted";
  const chosen = regressions.filter(({ status }) => status === from);
  if (!hasServer || chosen.length === 0) return null;
  // The second click of a double click may land on the row that has moved up in the meantime.
  return (
    <button onClick={({ detail: clicks }) => clicks < 2 && begin(chosen, from)}>
      {VERBS[OTHER[from]]}
      {chosen.length > 1 && ` these ${chosen.length}`}
    </button>
  );
}

/** Everything that was said of a regression, oldest first. */
export function Trail({ regression: { trail } }: { regression: Regression }) {
  if (trail.length === 0) return null;
  return (
    <ul class="note wrap" aria-label="Notes">
      {trail.map(({ time, status, author, note }, index) => (
        <li key={index}>
          <span class="small">
            {DONE[status]}
            {author && ` by ${author}`}
            {time && `, ${moment(time)}`}
          </span>
          {note && `: ${note}`}
        </li>
      ))}
    </ul>
  );
}
