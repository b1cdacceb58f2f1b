"""A profile softens only what it shows."""
import json

import pytest

from diffing import diff
from harness import kernel_log
from profiling import save

HEADER = "symbol,grid_blocks,block_size,dynamic_smem,registers,total_ns,compute_capability,sm_count"


def table(*launches, capability="8.0"):
    """Launches of `k`, each with its blocks, block size, dynamic shared memory and registers."""
    rows = (f"k,{','.join(map(str, each))},100000,{capability},108" for each in launches)
    return "\n".join((HEADER, *rows))


def message(result):
    return " | ".join(each["message"] for each in result["changes"][0]["findings"])


@pytest.mark.parametrize("registers, verdict", [(32, "warn"), (255, "warn"), (64, "fail")])
def test_a_small_grid_softens_only_for_the_code_of_either_build(cli, registers, verdict):
    flags = ("--profile", save(cli, table((8, 256, 0, registers))))
    result = diff(cli, kernel_log("k", 32), kernel_log("k", 255), *flags)
    assert result["verdict"] == verdict
    assert ("timed other code" in message(result)) == (verdict == "fail")


@pytest.mark.parametrize("between, verdict", [(16, "warn"), (32, "fail")])
def test_a_stored_profile_softens_nothing_once_the_kernel_has_changed(project, between, verdict):
    flags = ("--profile", save(project.cli, table((8, 256, 0, ""))))
    project.ingest("c1", kernel_log("k", 16), *flags)
    project.ingest("c2", kernel_log("k", between), parent="c1")
    project.ingest("c3", kernel_log("k", 255), parent="c2")
    assert project.check("c3")["verdict"] == verdict


def test_a_launch_that_this_architecture_cannot_run_softens_nothing(cli):
    flags = ("--profile", save(cli, table((9000, 256, 200000, ""), capability="9.0")))
    result = diff(cli, kernel_log("k", 32), kernel_log("k", 128), *flags)
    assert result["verdict"] == "fail" and "cannot run" in message(result)


def test_a_profile_that_lacks_time_softens_nothing(cli):
    kernels = [
        {"name": "k", "shapes": [[9000, 256, 0, 1, 1000]]},
        {"name": "other", "shapes": [[9000, 256, 0, 1, 1000000]]},
    ]
    logs = kernel_log("k", 32), kernel_log("k", 128, stack=64, spills=64)
    for missing, verdict in ((None, "warn"), ("a process was killed", "fail")):
        text = json.dumps({"ptxtrack_profile": 1, "kernels": kernels, "missing": missing})
        result = diff(cli, *logs, "--profile", save(cli, text), policy="min_time_share = 5%")
        assert (result["verdict"], result["profile"]["missing"]) == (verdict, missing)
    assert "softens nothing: a process was killed" in message(result)


@pytest.mark.parametrize(
    "later, verdict",
    [
        ([(9000, 256, 100000, 32)], "fail"),
        ([(9000, 32, 0, 32)], "fail"),
        ([(8, 256, 100000, 32)], "warn"),
        ([(9000, 256, 0, 32), (9000, 256, 100000, 32)], "pass"),
    ],
)
def test_each_build_is_judged_at_its_own_launches(cli, project, later, verdict):
    old, new = save(cli, table((9000, 256, 0, 32)), "old"), save(cli, table(*later), "new")
    log = kernel_log("k", 32)
    assert diff(cli, log, log, "--old-profile", old, "--profile", new)["verdict"] == verdict
    project.ingest("c1", log, "--profile", old)
    project.ingest("c2", log, "--profile", new, parent="c1")
    assert project.check("c2")["verdict"] == verdict
