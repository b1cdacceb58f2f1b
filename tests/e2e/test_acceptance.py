"""An accepted regression warns, wherever its change goes, and no other change gains by it."""
import contextlib
import json
import sqlite3

import pytest

from builds import building, log_of
from coded import facts, row
from harness import kernel_log
from serving import MockServer

DAY = 24 * 60 * 60


class Work:
    """A repository with one kernel in a.cu, whose every commit is built."""

    def __init__(self, project, repository):
        self.project, self.repository, self.git = project, repository, repository.git
        self.time = 1_600_000_000
        self.commit("start", 32, {"a.cu": "start"})

    def wait(self, seconds=60):
        self.time += seconds
        self.repository.environment["GIT_COMMITTER_DATE"] = f"{self.time} +0000"

    def log(self, registers):
        return building("a.cu") + kernel_log("_Z1av", registers)

    def build(self, registers):
        self.project.json("ingest", "-", stdin=self.log(registers))

    def commit(self, subject, registers, files):
        for name, text in files.items():
            (self.repository.folder / name).write_text(text)
        self.wait()
        self.git("add", *files)
        self.git("commit", "--message", subject)
        self.build(registers)

    def accept_newest(self, branch, note="meant"):
        newest = self.project.json("regressions", "--branch", branch)["regressions"][0]
        self.project.json("accept", "--note", note, newest["id"])

    def start_topic(self):
        self.git("switch", "--create", "topic")
        self.commit("unroll", 128, {"a.cu": "unrolled"})
        self.accept_newest("topic")

    def verdicts(self, branch):
        """What `check` says before any list is derived, then the newest regression's status."""
        verdict = self.project.json("check", status=None)["verdict"]
        return verdict, self.project.regressions("--branch", branch)[0][2]


@pytest.fixture
def work(project, repository):
    return Work(project, repository)


def test_it_warns_with_its_note_until_it_is_reopened(daemon, cli):
    for commit, registers in (("c1", 32), ("c2", 128)):
        daemon.call("POST", "projects/p/builds", log_of(a=registers), commit=commit, branch="main")
    flags = ("--server", daemon.url, "--project", "p")

    def page(name):
        with daemon.request("GET", f"/api/v1/projects/p/{name}") as response:
            return response.read().decode()

    (regression,) = cli.json("regressions", *flags)["regressions"]
    cli.json("accept", *flags, "--note", "8% faster\nreally", regression["id"])
    assert "[accepted: 8% faster really]" in cli.run("check", *flags, "--commit", "c2").stdout
    overview = daemon.call("GET", "projects/p/overview")
    assert (overview["verdict"], overview["open_count"]) == ("warn", 0)
    assert overview["accepted"][0]["note"].startswith("8% faster")
    assert "warnings" in page("badge.svg") and "8% faster" in page("regressions.atom")
    for command in ("blame", "history"):
        assert "8% faster" in cli.run(command, *flags, "a").stdout

    cli.json("accept", *flags, "--reopen", regression["id"])
    assert cli.json("check", *flags, "--commit", "c2", status=1)["verdict"] == "fail"


def test_every_step_since_the_baseline_must_be_accepted(work):
    work.git("switch", "--create", "topic")
    work.commit("first", 64, {"a.cu": "first"})
    work.commit("second", 128, {"a.cu": "second"})
    second, first = work.project.json("regressions", "--branch", "topic")["regressions"]
    work.project.json("accept", "--note", "second", second["id"])
    assert work.verdicts("topic")[0] == "fail"
    work.project.json("accept", "--note", "first", first["id"])
    assert work.verdicts("topic")[0] == "warn"
    work.commit("third", 250, {"a.cu": "third"})
    assert work.verdicts("topic") == ("fail", "open")
    assert "only part of this was accepted" in work.project.text("check", status=1)


@pytest.mark.parametrize("cost", [{"stack": 512}, {"smem": 45000}])
def test_a_step_that_was_undone_needs_no_acceptance(project, cli, cost):
    (cli.folder / ".ptxtrack").write_text("block_size = 256\n")
    project.ingest("c1", log_of(k=32))
    project.ingest("t1", log_of(k=64), parent="c1", branch="topic")
    project.ingest("t2", kernel_log("_Z1kv", 64, **cost), parent="t1", branch="topic")
    newest = project.json("regressions", "--branch", "topic")["regressions"][0]
    project.json("accept", "--note", "meant", newest["id"])
    assert project.check("t2")["verdict"] == "fail"
    project.ingest("t3", kernel_log("_Z1kv", 32, **cost), parent="t2", branch="topic")
    assert project.check("t3")["verdict"] == "warn"


