"""How the rules on instructions meet the policy, the target and the other rules."""
import re

import pytest

from coded import facts, kernel, row
from diffing import diff, findings, messages
from harness import kernel_log


@pytest.mark.parametrize(
    "arch, policy, severity, rate",
    [
        ("sm_80", "", "warn", "sm_80 runs it at 1/2"),
        ("sm_86", "", "fail", "sm_86 runs it at 1/64"),
        ("sm_75", "", "fail", "sm_75 runs it at 1/32"),
        ("sm_80", "gpus = A100, RTX 4090", "fail", "at 1/64"),
    ],
)
def test_fp64_weighs_as_the_slowest_target_runs_it(cli, arch, policy, severity, rate):
    result = diff(cli, kernel(1, {"arch": arch}), kernel(2, {"arch": arch}, hot_fp64=16),
                  policy=policy)
    assert findings(result) == {("fp64", severity)}
    assert rate in messages(result)[0]


@pytest.mark.parametrize(
    "old, new, gain",
    [
        ({"hot_local": 80}, {}, "less local memory"),
        ({"hot_calls": 8, "hot_loop_calls": 8}, {}, "calls were inlined"),
        ({}, {"hot_tensor": 64}, "tensor cores"),
        ({}, {"hot_work": 3400, "hot_global_accesses": 160, "hot_global_bytes": 640,
              "hottest_loop_size": 420, "hottest_loop_bytes": 64}, "a loop was unrolled"),
        ({}, {"hot_work": 700}, "less work"),
        ({}, {}, None),
        ({"hot_local": 80}, {"hot_local": 80, "hot_work": 1150}, None),
        # More data for each thread, and no loop, saves nothing.
        ({"hot_depth": 0, "hottest_loop_size": 0, "hottest_loop_bytes": 0},
         {"hot_depth": 0, "hottest_loop_size": 0, "hottest_loop_bytes": 0, "hot_work": 3000,
          "hot_global_accesses": 160, "hot_global_bytes": 640}, None),
    ],
)
def test_occupancy_that_bought_something_only_warns(cli, old, new, gain):
    result = diff(cli, kernel(1, **old), kernel(2, {"registers": 72}, **new))
    assert findings(result) == {("occupancy", "warn" if gain else "fail")}
    assert not gain or re.search(f"a trade: .*{gain}", messages(result)[0])


@pytest.mark.parametrize("kept", ["hot_calls", "hot_local", "hot_loop_atomics"])
def test_overhead_that_stays_while_other_work_grows_is_no_trade(cli, kept):
    light = {"hot_work": 30, "hot_depth": 0, "hot_global_accesses": 2, "hot_global_bytes": 8,
             "hottest_loop_size": 0, "hottest_loop_bytes": 0, "percent_float": 0}
    old, new = kernel(1, **light, **{kept: 1}), kernel(2, {"registers": 72}, **{kept: 1})
    assert ("occupancy", "fail") in findings(diff(cli, old, new))


def test_a_fence_may_be_that_of_the_asynchronous_units(cli):
    [message] = messages(diff(cli, kernel(1), kernel(2, hot_loop_fences=8)))
    assert "__threadfence()" in message and "tensor cores or a bulk copy" in message


def test_a_loop_that_is_unrolled_less_is_no_trade(cli):
    less = {"hot_work": 400, "hot_global_accesses": 20, "hot_global_bytes": 80,
            "hottest_loop_size": 45, "hottest_loop_bytes": 4, "percent_float": 90}
    result = diff(cli, kernel(1), kernel(2, {"registers": 72}, **less))
    assert ("occupancy", "fail") in findings(result)


def test_a_lifted_register_limit_is_a_trade(cli):
    result = diff(cli, kernel(1, {"max_registers": 32}), kernel(2, {"registers": 72}))
    assert findings(result) == {("occupancy", "warn")}


