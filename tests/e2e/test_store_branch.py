"""History in a git branch, against a real bare repository."""
import fcntl
import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import Cli, kernel_log
from profiles import profile_text
from remotes import Host, git

BRANCH = {"PTXTRACK_STORE_BRANCH": "history"}
QUERIES = [["builds"], ["projects"], ["show"], ["history", "grows"], ["blame", "grows"],
           ["regressions", "--status", "all"], ["check"]]


@pytest.fixture
def host(tmp_path, environment):
    host = Host(tmp_path, environment)
    git(host.bare, "config", "receive.denyNonFastForwards", "true")
    host.commit("Base")
    return host


def log(registers):
    return kernel_log("grows", registers) + kernel_log("stays", 32)


def store(job, registers, *flags, **options):
    return job.run("ingest", *flags, "-", stdin=log(registers), **options)


def answers(job, *flags):
    return [json.loads(job.run(*query, "--format", "json", *flags, status=None).stdout)
            for query in QUERIES]


def timeless(value):
    """Two stores date the same note by their own clocks."""
    if isinstance(value, dict):
        return {key: timeless(each) for key, each in value.items()
                if key != "time" or "commit" in value}
    return [timeless(each) for each in value] if isinstance(value, list) else value


def fill(host, database):
    """Does the same to the branch and to a database, each step in a fresh clone."""
    def both(*command, **options):
        job = host.job(**BRANCH)
        job.run(*command, **options)
        job.run(*command, "--db", database, **options)
        return job

    commits = []
    for registers in (32, 33, 128, 130):
        commits.append(host.commit(f"Use {registers} registers"))
        job = both("ingest", "-", stdin=log(registers))
    both("accept", job.json("regressions")["regressions"][0]["id"], "--note", "Worth it")
    both("delete", "--commit", commits[1])
    both("tag", "v1", "--commit", commits[0])
    both("ingest", "--branch", "old", "--commit", "stale", "--time", "2001-01-01T00:00:00Z", "-",
         stdin=log(32))
    assert len(both("prune", "--older-than", 90).json("builds")["builds"]) == 3
    host.commit("Use them all")
    both("ingest", "-", stdin=log(255))


def test_every_query_gives_what_a_database_gives(host, tmp_path):
    fill(host, tmp_path / "same.db")
    job = host.job(**BRANCH)
    found = answers(job)
    assert timeless(found) == timeless(answers(job, "--db", tmp_path / "same.db"))
    assert [each["status"] for each in found[5]["regressions"]] == ["open", "accepted", "open"]
    assert found == answers(host.job(**BRANCH))

    # The journal alone is enough: the checkpoint only saves time.
    editor = host.job("history", **host.environment)
    git(editor, "rm", "checkpoint.db")
    git(editor, "commit", "--message", "Remove the checkpoint")
    git(editor, "push")
    assert timeless(answers(host.job(**BRANCH))) == timeless(found)


def test_one_command_moves_the_history_to_a_server_that_has_others(host, tmp_path, daemon):
    fill(host, tmp_path / "same.db")
    job = host.job(**BRANCH)
    server = ["--server", daemon.url]
    token = job.json("token", "create", "mover", "--access", "admin", "--db", daemon.database)
    job.environment["PTXTRACK_TOKEN"] = token["token"]
    store(job, 40, "--project", "other", *server)
    job.run("import", "--store-branch", "history", *server)

    def rows(command, member, keys, *flags):
        return [[row.get(key) for key in keys] for row in job.json(*command, *flags)[member]]

    for query in ((["builds"], "builds", ["commit", "time", "kernel_count", "tags"]),
                  (["regressions", "--status", "all"], "regressions", ["name", "status", "note"])):
        assert rows(*query) == rows(*query, *server)


def test_the_clone_and_the_other_branches_are_left_alone(host):
    host.commit("A site", "gh-pages")
    job = host.job("main", "--depth=1", **BRANCH)
    (job.folder / "staged").write_text("staged")
    git(job, "add", "staged")
    store(job, 32, "--db", job.folder.parent / "deepens.db")

    def files():
        return {path: hashlib.sha256(path.read_bytes()).digest()
                for path in job.folder.rglob("*") if path.is_file()}

    before, refs = files(), host.refs().splitlines()
    store(job, 32, env={"GIT_INDEX_FILE": str(job.folder / ".git/index")})
    assert files() == before
    assert [line for line in host.refs().splitlines() if "heads/history" not in line] == refs
    assert git(host.bare, "rev-list", "--count", "history") == "1"
    assert "Already stored" in store(job, 32).stdout
    assert git(host.bare, "rev-list", "--count", "history") == "1"

    refs = host.refs()
    assert "something else" in store(job, 32, "--store-branch", "gh-pages", status=2).stderr
    assert host.refs() == refs


def test_racing_jobs_lose_nothing(host):
    jobs = [host.job(**BRANCH) for _ in range(5)]

    def send(shard):
        jobs[shard].run("ingest", "--shard", shard, "--shards", len(jobs), "-",
                        stdin=kernel_log(f"k{shard}", 32))

    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(send, range(len(jobs))))
    for job in (jobs[0], host.job(**BRANCH)):
        [build] = job.json("builds")["builds"]
        assert (build["status"], build["kernel_count"]) == ("complete", len(jobs))