def test_an_undone_step_between_two_accepted_ones_needs_none_either(project):
    project.ingest("t0", log_of(k=32))
    for number, (registers, stack) in enumerate([(64, 0), (64, 512), (128, 512), (128, 0)], 1):
        project.ingest(f"t{number}", kernel_log("_Z1kv", registers, stack=stack),
                       parent=f"t{number - 1}", branch="topic")
    for each in project.json("regressions", "--branch", "topic", "--status", "open")["regressions"]:
        project.json("accept", "--note", "meant", each["id"])
    assert [project.check(commit)["verdict"] for commit in ("t3", "t4")] == ["fail", "warn"]


def test_it_ends_with_its_regression(work):
    work.start_topic()
    work.commit("revert", 32, {"a.cu": "start"})
    work.commit("again", 128, {"a.cu": "inlined"})
    assert work.verdicts("topic") == ("fail", "open")
    work.git("switch", "main")
    work.commit("squashed", 128, {"a.cu": "inlined"})
    assert work.verdicts("main") == ("fail", "open")


def test_it_covers_an_input_that_is_not_stored(work):
    work.start_topic()
    (work.repository.folder / "a.cu").write_text("edited")
    for registers, verdict in ((128, "warn"), (250, "fail")):
        log = building("a.cu") + kernel_log("_Z1av", registers)
        assert work.project.json("check", "-", stdin=log, status=None)["verdict"] == verdict


@pytest.mark.parametrize("way", ["rebase", "squash", "merge", "cherry-pick"])
def test_it_follows_its_change_however_late(work, way):
    work.start_topic()
    work.commit("after review", 96, {"a.cu": "reviewed"})
    work.git("switch", "main")
    work.commit("other", 32, {"other.txt": "other"})
    work.wait(100 * DAY)
    steps = {
        "rebase": [("rebase", "main", "topic")],
        "squash": [("merge", "--squash", "topic"), ("commit", "--message", "all of it")],
        "merge": [("merge", "--no-edit", "topic")],
        "cherry-pick": [("cherry-pick", "topic~")],
    }
    for step in steps[way]:
        work.git(*step)
    work.build(128 if way == "cherry-pick" else 96)
    assert work.verdicts("topic" if way == "rebase" else "main") == ("warn", "accepted")


def test_it_follows_an_amended_commit_and_those_after_it_into_their_squash(work):
    work.start_topic()
    work.git("reset", "--hard", "main")
    work.commit("unroll", 128, {"a.cu": "amended"})
    work.commit("after review", 128, {"a.cu": "reviewed"})
    work.git("switch", "main")
    work.git("merge", "--squash", "topic")
    work.git("commit", "--message", "all of it")
    work.build(128)
    assert work.verdicts("main") == ("warn", "accepted")


@pytest.mark.parametrize(
    "days, registers, file", [(0, 128, "a.cu"), (0, 128, "b.h"), (100, 96, "a.cu")]
)
def test_it_never_lands_on_another_change(work, days, registers, file):
    work.start_topic()
    work.git("switch", "main")
    work.wait(days * DAY)
    work.commit("unrelated", registers, {file: "unrelated"})
    assert work.verdicts("main") == ("fail", "open")


class HeaderWork(Work):
    """Its kernel is in a header, and its logs name no file."""

    def log(self, registers):
        return kernel_log("_Z1av", registers)

    def start_topic(self):
        """Then main edits the same header."""
        self.commit("include", 32, {"a.cu": '#include "k.cuh"', "k.cuh": self.header()})
        self.git("switch", "--create", "topic")
        self.commit("prepare", 32, {"a.cu": '#include "k.cuh"\n// prepared'})
        self.commit("wip", 128, {"k.cuh": self.header(top="unrolled")})
        self.accept_newest("topic")
        self.git("switch", "main")
        self.commit("tidy", 32, {"k.cuh": self.header(end="tidied")})

    @staticmethod
    def header(top="top", end="end"):
        return "\n".join([top, *"12345678", end, ""])


