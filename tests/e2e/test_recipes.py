"""The CI recipes as shipped, with a bare repository, the daemon and a stand-in for GitHub."""
import base64
import hashlib
import io
import json
import os
import platform
import re
import shutil
import subprocess
import tarfile
import threading
import urllib.parse
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml

import coded
from cuda import needs, tool, write
from harness import BUILD, PTXTRACK, ROOT, kernel_log
from remotes import Host, git

pytestmark = needs("jq", "curl")

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
RELEASE = "/someone/ptxtrack/releases/download/v9.9/"
ARCHIVE = f"ptxtrack-linux-{platform.machine()}.tar.gz"


def make_release():
    script = f'#!/bin/sh\nexec "{PTXTRACK}" "$@"\n'.encode()
    member = tarfile.TarInfo("ptxtrack/bin/ptxtrack")
    member.size, member.mode = len(script), 0o755
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(script))
    digest = hashlib.sha256(packed.getvalue()).hexdigest()
    return {ARCHIVE: packed.getvalue(), "SHA256SUMS": f"{digest}  {ARCHIVE}\n".encode()}


class GitHub(BaseHTTPRequestHandler):
    def answer(self, value):
        allowed = self.headers["Authorization"] == "Bearer secret"
        self.send_response(200 if allowed else 403)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def body(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]

    def send_release(self):
        self.server.downloads += self.path.endswith(ARCHIVE)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.server.release[self.path.removeprefix(RELEASE)])

    def do_GET(self):
        if self.path.startswith(RELEASE):
            return self.send_release()
        path, query = self.path.split("?")
        assert path == "/repos/team/kernels/issues/7/comments"
        page = int(urllib.parse.parse_qs(query)["page"][0])
        rows = [{"id": i, "body": body, "user": {"login": "reviewer" if i < 150 else "ours[bot]"}}
                for i, body in enumerate(self.server.comments)]
        self.answer(rows[(page - 1) * 100:page * 100])

    def do_POST(self):
        if self.path == "/graphql":
            self.rfile.read(int(self.headers["Content-Length"]))
            return self.answer({"data": {"viewer": {"login": "ours[bot]"}}})
        assert self.path == "/repos/team/kernels/issues/7/comments"
        self.server.comments.append(self.body())
        self.answer({})

    def do_PATCH(self):
        number = int(self.path.removeprefix("/repos/team/kernels/issues/comments/"))
        self.server.comments[number] = self.body()
        self.answer({})


@pytest.fixture
def github():
    with HTTPServer(("127.0.0.1", 0), GitHub) as server:
        server.comments = ["Looks good"] * 150
        server.downloads = 0
        server.release = make_release()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def host(tmp_path, environment):
    host = Host(tmp_path, environment | {"PATH": f"{BUILD}:{environment['PATH']}"})
    host.commit("Base")
    return host


