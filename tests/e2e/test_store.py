"""What is stored, and what is refused."""
import csv
import gzip
import io
import json
import sqlite3
from contextlib import closing

import pytest

from builds import building, log_of
from harness import ROOT, kernel_log

FAILURE = "ptxas fatal   : Ptx assembly aborted due to errors\n"
FIXTURES = ROOT / "tests" / "formats"
NUMBERS = (
    "registers stack_frame cumulative_stack spill_stores spill_loads lmem smem barriers"
).split()


def database_of(cli):
    return cli.environment["PTXTRACK_DB"]


def upload(project, commit, log, *flags):
    return project.error("ingest", "--commit", commit, *flags, "-", stdin=log)


def test_the_same_upload_twice_is_one_build(project):
    first = project.ingest("c1", log_of(a=32, b=40))
    again = project.ingest("c1", log_of(b=40, a=32))
    assert (first["stored"], again["stored"]) == ("new", "same")
    assert again["build"] == first["build"]
    assert [build["kernel_count"] for build in project.json("builds")["builds"]] == [2]


def test_a_different_upload_needs_replace_and_leaves_later_builds_alone(project):
    project.ingest_line(log_of(a=32, b=40), log_of(a=32, b=48))
    assert "--replace" in upload(project, "c1", log_of(a=64))
    assert project.registers("c1") == {"a": 32, "b": 40}
    assert project.ingest("c1", log_of(a=64), "--replace")["stored"] == "replaced"
    assert project.registers("c1") == {"a": 64}
    assert project.registers("c2") == {"a": 32, "b": 48}


def test_another_parent_or_policy_is_a_different_upload(project, cli):
    project.ingest_line(log_of(a=32), log_of(a=32))
    assert "parent of c2" in upload(project, "c2", log_of(a=32), "--parent", "other")
    (cli.folder / "lax").write_text("[kernel a]\nignore = true\n")
    assert "another policy" in upload(project, "c2", log_of(a=32), "--policy", "lax")


def test_retry_takes_the_place_of_a_failed_build_only(project):
    assert project.ingest("c1", FAILURE)["status"] == "failed"
    assert "--retry" in upload(project, "c1", log_of(a=32))
    assert project.ingest("c1", log_of(a=32), "--retry")["status"] == "complete"
    assert "--replace" in upload(project, "c1", log_of(a=40), "--retry")


def test_one_commit_on_two_branches_is_one_build_of_both(project):
    project.ingest("c1", log_of(a=32))
    project.ingest("c2", log_of(a=30), parent="c1", branch="topic")
    project.ingest("c2", log_of(a=30), parent="c1")
    assert project.json("builds")["total"] == 2
    assert project.trend("a") == [[("c1", 32), ("c2", 30)]]


@pytest.mark.parametrize(
    "log, flags, cause",
    [
        ("make: nothing to be done\n", (), "-v"),
        (log_of(a=32), ("--time", "last week"), "time must look like"),
        (log_of(a=32), ("--parent", "c2"), "its own parent"),
        (log_of(a=32), ("--shard", "one"), "how many"),
        (log_of(a=32), ("--branch", "two\nlines"), "control character"),
        (log_of(a=32), ("--variant", "x" * 300), "longer than"),
        (log_of(a=32), ("--variant", "new", "--partial"), "full build first"),
    ],
)
def test_bad_input_names_its_cause_and_stores_nothing(project, log, flags, cause):
    project.ingest("c1", log_of(a=32))
    assert cause in upload(project, "c2", log, *flags)
    assert project.json("builds")["total"] == 1


def test_every_dialect_reads_back_as_it_was_parsed(project, cli):
    def canonical(kernels):
        fields = [*NUMBERS, "symbol", "arch", "source", "cmem", "smem_parts", "lmem_parts", "tool"]
        return sorted(json.dumps([kernel.get(field) for field in fields]) for kernel in kernels)

    compared = 0
    for log in sorted((ROOT / "tests" / "dialects").glob("*.log")):
        parsed = cli.json("parse", log, status=None)
        if parsed["kernels"]:
            project.json("ingest", "--commit", log.stem, log)
            stored = project.json("show", "--commit", log.stem)["kernels"]
            assert canonical(stored) == canonical(parsed["kernels"]), log.name
            kept = project.json("show", "--commit", log.stem, "--diagnostics")["diagnostics"]
            assert {d["message"] for d in kept} == {d["message"] for d in parsed["diagnostics"]}
            compared += 1
    assert compared > 30


