"""What `ingest` learns from git and the CI service, and the spool."""
import json
import socket

import pytest

from cuda import write
from harness import kernel_log

LOG = kernel_log("k", 32)
FOREIGN = "f" * 40


def ingest(cli, *flags, log=LOG, **options):
    return cli.json("ingest", *flags, "-", stdin=log, **options)


def test_git_describes_the_build(cli, repository):
    repository.git("remote", "add", "origin", "git@example.invalid:team/kernels.git")
    first = repository.commit("First")
    repository.git("switch", "--create", "topic")
    repository.git("commit", "--allow-empty", "--message", "Second ✓")
    old = ingest(cli, "--commit", "HEAD~1")
    assert (old["project"], old["commit"], old["branch"]) == ("kernels", first, "main")
    new = ingest(cli)
    assert (new["branch"], new["subject"]) == ("topic", "Second ✓")
    assert cli.json("check")["baseline"]["commit"] == first


def test_a_commit_that_git_does_not_know_takes_nothing_from_head(cli, repository):
    repository.git("switch", "--create", "topic")
    repository.commit("Unrelated")
    stored = ingest(cli, "--commit", "nightly-7")
    assert (stored["commit"], stored["branch"], stored["subject"]) == ("nightly-7", "main", None)


def test_a_given_parent_wins(cli, repository):
    commits = [repository.commit(str(number)) for number in range(3)]
    for commit in commits[:2]:
        ingest(cli, "--commit", commit)
    ingest(cli, "--parent", commits[0][:10])
    assert cli.json("check")["baseline"]["commit"] == commits[0]


def test_a_detached_commit_on_no_branch_stays_out_of_the_main_line(cli, repository):
    repository.commit("First")
    repository.git("switch", "--detach")
    assert ingest(cli)["branch"] == "main"
    repository.commit("Experiment")
    assert ingest(cli)["branch"] == "detached"


def test_a_missing_commit_is_named(cli):
    assert "--commit" in cli.error("ingest", "--project", "p", "-", stdin=LOG)


@pytest.mark.parametrize("pushed", [1, 3])
def test_a_shallow_clone_that_cannot_fetch_finds_its_baseline(cli, repository, tmp_path, pushed):
    base = repository.commit("Base")
    ingest(cli, "--project", "p")
    repository.git("switch", "--create", "later")
    repository.commit("Stored, but no ancestor")
    ingest(cli, "--project", "p", "--branch", "main")
    repository.git("switch", "main")
    head = [repository.commit(str(number)) for number in range(pushed)][-1]
    repository.git("clone", "--depth=1", f"file://{cli.folder}", tmp_path / "shallow")
    cli.folder = tmp_path / "shallow"
    gitlab = {"GITLAB_CI": "true", "CI_COMMIT_SHA": head, "CI_COMMIT_BEFORE_SHA": base}
    cli.environment["PTXTRACK_NO_FETCH"] = "1"
    ingest(cli, "--project", "p", env=gitlab if pushed > 1 else {})
    assert cli.json("check", "--project", "p")["baseline"]["commit"] == base


GITHUB = {
    "GITHUB_ACTIONS": "true", "GITHUB_SHA": FOREIGN, "GITHUB_REPOSITORY": "team/kernels",
    "GITHUB_SERVER_URL": "https://ci.invalid", "GITHUB_RUN_ID": "9", "GITHUB_HEAD_REF": "",
}
GITHUB_JOB = "https://ci.invalid/team/kernels/actions/runs/9"
GITHUB_REQUEST = GITHUB | {"GITHUB_REF": "refs/pull/7/merge", "GITHUB_REF_NAME": "7/merge",
                           "GITHUB_BASE_REF": "main", "GITHUB_HEAD_REF": "topic"}