def test_a_pull_request_is_judged_without_write_access_and_is_not_stored(host):
    store(host.job(**BRANCH), 32)
    host.commit("Grow", "topic")
    host.refuse_pushes()
    refs = host.refs()
    job = host.job("topic", **BRANCH)
    job.run("check", "-", stdin=log(200), status=1)
    for registers, status in ((200, 1), (32, 0)):
        assert "not stored" in store(job, registers, "--pull-request", 7).stderr
        job.run("check", status=status)
    assert host.refs() == refs and len(job.json("builds")["builds"]) == 1


def test_a_pull_requests_profile_is_kept_with_its_build(host):
    store(host.job(**BRANCH), 32)
    commit = host.commit("Grow", "topic")
    host.refuse_pushes()
    job = host.job("topic", **BRANCH)
    store(job, 33, "--pull-request", 7)
    (job.folder / "run.profile").write_text(profile_text({"grows": (1000, 128, 50)}))
    job.run("ingest", "--profile", "run.profile")
    assert job.json("check")["profile"]["commit"] == commit


def test_a_rejected_push_is_an_error_and_leaves_no_trace(host):
    job = host.job(**BRANCH)
    store(job, 32)
    host.refuse_pushes()
    message = store(job, 40, "--variant", "other", status=2).stderr
    assert "rejected" in message and "no write access" in message
    assert len(job.json("builds")["builds"]) == 1


def test_a_long_history_is_read_from_its_checkpoint(host):
    job = host.job(**BRANCH)
    for number in range(35):
        store(job, 32 + number, "--commit", f"c{number}", "--parent", f"c{number - 1}",
              "--branch", "main")
    fresh = host.job(**BRANCH)
    assert fresh.json("history", "grows") == job.json("history", "grows")
    assert len(fresh.json("builds", "--limit", 100)["builds"]) == 35


def test_the_clones_own_settings_reach_the_remote_and_no_secret_is_written_down(host):
    job = host.job(**BRANCH)
    secret_url = "https://ci:hunter2@example.invalid/kernels.git"
    git(job, "config", f"url.{host.url}.insteadOf", secret_url)
    git(job, "config", "remote.origin.url", secret_url)
    assert "hunter2" not in job.error("builds")
    store(job, 32)
    cache = Path(job.environment["HOME"], ".cache")
    assert not any(b"hunter2" in each.read_bytes() for each in cache.rglob("*") if each.is_file())


@pytest.mark.parametrize("scope", ["--local", "--global"])
def test_the_credentials_of_a_checkout_over_http_are_used(host, scope):
    with host.over_http() as url:
        job = host.job(url=url, **BRANCH)
        assert "403" in store(job, 32, status=2).stderr
        git(job, "config", scope, f"http.{url}.extraheader", "Authorization: Basic job")
        store(job, 32)
        assert len(host.job(url=url, **BRANCH).json("builds")["builds"]) == 1


def test_mistakes_are_named(host, tmp_path, environment):
    job = host.job(**BRANCH)
    assert "there is no branch history" in job.error("builds")
    assert "not both" in job.error("builds", "--store-branch", "history", "--db", "x.db")
    assert "name of a git branch" in job.error("builds", "--store-branch", "a..b")
    assert "no tokens" in job.error("token", "create", "ci")
    gone = {"PTXTRACK_STORE_REMOTE": str(tmp_path / "gone.git")}
    assert "cannot fetch" in job.error("check", "--allow-first", "-", stdin=log(32), env=gone)
    assert "PTXTRACK_STORE_REMOTE" in Cli(tmp_path, environment | BRANCH).error("projects")


@pytest.mark.parametrize("command", [
    ["builds"], ["prune", "--dry-run", "--older-than", "90"], ["prune", "--older-than", "90"],
    ["accept", "1-0", "--note", "x"], ["delete", "--commit", "abcdef12"],
    ["ingest", "--partial", "-"], ["site", "--output", "site"],
], ids=" ".join)
def test_a_command_that_stores_nothing_creates_nothing(cli, repository, command):
    repository.commit("Base")
    cli.error(*command, "--db", "no/such/typo.db", stdin=log(32))
    for other in (["backup", "copy.db"], ["import", "-"], ["token", "list"]):
        cli.error(*other, "--db", "no/such/typo.db", stdin="not an export")
    assert [path.name for path in cli.folder.iterdir()] == [".git"]


def test_a_backup_clears_what_a_killed_one_left(cli):
    store(cli, 32, "--project", "p", "--commit", "c")
    names = ["monday.db.partial-ptxtrack-killed", "monday.db.partial-ptxtrack-killed-journal",
             "other.db.partial-ptxtrack-active"]
    for name in names:
        (cli.folder / name).write_text("half")
    with open(cli.folder / names[2], "w") as active:
        fcntl.lockf(active, fcntl.LOCK_EX, 1)
        cli.run("backup", "tuesday.db")
    assert {path.name for path in cli.folder.iterdir()} == {names[2], "tuesday.db"}
