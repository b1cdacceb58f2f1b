"""Takes the farm's jobs to ptxtrack: quickly over HTTP, or through real git and the CLI."""
import http.client
import json
import shutil
import subprocess
import urllib.parse

from farm import FILES


def time_of(commit):
    return f"2020-09-13T{commit.number // 60:02}:{commit.number % 60:02}:00Z"


class ApiRunner:
    """Sends what the CLI would learn from each kind of clone."""

    def __init__(self, daemon, project):
        self.connection = http.client.HTTPConnection(urllib.parse.urlsplit(daemon.url).netloc)
        self.path = f"/api/v1/projects/{project}"

    def call(self, method, path, body=None, **query):
        query = {name: value for name, value in query.items() if value is not None}
        url = f"{self.path}{path}?{urllib.parse.urlencode(query, doseq=True)}"
        self.connection.request(method, url, body)
        response = self.connection.getresponse()
        return response.status, json.loads(response.read())

    def close(self):
        self.call("DELETE", "")
        self.connection.close()

    def make_commit(self, commit):
        return f"c{commit.number}"

    def move_branch(self, branch, commit):
        pass

    def position(self, job, farm):
        knows_base = job.clone != "offline" and not farm.is_on_main(job)
        base = farm.merge_base(job.commit)
        is_merged = job.commit in farm.tips["main"].ancestors()
        return {
            "commit": job.commit.sha,
            "variant": job.variant,
            # Release 0.1.0 sent a request's own branch on some services, even if that was main.
            "branch": None if job.request and job.branch != "main" else job.branch,
            "target_branch": "main" if job.request else None,
            "merge_base": f"main {base.sha}" if knows_base and not is_merged else None,
        }

    def ingest(self, job, upload, farm):
        offline = job.clone == "offline"
        named = job.commit.parents[0] if job.request else job.before
        status, answer = self.call(
            "POST", "/builds", upload.log,
            **self.position(job, farm),
            ancestry=[" ".join(each.sha for each in [commit, *commit.parents])
                      for commit in ([job.commit] if offline else job.commit.ancestors())],
            known_ancestor=named.sha if offline and named in job.commit.ancestors() else None,
            branch_head=None if offline or job.request else farm.tips[job.branch].sha,
            pull_request=job.request, default_branch_guess="main", time=time_of(job.commit),
            source_versions=[f"{job.commit.truth[job.variant, file]:08x} {file}.cu"
                             for file in FILES],
            partial=str(upload.partial).lower(), retry="true",
            shard=upload.shard, shards=2 if upload.shard else None,
        )
        assert status < 300 or is_late_failure(upload, answer["detail"]), answer

    def check(self, job, farm):
        status, answer = self.call("GET", "/check", **self.position(job, farm))
        assert status in (200, 422), answer
        return answer if status == 200 else None

    def commits_of_main(self, variant):
        builds = self.call("GET", "/builds", branch="main", variant=variant)[1]["builds"]
        return {build["commit"] for build in builds}

    def head_of_main(self, variant):
        return self.call("GET", "/build", variant=variant, brief="true")[1]["commit"]


def is_late_failure(upload, message):
    """A full build that succeeded has no use for an attempt that failed."""
    return "build stopped" in upload.log and not upload.partial and "has a build" in message


class GitRunner:
    """Plays GitHub Actions: a bare repository, and for each job a clone, variables and an event."""

    def __init__(self, cli, folder):
        self.cli, self.origin, self.job = cli, folder / "origin", None
        cli.folder = folder / "clone"
        self.blobs = {}
        self.event = folder / "event.json"
        self.git(folder, "init", "--bare", "--initial-branch=main", self.origin)
        self.git(self.origin, "config", "uploadpack.allowAnySHA1InWant", "true")

    def git(self, folder, *arguments, stdin="", **variables):
        return subprocess.run(
            ["git", *map(str, arguments)], cwd=folder, env=self.cli.environment | variables,
            input=stdin, check=True, capture_output=True, text=True,
        ).stdout.strip()

    def make_commit(self, commit):
        parents = [word for parent in commit.parents for word in ("-p", parent.sha)]
        entries = ""
        for file in FILES:
            text = str([count for (_, each), count in sorted(commit.truth.items()) if each == file])
            if text not in self.blobs:
                self.blobs[text] = self.git(self.origin, "hash-object", "-w", "--stdin", stdin=text)
            entries += f"100644 blob {self.blobs[text]}\t{file}.cu\n"
        tree = self.git(self.origin, "mktree", stdin=entries)
        return self.git(self.origin, "commit-tree", tree, "-m", commit.number, *parents,
                        GIT_COMMITTER_DATE=time_of(commit))

    def move_branch(self, branch, commit):
        self.git(self.origin, "update-ref", f"refs/heads/{branch}", commit.sha)

    def enter(self, job):
        """Returns the job's variables."""
        folder = self.cli.folder
        if job is not self.job:
            self.job = job
            shutil.rmtree(folder, ignore_errors=True)
            self.git(self.origin, "init", "--template=", folder)
            self.git(folder, "remote", "add", "origin", f"file://{self.origin}")
            what = "+refs/heads/*:refs/remotes/origin/*" if job.clone == "full" else "--depth=1"
            self.git(folder, "fetch", "origin", what, job.commit.sha)
            self.git(folder, "checkout", "--detach", job.commit.sha)
        event = {"repository": {"default_branch": "main"}}
        variables = {"GITHUB_ACTIONS": "true", "GITHUB_REPOSITORY": "team/app",
                     "GITHUB_SHA": job.commit.sha, "GITHUB_EVENT_PATH": str(self.event),
                     "GITHUB_REF": f"refs/heads/{job.branch}",
                     "PTXTRACK_NO_FETCH": "1" if job.clone == "offline" else ""}
        if job.request:
            event["pull_request"] = {"number": job.request,
                                     "base": {"sha": job.commit.parents[0].sha}}
            variables |= {"GITHUB_REF": f"refs/pull/{job.request}/merge",
                          "GITHUB_HEAD_REF": job.branch, "GITHUB_BASE_REF": "main"}
        elif job.before:
            event |= {"commits": [], "before": job.before.sha,
                      "forced": job.before not in job.commit.ancestors()}
        self.event.write_text(json.dumps(event))
        return variables

    def ingest(self, job, upload, farm):
        flags = ["--partial"] if upload.partial else []
        flags += ["--shard", upload.shard, "--shards", 2] if upload.shard else []
        result = self.cli.run("ingest", "--retry", "--variant", job.variant, *flags, "-",
                              stdin=upload.log, env=self.enter(job), status=None)
        assert result.returncode == 0 or is_late_failure(upload, result.stderr), result.stderr

    def check(self, job, farm):
        flags = ["--variant", job.variant] if job.variant else []
        result = self.cli.run("check", "--format", "json", *flags, env=self.enter(job), status=None)
        if result.returncode == 2:
            return None
        answer = json.loads(result.stdout)
        assert result.returncode == (answer["verdict"] == "fail")
        return answer

    def commits_of_main(self, variant):
        builds = self.cli.json("builds", "--project=app", "--branch=main", "--variant", variant)
        return {build["commit"] for build in builds["builds"]}

    def head_of_main(self, variant):
        return self.cli.json("show", "--project", "app", "--variant", variant)["build"]["commit"]
