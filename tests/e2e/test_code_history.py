"""A kernel's code and measured time through the builds."""
from builds import log_of
from coded import facts, row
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