JOB = "https://ci.invalid/9"
GITLAB = {"GITLAB_CI": "true", "CI_COMMIT_SHA": FOREIGN, "CI_PROJECT_NAME": "kernels",
          "CI_JOB_URL": JOB, "CI_COMMIT_BEFORE_SHA": "0" * 40}
JENKINS = {"JENKINS_URL": "https://ci.invalid/", "GIT_COMMIT": FOREIGN, "BUILD_URL": JOB,
           "GIT_URL": "https://ci.invalid/team/kernels.git"}
BUILDKITE = {"BUILDKITE": "true", "BUILDKITE_COMMIT": FOREIGN, "BUILDKITE_BUILD_URL": JOB,
             "BUILDKITE_REPO": "git@ci.invalid:kernels.git", "BUILDKITE_BRANCH": "topic"}


@pytest.mark.parametrize(
    "env, branch, request_number, job",
    [
        (GITHUB | {"GITHUB_REF_NAME": "a/b"}, "a/b", None, GITHUB_JOB),
        (GITHUB_REQUEST, "pull/7", "7", GITHUB_JOB),
        (GITHUB_REQUEST | {"GITHUB_HEAD_REF": "main"}, "pull/7", "7", GITHUB_JOB),
        (GITLAB | {"CI_COMMIT_BRANCH": "a/b"}, "a/b", None, JOB),
        (GITLAB | {"CI_MERGE_REQUEST_IID": "7", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "topic",
                   "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}, "pull/7", "7", JOB),
        (JENKINS | {"GIT_BRANCH": "origin/a/b"}, "a/b", None, JOB),
        (JENKINS | {"BRANCH_NAME": "PR-7", "CHANGE_ID": "7", "CHANGE_BRANCH": "topic",
                    "CHANGE_TARGET": "main"}, "pull/7", "7", JOB),
        (JENKINS | {"CHANGE_ID": "7", "CHANGE_BRANCH": "release", "CHANGE_TARGET": "main",
                    "CHANGE_FORK": "elsewhere"}, "pull/7", "7", JOB),
        (JENKINS | {"ghprbPullId": "7", "GIT_BRANCH": "main"}, "pull/7", "7", JOB),
        (GITLAB | {"CI_EXTERNAL_PULL_REQUEST_IID": "7", "CI_COMMIT_BRANCH": "main"},
         "pull/7", "7", JOB),
        (BUILDKITE | {"BUILDKITE_PULL_REQUEST": "false"}, "topic", None, JOB),
        (BUILDKITE | {"BUILDKITE_PULL_REQUEST": "7", "BUILDKITE_JOB_ID": "j"},
         "pull/7", "7", JOB + "#j"),
    ],
)
def test_the_ci_service_describes_the_build(cli, env, branch, request_number, job):
    stored = ingest(cli, env=env)
    fields = ("project", "commit", "branch", "pull_request", "job_url")
    assert [stored[each] for each in fields] == ["kernels", FOREIGN, branch, request_number, job]


def test_a_job_that_checks_out_another_commit_does_not_lend_it_its_branch(cli, repository):
    started_by = repository.commit("On main")
    repository.git("switch", "--detach")
    other = repository.commit("Proposed")
    stored = ingest(cli, env=GITHUB | {"GITHUB_SHA": started_by, "GITHUB_REF_NAME": "main"})
    assert (stored["commit"], stored["branch"]) == (other, "detached")
    assert stored["commit_url"] == f"https://ci.invalid/team/kernels/commit/{other}"


OTHER = "e" * 40


@pytest.mark.parametrize(
    "event, flags, commit, branch",
    [
        ({"pull_request": {"number": 7}}, (), FOREIGN, "pull/7"),
        ({"issue": {"number": 7, "pull_request": {}}}, ("--commit", OTHER), OTHER, "pull/7"),
        ({"workflow_run": {"event": "pull_request", "head_sha": OTHER, "pull_requests": []}},
         (), OTHER, "pull/eeeeeeeeeeee"),
        ({}, ("--commit", OTHER, "--pull-request", 9), OTHER, "pull/9"),
        ({}, ("--commit", OTHER), OTHER, "detached"),
        ({}, ("--commit", "nightly-7"), "nightly-7", "main"),
    ],
)
def test_a_job_of_main_keeps_other_commits_out_of_it(cli, event, flags, commit, branch):
    write(cli, {"event.json": json.dumps(event)})
    env = GITHUB | {"GITHUB_REF": "refs/heads/main", "GITHUB_EVENT_PATH": "event.json"}
    stored = ingest(cli, *flags, env=env)
    assert (stored["commit"], stored["branch"]) == (commit, branch)


@pytest.mark.parametrize(
    "env",
    [
        GITHUB | {"GITHUB_REF": "refs/tags/v1", "GITHUB_REF_NAME": "v1"},
        GITLAB | {"CI_COMMIT_TAG": "v1", "CI_COMMIT_REF_NAME": "v1"},
        JENKINS | {"TAG_NAME": "v1", "BRANCH_NAME": "v1"},
        BUILDKITE | {"BUILDKITE_TAG": "v1", "BUILDKITE_BRANCH": "v1"},
    ],
)
def test_a_tags_job_stores_the_tag_until_a_branch_claims_the_build(cli, env):
    assert ingest(cli, env=env)["tags"] == ["v1"]
    again = ingest(cli, "--project", "kernels", "--commit", FOREIGN, "--branch", "main")
    assert (again["stored"], again["branch"], again["tags"]) == ("same", "main", ["v1"])


@pytest.fixture
def revive(cli, start_daemon):
    """Points the CLI at a server that is down. Calling the result starts it."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        del cli.environment["PTXTRACK_DB"]
        cli.environment |= {"PTXTRACK_SERVER": f"http://{address}", "PTXTRACK_PROJECT": "p",
                            "PTXTRACK_RETRY_SECONDS": "0"}

        def start():
            reserved.close()
            return start_daemon("--listen", address)

        yield start


def test_spooled_uploads_go_with_the_next_one_in_order_and_once(cli, revive):
    first = ingest(cli, "--commit", "one")
    assert first["spooled"] and ingest(cli, "--commit", "two")["spooled"]
    assert "spooled" in cli.error("check", "--commit", "two", "--allow-first")
    with open(first["path"], "rb") as spooled:
        unacknowledged = spooled.read()

    revive()
    ingest(cli, "--commit", "three")
    assert cli.json("spool")["uploads"] == []
    with open(first["path"], "wb") as spooled:
        spooled.write(unacknowledged)
    assert cli.json("spool", "--send")["uploads"] == []
    assert [each["commit"] for each in cli.json("builds")["builds"]] == ["three", "two", "one"]


def test_a_refused_upload_is_kept_and_stops_only_its_own_check(cli, revive):
    ingest(cli, "--commit", "one", log=kernel_log("k", 64))
    revive().call("POST", "projects/p/builds", LOG, commit="one")
    assert "not stored" in cli.error("check", "--commit", "one", "--allow-first")
    assert [each["status"] for each in cli.json("spool")["uploads"]] == ["refused"]
    ingest(cli, "--commit", "two")
    cli.run("check", "--commit", "two")
    assert cli.json("spool", "--send", "--replace")["uploads"] == []
    assert cli.json("show", "--commit", "one")["kernels"][0]["registers"] == 64


def test_what_cannot_be_spooled_is_an_error(cli, revive):
    cli.error("ingest", "--commit", "one", "--no-spool", "-", stdin=LOG)
    cli.error("ingest", "--commit", "one", "-", stdin="no kernels here")
    write(cli, {"file": ""})
    blocked = {"PTXTRACK_SPOOL": "file/spool"}
    assert "spool" in cli.error("ingest", "--commit", "one", "-", stdin=LOG, env=blocked)
    assert cli.json("spool")["uploads"] == []
