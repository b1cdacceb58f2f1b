// What tells a family's members apart: template arguments, or a JIT kernel's configuration.
import { distinct } from "../format";
import type { Identity } from "../types";

export interface Setting {
  label: string;
  of: (kernel: Identity) => string | undefined;
}

function templateArguments({ name }: Identity): string[] {
  const found = [""];
  let depth = 0;
  for (const letter of /<(.*)>/.exec(name)?.[1] ?? "") {
    depth += Number("<({[".includes(letter)) - Number(">)}]".includes(letter));
    if (letter === "," && depth === 0) found.push("");
    else found.push(`${found.pop() ?? ""}${letter}`);
  }
  return found.map((argument) => argument.trim()).filter(Boolean);
}

function settingsOf(kernel: Identity): Map<string, string> {
  const configured = [...(kernel.configuration ?? "").matchAll(/(\w+)=([^\s,]+)/g)];
  return new Map([
    ...templateArguments(kernel).map((value, index) => [`Argument ${index + 1}`, value] as const),
    ...configured.map(([, name = "", value = ""]) => [name, value] as const),
  ]);
}

/** Those in which the kernels differ. */
export function varyingSettings(kernels: Identity[]): Setting[] {
  const all = new Map(kernels.map((kernel) => [kernel, settingsOf(kernel)]));
  return distinct([...all.values()].flatMap((settings) => [...settings.keys()]))
    .map((label): Setting => ({ label, of: (kernel) => all.get(kernel)?.get(label) }))
    .filter(({ of }) => new Set(kernels.map(of)).size > 1);
}