def test_the_edited_lines_tell_a_squash_from_other_changes_with_its_figures(project, repository):
    work = HeaderWork(project, repository)
    work.start_topic()

    def unstored_verdict():
        return project.json("check", "-", stdin=work.log(128), status=None)["verdict"]

    inlined = {"k.cuh": work.header("inlined", "tidied")}
    (repository.folder / "k.cuh").write_text(inlined["k.cuh"])
    assert unstored_verdict() == "fail"
    work.git("switch", "--create", "another")
    work.commit("wip", 128, inlined)
    assert work.verdicts("another") == ("fail", "open")
    work.git("switch", "main")
    work.commit("inline", 128, inlined)
    assert work.verdicts("main") == ("fail", "open")

    work.commit("revert", 32, {"k.cuh": work.header(end="tidied")})
    work.wait(100 * DAY)
    work.git("merge", "--squash", "topic")
    work.git("commit", "--message", "all of it")
    assert unstored_verdict() == "warn"
    work.build(128)
    assert work.verdicts("main") == ("warn", "accepted")


@pytest.mark.parametrize("fingerprint, status", [(2, "accepted"), (3, "open")])
def test_the_code_tells_two_changes_with_equal_figures_apart(project, fingerprint, status):
    project.ingest("m1", facts(row("a", 1)))
    project.ingest("t1", facts(row("a", 2, 128)), parent="m1", branch="topic")
    (regression,) = project.json("regressions", "--branch", "topic")["regressions"]
    project.json("accept", "--note", "meant", regression["id"])
    project.ingest("m2", facts(row("a", fingerprint, 128)), parent="m1")
    assert project.regressions() == [("a", "m2", status)]


def test_an_accepted_budget_goes_on_warning_but_no_other(project, cli):
    (cli.folder / ".ptxtrack").write_text("max_registers = 100\nmax_smem = 10\n")
    project.ingest_line(log_of(a=100), log_of(a=102), log_of(a=102))
    assert project.check("c3")["verdict"] == "fail"
    (regression,) = project.json("regressions")["regressions"]
    project.json("accept", "--note", "meant", regression["id"])
    assert project.check("c3")["verdict"] == "warn"
    project.ingest("c4", kernel_log("_Z1av", 102, smem=16), parent="c3")
    assert project.check("c4")["verdict"] == "fail"


def test_the_webhook_tells_accepted_regressions_from_new_ones(start_daemon, environment):
    with MockServer((204, ""), (204, "")) as receiver:
        environment.update(PTXTRACK_WEBHOOK_URL=receiver.url, PTXTRACK_WEBHOOK_SECRET="secret")
        daemon = start_daemon()

        def upload(commit, log, **query):
            daemon.call("POST", "projects/p/builds", log, commit=commit, **query)

        upload("m1", log_of(a=32, b=32), branch="main")
        upload("t1", log_of(a=128, b=32), branch="topic", parent="m1")
        receiver.next_request()
        listed = daemon.call("GET", "projects/p/regressions", branch="topic")["regressions"]
        daemon.call("POST", "projects/p/triage",
                    json.dumps({"ids": [listed[0]["id"]], "note": "meant"}))
        upload("m2", log_of(a=128, b=128), branch="main", parent="m1")
        event = json.loads(receiver.next_request()[1])
    assert [each["name"] for each in event["regressions"]] == ["b"]
    assert event["accepted"][0]["message"].endswith("[accepted: meant]")


def test_what_an_earlier_format_gave_to_a_squash_stays(work, cli):
    work.start_topic()
    work.git("switch", "main")
    work.commit("no worse", 96, {"a.cu": "other"})
    assert work.verdicts("main") == ("fail", "open")
    with contextlib.closing(sqlite3.connect(cli.environment["PTXTRACK_DB"])) as database:
        database.executescript("""
            PRAGMA foreign_keys = ON;
            UPDATE triage SET last_build_of_format_2 = (SELECT max(id) FROM build);
            DELETE FROM derived_index;
        """)
    assert work.verdicts("main") == ("warn", "accepted")
