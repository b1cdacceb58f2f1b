"""Holds ptxtrack against the GPU of this machine. Skipped where there is none."""
import collections
import itertools
import json
import shutil
import subprocess

import pytest

from harness import ROOT

BLOCK_SIZES = (32, 64, 100, 128, 192, 256, 384, 640, 1024)
DYNAMIC_SMEM = (0, 5000, 70000, 200000)


@pytest.fixture
def card(cli):
    if cli.run("gpus", "--probe", status=None).returncode != 0:
        pytest.skip("no NVIDIA GPU")
    return cli.json("gpus", "--probe")["gpus"][0]


def test_the_driver_reports_the_limits_in_the_table(cli, card):
    assert card["matches_target"]
    answer = cli.json("occupancy", "--gpu", "local", "--registers", 32)
    assert (answer["gpu"], answer["arch"]) == (card["target"], card["arch"])
    assert "the last GPU here is" in cli.error("occupancy", "--gpu", "local:99", "--registers", 32)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc")
def test_occupancy_is_the_blocks_that_are_really_resident(cli, card):
    """Registers, smem, barriers and launch bounds all come through the launcher."""
    flags = ["-std=c++17", "-arch=" + card["arch"]]
    cli.run("cc", "nvcc", *flags, "-c", ROOT / "tests/gpu/residency.cu", "-o", "residency.o")
    subprocess.run(["nvcc", *flags, "residency.o", "-o", "residency"], cwd=cli.folder, check=True)
    shapes = list(itertools.product(BLOCK_SIZES, DYNAMIC_SMEM))
    printed = subprocess.check_output(
        [cli.folder / "residency", *(f"{size},{smem}" for size, smem in shapes)], text=True
    )
    resident = {
        (name, int(size), int(smem)): int(blocks)
        for name, size, smem, blocks in map(str.split, printed.splitlines())
    }

    computed, limiters = {}, collections.Counter()
    for size, smem in shapes:
        launch = ("--gpu", "local", "--block-size", size, "--dynamic-smem", smem)
        for kernel in cli.json("occupancy", "*", ".", *launch)["kernels"]:
            computed[kernel["name"], size, smem] = kernel["blocks_per_sm"]
            limiters.update(kernel["limiters"])
    refused = sum(blocks == 0 for blocks in resident.values())
    print(f"{card['name']}: {len(resident)} launches, {refused} refused; {dict(limiters)}")
    assert computed == resident
    assert {"warps", "registers", "smem", "blocks", "launch_bounds"} <= set(limiters)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc")
def test_a_profile_has_the_launches_that_were_made(cli, card):
    source = ROOT / "tests/gpu/launches.cu"
    subprocess.run(["nvcc", "-arch=" + card["arch"], source, "-o", cli.folder / "app"], check=True)
    cli.run("profile", "--output", "app.profile", "--", "sh", "-c", "./app 600 100; ./app 400 100")
    [kernel] = json.loads((cli.folder / "app.profile").read_text())["kernels"]
    assert sorted(row[:4] for row in kernel["shapes"]) == [[n, 128, 2048, 500] for n in (4, 8)]
    assert sum(shape[4] for shape in kernel["shapes"]) / 1000 == pytest.approx(100000, rel=0.1)
    [spin] = cli.json("parse", "--profile", "app.profile", "app")["kernels"]
    assert (spin["time_share"], spin["occupancy"]["block_size"]) == (1, 128)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc")
def test_measure_takes_the_code_from_the_process_and_times_it(cli, card):
    source = ROOT / "tests/gpu/launches.cu"
    for name, flags in (("old", []), ("new", ["-G"])):
        command = ["nvcc", "-arch=" + card["arch"], *flags, source, "-o", cli.folder / name]
        subprocess.run(command, check=True)
    [spin] = cli.json("measure", "./old 100 100", "./new 100 150", status=1)["changes"]
    assert spin["time"]["ratio"] == pytest.approx(1.5, rel=0.05)
    assert spin["before"]["fingerprint"] == cli.json("parse", "old")["kernels"][0]["fingerprint"]
    assert cli.json("measure", "./old 100 100", "./old 100 150")["verdict"] == "warn"
