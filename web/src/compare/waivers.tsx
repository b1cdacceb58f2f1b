import { distinct, plural } from "../format";
import { Snippet } from "../ui/snippet";

/** Those of the rows on the screen, so that one kernel can be waived without the rest. */
export function Waivers({ of }: { of: { waiver?: string | null }[] }) {
  const waivers = distinct(of.map(({ waiver }) => waiver?.trim()));
  if (waivers.length === 0) return null;
  return (
    <details class="waivers">
      <summary>
        Intended? Show the {plural(waivers.length, "waiver")} that would accept this
      </summary>
      <Snippet label="Add to the policy file, with your reason" text={waivers.join("\n\n")} />
    </details>
  );
}