def test_builds_read_the_same_before_at_and_after_a_checkpoint(project, cli):
    builds = [{f"k{n}": 20 + (n * number) % 3 for n in range(150)} for number in range(8)]
    project.ingest_line(*(log_of(**build) for build in builds))
    with closing(sqlite3.connect(database_of(cli))) as database:
        assert 0 < database.execute("SELECT count(*) FROM checkpoint").fetchone()[0] < 4
        for number, build in enumerate(builds, 1):
            query = "SELECT name, registers FROM kernel_usage WHERE commit_sha = ?"
            assert dict(database.execute(query, [f"c{number}"])) == build
            assert project.registers(f"c{number}") == build


def test_equal_static_kernels_of_unknown_files_both_stay(project):
    project.ingest_line(log_of(a=32) * 3, log_of(a=32) * 2)
    assert len(project.json("show", "--commit", "c1")["kernels"]) == 3
    assert len(project.json("show", "--commit", "c2")["kernels"]) == 2


def test_shards_make_one_build_that_is_judged_only_when_whole(project):
    def shard(name, log, *flags):
        return project.ingest("c2", log, "--shard", name, "--shards", 2, *flags, parent="c1")

    project.ingest("c1", log_of(a=32, b=32))
    assert shard("x", log_of(a=32))["status"] == "incomplete"
    assert shard("x", log_of(a=32))["stored"] == "same"
    assert "1 of 2 shards" in project.error("check", "--commit", "c2")
    assert "1 of 2 shards" in project.error("check", "--commit", "c2", "--wait", 1)
    assert project.trend("a") == [[("c1", 32)]]
    assert shard("y", log_of(b=128))["status"] == "complete"
    assert project.check("c2")["verdict"] == "fail"
    assert "all its shards" in upload(project, "c2", log_of(c=8), "--shard", "z", "--shards", 2)
    shard("y", log_of(b=32), "--replace")
    assert project.registers("c2") == {"a": 32, "b": 32}
    assert project.check("c2")["verdict"] == "pass"


def test_a_failed_shard_fails_the_build_until_it_is_retried(project):
    project.ingest("c1", log_of(a=32, b=32))
    flags = ("--shards", 2, "--parent", "c1", "--shard")
    project.ingest("c2", FAILURE, *flags, "x")
    assert project.ingest("c2", log_of(b=32), *flags, "y")["status"] == "failed"
    assert project.check("c2")["verdict"] == "fail"
    assert project.ingest("c2", log_of(a=32), "--retry", *flags, "x")["status"] == "complete"
    assert project.check("c2")["verdict"] == "pass"


def carried(project, commit):
    kernels = project.json("show", "--commit", commit)["kernels"]
    return {(k["name"], k["source"], k["registers"], k.get("carried", False)) for k in kernels}


def test_a_partial_build_carries_the_files_it_did_not_compile(project):
    project.ingest("c1", building("x.cu") + log_of(a=32, b=32) + building("y.cu") + log_of(a=20))
    project.ingest("c2", building("x.cu") + log_of(a=30), "--partial", parent="c1")
    assert carried(project, "c2") == {("a", "x.cu", 30, False), ("a", "y.cu", 20, True)}
    project.ingest("c3", "[100%] Built target app\n", "--partial", parent="c2")
    assert carried(project, "c3") == {("a", "x.cu", 30, True), ("a", "y.cu", 20, True)}
    assert project.check("c3")["changes"] == []


def test_a_partial_build_without_files_replaces_a_kernel_whose_signature_changed(project):
    project.ingest("c1", log_of(a=32, b=32))
    project.ingest("c2", kernel_log("_Z1ai", 128), "--partial", parent="c1")
    assert carried(project, "c2") == {("a", None, 128, False), ("b", None, 32, True)}
    assert project.check("c2")["verdict"] == "fail"


