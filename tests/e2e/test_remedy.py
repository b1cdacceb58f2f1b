"""The figures that a failure advises must pass."""
import random
import re

import pytest

from diffing import diff, jit_facts, messages
from harness import kernel_log as k

ADVICE = re.compile(r"; (?:(\d+)\b(?: registers)?)?(?: and )?(?:(\d+) bytes of smem)? would keep")
POLICIES = [
    "",
    "block_size = 256",
    "block_size = 96\ndynamic_smem = 4 KB",
    "block_size = 1024",
    "gpus = A100, A10\nblock_size = 128",
    "block_size = 128\nthreshold.registers = 3\nthreshold.occupancy = 10%",
    "block_size = 64\nmax_registers = 72\nmax_smem = 12 KB\nmin_occupancy = 25%",
]


@pytest.mark.parametrize("policy", POLICIES)
def test_following_the_advice_passes(cli, policy):
    rng = random.Random(policy)
    old, new = {}, {}
    for name in (f"k{index}" for index in range(150)):
        registers, smem = rng.randint(16, 64), rng.choice([0, 2048, 8192])
        old[name] = (registers, smem)
        new[name] = (registers + rng.choice([0, 9, 30, 100]), smem + rng.choice([0, 9000, 40000]))

    def log(kernels):
        return "".join(k(name, each[0], smem=each[1]) for name, each in kernels.items())

    advised = {}
    for change in diff(cli, log(old), log(new), policy=policy)["changes"]:
        name = change["name"]
        for finding in change["findings"]:
            message = finding["message"]
            if finding["rule"] in ("occupancy", "launch") and "size unknown" not in message:
                figures = ADVICE.search(message).groups()
                advised[name] = [int(a) if a else b for a, b in zip(figures, new[name])]
    assert len(advised) > 30
    old = {name: old[name] for name in advised}
    assert diff(cli, log(old), log(advised), policy=policy)["verdict"] == "pass"


def test_the_advice_is_the_most_that_passes(cli):
    assert messages(diff(cli, k("k", 36), k("k", 120), "--block-size", 256)) == [
        "36 -> 120 registers: occupancy 75% -> 25% on sm_80; 40 would keep 75% "
        "(256 threads, as asked)"
    ]


def test_two_limits_that_tie_are_both_named(cli):
    (message,) = messages(diff(cli, k("k", 32), k("k", 64, smem=40000), "--block-size", 256))
    assert "; 32 registers and 19968 bytes of smem would keep 100%" in message


def test_a_jit_kernel_is_judged_at_its_own_launch(cli):
    policy = "block_size = 1024\ndynamic_smem = 0"
    result = diff(cli, jit_facts(110, 128, 98304), jit_facts(110, 128, 196608), policy=policy)
    assert messages(result) == [
        "98304 -> 196608 bytes of dynamic smem: occupancy 13% -> 6% on sm_90; "
        "115712 bytes of dynamic smem would keep 13% (128 threads, as compiled)"
    ]
    occupancy = result["changes"][0]["after"]["occupancy"]
    assert (occupancy["block_size"], occupancy["dynamic_smem"]) == (128, 196608)
    too_much = diff(cli, jit_facts(110, 128, 98304, "sm_80"), jit_facts(110, 128, 196608, "sm_80"))
    assert too_much["changes"][0]["rule"] == "launch"
