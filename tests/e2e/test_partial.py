"""Incremental jobs, and commits that are built in several variants."""
import itertools
import threading

import pytest

from builds import building, log_of
from cuda import write

FAILURE = "ninja: build stopped: subcommand failed.\n"


def files(**registers):
    """Each kernel is in a file of its own."""
    return "".join(building(f"{k}.cu") + log_of(**{k: count}) for k, count in registers.items())


@pytest.mark.parametrize("arrival", list(itertools.permutations(range(4)))[::5])
def test_partial_builds_come_out_the_same_in_any_order(project, arrival):
    uploads = [
        ("c2", "c1", files(a=128) + "b.cu(3): error: expected a \";\"\n" + FAILURE),
        ("c3", "c2", files(b=64) + FAILURE),
        ("c3", "c2", files(c=24)),
        ("c4", "c3", files(d=16)),
    ]
    project.ingest("c1", files(a=32, b=32, c=32, d=32))
    for commit, parent, log in (uploads[index] for index in arrival):
        project.ingest(commit, log, "--partial", "--retry", parent=parent)
        project.regressions()
    assert project.registers("c4") == {"a": 128, "b": 64, "c": 24, "d": 16}
    assert sorted(project.regressions()) == [("a", "c3", "open"), ("b", "c3", "open")]
    assert project.json("show", "--commit", "c4", "--diagnostics")["diagnostics"] == []


def test_a_job_that_runs_again_adds_to_its_build_but_changes_no_figure(project):
    project.ingest("c1", files(a=32, b=32))
    flags = ("--partial", "--retry", "--parent", "c1")
    project.ingest("c2", files(a=128), *flags)
    assert project.ingest("c2", "ninja: no work to do.\n", *flags)["stored"] == "same"
    assert "--replace" in project.error("ingest", "--commit", "c2", *flags, "-", stdin=files(a=32))
    project.ingest("c2", files(b=64), *flags)
    assert project.registers("c2") == {"a": 128, "b": 64}


def test_a_shard_with_nothing_to_do_loses_no_architecture(project):
    def both(registers):
        return files(a=registers), files(a=32).replace("sm_80", "sm_90")

    project.ingest("c1", "".join(both(32)))
    flags = ("--partial", "--shards", 2, "--parent", "c1", "--shard")
    project.ingest("c2", both(30)[0], *flags, "sm_80")
    assert project.ingest("c2", "ninja: no work to do.\n", *flags, "sm_90")["kernel_count"] == 2


def test_a_fresh_partial_log_keeps_its_branchs_earlier_regression(project):
    project.ingest("m1", files(a=32, b=32))
    project.ingest("f1", files(a=128), "--partial", parent="m1", branch="topic")
    verdict = project.check("f2", "--partial", "--parent", "f1", "--branch", "topic", "-",
                            stdin=files(b=32))
    assert (verdict["verdict"], verdict["baseline"]["commit"]) == ("fail", "m1")


def test_records_carried_over_an_unseen_job_are_doubted_until_a_full_build(project, repository):
    def notes(log, *flags):
        repository.commit("built")
        project.json("ingest", *flags, "-", stdin=log)
        return " ".join(project.json("check", "--allow-first")["notes"])

    notes(files(a=32, b=32))
    assert "out of date" not in notes(files(b=32), "--partial")
    repository.commit("its job was cancelled")
    assert "out of date" in notes(files(b=32), "--partial")
    assert "out of date" in notes(files(b=32), "--partial")
    notes(files(a=32, b=32))
    assert "out of date" not in notes(files(b=32), "--partial")


def test_a_kernel_that_both_builds_lack_is_named_for_a_while(project):
    project.ingest_line(files(a=32, b=32), *[files(b=32)] * 5)
    assert "in neither build, such as a." in project.check("c3")["notes"][0]
    assert project.check("c6")["notes"] == []


def commit_files(cli, repository, **texts):
    write(cli, {f"src/{name}.cu": text for name, text in texts.items()})
    return repository.commit("edited")


def coverage_of(verdict):
    return " ".join(each["message"] for each in verdict["findings"] if each["rule"] == "coverage")


