import type { ComponentChildren } from "preact";
import type { Resource } from "../api";
import type { ApiError } from "../error";
import { sentence } from "../format";
import { SignInForm } from "../session";
import type { Verdict } from "../types";
import { Icon } from "./icon";

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <p class="empty-title">{title}</p>
      {children}
    </div>
  );
}

export function Notice({
  tone = "info",
  children,
}: {
  tone?: Verdict | "info";
  children: ComponentChildren;
}) {
  return (
    <div class={`notice ${tone}`}>
      <Icon name={tone} />
      <div>{children}</div>
    </div>
  );
}

export function Notes({ notes }: { notes: string[] }) {
  return (
    <>
      {notes.map((note) => (
        <Notice key={note}>{sentence(note)}</Notice>
      ))}
    </>
  );
}

export function SignInPrompt({ reason }: { reason: string }) {
  return (
    <Empty title="Sign in to see this">
      <p>{reason}</p>
      <SignInForm />
    </Empty>
  );
}

function Failure({ error, retry }: { error: ApiError; retry: () => void }) {
  if (error.status === 403) return <SignInPrompt reason={sentence(error.message)} />;
  const { mayPass } = error;
  return (
    <div role="alert">
      <Notice tone={mayPass ? "fail" : "warn"}>
        {sentence(error.message)} {mayPass && <button onClick={retry}>Try again</button>}
      </Notice>
    </div>
  );
}

/** Shows a request's progress, its failure or its data. Old data dims until the new arrives. */
export function Loaded<T>({
  from,
  children,
}: {
  from: Resource<T>;
  children: (data: T) => ComponentChildren;
}) {
  const failure = from.error && <Failure error={from.error} retry={from.reload} />;
  if (from.data === undefined)
    return (
      failure ?? (
        <div class="loading" role="status" aria-busy="true">
          Loading…
        </div>
      )
    );
  return (
    <div class="stack loaded" aria-busy={from.loading}>
      {failure}
      {children(from.data)}
    </div>
  );
}

const VERDICTS = { pass: "Pass", warn: "Warn", fail: "Fail", none: "Not judged" };

export function VerdictBadge({ verdict }: { verdict: Verdict | null }) {
  const name = verdict ?? "none";
  return (
    <span class={`badge ${name}`}>
      <Icon name={name} />
      {VERDICTS[name]}
    </span>
  );
}

export function VerdictBanner({
  verdict,
  label,
  headline,
  action,
  children,
}: {
  verdict: Verdict | null;
  /** In place of the verdict's name. */
  label?: string;
  headline: string;
  action?: ComponentChildren;
  children: ComponentChildren;
}) {
  const name = verdict ?? "none";
  return (
    <section class={`banner ${name}`} aria-label="Verdict">
      <span class="banner-icon">
        <Icon name={verdict ?? "info"} />
      </span>
      <div class="banner-text">
        <h2>
          {label ?? VERDICTS[name]}: {headline}
        </h2>
        {children}
      </div>
      {action}
    </section>
  );
}
