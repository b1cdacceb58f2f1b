// The files that `ptxtrack site` writes: answers of the API, as scripts, since a page that is
// opened from a folder may fetch nothing else.
import type { BuildName, Query } from "../route";

interface Entry {
  operation: string;
  params: Query;
  file: string;
}

declare global {
  interface Window {
    ptxtrackSite?: { project: string; written: string; answers: Entry[] };
    ptxtrackAnswer?: (answer: unknown) => void;
  }
}

export const site = window.ptxtrackSite;

/** Controls that need a server are drawn only where this holds. */
export const hasServer = site === undefined;

function entryName(operation: string, params: Query): string {
  const given = Object.entries(params).filter(([, value]) => value !== undefined);
  return JSON.stringify([operation, given.sort()]);
}

const files = new Map(site?.answers.map((it) => [entryName(it.operation, it.params), it.file]));

export function siteFile(operation: string, params: Query): string | undefined {
  return files.get(entryName(operation, params));
}

const answers = new WeakMap<Element, unknown>();
window.ptxtrackAnswer = (answer) => {
  if (document.currentScript) answers.set(document.currentScript, answer);
};

const loads = new Map<string, Promise<unknown>>();

/** Gives undefined if the file is missing or damaged. */
export function loadAnswer(file: string): Promise<unknown> {
  const load =
    loads.get(file) ??
    new Promise((resolve) => {
      const script = document.createElement("script");
      script.src = file;
      script.onload = script.onerror = () => {
        if (!answers.has(script)) loads.delete(file);
        resolve(answers.get(script));
        script.remove();
      };
      document.head.append(script);
    });
  loads.set(file, load);
  return load;
}

/** Whether there is an answer about this build. A static site holds only some. */
export function canAsk(
  operation: "build" | "kernels" | "check",
  build: BuildName,
  base?: BuildName,
): boolean {
  const params = {
    commit: build.commit,
    variant: build.variant,
    base: base?.commit,
    base_variant: base?.variant,
  };
  return hasServer || siteFile(operation, params) !== undefined;
}
