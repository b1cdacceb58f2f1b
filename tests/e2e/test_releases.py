"""Comparing two releases of a library."""
import pytest

from diffing import diff, write_inputs
from harness import kernel_log as k


def release(archs, registers=32, families=2, members=3):
    return "".join(
        k(f"_Z4f{family:03}ILi{member}EEvv", registers + member, arch)
        for arch in archs
        for family in range(families)
        for member in range(members)
    )


def test_added_and_dropped_architectures_are_named(cli):
    old = release(["sm_50", "sm_60", "sm_70", "sm_75", "sm_90", "sm_101"])
    result = diff(cli, old, release(["sm_90a", "sm_120", "sm_110"]))
    assert result["architectures"] == {
        "added": ["sm_120"],
        "dropped": ["sm_50", "sm_60", "sm_70", "sm_75"],
    }
    assert result["verdict"] == "pass"


def test_arch_limits_what_is_judged(cli):
    old, new = release(["sm_80", "sm_90a"]), release(["sm_80"], 128) + release(["sm_90a"])
    assert diff(cli, old, new, "--arch", "sm_80,sm_90")["verdict"] == "fail"
    result = diff(cli, old, new, "--arch", "sm_90")
    assert (result["verdict"], result["summary"]["unchanged"]) == ("pass", 6)
    inputs = write_inputs(cli, old, new)
    assert "old.log has no kernel for sm_75" in cli.error("diff", "--arch", "sm_75", *inputs)
    assert "arch must be a list" in cli.error("diff", "--arch", "H100", *inputs)


@pytest.mark.parametrize(
    "families, members, count, first",
    [
        (1, 2, 4, "[waiver f000<"),
        (2, 3, 6, "arch = sm_80, sm_90\n"),
        (5, 9, 5, "[waiver f000]\n"),
        (40, 2, 1, "[waiver *]\n"),
    ],
)
def test_many_waivers_fold_into_few_that_accept_everything(cli, families, members, count, first):
    old, new = (release(["sm_80", "sm_90"], n, families, members) for n in (24, 124))
    waivers = diff(cli, old, new)["waivers"]
    assert len(waivers) == count and first in waivers[0]
    assert ("expires = " in waivers[0]) == (count == 1)
    assert diff(cli, old, new, policy="".join(waivers))["verdict"] == "pass"


def test_templates_sum_up_their_members(cli):
    old = release(["sm_80"], 30, families=1)
    new = release(["sm_80"], 30, families=2).replace("Used 31", "Used 64").replace("d 30", "d 20")
    first, second = diff(cli, old, new)["templates"]
    assert (first["family"], first["severity"], first["changed"]) == ("f000", "fail", 2)
    assert first["metrics"] == {
        "registers": {"worse": 1, "better": 1, "before": 31, "after": 64},
        "occupancy": {"worse": 1, "better": 0, "before": 1.0, "after": 0.5},
    }
    assert (second["family"], second["added"], second["metrics"]) == ("f001", 3, {})
