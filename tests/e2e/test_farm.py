"""`check` on a simulated build farm. For a long run, set PTXTRACK_FARM_HISTORIES (over HTTP) or
PTXTRACK_FARM_GIT_HISTORIES (through git), and give pytest -s to see the tally."""
import os
import random
from collections import Counter

import pytest

from farm import Farm
from farm_runners import ApiRunner, GitRunner

FIRST_SEED = int(os.environ.get("PTXTRACK_FARM_SEED", 0))
HISTORIES = int(os.environ.get("PTXTRACK_FARM_HISTORIES", 25))
GIT_HISTORIES = int(os.environ.get("PTXTRACK_FARM_GIT_HISTORIES", 1))
STEPS = 10


def test_no_silent_pass_and_no_false_alarm(daemon):
    tally, faults = Counter(), {}
    for seed in range(FIRST_SEED, FIRST_SEED + HISTORIES):
        runner = ApiRunner(daemon, f"farm{seed}")
        try:
            tally += Farm(runner, random.Random(seed)).play(STEPS)
        except AssertionError as fault:
            faults[seed] = str(fault)
        runner.close()
    print(*(f"{count:8} {what}" for what, count in sorted(tally.items())), sep="\n")
    assert not faults, "\n".join(f"seed {seed}: {fault}" for seed, fault in faults.items())
    assert tally["checks: right failure"] and tally["checks: right pass"]


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + GIT_HISTORIES))
def test_the_same_through_git_and_the_command_line(cli, tmp_path, seed):
    assert Farm(GitRunner(cli, tmp_path), random.Random(seed)).play(STEPS)