def test_a_changed_file_that_was_not_compiled_is_not_judged(project, repository, cli):
    commit_files(cli, repository, a="one", b="one")
    project.json("ingest", "-", stdin=files(a=32, b=32))
    commit_files(cli, repository, a="its job was cancelled after compiling this")
    commit_files(cli, repository, b="two")
    fresh = project.json("check", "--partial", "-", stdin=files(b=32))
    project.json("ingest", "--partial", "-", stdin=files(b=32))
    stored = project.json("check")
    repository.commit("nothing to compile")
    project.json("ingest", "--partial", "-", stdin="ninja: no work to do.\n")
    for verdict in (fresh, stored, project.json("check")):
        assert verdict["verdict"] == "warn"
        assert "the kernels of a.cu were not judged" in coverage_of(verdict)

    commit_files(cli, repository, a="three")
    project.json("ingest", "--partial", "-", stdin=files(a=128))
    verdict = project.json("check", status=1)
    assert not coverage_of(verdict) and "a.cu being compiled" in " ".join(verdict["notes"])


def test_a_regression_fails_its_branch_until_its_file_changes_unseen(project, repository, cli):
    def verdict_after(log):
        project.json("ingest", "--partial", "--branch", "topic", "-", stdin=log)
        return project.json("check", "--branch", "topic", status=None)["verdict"]

    commit_files(cli, repository, a="one", b="one")
    project.json("ingest", "-", stdin=files(a=32, b=32))
    repository.git("checkout", "-b", "topic")
    commit_files(cli, repository, a="worse")
    assert verdict_after(files(a=128)) == "fail"
    commit_files(cli, repository, b="pushed with the next")
    commit_files(cli, repository, b="two")
    assert verdict_after(files(b=32)) == "fail"
    unheard = commit_files(cli, repository, a="its job is late")
    commit_files(cli, repository, b="three")
    assert verdict_after(files(b=32)) == "warn"
    project.json("ingest", "--partial", "--branch", "topic", "--commit", unheard, "-",
                 stdin=files(a=128))
    assert project.json("check", "--branch", "topic", status=1)["verdict"] == "fail"


def test_a_deleted_file_is_not_carried(project, repository, cli):
    commit_files(cli, repository, a="one", b="one")
    project.json("ingest", "-", stdin=files(a=32, b=32))
    repository.git("rm", "src/a.cu")
    commit = repository.commit("deleted")
    project.json("ingest", "--partial", "-", stdin="ninja: no work to do.\n")
    assert project.registers(commit) == {"b": 32}


def test_files_of_one_name_are_not_taken_for_each_other(project, repository, cli):
    write(cli, {"x/a.cu": "one", "y/a.cu": "one"})
    repository.commit("full")
    project.json("ingest", "-", stdin=building("x/a.cu") + log_of(a=32) + files(a=32))
    write(cli, {"y/a.cu": "two"})
    repository.commit("another target's file")
    project.json("ingest", "--partial", "-", stdin="ninja: no work to do.\n")
    assert project.json("check")["verdict"] == "pass"


@pytest.mark.parametrize("late", ["default", "cuda13"])
def test_check_waits_for_every_variant_and_reports_the_worst(project, late):
    for variant in (late, "debug"):
        project.ingest("c1", log_of(a=32), "--variant", variant)
    project.ingest("c2", log_of(a=32), "--variant", "debug", parent="c1")
    assert f"variant '{late}'" in project.error("check", "--commit", "c2", "--wait", 1)
    assert project.check("c2", "--variant", "debug", "--wait", 60)["verdict"] == "pass"
    upload = threading.Timer(0.2, project.ingest, ("c2", log_of(a=128), "--variant", late),
                             {"parent": "c1"})
    upload.start()
    verdict = project.check("c2", "--wait", 60)
    upload.join()
    assert (verdict["verdict"], verdict["build"]["variant"]) == ("fail", late)
    assert {each["variant"]: each["verdict"] for each in verdict["variants"]} == {
        late: "fail", "debug": "pass"
    }


def test_a_variant_that_cannot_be_judged_is_named_beside_the_default_one(project):
    project.ingest_line(log_of(a=32), log_of(a=32))
    project.ingest("c2", log_of(a=32), "--variant", "nightly")
    assert "'nightly' was not judged" in " ".join(project.json("check", "--commit", "c2")["notes"])
    project.ingest("c3", log_of(a=32), parent="c2")
    assert len(project.check("c3", "--wait", 60)["variants"]) == 1
