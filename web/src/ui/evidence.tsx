// The two questions beside a verdict: which kernels' code changed, and whether they got slower.
import { count, plural, ratioChange } from "../format";
import type { ProfileUse, Summary } from "../types";

export function CodeSummary({ summary }: { summary: Summary }) {
  const { same_code: same, changed_code: changed, unknown_code: unknown } = summary;
  if (same + changed === 0) return unknown > 0 && <>The kernels' code was not seen.</>;
  return (
    <>
      The code of <strong>{plural(changed, "kernel")}</strong> changed, and that of {count(same)} is
      the same.
      {unknown > 0 && ` That of ${count(unknown)} was not seen.`}
    </>
  );
}

/** A measured change of time, with the interval that the true one lies in. */
export function TimeRatio({
  ratio,
  low,
  high,
}: {
  ratio?: number;
  low?: number | null;
  high?: number | null;
}) {
  if (ratio === undefined) return null;
  return (
    <span class="nowrap">
      {ratioChange(ratio)}
      {low != null && high != null && ` (${ratioChange(low)} to ${ratioChange(high)})`}
    </span>
  );
}

export function TimeSummary({
  summary,
  profile,
}: {
  summary: Summary;
  profile?: ProfileUse | null;
}) {
  if (!summary.measured) return <>Nothing was timed.</>;
  return (
    <>
      {plural(summary.measured, "kernel")} timed
      {profile?.measurement && (
        <>
          ; total GPU time <TimeRatio {...profile.measurement} />
        </>
      )}
      .
    </>
  );
}
