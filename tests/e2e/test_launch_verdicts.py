"""Verdicts at the launch shapes and GPU times of a profile."""
import csv
import json

import pytest

from diffing import diff, findings, jit_facts, messages
from harness import kernel_log

COLUMNS = ["grid_blocks", "block_size", "dynamic_smem", "launches", "total_ns"]


def k(name, registers, **figures):
    return kernel_log(name, registers, "sm_90", **figures)


def launch(grid, block, dynamic_smem=0, count=10, microseconds=100):
    return [grid, block, dynamic_smem, count, int(count * microseconds * 1000), None, None, None]


def profile(cli, kernels, flag="--profile"):
    """The flags for a profile taken on an H100, from each kernel's launches."""
    document = {
        "ptxtrack_profile": 1,
        "tool": "ptxtrack",
        "gpu": "NVIDIA H100 80GB HBM3",
        "arch": 90,
        "sm_count": 132,
        "columns": COLUMNS + ["registers", "static_smem", "total_smem"],
        "kernels": [{"name": name, "shapes": shapes} for name, shapes in kernels.items()],
    }
    name = flag.strip("-") + ".json"
    (cli.folder / name).write_text(json.dumps(document))
    return flag, name


@pytest.mark.parametrize(
    "launches, verdict, words",
    [
        ([launch(5000, 256)], "fail", "75% on sm_90; 32 would keep 100% (256 threads, from"),
        ([launch(792, 256)], "warn", "grid, of up to 792 blocks, is resident before and after"),
        ([launch(793, 256)], "fail", "from the profile"),
        ([launch(5000, 32)], "warn", "costs nothing at the recorded launches: occupancy at 32"),
        ([launch(5000, 256, 50000)], "warn", "occupancy at 256 threads stays 50%"),
        ([launch(10, 256, count=900), launch(5000, 128)], "fail", "(128 threads"),
        ([launch(10, 256, count=900), launch(5000, 256)], "fail", "(256 threads"),
    ],
)
def test_a_fall_fails_only_if_it_costs_something_at_some_launch(cli, launches, verdict, words):
    result = diff(cli, k("k", 32), k("k", 40), *profile(cli, {"k": launches}))
    assert findings(result) == {("occupancy", verdict)}
    assert words in messages(result)[0]
    occupancy = result["changes"][0]["after"]["occupancy"]
    assert (occupancy["block_size"], occupancy["block_size_source"]) == (launches[0][1], "profile")


def test_a_profile_finds_a_fall_that_dynamic_shared_memory_causes(cli):
    old, new = k("k", 32), k("k", 32, smem=2048)
    assert diff(cli, old, new)["verdict"] == "pass"
    flags = profile(cli, {"k": [launch(999, 256, 115000)]})
    assert diff(cli, old, new, *flags)["verdict"] == "fail"


def test_spills_and_kernels_that_cannot_launch_still_fail(cli):
    flags = profile(cli, {"k": [launch(1, 1024)]})
    assert findings(diff(cli, k("k", 32), k("k", 32, spills=8), *flags)) == {("spills", "fail")}
    assert findings(diff(cli, k("k", 32), k("k", 72), *flags)) == {("launch", "fail")}


def test_the_policy_and_a_jit_cache_win_over_the_profile(cli):
    flags = profile(cli, {"k": [launch(10, 32)], "matmul": [launch(5000, 128, 98304)]})
    old, new = jit_facts(110, 128, 98304), jit_facts(110, 128, 196608)
    assert diff(cli, old, new, *flags)["verdict"] == "fail"
    result = diff(cli, k("k", 32), k("k", 40), *flags, policy="block_size = 256")
    assert result["verdict"] == "fail"
    assert result["changes"][0]["after"]["occupancy"]["block_size_source"] == "policy"


def test_the_number_of_sms_holds_only_for_the_profiled_gpu(cli):
    flags = profile(cli, {"k": [launch(700, 256)]})
    assert diff(cli, kernel_log("k", 32), kernel_log("k", 40), *flags)["verdict"] == "fail"
    assert diff(cli, k("k", 32), k("k", 40), *flags, "--gpu", "H20")["verdict"] == "fail"
    assert diff(cli, k("k", 32), k("k", 40), *flags, "--gpu", "H100")["verdict"] == "warn"
    small = profile(cli, {"k": [launch(56 * 6, 256)]})
    assert diff(cli, kernel_log("k", 32), kernel_log("k", 40), *small)["verdict"] == "warn"


def three_kernels(cli):
    old = k("cold", 32) + k("tepid", 32) + k("hot", 32)
    new = k("cold", 200) + k("tepid", 128) + k("hot", 40)
    launches = {"tepid": [launch(5000, 256, count=1)], "hot": [launch(5000, 256, count=199)]}
    return old, new, *profile(cli, launches)


