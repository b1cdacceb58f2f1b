"""Which build a build is judged against."""
import itertools

import pytest

from builds import Project, log_of

FAILURE = "ptxas fatal   : Ptx assembly aborted due to errors\n"


def baseline_of(project, commit, *flags):
    baseline = project.check(commit, *flags)["baseline"]
    return baseline["commit"], baseline["skipped_commits"]


def build_head(project, registers, *flags):
    return project.json("ingest", *flags, "-", stdin=log_of(a=registers))["commit"]


def test_a_first_build_passes_only_with_the_flag(project):
    project.ingest("c1", log_of(a=32))
    assert "--allow-first" in project.error("check", "--commit", "c1")
    verdict = project.json("check", "--commit", "c1", "--allow-first")
    assert (verdict["verdict"], verdict["baseline"]) == ("pass", None)


def test_the_flag_does_not_hide_a_history_that_is_cut(project):
    project.ingest("c1", log_of(a=32))
    project.ingest("c3", log_of(a=128), parent="c2")
    assert "--base c1" in project.error("check", "--commit", "c3", "--allow-first")
    assert project.json("check", "--commit", "c3", "--base", "c1", status=1)["verdict"] == "fail"


def test_a_commit_without_a_build_is_an_error(project):
    project.ingest_line(log_of(a=32), log_of(a=32))
    assert "has no build" in project.error("check", "--commit", "c3")
    assert "no project" in Project(project.cli, "typo").error("check", "--commit", "c2")


def test_builds_without_ancestry_go_by_time_on_the_target(project):
    project.ingest("c1", log_of(a=32))
    project.ingest("t1", log_of(a=32), branch="topic")
    project.ingest("c2", log_of(a=32))
    project.ingest("t2", log_of(a=32), branch="topic")
    baselines = [baseline_of(project, commit) for commit in ("t1", "c2", "t2")]
    assert baselines == [("c1", None), ("c1", None), ("c1", None)]


@pytest.mark.parametrize("arrival", list(itertools.permutations([1, 2, 3])))
def test_order_comes_from_ancestry_not_arrival(project, arrival):
    for n in arrival:
        project.ingest(f"c{n}", log_of(a=32 * n), parent=f"c{n - 1}" if n > 1 else None)
        project.regressions()
    assert project.trend("a") == [[("c1", 32), ("c2", 64), ("c3", 96)]]
    assert [baseline_of(project, commit) for commit in ("c2", "c3")] == [("c1", 0), ("c2", 0)]
    assert project.regressions() == [("a", "c3", "open"), ("a", "c2", "open")]


def test_parents_that_form_a_circle_hang_nothing(project):
    project.ingest("c1", log_of(a=32), parent="c2")
    project.ingest("c2", log_of(a=32), parent="c1")
    assert len(project.trend("a")[0]) == 2
    assert project.check("c2")["verdict"] == "pass"


def test_unbuilt_and_failed_commits_are_skipped_and_counted(project, repository):
    repository.commit("one")
    first = build_head(project, 32)
    repository.commit("never built")
    failed = repository.commit("broken")
    project.json("ingest", "-", stdin=FAILURE)
    repository.commit("four")
    assert baseline_of(project, build_head(project, 32)) == (first, 2)
    assert project.check(failed)["verdict"] == "fail"
    assert "2 commits" in project.text("check")


def test_a_branch_is_judged_from_its_merge_base(project, repository):
    repository.commit("fork point")
    fork = build_head(project, 32)
    repository.git("switch", "--create", "topic")
    repository.commit("worse")
    build_head(project, 128)
    repository.commit("the same")
    tip = build_head(project, 128)
    repository.git("switch", "main")
    repository.commit("main moves on")
    moved = build_head(project, 24)
    assert baseline_of(project, tip) == (fork, 0)
    assert project.check(tip)["verdict"] == "fail"
    assert project.trend("a", "--branch", "topic")[0][0] == (fork, 32)

    repository.git("switch", "topic")
    repository.git("merge", "--no-edit", "main")
    assert baseline_of(project, build_head(project, 128)) == (moved, 0)

    repository.git("switch", "main")
    repository.git("merge", "--no-ff", "--no-edit", "topic")
    assert baseline_of(project, build_head(project, 128)) == (moved, 0)
    assert baseline_of(project, tip) == (fork, 0)