class Runner:
    """Runs the steps of action.yml as GitHub's runner does. Its cache is a folder."""

    def __init__(self, host, github):
        self.host = host
        self.url = f"http://127.0.0.1:{github.server_port}"
        self.action = ROOT
        self.before = "0" * 40
        self.prepare = lambda job: None
        self.cache = host.folder / "actions-cache"

    def evaluate(self, text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: self.context.get(found[1], ""), text)

    def holds(self, condition):
        terms = condition.split(" && ")
        pairs = [re.fullmatch(r"(\S+) != '(.*)'", term).groups() for term in terms]
        return all(self.context.get(name, "") != value for name, value in pairs)

    def use_cache(self, step):
        folder, key = (self.evaluate(step["with"][name]) for name in ("path", "key"))
        if step["uses"].startswith("actions/cache/save@"):
            shutil.copytree(folder, self.cache / key)
        elif (self.cache / key).exists():
            shutil.copytree(self.cache / key, folder)
            self.context[f"steps.{step['id']}.outputs.cache-hit"] = "true"

    def run_step(self, job, step):
        files = {name: Path(job.environment[name]) for name in ("GITHUB_OUTPUT", "GITHUB_PATH")}
        for file in files.values():
            file.write_text("")
        variables = {name: self.evaluate(value) for name, value in step.get("env", {}).items()}
        result = subprocess.run(["bash", "-e", "-c", step["run"]], cwd=job.folder, text=True,
                                env=job.environment | variables, capture_output=True)
        self.messages += result.stdout + result.stderr
        for line in files["GITHUB_OUTPUT"].read_text().splitlines():
            name, value = line.split("=", 1)
            self.context[f"steps.{step['id']}.outputs.{name}"] = value
        for folder in files["GITHUB_PATH"].read_text().splitlines():
            job.environment["PATH"] = f"{folder}:{job.environment['PATH']}"
        return result.returncode

    def run(self, log, status, source=None, **inputs):
        """A job on main, or on a pull request from the branch topic of the repository `source`."""
        job = self.job = self.host.job("topic" if source else "main", "--depth=1")
        home = Path(job.environment["HOME"])
        event = {"repository": {"default_branch": "main"}, "before": self.before}
        if source:
            event["pull_request"] = {"number": 7, "head": {"repo": {"full_name": source}},
                                     "base": {"sha": git(self.host.bare, "rev-parse", "main")}}
            job.environment |= {"GITHUB_HEAD_REF": "topic", "GITHUB_BASE_REF": "main"}
        write(job, {"a build.log": log, "../event": json.dumps(event), "../summary": ""})
        job.environment |= {
            "GITHUB_ACTIONS": "true", "GITHUB_SHA": git(job, "rev-parse", "HEAD"),
            "GITHUB_REF": "refs/pull/7/merge" if source else "refs/heads/main",
            "GITHUB_REF_NAME": "7/merge" if source else "main", "GITHUB_REPOSITORY": "team/kernels",
            "GITHUB_API_URL": self.url, "GITHUB_SERVER_URL": self.url, "RUNNER_TEMP": str(home),
            "GITHUB_ACTION_PATH": str(self.action), "GITHUB_EVENT_PATH": str(home / "event"),
            "GITHUB_STEP_SUMMARY": str(home / "summary"), "GITHUB_OUTPUT": str(home / "output"),
            "GITHUB_PATH": str(home / "path"),
        }
        self.prepare(job)
        self.context, self.messages = {"github.token": "secret"}, ""
        given = {"path": "a build.log\n"} | {k.replace("_", "-"): v for k, v in inputs.items()}
        assert set(given) <= set(ACTION["inputs"])
        for name, described in ACTION["inputs"].items():
            default = self.evaluate(described.get("default", ""))
            self.context[f"inputs.{name}"] = given.get(name, default)
        outcome = 0
        for step in ACTION["runs"]["steps"]:
            if not outcome and ("if" not in step or self.holds(step["if"])):
                outcome = self.use_cache(step) if "uses" in step else self.run_step(job, step)
        assert outcome == status, self.messages
        self.summary = (home / "summary").read_text()
        return self.evaluate(ACTION["outputs"]["verdict"]["value"])


@pytest.fixture
def runner(host, github):
    return Runner(host, github)


def two_kernels(first=32, second=32):
    return kernel_log("first", first), kernel_log("second", second)


def test_with_only_a_path_main_is_stored_in_a_branch_and_gets_a_site(host, runner):
    assert runner.run(kernel_log("k", 32), 0) == "pass" and "::warning::" in runner.messages
    host.commit("Grow")
    assert runner.run(kernel_log("k", 200), 1, site="public") == "fail"
    assert "::warning::" not in runner.messages
    assert "200" in runner.summary and (runner.job.folder / "public/index.html").exists()
    assert len(host.job().json("builds", "--store-branch", "ptxtrack")["builds"]) == 2


def test_only_false_turns_the_check_off_and_no_other_failure_hides_the_verdict(host, runner):
    runner.run(kernel_log("k", 32), 0)
    host.commit("Grow")
    log = kernel_log("k", 200)
    assert runner.run(log, 2, check="yes") == "error" and "true or false" in runner.messages
    assert runner.run(log, 1, check="True", changed_kernels="new/folder/list") == "fail"
    assert runner.context["steps.report.outputs.code-changed"] == "true"
    assert runner.run(log, 1, check="", site="a build.log/site") == "fail"
    assert "could not write the site" in runner.messages and "200" in runner.summary


def test_pull_requests_do_not_go_on_passing_where_no_push_is_stored(host, runner):
    write(host.author, {".github/workflows/kernels.yml": "on: pull_request"})
    git(host.author, "add", ".github")
    host.commit("Add the workflow", "topic")
    assert runner.run(kernel_log("k", 32), 0, source="team/kernels") == "pass"
    host.commit("Merge it")
    host.commit("Grow", "topic")
    assert runner.run(kernel_log("k", 200), 2, source="team/kernels") == "error"
    assert "on pushes" in runner.summary


