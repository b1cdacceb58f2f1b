"""A store branch that an earlier release wrote opens whole."""
import json

import pytest

from harness import ROOT, kernel_log
from remotes import Host, git, stored_answers

FIXTURES = ROOT / "tests/branches"


@pytest.fixture
def host(tmp_path, environment):
    host = Host(tmp_path, environment)
    host.commit("Base")
    git(host.bare, "fetch", FIXTURES / "1.bundle", "history:history")
    return host


def expected():
    return json.loads((FIXTURES / "1.json").read_text())


def test_layout_1_answers_as_it_did_and_takes_more(host):
    job = host.job(PTXTRACK_STORE_BRANCH="history")
    assert stored_answers(job) == expected()
    job.run("ingest", "--commit", "commit6", "--parent", "commit5", "--branch", "main", "-",
            stdin=kernel_log("grows", 255) + kernel_log("stays", 200))
    job.run("tag", "v2", "--commit", "commit6")
    fresh = host.job(PTXTRACK_STORE_BRANCH="history")
    assert stored_answers(fresh)["builds"][1:] == expected()["builds"]
    fresh.run("check", "--commit", "commit6", "--base", "commit1", status=1)


def test_every_entry_of_layout_1_can_be_repeated(host, tmp_path):
    job = host.job(PTXTRACK_DB=str(tmp_path / "moved.db"))
    job.run("import", "--store-branch", "history")
    assert stored_answers(job) == expected()

    editor = host.job("history", **host.environment)
    git(editor, "rm", "checkpoint.db")
    git(editor, "commit", "--message", "Remove the checkpoint")
    git(editor, "push")
    assert stored_answers(host.job(PTXTRACK_STORE_BRANCH="history")) == expected()
