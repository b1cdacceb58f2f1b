import type { Query } from "../route";
import type { BuildDetail } from "../types";

/** What each tab of a build's page is given. */
export interface BuildView {
  project: string;
  build: BuildDetail;
  query: Query;
}
