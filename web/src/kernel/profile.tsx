// What a profile adds: which one it is, and each kernel's share of the GPU's time.
import { age, percent, plural, shortCommit } from "../format";
import type { ProfileUse } from "../types";

export function timeShare(share: number | null | undefined): string {
  return !share ? "not launched" : share < 0.005 ? "<1%" : percent(share);
}

export function ProfileNote({ profile }: { profile: ProfileUse | null | undefined }) {
  if (!profile) return null;
  const { commit, gpu, time, builds_behind: behind } = profile;
  return (
    <span class="muted small">
      GPU time is from the profile{commit && ` of ${shortCommit(commit)}`}
      {gpu && ` on ${gpu}`}
      {time && `, stored ${age(time)}`}
      {behind > 0 && `, ${plural(behind, "build")} back`}.
    </span>
  );
}
