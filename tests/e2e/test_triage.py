"""Accepting and reopening regressions loses nothing."""
import json

import pytest

from builds import log_of
from serving import make_token


def listed(project, *flags):
    return project.json("regressions", *flags)["regressions"]


def trail(regression):
    return [(entry["status"], entry["note"]) for entry in regression["trail"]]


def test_notes_are_a_trail_with_undo_and_a_repeat_adds_nothing(project):
    project.ingest_line(log_of(a=32), log_of(a=128))
    regression_id = listed(project)[0]["id"]
    for flags in 2 * [("--note", "first")] + [("--note", "second")] + 2 * [("--reopen",)]:
        project.json("accept", *flags, regression_id)
    (reopened,) = listed(project)
    assert (reopened["status"], reopened["note"]) == ("open", None)
    assert trail(reopened) == [("accepted", "first"), ("accepted", "second"), ("open", None)]
    (restored,) = project.json("accept", "--undo", regression_id)["regressions"]
    assert (restored["status"], restored["note"]) == ("accepted", "second")
    assert "note: first" in project.text("regressions")


def test_several_are_accepted_all_or_none(project):
    project.ingest_line(log_of(a=32, b=32), log_of(a=128, b=32), log_of(a=128, b=128))
    ids = [each["id"] for each in listed(project)]
    assert "no regression" in project.error("accept", "--note", "why", *ids, "3-00000000")
    assert project.json("regressions")["counts"]["open"] == 2
    assert project.json("accept", "--note", "why", *ids, ids[0])["count"] == 2
    assert project.json("regressions")["counts"]["accepted"] == 2


def test_a_second_person_is_told_who_was_first(daemon, cli):
    for commit, registers in (("c1", 32), ("c2", 128)):
        log = log_of(a=registers, b=registers)
        daemon.call("POST", "projects/p/builds", log, commit=commit, branch="main")
    ids = [each["id"] for each in daemon.call("GET", "projects/p/regressions")["regressions"]]
    headers = {"Authorization": "Bearer " + make_token(cli, daemon, "write")}

    def accept(some, note):
        body = json.dumps({"ids": some, "note": note, "from": "open"})
        with daemon.request("POST", "/api/v1/projects/p/triage", body, headers) as response:
            return response.status, json.load(response)

    author = accept(ids[1:], "mine")[1]["regressions"][0]["trail"][0]["author"]
    status, problem = accept(ids, "theirs")
    assert status == 409 and f"by {author}" in problem["detail"] and "mine" in problem["detail"]
    assert accept(ids[:1], "still open")[0] == 200


@pytest.mark.parametrize("accepted_first", [True, False])
def test_a_note_follows_its_branch_into_main_and_outlives_it(project, cli, accepted_first):
    project.ingest("m1", log_of(a=32, b=32), "--time", "2020-01-01")
    project.ingest("t1", log_of(a=100, b=64), "--time", "2020-01-02", parent="m1", branch="topic")
    ids = [each["id"] for each in listed(project, "--branch", "topic")]
    steps = [
        lambda: project.json("accept", "--note", "faster", *ids),
        lambda: project.ingest("m2", log_of(a=102, b=128), "--time", "2020-01-03", parent="m1"),
    ]
    for step in steps if accepted_first else reversed(steps):
        step()
    merged = {("a", "m2", "accepted"), ("b", "m2", "open")}
    assert set(project.regressions()) == merged

    project.json("delete", "--commit", "t1")
    (cli.folder / ".ptxtrack").write_text("# Any change has the regressions derived again.\n")
    project.ingest("m3", log_of(a=32, b=128), parent="m2")
    project.ingest("m4", log_of(a=100, b=128), parent="m3")
    notes = {(each["name"], each["introduced"]["commit"]): each["note"] for each in listed(project)}
    assert notes == {("a", "m2"): "faster", ("a", "m4"): None, ("b", "m2"): None}


def test_nobody_overrules_a_decision_that_they_have_not_seen(daemon, cli):
    for commit, registers in (("c1", 32), ("c2", 128)):
        daemon.call("POST", "projects/p/builds", log_of(scale=registers), commit=commit,
                    branch="main")
    (regression,) = daemon.call("GET", "projects/p/regressions")["regressions"]
    other = {"Authorization": "Bearer " + make_token(cli, daemon, "write")}

    def decide(headers=None, **body):
        body = json.dumps({"ids": [regression["id"]], **body})
        with daemon.request("POST", "/api/v1/projects/p/triage", body, headers) as response:
            return response.status, json.load(response)

    mine = decide(note="mine", revisions=["0"])[1]["regressions"][0]
    assert decide(other, note="theirs")[0] == 200
    seen = [str(mine["revision"])]
    for stale in ({"status": "undo", "revisions": seen}, {"status": "open", "revisions": seen},
                  {"status": "undo"}):
        status, problem = decide(**stale)
        assert status == 409 and "scale" in problem["detail"] and "theirs" in problem["detail"]
    assert decide(status="open", revisions=["two"])[0] == 400
    assert decide(status="undo", revisions=["2"])[1]["regressions"][0]["note"] == "mine"