def test_a_fresh_runner_starts_no_new_history_after_the_branch_was_deleted(host, runner):
    runner.before = git(host.bare, "rev-parse", "main")
    write(host.author, {".github/workflows/kernels.yml": "on: push"})
    git(host.author, "add", ".github")
    first = host.commit("Add the workflow")
    assert runner.run(kernel_log("k", 32), 0) == "pass"
    git(host.bare, "update-ref", "-d", "refs/heads/ptxtrack")
    runner.before = first
    host.commit("Grow")
    assert runner.run(kernel_log("k", 200), 2) == "error" and "ptxtrack" not in host.refs()
    assert runner.run(kernel_log("k", 200), 0, allow_first="true") == "pass"


def add_policy(host, path=".ptxtrack"):
    write(host.author, {path: "max_registers = 40\n"})
    git(host.author, "add", path)
    host.commit("Add a budget")


def leave_checkout(job):
    """As after a checkout with `path: kernels`."""
    job.folder = job.folder.parent
    job.environment["GITHUB_WORKSPACE"] = str(job.folder)
    shutil.copy(job.folder / "kernels/a build.log", job.folder / "outside.log")


@pytest.mark.parametrize("inputs", [
    {"path": "kernels/a build.log"}, {"path": "outside.log"}, {"working_directory": "kernels"},
], ids=["build inside", "build outside", "named"])
def test_the_policy_applies_where_the_checkout_has_a_path(host, runner, inputs):
    add_policy(host)
    runner.prepare = leave_checkout
    assert runner.run(kernel_log("k", 120), 1, **inputs) == "fail"


def test_nothing_is_judged_without_the_repositorys_policy(host, runner):
    add_policy(host, "cuda/.ptxtrack")
    log = kernel_log("k", 120)
    assert runner.run(log, 2) == "error" and "cuda/.ptxtrack" in runner.messages
    runner.prepare = lambda job: (job.folder / "cuda/.ptxtrack").unlink()
    runner.run(log, 2, working_directory="cuda", path="../a build.log")
    assert "sparse-checkout" in runner.messages
    runner.prepare = lambda job: [shutil.rmtree(job.folder / name) for name in (".git", "cuda")]
    assert runner.run(log, 2) == "error" and "no checkout" in runner.messages


@pytest.mark.parametrize("persisted", [False, True])
def test_the_token_pushes_whether_or_not_the_checkout_kept_it(host, runner, persisted):
    host.authorization = "Basic " + base64.b64encode(b"x-access-token:secret").decode()
    with host.over_http() as url:
        def prepare(job):
            job.environment["GITHUB_SERVER_URL"] = url.removesuffix("/kernels.git")
            git(job, "remote", "set-url", "origin", url)
            if persisted:
                header = f"AUTHORIZATION: {host.authorization}"
                git(job, "config", f"http.{url}.extraheader", header)

        runner.prepare = prepare
        runner.run(kernel_log("k", 32), 0)
    assert "refs/heads/ptxtrack" in host.refs()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give the checkout to another user")
def test_another_users_checkout_is_read_without_a_change_to_the_runners_settings(host, runner):
    runner.prepare = lambda job: subprocess.run(["chown", "-R", "12345", job.folder], check=True)
    assert runner.run(kernel_log("k", 32), 0) == "pass"
    assert not (runner.job.folder.parent / ".gitconfig").exists()


def test_the_target_branch_is_not_judged_in_place_of_a_pull_request(host, runner):
    host.commit("Change", "topic")
    runner.prepare = lambda job: job.environment.update(GITHUB_EVENT_NAME="pull_request_target")
    assert runner.run(kernel_log("k", 32), 2, "team/kernels") == "error"


def test_a_gpu_job_learns_whether_any_code_changed(host, runner):
    def build(fingerprint):
        return coded.facts(coded.row("same", 1), coded.row("edited", fingerprint))

    runner.run(build(2), 0)
    host.commit("Change", "topic")
    for fingerprint, changed, names in ((2, "false", ""), (3, "true", "edited\n")):
        runner.run(build(fingerprint), 0, "team/kernels", changed_kernels="changed")
        assert runner.evaluate(ACTION["outputs"]["code-changed"]["value"]) == changed
        assert (runner.job.folder / "changed").read_text() == names


def test_one_comment_on_a_later_page_follows_the_verdict(host, runner, github):
    runner.run(kernel_log("k", 32), 0)
    host.commit("Change", "topic")
    refs = host.refs()
    logs = {"pass": kernel_log("k", 32), "fail": kernel_log("k", 200), "error": "no kernels"}
    planted = github.comments[0] = "<!-- ptxtrack project%3A variant%3A -->\n"
    for status, (verdict, log) in enumerate(logs.items()):
        assert runner.run(log, status, "team/kernels") == verdict
        [comment] = github.comments[150:]
        assert runner.summary and comment.endswith(runner.summary)
        assert comment.startswith(planted) and github.comments[0] == planted
    assert runner.run(logs["pass"], 0, "team/kernels", github_token="read-only") == "pass"
    assert "::warning::" in runner.messages and host.refs() == refs


