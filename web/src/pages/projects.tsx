import { apiUrl, useApi, useRefresh } from "../api";
import { plural } from "../format";
import { href } from "../route";
import { VariantStatuses } from "../scope";
import type { Projects } from "../types";
import { Time } from "../ui/build";
import { Card, PageHead } from "../ui/layout";
import { Loaded } from "../ui/states";
import { UploadCommands } from "./setup";

const FIRST_BUILD_POLL_SECONDS = 3;
const REFRESH_SECONDS = 60;

export function ProjectsPage() {
  const found = useApi<Projects>(apiUrl("projects"));
  const empty = found.data?.projects.length === 0;
  useRefresh(empty ? FIRST_BUILD_POLL_SECONDS : REFRESH_SECONDS);
  return (
    <>
      <PageHead
        title={empty ? "No builds yet" : "Projects"}
        detail={
          empty && (
            <span>
              This page changes when the first one arrives. Meanwhile,{" "}
              <a href={href(["log"])}>read a log</a> without storing it.
            </span>
          )
        }
      />
      <Loaded from={found}>
        {({ projects }) => (
          <>
            {!empty && (
              <ul class="projects">
                {projects.map(
                  ({ name, default_branch: branch, build_count, last_time, statuses }) => (
                    <li key={name} class="card card-body stack tight">
                      <h2 class="wrap">
                        <a href={href(["p", name])}>{name}</a>
                      </h2>
                      <VariantStatuses
                        statuses={statuses}
                        link={(variant) => href(["p", name], { branch, variant })}
                      />
                      <span class="facts">
                        <span>{plural(build_count, "build")}</span>
                        <span>{branch}</span>
                        {last_time && <Time time={last_time} />}
                      </span>
                    </li>
                  ),
                )}
              </ul>
            )}
            <Card title={empty ? "Send the first build" : "Add a project"}>
              <UploadCommands project="my-project" />
            </Card>
          </>
        )}
      </Loaded>
    </>
  );
}
