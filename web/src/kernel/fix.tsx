// From a kernel's numbers to its source: the lines that spill, and the commands that tell more.
import { bytes, shellWord } from "../format";
import { webUrl } from "../route";
import type { Series } from "../types";
import { Card } from "../ui/layout";
import { Snippet } from "../ui/snippet";

/** Linked to that line at the build's commit, where the forge is known. */
export function SourceLine({ at }: { at: { file: string; line: number; url?: string | null } }) {
  const href = webUrl(at.url);
  const text = `${at.file}:${at.line}`;
  return href ? (
    <a class="wrap" href={href} target="_blank" rel="noreferrer">
      {text}
    </a>
  ) : (
    <span class="wrap">{text}</span>
  );
}

export function SpillLines({ lines }: Pick<Series, "lines">) {
  if (!lines?.spills.length) return null;
  return (
    <ul aria-label="Lines that spill">
      {lines.spills.map((spill, index) => (
        <li key={index}>
          <SourceLine at={spill} /> spills {bytes(spill.stores)} of stores and {bytes(spill.loads)}{" "}
          of loads{" "}
          {spill.in_loop && <span class="badge warn">{bytes(spill.loop_bytes)} in a loop</span>}
        </li>
      ))}
    </ul>
  );
}

export function Fix({ series }: { series: Series }) {
  const { key, arch, lines } = series;
  if (!key) return null;
  const words = [...(arch ? ["--arch", arch] : []), key].map(shellWord).join(" ");
  return (
    <Card title="In the source">
      <div class="stack tight">
        <SpillLines lines={lines} />
        <div class="chart-grid">
          <Snippet
            label="The lines that spill or hold the most registers"
            text={`ptxtrack explain ${words} build`}
          />
          <Snippet
            label="Try launch bounds, and get the ones that pass"
            text={`ptxtrack tune ${words} build`}
          />
        </div>
        <p class="muted small">
          Run these where the kernel is compiled. <code>build</code> is your build folder, or a
          binary.
        </p>
      </div>
    </Card>
  );
}