@pytest.mark.parametrize("on_server", [False, True], ids=["branch", "server"])
def test_every_shard_of_a_fork_is_judged(host, runner, github, start_daemon, on_server):
    where, secrets = {}, {}
    if on_server:
        daemon = start_daemon("--public-url", "http://localhost", "--public-read")
        token = host.job().json("token", "create", "ci", "--access=write", "--db", daemon.database)
        where, secrets = {"server": daemon.url}, {"token": token["token"], "allow_first": "true"}
    shards = [{"shard": "1", "shards": "2", "check": "false"}, {"shard": "2", "shards": "2"}]
    for log, shard in zip(two_kernels(), shards):
        runner.run(log, 0, **where, **secrets, **shard)
    host.commit("Change", "topic")
    host.refuse_pushes()
    for log, shard, status in zip(two_kernels(first=200), shards, (1, 0)):
        runner.run(log, status, "elsewhere/kernels", **where, **shard)
        assert "removed" not in runner.summary.replace("0 removed", "")
    assert len(github.comments) == 150


def test_a_fork_that_finds_no_history_does_not_pass_as_the_first_build(host, runner):
    host.commit("Change", "topic")
    assert runner.run(kernel_log("k", 200), 2, "elsewhere/kernels") == "error"
    assert "vars" in runner.summary


def test_the_action_provides_a_verified_ptxtrack_and_caches_it(host, runner, github):
    folders = host.environment["PATH"].split(":")
    host.environment["PATH"] = ":".join(
        folder for folder in folders if not os.path.exists(f"{folder}/ptxtrack"))
    runner.action = host.folder / "_actions/someone/ptxtrack/v9.9"
    runner.action.parent.mkdir(parents=True)
    runner.action.symlink_to(ROOT)
    github.release[ARCHIVE] += b"tampered"
    runner.run(kernel_log("k", 32), 2)
    assert "checksum" in runner.messages and not runner.cache.exists()
    github.release = make_release()
    runner.run(kernel_log("k", 32), 0)
    host.commit("Grow")
    runner.run(kernel_log("k", 200), 1)
    assert github.downloads == 2


def run_gitlab_job(job, log, status, **variables):
    [recipe] = yaml.safe_load((ROOT / "integrations/gitlab/gitlab-ci.yml").read_text()).values()
    write(job, {"build": log})
    job.environment |= recipe["variables"] | {
        "GITLAB_CI": "true", "CI_COMMIT_SHA": git(job, "rev-parse", "HEAD"), "CI_PROJECT_ID": "1",
        "CI_PROJECT_NAME": "kernels", "CI_DEFAULT_BRANCH": "main",
    } | variables
    script = [line for line in recipe["script"] if not line.startswith("cmake")]
    tool(job, "sh", "-e", "-c", "\n".join(script), status=status)
    assert "<testsuite" in (job.folder / "ptxtrack.xml").read_text()
    tool(job, "sh", "-e", "-c", "\n".join(recipe["after_script"]))


def test_gitlab_stores_main_and_judges_each_shard_of_a_renamed_fork(host):
    job = host.job()
    run_gitlab_job(job, "".join(two_kernels()), 0, CI_COMMIT_BRANCH="main")
    assert (job.folder / "kernel-history/index.html").exists()

    fork = host.folder / "my-kernels.git"
    git(host.author, "clone", "--bare", "--single-branch", host.url, fork)
    git(host.author, "commit", "--allow-empty", "--message", "Change")
    git(host.author, "push", fork, "HEAD:topic")
    for index, (log, status) in enumerate(zip(two_kernels(second=200), (0, 1)), 1):
        run_gitlab_job(
            host.job("topic", url=fork), log, status, CI_PROJECT_ID="2",
            CI_PROJECT_NAME="my-kernels", CI_NODE_INDEX=str(index), CI_NODE_TOTAL="2",
            CI_MERGE_REQUEST_IID="7", CI_MERGE_REQUEST_PROJECT_ID="1",
            CI_MERGE_REQUEST_SOURCE_PROJECT_ID="2", CI_MERGE_REQUEST_PROJECT_PATH="team/kernels",
            CI_MERGE_REQUEST_PROJECT_URL=host.url.removesuffix(".git"),
            CI_MERGE_REQUEST_SOURCE_BRANCH_NAME="topic", CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main",
            CI_MERGE_REQUEST_DIFF_BASE_SHA=git(host.bare, "rev-parse", "main"))
