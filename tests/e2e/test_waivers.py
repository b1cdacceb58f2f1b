"""A waiver's reason, waivers that a build has outgrown, and what the policy cannot judge."""
import os

import pytest

from diffing import diff, findings, messages, write_inputs
from harness import kernel_log as k

SERIALIZED = (
    "ptxas info    : (C7510) Potential Performance Loss: wgmma.mma_async instructions are "
    "serialized due to function call in the function 'k'\n"
)


def test_a_waiver_with_the_placeholder_for_its_reason_is_refused(cli):
    old, new = k("k", 32), k("k", 69)
    [offered] = diff(cli, old, new)["waivers"]
    inputs = write_inputs(cli, old, new, policy="\n" + offered)
    for command in (["policy"], ["diff", *inputs], ["parse", "new.log"]):
        assert ".ptxtrack:2: the waiver's reason is still the placeholder" in cli.error(*command)


def test_a_server_refuses_the_placeholder_too(cli, daemon):
    [offered] = diff(cli, k("k", 32), k("k", 69))["waivers"]
    upload = {"commit": "a" * 40, "branch": "main", "policy": offered}
    daemon.call("POST", "projects/p/builds", k("k", 69), past_policy="true", **upload)
    for route in ("builds", "check"):
        with daemon.request("POST", f"/api/v1/projects/p/{route}", k("k", 69), **upload) as reply:
            assert reply.status == 400 and b"placeholder" in reply.read()


def test_a_past_commit_keeps_its_placeholder(cli, repository):
    write_inputs(cli, k("k", 32), k("k", 69))
    repository.git("add", "-A")
    repository.commit("start")
    [offered] = diff(cli, k("k", 32), k("k", 69))["waivers"]
    write_inputs(cli, k("k", 69), "", policy=offered)
    repository.git("add", "-A")
    repository.commit("accept more registers")
    (cli.folder / ".ptxtrack").unlink()
    cli.run("backfill", "--project", "p", "HEAD", "--", "cat", "old.log")
    assert "[waived: TODO" in cli.run("check", "--project", "p", "--all").stdout


@pytest.mark.parametrize(
    "ceiling, needing, mended",
    [
        ("max_spills = 80", k("k", 32, stack=8, spills=8), k("k", 32)),
        ("max_local_memory = 400", k("k", 32, stack=200), k("k", 32)),
        ("min_occupancy = 40%", k("k", 69), k("k", 40)),
        ("max_registers = 72", k("k", 69), k("k", 40)),
        ("diagnostics = C7510", k("k", 32) + SERIALIZED, k("k", 32)),
    ],
    ids=lambda text: text.split()[0],
)
def test_policy_lists_a_waiver_that_is_no_longer_needed(cli, ceiling, needing, mended):
    write_inputs(cli, needing, mended, policy=f"[waiver k]\n{ceiling}\nreason = meant\n")
    assert cli.json("policy", "old.log")["notes"] == []
    [note] = cli.json("policy", "new.log")["notes"]
    assert ":1: the waiver for 'k' is no longer needed" in note


def test_a_waiver_is_needed_while_any_target_needs_it(cli):
    policy = "gpus = RTX 4090, A100\n[waiver k]\nmin_occupancy = 75%\nreason = meant\n"
    write_inputs(cli, "", k("k", 40), policy=policy)
    assert cli.json("policy", "new.log")["notes"] == []


def test_a_budget_whose_figure_is_missing_is_not_judged(cli):
    log = k("a", 32) + k("b", 32) + k("c", 32)
    policy = "max_code_size = 100\nmax_spills = 0\n[kernel a]\nignore = yes\n"
    result = diff(cli, log, log, policy=policy)
    assert findings(result) == {("not_judged", "warn")}
    assert messages(result) == [
        "max_code_size not judged for 2 kernels, such as b: the input gives no bytes of code"
    ]
    assert diff(cli, log, log, policy="severity.not_judged = fail\n" + policy)["verdict"] == "fail"


def test_check_says_so_too_of_kernels_that_did_not_change(cli, repository):
    (cli.folder / ".ptxtrack").write_text("max_code_size = 100\n")
    for subject in ("one", "two"):
        repository.commit(subject)
        cli.run("ingest", "--project", "p", "-", stdin=k("a", 32))
    assert findings(cli.json("check", "--project", "p")) == {("not_judged", "warn")}


def test_a_policy_past_the_limit_is_refused_unread(cli):
    inputs = write_inputs(cli, k("k", 32), k("k", 32), policy="")
    os.truncate(cli.folder / ".ptxtrack", 1 << 40)
    assert "a policy may have at most" in cli.error("diff", *inputs)
    assert "a policy may have at most" in cli.error("diff", "--policy", "/dev/zero", *inputs)


def test_the_policy_of_a_checkout_holds_from_the_folder_above_it(cli):
    (cli.folder / "src/.git").mkdir(parents=True)
    (cli.folder / "src/build").mkdir()
    (cli.folder / "src/.ptxtrack").write_text("max_registers = 24\n")
    (cli.folder / "src/build/k.log").write_text(k("k", 32))
    result = cli.json("diff", "src/build/k.log", "src/build/k.log", status=1)
    assert findings(result) == {("budget", "fail")}
