import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { ApiError, asApiError } from "./error";
import { queryString, serverUrl, type Params } from "./route";
import { answerFromSite } from "./site/answer";
import { hasServer, renewIndex, siteIndex } from "./site/files";

// Servers behind one proxy share an origin, and must not be sent each other's tokens.
const TOKEN_KEY = `ptxtrack token ${serverUrl()}`;

export function storedToken(): string | null {
  if (!hasServer) return null;
  return sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY);
}

export function forgetToken(): void {
  sessionStorage.removeItem(TOKEN_KEY);
  localStorage.removeItem(TOKEN_KEY);
}

export function storeToken(token: string, remember: boolean): void {
  forgetToken();
  (remember ? localStorage : sessionStorage).setItem(TOKEN_KEY, token);
}

export function projectPath(project: string, ...rest: string[]): string {
  return ["projects", project, ...rest].map(encodeURIComponent).join("/");
}

export function apiUrl(path: string, params: Params = {}): string {
  return `api/v1/${path}${queryString(params)}`;
}

/** The server names a parameter as programs spell it. People know it by its field's label. */
const FIELD_NAMES: Partial<Record<string, string>> = {
  block_size: "block size",
  dynamic_smem: "dynamic shared memory",
  smem: "static shared memory",
  max_threads: "launch bounds",
  local_memory: "local memory",
};

async function problemOf(response: Response): Promise<ApiError> {
  const isProblem = response.headers.get("Content-Type")?.startsWith("application/problem+json");
  const problem = isProblem ? ((await response.json()) as { detail?: string }) : {};
  const message = problem.detail ?? `The server answered with status ${response.status}.`;
  return new ApiError(
    message.replace(/^\w+(?= must )/, (name) => FIELD_NAMES[name] ?? name),
    response.status,
  );
}

async function send(url: string, init: RequestInit = {}, token = storedToken()): Promise<Response> {
  const headers = new Headers(init.headers);
  if (token !== null) headers.set("Authorization", `Bearer ${token}`);
  const response = await fetch(url, { ...init, headers }).catch(() => {
    throw new ApiError("The server did not answer. Check that ptxtrackd is running.", 0);
  });
  if (!response.ok) throw await problemOf(response);
  return response;
}

/** A site that is rewritten loses the files that an open page knows of. */
async function askSite(url: string): Promise<unknown> {
  const index = siteIndex();
  try {
    return await answerFromSite(url);
  } catch (error) {
    if (!asApiError(error).mayPass) throw error;
    if (await renewIndex()) reloadAll();
    if (siteIndex() === index) throw error;
    return answerFromSite(url);
  }
}

export async function request<T>(url: string, init?: RequestInit, token?: string): Promise<T> {
  if (!hasServer) return (await askSite(url)) as T;
  return (await (await send(url, init, token)).json()) as T;
}

export function postJson<T>(url: string, body: object): Promise<T> {
  const headers = { "Content-Type": "application/json" };
  return request(url, { method: "POST", headers, body: JSON.stringify(body) });
}

/** A plain link could not carry the token. */
export async function download(url: string, fileName: string): Promise<void> {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await send(url)).blob());
  link.download = fileName;
  link.click();
  URL.revokeObjectURL(link.href);
}

export interface Resource<T> {
  url: string | null;
  /** While `loading`, the answer to the request before. A failed reload keeps the last one. */
  data?: T;
  error?: ApiError;
  loading: boolean;
  reload: () => void;
}

const reloads = new Set<() => void>();

/** Asks again for everything on the page together, so that its parts stay of one moment. */
export function reloadAll(): void {
  for (const reload of reloads) reload();
}

const lockOuts = new Set<() => void>();

/** Whether the server has asked for a token. Then all of a page's requests fail alike. */
export function useIsLockedOut(): boolean {
  const [isLockedOut, setLockedOut] = useState(false);
  useLayoutEffect(() => {
    const lockOut = () => setLockedOut(true);
    lockOuts.add(lockOut);
    return () => void lockOuts.delete(lockOut);
  }, []);
  return isLockedOut;
}

/** Calls `load` whenever `url` or `subject` changes. A null `url` asks for nothing. */
export function useResource<T>(
  url: string | null,
  subject: unknown,
  load: (url: string, signal: AbortSignal) => Promise<T>,
): Resource<T> {
  const [attempt, setAttempt] = useState(0);
  const [answer, setAnswer] = useState<{
    url?: string;
    subject?: unknown;
    data?: T;
    error?: ApiError;
  }>({});
  const reload = () => setAttempt((count) => count + 1);
  useEffect(() => {
    if (url === null) return;
    reloads.add(reload);
    const control = new AbortController();
    load(url, control.signal)
      .then(
        (data) => ({ data, error: undefined }),
        (error: unknown) => ({ error: asApiError(error) }),
      )
      .then((outcome) => {
        if (control.signal.aborted) return;
        if (outcome.error?.status === 401) for (const lockOut of lockOuts) lockOut();
        setAnswer((old) => {
          const data = old.url === url && old.subject === subject ? old.data : undefined;
          return { url, subject, data, ...outcome };
        });
      }, reportError);
    return () => {
      reloads.delete(reload);
      control.abort();
    };
  }, [url, subject, attempt]);

  if (url === null) return { url, loading: false, reload };
  const loading = answer.url !== url || answer.subject !== subject;
  return { url, data: answer.data, error: loading ? undefined : answer.error, loading, reload };
}

export function useApi<T>(url: string | null): Resource<T> {
  return useResource(url, undefined, (address, signal) => request<T>(address, { signal }));
}

/** Keeps a page that is left open current. */
export function useRefresh(seconds: number): void {
  useEffect(() => {
    const timer = setInterval(() => {
      if (document.hidden) return;
      if (hasServer) reloadAll();
      else void renewIndex().then((isRewritten) => isRewritten && reloadAll());
    }, seconds * 1000);
    return () => clearInterval(timer);
  }, [seconds]);
}

/** Runs what a button asks for, and keeps its progress and its failure for display. */
export function useAction() {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<ApiError>();
  const run = (action: () => Promise<void>) => {
    setBusy(true);
    setError(undefined);
    action()
      .catch((failure: unknown) => setError(asApiError(failure)))
      .finally(() => setBusy(false));
  };
  return { busy, error, run, forget: () => setError(undefined) };
}