def test_an_unbuilt_merge_base_gives_way_to_the_build_before_it(project, repository):
    repository.commit("built")
    built = build_head(project, 32)
    repository.commit("fork point, not built")
    repository.git("branch", "topic")
    repository.commit("main moves on")
    build_head(project, 24)
    repository.git("switch", "topic")
    repository.commit("work")
    assert baseline_of(project, build_head(project, 32)) == (built, 1)


def test_variants_stay_apart_unless_asked(project):
    project.ingest("c1", log_of(a=32), "--variant", "old", "--toolkit", "12.4")
    project.ingest("c2", log_of(a=32), "--variant", "old", "--toolkit", "12.4", parent="c1")
    project.ingest("c2", log_of(a=128), "--variant", "new", "--toolkit", "13.0", parent="c1")
    assert project.check("c2", "--variant", "old")["verdict"] == "pass"
    assert "no baseline" in project.error("check", "--commit", "c2", "--variant", "new")
    assert "no baseline" in project.error("check", "--commit", "c2")
    assert "only of: new, old" in project.error("show", "--commit", "c2", "--variant", "other")
    assert "c2 (new) on main" in project.text("show", "--commit", "c2")
    preview = project.check("c2", "--variant", "new", "--base-variant", "old")
    assert preview["verdict"] == "fail"
    assert "12.4 to 13.0" in preview["findings"][0]["message"]


def test_a_fresh_log_is_judged_and_not_stored(project, repository, cli):
    (cli.folder / "kernel.cu").write_text("one")
    first = repository.commit("one")
    build_head(project, 32)
    second = repository.commit("two")
    committed = project.json("check", "-", stdin=log_of(a=128), status=1)
    assert committed["baseline"]["commit"] == first
    build_head(project, 128)
    (cli.folder / "kernel.cu").write_text("edited")
    assert project.json("check", "-", stdin=log_of(a=128))["baseline"]["commit"] == second
    assert project.json("builds")["total"] == 2


def test_the_policy_travels_with_the_upload(cli, daemon):
    cli.environment = {**cli.environment, "PTXTRACK_SERVER": daemon.url}
    project = Project(cli)
    project.ingest("c1", log_of(a=32))
    (cli.folder / ".ptxtrack").write_text("[kernel a]\nblock_size = 32\n")
    project.ingest("c2", log_of(a=64), parent="c1")
    (cli.folder / ".ptxtrack").unlink()
    assert project.check("c2")["verdict"] == "pass"
    assert daemon.call("GET", "projects/app/overview")["verdict"] == "pass"
    first = project.json("history", "a")["series"][0]["points"][0]["occupancy"]
    assert (first["block_size"], first["block_size_source"]) == (32, "policy")


def test_abbreviated_commits_work_both_ways(project):
    whole = "63d8a6babebea7d27e643f093ad37d620879994b"
    project.ingest(whole, log_of(a=1))
    project.ingest("63d8ffff", log_of(a=2))
    assert project.registers("63d8a") == {"a": 1}
    assert project.registers("63d8ffff" + "0" * 32) == {"a": 2}
    assert "more digits" in project.error("show", "--commit", "63d8")


@pytest.mark.parametrize(
    "policy, note",
    [
        ("[kernel k123]\nblock_size = 64\n[kernel k4*]\nblock_size = 64\n", None),
        ("[kernel gone]\nblock_size = 64\n", "'gone' matches no kernel"),
        ("[kernel k7]\narch = sm_90\nblock_size = 64\n", "'k7' matches no kernel"),
        ("gpus = A100, H100\n", "compiled for the target H100"),
        ("[kernel k200]\nmax_registers = 8\n", None),
    ],
)
def test_a_stored_check_holds_the_policy_against_unchanged_kernels(project, cli, policy, note):
    kernels = {f"k{n}": 32 for n in range(500)}
    old, new = log_of(**kernels), log_of(**{**kernels, "k0": 30})
    project.ingest_line(log_of(gone=8), old, new)
    (cli.folder / "old.log").write_text(old)
    (cli.folder / ".ptxtrack").write_text(policy)
    stored = project.check("c3", "--policy", ".ptxtrack")
    direct = cli.json("diff", "old.log", "-", stdin=new, status=None)
    assert [note in each for each in stored["notes"]] == ([True] if note else [])
    for member in ("verdict", "summary", "changes", "findings", "notes"):
        assert stored[member] == direct[member]
