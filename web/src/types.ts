// The JSON of ptxtrackd's API. `npm run types` generates it from the OpenAPI document.
import type { Build, Occupancy, Results, Verdict } from "../generated/api";

export type * from "../generated/api";

export type Limiter = Occupancy["limiters"][number];

export type BuildDetail = Results["build"];
export type Builds = Results["builds"];
export type Calculation = Results["occupancy"];
/** The comparison of a stored build, which `diff` of two logs is not. */
export type Check = Omit<Results["check"], "verdict" | "waivers"> & {
  build: Build;
  /** Null where a static site only sets two builds side by side. */
  verdict: Verdict | null;
};
export type Gpus = Results["gpus"];
export type History = Results["history"];
export type Kernels = Results["kernels"];
export type Overview = Results["overview"];
export type Parsed = Results["parse"];
export type Project = Results["project"];
export type Projects = Results["projects"];
export type Regressions = Results["regressions"];
export type Sizes = Results["sizes"];
export type Session = Results["session"];
