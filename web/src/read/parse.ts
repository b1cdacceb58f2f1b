// Has the server read each input, and joins what it finds.
import { apiUrl, request } from "../api";
import { asApiError } from "../error";
import type { Query } from "../route";
import type { Diagnostic, Kernel, Parsed } from "../types";
import type { Input } from "./inputs";

export interface Reading {
  kernels: Kernel[];
  functions: Kernel[];
  diagnostics: Diagnostic[];
  incompleteCount: number;
  notes: string[];
  /** Why an input's kernels are missing, or some of them. */
  problems: { tone: "warn" | "fail"; text: string }[];
}

async function parse({ name, contents }: Input, launch: Query, signal: AbortSignal) {
  const headers = { "Content-Type": "application/octet-stream" };
  const init = { method: "POST", body: await contents(), headers, signal };
  return request<Parsed>(apiUrl("parse", { name, ...launch }), init);
}

/** One input that cannot be read does not hide the others. */
export async function readInputs(inputs: Input[], launch: Query, signal: AbortSignal) {
  const answers: Parsed[] = [];
  const problems: Reading["problems"] = [];
  for (const input of inputs) {
    const named = (text: string) => (text.includes(input.name) ? text : `${input.name}: ${text}`);
    try {
      const parsed = await parse(input, launch, signal);
      const { hint, failed } = parsed;
      const text = hint ?? (failed && "the compiler failed, so kernels may be missing");
      if (text) problems.push({ tone: failed ? "fail" : "warn", text: named(text) });
      answers.push(parsed);
    } catch (failure) {
      const error = asApiError(failure);
      if (inputs.length === 1 || error.status === 401 || signal.aborted) throw error;
      problems.push({ tone: "fail", text: named(error.message) });
    }
  }
  return {
    kernels: answers.flatMap(({ kernels = [] }) => kernels),
    functions: answers.flatMap(({ functions = [] }) => functions),
    diagnostics: answers.flatMap(({ diagnostics = [] }) => diagnostics),
    incompleteCount: answers.flatMap(({ incomplete = [] }) => incomplete).length,
    notes: [...new Set(answers.flatMap(({ notes }) => notes))],
    problems,
  } satisfies Reading;
}