def test_prune_spares_what_the_default_branch_was_built_on(project):
    old = ("--time", "2020-01-01")
    project.ingest("c1", log_of(a=32), *old)
    project.ingest("merged", log_of(a=30), *old, parent="c1", branch="done")
    project.ingest("c2", log_of(a=28), parent="merged")
    project.ingest("stale", log_of(gone=8), *old, parent="c1", branch="stale")
    project.ingest("kept", log_of(a=8), *old, parent="c1", branch="release")
    project.ingest("young", log_of(a=8), parent="c2", branch="young")
    flags = ("--older-than", 30, "--keep", "release")
    assert [b["commit"] for b in project.json("prune", *flags, "--dry-run")["builds"]] == ["stale"]
    assert project.json("builds")["total"] == 6
    assert project.json("prune", *flags)["build_count"] == 1
    assert "has no build" in project.error("show", "--commit", "stale")
    assert project.trend("a") == [[("c1", 32), ("merged", 30), ("c2", 28)]]


def test_deleting_a_project_leaves_nothing_of_it(project, cli):
    project.ingest_line(log_of(a=32), log_of(a=128))
    cli.run("ingest", "--project", "other", "--commit", "c1", "-", stdin=log_of(z=8))
    assert "--commit or --all" in project.error("delete")
    assert project.json("delete", "--all")["build_count"] == 2
    with closing(sqlite3.connect(database_of(cli))) as database:
        for table in ("project", "build", "record", "record_set", "symbol", "git_commit"):
            assert database.execute(f"SELECT count(*) FROM {table}").fetchone() == (1,), table
        assert database.execute("SELECT name FROM kernel_usage").fetchall() == [("z",)]


def test_a_newer_database_is_refused_untouched(project, cli, tmp_path):
    project.ingest("c1", log_of(a=32))
    with closing(sqlite3.connect(database_of(cli))) as database:
        database.execute("PRAGMA user_version = 999")
    before = (tmp_path / "cli.db").read_bytes()
    assert "newer ptxtrack" in project.error("builds")
    assert "newer ptxtrack" in upload(project, "c2", log_of(a=32))
    assert (tmp_path / "cli.db").read_bytes() == before


def test_another_programs_database_is_refused_untouched(project, cli, tmp_path):
    with closing(sqlite3.connect(database_of(cli))) as database:
        database.execute("CREATE TABLE recipes (name)")
    before = (tmp_path / "cli.db").read_bytes()
    assert "not a ptxtrack database" in upload(project, "c1", log_of(a=32))
    assert (tmp_path / "cli.db").read_bytes() == before


def test_names_and_regressions_are_derived_again_after_an_upgrade(project, cli):
    project.ingest_line(log_of(a=32), log_of(a=128))
    with closing(sqlite3.connect(database_of(cli))) as database, database:
        database.execute("UPDATE symbol SET short_name = 'stale', family = 'stale'")
        database.execute("UPDATE setting SET value = 0 WHERE name = 'naming_version'")
        database.execute("UPDATE derived_index SET cache_key = 'older rules'")
        database.execute("DELETE FROM derived_regression")
    assert project.regressions() == [("a", "c2", "open")]


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("*.db.gz")), ids=lambda path: path.name)
def test_every_released_format_opens_whole(cli, tmp_path, fixture):
    (tmp_path / "cli.db").write_bytes(gzip.decompress(fixture.read_bytes()))
    expected = json.loads(fixture.with_name(fixture.name.replace(".db.gz", ".json")).read_text())
    for case in expected:
        answer = cli.json(*case["arguments"], stdin=case.get("input", ""))
        assert is_within(case["answer"], answer), case["arguments"]


def is_within(expected, actual):
    """Later versions may add members to objects."""
    if isinstance(expected, dict):
        return all(key in actual and is_within(expected[key], actual[key]) for key in expected)
    if isinstance(expected, list):
        return len(expected) == len(actual) and all(map(is_within, expected, actual))
    return expected == actual


def test_a_list_too_long_for_memory_arrives_whole(daemon):
    names = [f"k{n}_{'x' * 900}" for n in range(5000)]
    log = "".join(kernel_log(name, 32) for name in names)
    daemon.call("POST", "projects/app/builds", log, commit="c1")
    listed = daemon.call("GET", "projects/app/kernels")
    assert sorted(kernel["symbol"] for kernel in listed["kernels"]) == sorted(names)
    assert (listed["total"], listed["build"]["commit"]) == (5000, "c1")
    with daemon.request("GET", "/api/v1/projects/app/kernels", format="csv") as response:
        rows = csv.DictReader(io.TextIOWrapper(response, newline=""))
        assert sorted(row["symbol"] for row in rows) == sorted(names)
