"""A store branch on hosts that fail, refuse, limit and forget."""
import hashlib
import re
import subprocess

import pytest

from harness import Cli, kernel_log
from remotes import Host, git

BRANCH = {"PTXTRACK_STORE_BRANCH": "history"}
NO_RETRIES = {"PTXTRACK_RETRY_SECONDS": "0"}


@pytest.fixture
def host(tmp_path, environment):
    host = Host(tmp_path, environment)
    git(host.bare, "config", "receive.denyNonFastForwards", "true")
    host.commit("Base")
    return host


def store(job, number, registers=32, log=None, **options):
    return job.run("ingest", "--commit", f"commit{number}", "--parent", f"commit{number - 1}",
                   "--branch", "main", "-", stdin=log or kernel_log("k", registers), **options)


def commits(job):
    return sorted(build["commit"] for build in job.json("builds")["builds"])


def run_offered(job, message, start):
    [command] = re.findall(f"`({start}[^`]*)`", message)
    if start == "rm":
        subprocess.run(command, shell=True, check=True)
    else:
        job.run(*command.replace("'", "").split()[1:])


@pytest.mark.parametrize("loss", [("-d", "refs/heads/history"), ("refs/heads/history", "history~")],
                         ids=["deleted", "rewound"])
def test_a_lost_branch_stops_every_command_until_it_is_restored(host, loss):
    job = host.job(**BRANCH)
    assert "new history" in store(job, 1).stderr
    assert store(job, 2).stderr == ""
    git(host.bare, "update-ref", *loss)
    refs = host.refs()
    message = store(job, 3, status=2).stderr
    assert "has lost" in job.error("check", "--allow-first", "-", stdin=kernel_log("k", 200))
    assert host.refs() == refs
    run_offered(job, message, "ptxtrack")
    assert commits(host.job(**BRANCH)) == ["commit1", "commit2"]
    assert "nothing" in job.error("import", "--restore", "--store-branch", "history")


def test_restoring_keeps_what_was_stored_since_the_loss(host):
    witness, newcomer = host.job(**BRANCH), host.job(**BRANCH)
    store(witness, 1)
    git(host.bare, "update-ref", "-d", "refs/heads/history")
    store(newcomer, 2)
    store(newcomer, 3, 200)
    newcomer.run("accept", newcomer.json("regressions")["regressions"][0]["id"], "--note", "Fine")
    run_offered(witness, witness.error("builds"), "ptxtrack")
    for job in (witness, newcomer):
        assert commits(job) == ["commit1", "commit2", "commit3"]
        [regression] = job.json("regressions", "--status", "all")["regressions"]
        assert (regression["introduced"]["commit"], regression["note"]) == ("commit3", "Fine")


def test_a_branch_that_was_deleted_on_purpose_can_start_again(host):
    job = host.job(**BRANCH)
    store(job, 1)
    git(host.bare, "update-ref", "-d", "refs/heads/history")
    run_offered(job, job.error("builds"), "rm")
    store(job, 2)
    assert commits(job) == ["commit2"]


def test_a_clone_that_only_fetched_a_deleted_branch_offers_to_push_it_back(host):
    store(host.job(**BRANCH), 1)
    job = host.job(**BRANCH)
    git(job, "fetch", "origin", "history:refs/remotes/origin/history")
    git(host.bare, "update-ref", "-d", "refs/heads/history")
    [command] = re.findall("`git (push[^`]*)`", store(job, 2, status=2).stderr)
    git(job, *command.replace("'", "").split())
    store(job, 2)
    assert commits(job) == ["commit1", "commit2"]


def test_a_push_that_fails_once_is_tried_again_and_says_why(host):
    host.on_push("[ -e failed ] || { touch failed; echo Internal Server Error; exit 1; }")
    job = host.job(**BRANCH)
    message = store(job, 1).stderr
    assert "Internal Server Error" in message and "write access" not in message
    assert commits(job) == ["commit1"]


@pytest.mark.parametrize("said, cause", [
    ("503 Service Unavailable", "down"), ("GH006: Protected branch update failed", "rule protects"),
    ("File exceeds the size limit", "no room"), ("Commit messages need a ticket", "hook"),
])
def test_a_failed_push_is_blamed_on_its_true_cause(host, said, cause):
    host.on_push(f"echo '{said}'; exit 1")
    message = store(host.job(**BRANCH), 1, status=2, env=NO_RETRIES).stderr
    assert cause in message and said in message and "write access" not in message


def test_a_stale_lock_is_named_on_the_host_and_cleared_in_the_cache(host):
    job = host.job(**BRANCH)
    store(job, 1)
    [cache] = job.folder.parent.glob(".cache/ptxtrack/branches/*/git")
    for lock in (cache / "config.lock", cache / "refs/ptxtrack/next.lock",
                 host.bare.folder / "refs/heads/history.lock"):
        lock.touch()
    first, last = store(job, 2, status=2, env={"PTXTRACK_RETRY_SECONDS": "0.1"}).stderr.splitlines()
    assert "trying again" in first and "history.lock" in first and "locked on the remote" in last


def test_a_sha256_remote_works_from_its_clone_and_by_its_url(tmp_path, environment):
    host = Host(tmp_path, environment | {"GIT_DEFAULT_HASH": "sha256"})
    host.commit("Base")
    host.environment = environment
    outside = Cli(tmp_path, environment | BRANCH | {"PTXTRACK_STORE_REMOTE": host.url,
                                                    "PTXTRACK_PROJECT": "kernels"})
    store(outside, 1)
    store(host.job(**BRANCH), 2)
    assert commits(outside) == ["commit1", "commit2"]


def test_a_history_larger_than_the_hosts_limit_for_a_file_goes_on(host):
    limit = 4 << 20
    names = ["k" + hashlib.shake_128(bytes(number)).hexdigest(1500) for number in range(1000)]
    job = host.job(**BRANCH)
    store(job, 1, log="".join(kernel_log(name, 32) for name in names))
    for tag in ("v1", "v2"):
        job.run("tag", tag, "--commit", "commit1")
    files = [line.split() for line in git(host.bare, "ls-tree", "-rl", "history").splitlines()]
    assert max(int(file[3]) for file in files) <= limit
    assert sum(int(file[3]) for file in files if file[4].startswith("checkpoint")) > limit
    [build] = host.job(**BRANCH).json("builds")["builds"]
    assert (build["kernel_count"], build["tags"]) == (1000, ["v1", "v2"])


def test_delete_says_what_stays_in_the_branch(host):
    job = host.job(**BRANCH)
    store(job, 1)
    result = job.run("delete", "--commit", "commit1")
    assert "Deleted" not in result.stdout and "stays in the store branch" in result.stderr
    assert "for good" not in job.run("help", "delete").stdout


@pytest.mark.parametrize("url", [
    "https://me@corp.invalid:hunter2@git.invalid/kernels.git",
    "https://me:a/hunter2%zz@git.invalid/kernels.git",
    "https://git.invalid/kernels.git?token=hunter2",
])
def test_no_secret_of_a_malformed_url_is_printed_or_stored(host, url):
    job = host.job(**BRANCH, GIT_ALLOW_PROTOCOL="file")
    git(job, "config", f"url.{host.url}.insteadOf", url)
    git(job, "config", "remote.origin.url", url)
    stored = store(job, 1)
    host.on_push("echo 'bad password hunter2'; exit 1")
    assert "hunter2" not in stored.stdout + stored.stderr + store(job, 2, status=2).stderr
    assert [project["name"] for project in job.json("projects")["projects"]] == ["kernels"]
