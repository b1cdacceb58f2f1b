"""What one build does not show is never taken to be unchanged."""
import re

import pytest

from diffing import diff, findings, in_file, messages, object_facts
from harness import kernel_log as k
from test_rules import function

SETMAXNREG = (
    "ptxas info    : (C7508) Potential Performance Loss: 'setmaxnreg' ignored; unable to "
    "determine register count at entry.\n"
)
BOUNDS_IGNORED = (
    "ptxas warning : Value of threads per SM for entry k is out of range. "
    ".minnctapersm will be ignored\n"
)


def spill_warning(stores, loads):
    return (
        "ptxas warning : Registers are spilled to local memory in function 'solve', "
        f"{stores} bytes spill stores, {loads} bytes spill loads\n"
    )


def through_grep_ptxas(log):
    return "".join(line for line in log.splitlines(True) if "ptxas" in line)


def test_a_figure_that_the_new_build_lacks_is_not_judged(cli):
    log = k("k", 64, stack=96, spills=40)
    result = diff(cli, log, through_grep_ptxas(log))
    assert findings(result) == {("not_judged", "warn")}
    assert messages(result) == [
        "spills not judged: in the baseline, but missing from this build's input"
    ]
    assert result["summary"]["unchanged"] == 0
    strict = diff(cli, log, through_grep_ptxas(log), policy="severity.not_judged = fail")
    assert strict["verdict"] == "fail"


def test_spills_that_the_baseline_cannot_account_for_are_not_judged(cli):
    log = k("k", 64, stack=96, spills=40)
    assert findings(diff(cli, through_grep_ptxas(log), log)) == {("not_judged", "warn")}


def test_without_local_memory_there_were_no_spills(cli):
    old, new = through_grep_ptxas(k("k", 64)), k("k", 64, stack=8, spills=8)
    assert ("spills", "fail") in findings(diff(cli, old, new))


def test_a_missing_figure_warns_only_if_the_policy_judges_it(cli):
    old, new = object_facts("k", 24, 4096), in_file("k.cu", k("k", 24))
    assert diff(cli, old, new)["verdict"] == "pass"
    for policy in ("threshold.code_size = 1 KB", "max_code_size = 8 KB"):
        assert findings(diff(cli, old, new, policy=policy)) == {("not_judged", "warn")}


@pytest.mark.parametrize(
    "before, after, verdict", [(1, 1, "pass"), (2, 1, "pass"), (1, 2, "fail"), (0, 3, "fail")]
)
def test_diagnostics_that_name_no_kernel_are_counted(cli, before, after, verdict):
    kernel = k("k", 32, "sm_90a")
    result = diff(cli, SETMAXNREG * before + kernel, SETMAXNREG * after + kernel)
    assert result["verdict"] == verdict
    assert any("3 times" in message for message in messages(result)) == (after == 3)


def test_a_new_architecture_may_repeat_a_diagnostic(cli):
    old = SETMAXNREG + k("k", 32, "sm_90a")
    assert diff(cli, old, old + SETMAXNREG + k("k", 32, "sm_100a"))["verdict"] == "warn"


def test_a_new_warning_warns_until_it_is_old_or_waived(cli):
    old, new = k("k", 32), BOUNDS_IGNORED + k("k", 32)
    result = diff(cli, old, new)
    assert findings(result) == {("diagnostic", "warn")}
    assert messages(result)[0].startswith("new warning in k: Value of threads")
    assert diff(cli, new, new)["verdict"] == "pass"
    waiver = "[waiver k]\ndiagnostics = launch-bounds-ignored\nreason = for a larger GPU"
    assert diff(cli, old, new, policy=waiver)["verdict"] == "pass"


@pytest.mark.parametrize(
    "old, verdict",
    [
        ("", "fail"),
        (spill_warning(400, 516), "fail"),
        (spill_warning(500, 516), "pass"),
        (k("solve", 255, stack=8, spills=8), "fail"),
        (k("solve", 255, stack=600, spills=600), "pass"),
    ],
)
def test_spills_are_judged_from_a_warning_alone(cli, old, verdict):
    old, new = k("k", 32) + old, k("k", 32) + spill_warning(420, 516)
    result = diff(cli, old, new)
    assert findings(result) == ({("spills", "fail")} if verdict == "fail" else set())
    pasted = "".join(result["waivers"]).replace("TODO: ", "")
    assert diff(cli, old, new, policy=pasted)["verdict"] == "pass"


