// From a kernel's numbers to its source: the lines that spill, and the commands that tell more.
import { bytes } from "../format";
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

const PURPOSES = [
  ["explain", "The lines that cost the most"],
  ["tune", "Try launch bounds, and get the ones that pass"],
] as const;

/** The server offers only the commands that can work. */
export function Fix({ series: { lines, commands } }: { series: Series }) {
  const offered = PURPOSES.flatMap(([name, label]) => {
    const text = commands[name];
    return text ? <Snippet key={name} label={label} text={text} /> : [];
  });
  if (offered.length === 0 && !lines?.spills.length) return null;
  return (
    <Card title="In the source">
      <div class="stack tight">
        <SpillLines lines={lines} />
        {offered.length > 0 && (
          <>
            <div class="chart-grid">{offered}</div>
            <p class="muted small">
              Run these in the checkout where the kernel is compiled. Tuning needs code with PTX, or
              a build through <code>ptxtrack cc</code>.
            </p>
          </>
        )}
      </div>
    </Card>
  );
}
