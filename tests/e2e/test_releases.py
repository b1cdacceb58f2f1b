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
    assert diff(cli, old, new, policy="".join(waivers).replace("TODO: ", ""))["verdict"] == "pass"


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


def test_filters_choose_the_rows_and_leave_the_verdict(daemon):
    old = release(["sm_80", "sm_90"], families=2)
    new = release(["sm_80"], 128, families=3) + release(["sm_90"], 24, families=1)
    for commit, log, more in (("c1", old, {}), ("c2", new, {"parent": "c1"})):
        daemon.call("POST", "projects/app/builds", log, commit=commit, branch="main", **more)

    def check(**filters):
        result = daemon.call("GET", "projects/app/check", commit="c2", **filters)
        assert (result["verdict"], result["summary"]["failing"]) == ("fail", 6)
        return result

    counts = {"all": 15, "fail": 6, "warn": 0, "changed": 9, "added": 3, "removed": 3, "lost": 0}
    assert check(show="added")["counts"] == counts
    assert [each["family"] for each in check(show="added")["templates"]] == ["f002"]
    assert check(arch="sm_90", family="f001")["total"] == 3
    assert [each["name"] for each in check(search="f002 <1")["changes"]] == ["f002<1>"]
    pages = [check(offset=offset, limit=4)["changes"] for offset in range(0, 16, 4)]
    assert {each["severity"] for each in pages[0]} == {"fail"}
    assert len({(each["name"], each["arch"]) for page in pages for each in page}) == 15