def test_logs_with_nothing_but_spill_warnings_compare(cli):
    assert findings(diff(cli, spill_warning(8, 16), spill_warning(80, 16))) == {("spills", "fail")}
    assert diff(cli, spill_warning(80, 16), spill_warning(8, 16))["verdict"] == "pass"


def test_a_spill_warning_beside_its_record_adds_nothing(cli):
    log = k("solve", 255, stack=40, spills=40)
    assert messages(diff(cli, log, spill_warning(40, 40) + log)) == []


@pytest.mark.parametrize("arch", ["sm_107", "sm_107a", "sm_130"])
def test_an_architecture_newer_than_the_table_is_estimated(cli, arch):
    result = diff(cli, k("k", 32, arch), k("k", 128, arch))
    assert findings(result) == {("occupancy", "fail")}
    assert f"an estimate, as this ptxtrack does not know {arch}" in messages(result)[0]
    assert result["changes"][0]["after"]["occupancy"] is None
    # A smaller SM would lose nothing by this.
    assert diff(cli, k("k", 32, arch), k("k", 56, arch))["verdict"] == "warn"


def ampere(sm_80=None, sm_86=None):
    return "".join(k("k", n, arch) for arch, n in (("sm_80", sm_80), ("sm_86", sm_86)) if n)


def gpus_named(result):
    return set(re.findall(r"% on (\w+)", " ".join(messages(result))))


@pytest.mark.parametrize(
    "old, new, gpus",
    [
        (ampere(40, 40), ampere(48, 40), {"sm_80"}),
        (ampere(40, 40), ampere(40, 48), {"A10"}),
        (ampere(40), ampere(48), {"A10"}),
        (ampere(40), ampere(40, 128), {"A10"}),
        (ampere(128, 40), ampere(128), {"A10"}),
        (ampere(128), ampere(128, 40), set()),
    ],
)
def test_a_gpu_is_judged_by_the_code_that_it_would_load(project, cli, old, new, gpus):
    policy = "gpus = A10\nblock_size = 256\n"
    old, new = old + k("j", 24, "sm_86") + k("j", 24), new + k("j", 24, "sm_86") + k("j", 24)
    assert gpus_named(diff(cli, old, new, policy=policy)) == gpus
    project.ingest_line(old, new)
    assert gpus_named(project.check("c2")) == gpus


def test_thor_runs_code_of_either_name(cli):
    for arch in ("sm_101", "sm_101a", "sm_110"):
        result = diff(cli, k("k", 32, arch), k("k", 128, arch), "--gpu", "Thor")
        assert gpus_named(result) == {"Thor"}


def test_a_target_that_loses_its_code_warns(cli):
    old = k("k", 32) + k("k", 32, "sm_90")
    result = diff(cli, old, k("k", 32), policy="gpus = A100, H100")
    assert findings(result) == {("coverage", "warn")}
    assert "target H100" in messages(result)[0]


def test_kernels_missing_from_an_unfinished_build_are_lost_and_not_removed(cli):
    cut = k("a", 32) + k("b", 32).splitlines(True)[0]
    result = diff(cli, k("a", 32) + k("b", 32), cut)
    assert [change["lost"] for change in result["changes"]] == [True]
    assert (result["counts"]["lost"], result["counts"]["removed"]) == (1, 0)


def from_binary(registers, stack=0, spills=0):
    row = f"kernel k sm_80 - - binary o {registers} {stack} - {spills} {spills} - 0 1 - 512 -"
    return f"ptxtrack-facts 2\n{{}}\n{row}\nend 1\n"


def test_a_switch_from_binaries_to_logs_fails_only_what_got_worse(cli):
    old = from_binary(32, 72, 28)
    same = BOUNDS_IGNORED + SETMAXNREG + k("k", 32, stack=72, spills=28) + function(24)
    result = diff(cli, old, same)
    assert findings(result) == {("spills", "warn"), ("diagnostic", "warn")}
    assert not any("new warning" in message for message in messages(result))
    assert ("spills", "fail") in findings(diff(cli, old, k("k", 32, stack=96, spills=60)))
    assert ("occupancy", "fail") in findings(diff(cli, old, k("k", 64, stack=72, spills=28)))
