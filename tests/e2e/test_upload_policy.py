"""Which policy a build has when its upload brings none."""
import json

import pytest

from builds import log_of
from serving import sha, upload

BUDGET = "[kernel a]\nmax_registers = 20\n"
OVER = log_of(a=24)


def policy_of(daemon, commit):
    return daemon.call("GET", "projects/demo/build", commit=commit)["policy"]


@pytest.fixture
def budgeted(daemon):
    """A daemon whose second build breaks the budget."""
    upload(daemon, 1, log_of(a=20), policy=BUDGET)
    upload(daemon, 2, OVER, policy=BUDGET)
    return daemon


def test_a_raw_log_keeps_the_policy_and_so_the_open_regression(budgeted):
    assert sha(2)[:10] in json.load(upload(budgeted, 3, OVER))["notes"][0]
    assert json.load(upload(budgeted, 3, OVER))["stored"] == "same"
    assert policy_of(budgeted, sha(3)) == BUDGET
    assert b"1 regression" in budgeted.request("GET", "/api/v1/projects/demo/badge.svg").read()


def test_it_is_the_policy_of_the_parent_and_not_the_newest(budgeted):
    upload(budgeted, 3, OVER, policy="gpus = A100")
    upload(budgeted, 4, OVER, branch="topic", parent=sha(2))
    assert policy_of(budgeted, sha(4)) == BUDGET


@pytest.mark.parametrize("query", [{"policy": ""}, {"inherit_policy": "false"}])
def test_an_upload_can_say_that_there_is_none(budgeted, query):
    upload(budgeted, 3, OVER, **query)
    upload(budgeted, 4, OVER)
    assert not policy_of(budgeted, sha(3)) and not policy_of(budgeted, sha(4))


@pytest.mark.parametrize("query, policy", [({}, BUDGET), ({"policy": "gpus = T4"}, "gpus = T4")])
def test_a_later_shard_may_still_bring_the_policy(budgeted, query, policy):
    upload(budgeted, 3, OVER, shard="one", shards=2)
    assert upload(budgeted, 3, log_of(b=8), shard="two", shards=2, **query).status == 200
    assert policy_of(budgeted, sha(3)) == policy


def test_the_cli_keeps_the_policy_outside_a_checkout(budgeted, cli):
    cli.json("ingest", "--server", budgeted.url, "--project", "demo", "--commit", "c3",
             "--branch", "main", "-", stdin=OVER)
    assert policy_of(budgeted, "c3") == BUDGET


def test_a_checkout_without_a_policy_file_has_none(budgeted, cli, repository):
    commit = repository.commit("Delete the policy")
    cli.json("ingest", "--server", budgeted.url, "--project", "demo", "--parent", sha(2), "-",
             stdin=OVER)
    assert policy_of(budgeted, commit) is None


def test_an_older_client_that_sends_no_policy_still_means_none(budgeted):
    header = json.dumps({"params": {"commit": "c3", "branch": "main"}})
    row = "kernel _Z1av sm_80 k.cu - binary o 24 0 - 0 0 - 0 0 - 256 0:360"
    budgeted.call("POST", "projects/demo/builds", f"ptxtrack-facts 2\n{header}\n{row}\nend 1\n")
    assert policy_of(budgeted, "c3") is None
