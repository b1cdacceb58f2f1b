// What a profile adds: which one it is, and each kernel's share of the GPU's time.
import { apiUrl, projectPath, useApi } from "../api";
import { age, bytes, count, microseconds, percent, plural, sentence, shortCommit } from "../format";
import { headOf } from "../scope";
import type { Kernels, ProfileUse, Project, Series } from "../types";
import { Card, Table } from "../ui/layout";

export function timeShare(share: number | null | undefined): string {
  return !share ? "none known" : share < 0.005 ? "<1%" : percent(share);
}

export function ProfileNote({ profile }: { profile: ProfileUse | null | undefined }) {
  if (!profile) return null;
  const { commit, gpu, time, builds_behind: behind, matched_share: matched } = profile;
  return (
    <span class="muted small">
      GPU time is from the profile{commit && ` of ${shortCommit(commit)}`}
      {gpu && ` on ${gpu}`}
      {time && `, stored ${age(time)}`}
      {behind > 0 && `, ${plural(behind, "build")} back`}.
      {matched < 0.995 && ` These kernels account for ${percent(matched)} of it.`}
      {profile.missing && ` ${sentence(profile.missing)}`}
    </span>
  );
}

/** A kernel's share of GPU time in the branch's latest build, if that has a profile. */
export function GpuTime({ project, series }: { project: Project; series: Series }) {
  const { key, arch, source, configuration } = series;
  const params = { commit: headOf(project)?.commit, variant: project.variant, search: key, arch };
  const { data, loading } = useApi<Kernels>(
    key ? apiUrl(projectPath(project.name, "kernels"), params) : null,
  );
  const kernel = data?.kernels.find(
    (it) => it.source == source && it.configuration == configuration,
  );
  if (loading || !kernel?.time_share) return null;
  return (
    <span>
      <strong>{timeShare(kernel.time_share)} of GPU time</strong>{" "}
      <ProfileNote profile={data?.profile} />
    </span>
  );
}

/** Every shape that the newest profile saw the kernel launched in. */
export function LaunchShapes({ series }: { series: Series }) {
  const { launches, launches_commit: commit } = series;
  if (launches.length === 0) return null;
  const total = launches.reduce((sum, launch) => sum + launch.total_ns, 0);
  return (
    <Card
      title="Profiled launches"
      flush
      aside={commit && <span class="muted small">In {shortCommit(commit)}</span>}
    >
      <Table label="Launch shapes">
        <thead>
          <tr>
            {[
              "Grid (blocks)",
              "Block (threads)",
              "Dynamic smem",
              "Launches",
              "Mean time",
              "Share of its time",
            ].map((label) => (
              <th key={label} class="number">
                {label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {launches.map((launch, index) => (
            <tr key={index}>
              <td class="number">{count(launch.grid_blocks)}</td>
              <td class="number">{count(launch.block_size)}</td>
              <td class="number">{bytes(launch.dynamic_smem)}</td>
              <td class="number">{count(launch.count)}</td>
              <td class="number">{microseconds(launch.mean_ns ? launch.mean_ns / 1000 : null)}</td>
              <td class="number">{timeShare(launch.total_ns / total)}</td>
            </tr>
          ))}
        </tbody>
      </Table>
    </Card>
  );
}