def test_a_log_shows_no_trade(cli):
    result = diff(cli, kernel_log("k", 32, stack=40, spills=40), kernel_log("k", 72))
    assert findings(result) == {("occupancy", "fail")}


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ({}, {"hot_local": 120}, {("local_traffic", "fail")}),
        ({}, {"hot_local": 4}, set()),
        ({}, {"hot_calls": 1}, set()),
        ({}, {"hot_atomics": 1}, {("atomic", "warn")}),
        # A grid-stride loop around all that there was changes no share.
        ({"hot_atomics": 8, "hot_loop_atomics": 8, "hot_store_bytes": 32},
         {"hot_depth": 2, "hot_work": 8100, "hot_global_accesses": 320, "hot_global_bytes": 1280,
          "hot_atomics": 64, "hot_loop_atomics": 64, "hot_store_bytes": 256}, set()),
        # Half precision halves the bytes, and needs no more accesses.
        ({}, {"hot_global_bytes": 80, "hottest_loop_bytes": 8}, set()),
        # A scalar tail after the vectors narrows nothing.
        ({"hot_global_accesses": 16, "hot_global_bytes": 256, "percent_wide": 100},
         {"hot_global_accesses": 32, "hot_global_bytes": 272, "percent_wide": 94}, set()),
        # A tree in shared memory gives way to shuffles, and another loop becomes the hottest.
        ({"hot_shared_accesses": 60, "hot_shared_bytes": 240},
         {"hot_work": 900, "percent_float": 60, "hottest_loop_size": 80, "hottest_loop_bytes": 4},
         set()),
        # The arguments of a printf are not blamed on an array.
        ({}, {"count_printfs": 1, "hot_local": 120, "hot_work": 1400}, {("printf", "warn")}),
        # Only stores inside a loop count.
        ({"hot_store_bytes": 4}, {"hot_store_bytes": 128}, set()),
        ({"hot_store_bytes": 4}, {"hot_store_bytes": 128, "hot_loop_store_bytes": 128},
         {("loop_store", "fail")}),
        # A pipeline of more stages fills them in a loop of its own.
        ({"hot_async_copies": 16}, {"hot_async_copies": 128, "hot_depth": 2, "hot_work": 2400},
         set()),
        # Asynchronous copies split like any other access.
        ({"hot_async_copies": 8, "hot_global_accesses": 10, "percent_wide": 90},
         {"hot_async_copies": 32, "hot_global_accesses": 34}, {("narrow_access", "fail")}),
        # A row and a column from one index, in a kernel that only copies.
        ({"hot_work": 30, "hot_global_bytes": 16},
         {"hot_work": 100, "hot_global_bytes": 16, "hot_divisions": 2}, {("work", "warn")}),
        ({"percent_fused": 80}, {"hot_work": 1350}, {("work", "warn")}),
    ],
)
def test_what_counts_as_a_change_in_hot_code(cli, old, new, expected):
    assert findings(diff(cli, kernel(1, **old), kernel(2, **new))) == expected


def test_a_waiver_holds_up_to_its_ceiling(cli):
    old, new = kernel(1), kernel(2, hot_work=2000)
    [waiver] = diff(cli, old, new)["waivers"]
    assert "ceiling.work = 12800\n" in waiver
    policy = waiver.replace("TODO: ", "")
    assert diff(cli, old, new, policy=policy)["verdict"] == "pass"
    assert "no longer needed" in cli.run("policy", "old.log").stdout
    worse = diff(cli, old, kernel(3, hot_work=3000), policy=policy)
    assert worse["verdict"] == "fail" and "beyond the ceiling.work" in messages(worse)[0]
    # Worse code that is unrolled less has lower counts.
    rolled = kernel(3, hot_work=1500, hot_global_accesses=10, hot_global_bytes=40, hot_divisions=40)
    assert diff(cli, old, rolled, policy=policy)["verdict"] == "fail"
    other = diff(cli, old, kernel(3, hot_loop_swaps=8), policy=policy)
    assert findings(other) == {("atomic", "fail")}


def test_the_policy_sets_each_rules_severity(cli):
    old, new = kernel(1), kernel(2, count_asserts=1, hot_work=2000)
    result = diff(cli, old, new, policy="severity.printf = fail\nseverity.work = warn\n")
    assert findings(result) == {("printf", "fail"), ("work", "warn")}


def test_a_waiver_for_spills_needs_nothing_more_for_their_instructions(cli):
    old, new = kernel(1), kernel(2, {"spills": 80}, hot_local=400, hot_work=1400)
    policy = "[waiver k]\nmax_spills = 80\nreason = meant\n"
    assert diff(cli, old, new, policy=policy)["verdict"] == "pass"


def test_a_waiver_for_another_rule_does_not_hide_a_new_division(cli):
    old, new = kernel(1), kernel(2, hot_loop_swaps=8, hot_work=2500, hot_divisions=40)
    policy = "[waiver k]\nceiling.atomic = 1000\nreason = meant\n"
    assert findings(diff(cli, old, new, policy=policy)) == {("work", "fail")}


def test_a_changed_flag_leaves_nothing_to_guess(cli):
    result = diff(cli, kernel(1), kernel(2, {"flags": ["debug"]}, hot_work=4000))
    assert messages(result)[0].endswith("-fold")


def test_changed_code_that_cannot_be_decoded_is_not_judged(cli):
    old, new = (facts(row("k", version, counts=[16])) for version in (1, 2))
    assert findings(diff(cli, old, new)) == {("not_judged", "warn")}
    assert findings(diff(cli, old, old)) == set()
