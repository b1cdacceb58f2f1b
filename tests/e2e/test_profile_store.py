"""Stored profiles: which one judges a build, and what becomes of it."""
import gzip

import pytest

from harness import kernel_log
from profiling import save, shares, table

# 40 registers instead of 32 halve the blocks of 1,024 threads that an SM holds.
SMALL_GRID = table(("_Z3hotPf", 100, 1024, 7500), ("_Z4coldPf", 8, 64, 2500))
LARGE_GRID = table(("_Z3hotPf", 10000, 1024, 7500))


def log(hot="_Z3hotPf", registers=32):
    return kernel_log(hot, registers, "sm_90") + kernel_log("_Z4coldPf", 16, "sm_90")


@pytest.fixture(params=["db", "server"])
def stored(request, project):
    if request.param == "server":
        project.cli.environment["PTXTRACK_SERVER"] = request.getfixturevalue("daemon").url
    return project


def add(project, commit, profile, *flags):
    path = save(project.cli, profile)
    return project.json("ingest", "--commit", commit, "--profile", path, *flags)


def test_a_build_is_judged_with_the_nearest_earlier_profile(stored):
    stored.ingest("c1", log(), "--profile", save(stored.cli, LARGE_GRID))
    stored.ingest("c2", log(), parent="c1")
    stored.ingest("c3", log(), parent="c2")
    stored.ingest("c4", log(registers=40), parent="c3")
    result = stored.check("c4")
    assert (result["verdict"], result["profile"]["commit"]) == ("fail", "c1")
    assert stored.regressions() == [("hot", "c4", "open")]

    assert add(stored, "c2", SMALL_GRID)["profile"]["matched_share"] == 1
    result = stored.check("c4")
    assert (result["verdict"], result["changes"][0]["time_share"]) == ("warn", 0.75)
    assert (result["profile"]["commit"], result["profile"]["builds_behind"]) == ("c2", 2)
    assert stored.regressions() == []
    assert stored.check("c4", "--profile", save(stored.cli, LARGE_GRID))["verdict"] == "fail"


def test_a_fresh_log_is_judged_with_its_baseline_s_profile_or_a_given_one(stored):
    stored.ingest("c1", log(), "--profile", save(stored.cli, SMALL_GRID))
    renamed = log("_Z3hotILb1EEvPf", 40)
    flags = ("--branch", "main", "--parent", "c1", "-")
    assert stored.check("c2", *flags, stdin=renamed)["changes"][0]["time_share"] == 0.75
    given = stored.check("c2", "--profile", save(stored.cli, LARGE_GRID), *flags, stdin=renamed)
    assert (given["verdict"], given["changes"][0]["time_share"]) == ("fail", 1)


def test_a_later_profile_reaches_a_branch_that_forked_after_its_build(project):
    project.ingest_line(log(), log())
    project.ingest("f1", log(registers=40), parent="c2", branch="feature")
    assert project.regressions("--branch", "feature") == [("hot", "f1", "open")]
    add(project, "c1", SMALL_GRID)
    assert project.regressions("--branch", "feature") == []


def shown(project, commit, *flags):
    kernels = project.json("show", "--commit", commit, *flags)["kernels"]
    return shares({"time_share": None, **each} for each in kernels)


def test_a_profile_follows_a_kernel_through_its_renames(project):
    project.ingest_line(log(), log("_Z3hotPfi"), log("_Z3hotILi4EEvPfi"), log("_Z3hotIfLi4EEvPfi"))
    add(project, "c1", SMALL_GRID)
    assert shown(project, "c4") == {"hot<float, 4>": 0.75, "cold": 0.25}


def test_a_lambda_that_takes_another_s_number_does_not_take_its_time(project):
    def lambdas(*registers):
        name = "each<run()::{lambda()#%d}>()"
        return "".join(kernel_log(name % (i + 1), n, "sm_90") for i, n in enumerate(registers))

    project.ingest_line(lambdas(32), lambdas(64, 32))
    add(project, "c1", table(("void each<run()::[lambda() (instance 1)]>()", 8, 64, 100)))
    assert shown(project, "c2") == {"each<run::lambda#1>": 0, "each<run::lambda#2>": 1}


def test_a_profile_serves_neither_earlier_builds_nor_another_variant(project):
    project.ingest_line(log(), log())
    project.ingest("c2", log(), "--variant", "debug", parent="c1")
    add(project, "c2", SMALL_GRID, "--variant", "default")
    assert shown(project, "c2", "--variant", "default")["hot"] == 0.75
    assert shown(project, "c1")["hot"] == shown(project, "c2", "--variant", "debug")["hot"] == 0


def test_the_profiles_of_shards_add_up(project):
    for shard, symbol, time in (("a", "_Z3hotPf", 900), ("b", "_Z4coldPf", 100)):
        profile = save(project.cli, table((symbol, 8, 64, time)))
        flags = ("--shard", shard, "--shards", 2, "--profile", profile)
        project.ingest("c1", kernel_log(symbol, 32, "sm_90"), *flags)
    assert shown(project, "c1") == {"hot": 0.9, "cold": 0.1}


def test_a_profile_of_other_code_is_refused_and_costs_no_build(project):
    foreign = save(project.cli, table(("sgemm", 8, 64, 100)))
    assert "without its profile" in project.ingest("c1", log(), "--profile", foreign)["notes"][0]
    assert "such as sgemm" in project.error("ingest", "--commit", "c1", "--profile", foreign)
    assert "c9" in project.error("ingest", "--commit", "c9", "--profile", foreign)


def test_a_profile_is_exported_and_goes_with_its_build(project, tmp_path):
    project.ingest_line(log(), log())
    add(project, "c1", SMALL_GRID)
    project.cli.run("export", tmp_path / "all.export")
    project.cli.environment["PTXTRACK_DB"] = str(tmp_path / "imported.db")
    project.cli.run("import", tmp_path / "all.export")
    assert shown(project, "c2")["hot"] == 0.75
    project.text("delete", "--commit", "c1")
    assert shown(project, "c2")["hot"] == 0


def test_a_file_is_uploaded_over_http_as_it_is(daemon):
    daemon.call("POST", "projects/app/builds", log(), commit="c1", branch="main")
    packed = gzip.compress(SMALL_GRID.encode())
    answer = daemon.call("POST", "projects/app/profile", packed, commit="c1")
    assert answer["profile"]["commit"] == "c1"
    assert shares(daemon.call("GET", "projects/app/kernels")["kernels"])["hot"] == 0.75
    with daemon.request("POST", "/api/v1/projects/app/profile", "junk", commit="c1") as response:
        assert response.status == 400 and b"no profile" in response.read()
