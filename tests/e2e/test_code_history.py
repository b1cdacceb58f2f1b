"""A kernel's code and measured time through the builds."""
import json

import pytest

from builds import log_of
from coded import facts, kernel, row
from profiles import profile_text


def test_history_marks_new_code_but_not_a_first_fingerprint(project, cli):
    (cli.folder / ".ptxtrack").write_text("max_registers = 16\n")
    project.ingest_line(*(facts(row("k", code, counts=(90,))) for code in (None, 1, 1, 2)))
    (series,) = project.json("history", "k")["series"]
    assert [point.get("code") for point in series["points"]] == [None, "unknown", "same", "changed"]
    assert series["points"][-1]["instructions"]["total"] == 90
    rows = [line for line in project.text("history", "k").splitlines() if line.startswith("c")]
    assert [(each[:2], "new code" in each) for each in rows] == [("c1", False), ("c4", True)]
    assert project.regressions() == [] and project.json("blame", "k")["culprits"] == []


def test_new_code_shows_across_a_build_without_any(project):
    project.ingest_line(*(facts(row("k", code)) for code in (1, None, 2)))
    (series,) = project.json("history", "k")["series"]
    assert [point.get("code") for point in series["points"]] == [None, "unknown", "changed"]


def test_a_regression_in_the_instructions_lasts_until_code_shows_it_gone(project):
    project.ingest_line(kernel(1), kernel(2, hot_loop_swaps=8), kernel(3, hot_loop_swaps=8),
                        kernel(None))
    (regression,) = project.json("regressions")["regressions"]
    assert (regression["rule"], regression["status"]) == ("atomic", "open")
    project.json("accept", "--note", "meant", regression["id"])
    assert project.check("c2")["verdict"] == "warn"
    project.ingest("c5", kernel(4), parent="c4")
    assert project.regressions() == [("k", "c2", "fixed")]
    assert project.json("blame", "k")["culprits"][0]["fixed"]["commit"] == "c5"


@pytest.mark.parametrize("counts, status", [({}, "fixed"), ({"hot_loop_swaps": 8}, "open")])
def test_a_regression_in_the_instructions_answers_for_its_own_rule(project, counts, status):
    project.ingest_line(kernel(1), kernel(2, hot_loop_swaps=8),
                        kernel(3, {"registers": 128}, **counts))
    assert project.regressions()[-1] == ("k", "c2", status)


def test_more_work_is_not_fixed_by_a_finding_that_hides_it(project):
    project.ingest_line(kernel(1), kernel(2, hot_work=4000),
                        kernel(3, hot_work=4000, hot_loop_swaps=32))
    assert project.regressions() == [("k", "c3", "open"), ("k", "c2", "open")]


def test_a_kernel_in_unread_code_is_not_removed(project):
    gap = {"kind": "unread", "file": "k.o", "reason": "holds only LTO IR", "source": "k.cu"}
    other = row("other", 1, source="other.cu")
    unread = facts(other, f"gap {json.dumps(gap)}\n")
    project.ingest_line(facts(row("k", 1), other), facts(row("k", 2, 128), other), unread, unread)
    assert project.regressions() == [("k", "c2", "open")]
    assert not project.json("history", "k")["series"][0]["removed"]
    project.ingest("c5", facts(other), parent="c4")
    assert project.regressions() == [("k", "c2", "removed")]


def test_a_slowdown_is_a_regression_until_measurements_undo_it(project, cli):
    (cli.folder / ".ptxtrack").write_text("threshold.time = 5%\n")

    def store(number, microseconds):
        (cli.folder / "run.json").write_text(profile_text({"_Z1av": (1000, 256, microseconds)}))
        project.ingest(f"c{number}", log_of(a=32), "--profile", "run.json",
                       parent=f"c{number - 1}" if number > 1 else None)

    store(1, 100)
    store(2, 200)
    assert project.check("c2")["verdict"] == "fail"
    (regression,) = project.json("regressions")["regressions"]
    assert (regression["rule"], regression["status"]) == ("time", "open")
    assert [each["id"] for each in project.json("blame", "a")["culprits"]] == [regression["id"]]
    assert "Open since c2" in project.text("history", "a")
    project.json("accept", "--note", "more exact", regression["id"])
    assert project.check("c2")["verdict"] == "warn"
    store(3, 150)
    assert project.regressions() == [("a", "c2", "accepted")]
    store(4, 100)
    assert project.regressions() == [("a", "c2", "fixed")]