def test_kernels_are_listed_by_their_share_of_time(cli):
    changes = diff(cli, *three_kernels(cli))["changes"]
    assert [(each["name"], each["severity"], each["after"]["time_share"]) for each in changes] == [
        ("hot", "fail", 0.995),
        ("tepid", "fail", 0.005),
        ("cold", "fail", None),
    ]


def test_a_policy_can_limit_failing_to_kernels_that_take_time(cli):
    old, new, *flags = three_kernels(cli)
    new += k("fresh", 32, spills=8)
    result = diff(cli, old, new, *flags, policy="min_time_share = 1%")
    changes = {each["name"]: each for each in result["changes"]}
    assert {name for name in changes if changes[name]["severity"] == "fail"} == {"hot", "fresh"}
    assert "it takes 0.50% of GPU time, and min_time_share is 1%" in changes["tepid"]["message"]
    assert "the profile never launched it" in changes["cold"]["message"]
    assert diff(cli, old, new)["summary"]["failing"] == 4


def test_a_profile_of_another_program_softens_nothing(cli):
    flags = profile(cli, {"other": [launch(1, 32)]})
    result = diff(cli, k("k", 32), k("k", 128), *flags, policy="min_time_share = 1%")
    assert result["verdict"] == "fail"


@pytest.mark.parametrize(
    "before, after, count, policy, verdict, is_listed",
    [
        (100, 130, 10, "", "pass", True),
        (100, 103, 10, "threshold.time = 1%", "pass", False),
        (100, 130, 10, "threshold.time = 20%", "fail", True),
        (100, 115, 10, "threshold.time = 20%", "pass", True),
        (100, 130, 2, "threshold.time = 20%", "warn", True),
        (2, 2.8, 10, "threshold.time = 20%", "pass", False),
    ],
)
def test_failing_on_time_is_opt_in(cli, before, after, count, policy, verdict, is_listed):
    flags = profile(cli, {"k": [launch(9, 32, 0, count, before)]}, "--old-profile")
    flags += profile(cli, {"k": [launch(9, 32, 0, count, after)]})
    log = k("k", 32) + kernel_log("k", 32, "sm_80")
    result = diff(cli, log, log, *flags, policy=policy)
    assert result["verdict"] == verdict
    time = {"before_ns": before * 1000, "after_ns": after * 1000, "launches": count}
    time["ratio"] = pytest.approx(after / before)
    listed = [(each["arch"], each["time"]) for each in result["changes"]]
    assert listed == is_listed * [("sm_90", time)]


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_what_was_measured_slower_leads_the_changes_that_pass(cli, form):
    def log(registers):
        return k("slower", 20) + "".join(k(name, registers) for name in ["busy", *"abcdefghijkl"])

    def times(slower):
        return {"busy": [launch(9, 32, 0, 10, 900)], "slower": [launch(9, 32, 0, 10, slower)]}

    (cli.folder / "old.log").write_text(log(20))
    (cli.folder / "new.log").write_text(log(24))
    flags = profile(cli, times(100), "--old-profile") + profile(cli, times(130))
    report = cli.run("diff", "old.log", "new.log", "--format", form, *flags).stdout
    assert report.index("slower") < report.index("busy") < report.index("not in the profile")


def test_of_the_failures_timed_on_an_h100_one_false_alarm_remains(cli, corpus):
    with open(corpus / "measured.csv", newline="") as file:
        failures = [row for row in csv.DictReader(file) if row["verdict"] == "fail"]
    rows = {f"k{index}": row for index, row in enumerate(failures)}

    def log(side):
        figures = ("registers", "smem", "spill_loads")
        logs = []
        for name, row in rows.items():
            registers, smem, spills = (int(row[f"{each}_{side}"]) for each in figures)
            logs.append(k(name, registers, smem=smem, spills=spills))
        return "".join(logs)

    launches = {name: [launch(*(int(rows[name][c]) for c in COLUMNS[:3]))] for name in rows}
    assert diff(cli, log("before"), log("after"))["summary"]["failing"] == len(rows) == 19
    result = diff(cli, log("before"), log("after"), *profile(cli, launches))
    failing = [rows[each["name"]] for each in result["changes"] if each["severity"] == "fail"]
    assert sum(row["rule"] == "spills" for row in failing) == 10
    slower = [float(row["time_ratio"]) > 1.05 for row in failing if row["rule"] == "occupancy"]
    assert sorted(slower) == [False, True]
    assert result["summary"]["warning"] == 7
