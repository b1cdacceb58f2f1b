"""The occupancy and gpus commands, and their API."""
import csv
import ctypes
import io
import json

import pytest

from harness import ROOT, kernel_log
from serving import make_token


def occupancy(cli, gpu, registers, **options):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    return cli.json("occupancy", "--gpu", gpu, "--registers", registers, *flags)


@pytest.fixture(autouse=True)
def current_header(cli):
    if not all(gpu["supported"] for gpu in cli.json("gpus")["gpus"]):
        pytest.skip("built with a cuda_occupancy.h older than CUDA 13")


def reference_rows(corpus, name):
    with open(corpus / "occupancy" / name, newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows
    return rows


@pytest.fixture
def ask(cli, daemon):
    """A token spares the daemon looking up who owns each of thousands of connections."""
    headers = {"Authorization": "Bearer " + make_token(cli, daemon, "read")}
    return lambda **query: daemon.call("GET", "occupancy", headers=headers, **query)


def test_every_launch_measured_on_an_h100_matches(ask, corpus):
    inputs = ("registers", "smem", "barriers", "max_threads", "block_size", "dynamic_smem")
    for row in reference_rows(corpus, "h100.csv"):
        answer = ask(gpu="H100", **{key: row[key] for key in inputs})
        assert answer["blocks_per_sm"] == int(row["resident_blocks"]), row


# Nsight Compute has these two the other way round from the programming guide.
REGISTERS_PER_BLOCK = {"sm_52": "65536", "sm_62": "32768"}


def test_every_answer_of_nsight_compute_matches(ask, corpus):
    for row in reference_rows(corpus, "nsight.csv"):
        inputs = {key: row[key] for key in ("registers", "smem", "block_size")}
        answer = ask(gpu=row["arch"], barriers=1, **inputs)
        percent = float(row["occupancy_percent"])
        if row["arch"] in REGISTERS_PER_BLOCK and 0 in (percent, answer["occupancy"]):
            continue
        expected = pytest.approx(percent, abs=0.01)
        assert answer["occupancy"] * 100 == expected, row


def test_the_limits_are_those_of_nsight_compute(cli, corpus):
    listed = {gpu["arch"]: gpu for gpu in cli.json("gpus")["gpus"]}
    for row in reference_rows(corpus, "limits.csv"):
        if row["arch"] in REGISTERS_PER_BLOCK:
            row["registers_per_block"] = REGISTERS_PER_BLOCK[row["arch"]]
        assert {key: str(listed[row["arch"]][key]) for key in row} == row


def test_the_answer_has_the_limiter_and_headroom_both_ways(cli):
    answer = occupancy(cli, "A100", 69, block_size=128)
    assert (answer["blocks_per_sm"], answer["warps_per_sm"]) == (7, 28)
    assert (answer["occupancy"], answer["limiters"]) == (0.4375, ["registers"])
    assert answer["headroom"] == {
        "registers_to_lose": 4,
        "registers_to_gain": 5,
        "smem_to_lose": 22913,
        "smem_to_gain": None,
    }
    text = cli.run("occupancy", "--gpu", "A100", "--registers", 69, "--block-size", 128).stdout
    assert "44%: 7 blocks and 28 of 64 warps" in text
    assert "4 registers more loses a block; 5 fewer gains one" in text


def test_the_block_size_is_the_flag_or_the_launch_bounds_or_the_best(cli):
    def shape(**options):
        answer = occupancy(cli, "sm_80", 36, **options)
        return answer["block_size"], answer["block_size_source"], answer["warps_per_sm"]

    assert shape(block_size=64, max_threads=1024) == (64, "flag", 48)
    assert shape(max_threads=1024) == (1024, "launch_bounds", 32)
    assert shape() == (768, "best", 48)


@pytest.mark.parametrize("gpu, registers, options, limiter", [
    ("sm_90", 32, {"block_size": 256, "max_threads": 128}, "launch_bounds"),
    ("sm_90", 65, {"block_size": 1024}, "registers"),
    ("sm_90", 256, {}, "registers"),
    ("sm_30", 64, {}, "registers"),
    ("sm_90", 32, {"dynamic_smem": 227 * 1024 + 1}, "smem"),
    ("sm_61", 32, {"dynamic_smem": 48 * 1024 + 1}, "smem"),
    ("sm_90", 32, {"smem": 2**31 - 1, "dynamic_smem": 2**31 - 1}, "smem"),
    ("sm_90", 2**31 - 1, {"block_size": 2**31 - 1}, "warps"),
    ("sm_13", 8, {"block_size": 513}, "warps"),
    ("sm_80", 32, {"barriers": 17}, "barriers"),
])
def test_a_kernel_that_cannot_launch_has_no_blocks(cli, gpu, registers, options, limiter):
    answer = occupancy(cli, gpu, registers, **options)
    assert answer["blocks_per_sm"] == 0 and limiter in answer["limiters"]


def test_barriers_limit_blocks_from_hopper_on(cli):
    answer = occupancy(cli, "H100", 16, block_size=128, barriers=16)
    assert (answer["blocks_per_sm"], answer["limiters"]) == (4, ["barriers"])
    assert occupancy(cli, "A100", 16, block_size=128, barriers=16)["blocks_per_sm"] == 16


@pytest.mark.parametrize("gpu, blocks", [("GTX 295", 2), ("GTX 480", 4)])
def test_the_oldest_gpus_go_by_the_published_rules(cli, gpu, blocks):
    answer = occupancy(cli, gpu, 57, smem=4344, block_size=128)
    assert (answer["blocks_per_sm"], answer["method"]) == (blocks, "published_rules")
    assert "published rules" in cli.run("occupancy", "--gpu", gpu, "--registers", 57).stdout


@pytest.mark.parametrize("name, arch", [
    ("sm_90a", "sm_90"),
    ("12.0", "sm_120"),
    ("SM100f", "sm_100"),
    ("rtx4090", "sm_89"),
    ("NVIDIA H100 80GB HBM3", "sm_90"),
    ("NVIDIA GH200 144G HBM3e", "sm_90"),
    ("NVIDIA A100-SXM4-40GB MIG 1g.5gb", "sm_80"),
    ("NVIDIA A10G", "sm_86"),
    ("Tesla V100-PCIE-16GB", "sm_70"),
    ("NVIDIA GeForce RTX 3070 Ti Laptop GPU", "sm_86"),
    ("GeForce RTX 2080 with Max-Q Design", "sm_75"),
    ("Quadro RTX 6000", "sm_75"),
    ("NVIDIA RTX 6000 Ada Generation", "sm_89"),
    ("NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "sm_120"),
    ("Orin (nvgpu)", "sm_87"),
])
def test_a_gpu_is_found_by_architecture_or_name(cli, name, arch):
    assert occupancy(cli, name, 32)["arch"] == arch


@pytest.mark.parametrize("name", ["sm_95", "sm_130", "sm_80a", "H1000", "NVIDIA", "TITAN X", "é"])
def test_an_unknown_gpu_is_never_guessed(cli, name):
    assert f'unknown GPU "{name}"' in cli.error("occupancy", "--gpu", name, "--registers", 32)


def test_a_name_that_fits_several_gpus_lists_them(cli):
    message = cli.error("occupancy", "--gpu", "RTX 6000", "--registers", 32)
    assert "Quadro RTX 6000 or RTX 6000 Ada" in message


def test_named_maxwell_cards_have_the_whole_register_file_for_a_block(cli):
    assert occupancy(cli, "GTX 980", 64, block_size=1024)["blocks_per_sm"] == 1


@pytest.mark.parametrize("arguments, cause", [
    (["--gpu", "H100"], "--registers"),
    (["--gpu", "H100", "--registers", "-1"], "--registers"),
    (["--gpu", "H100", "--registers", "32", "--block-size", "0"], "block size"),
    (["build.log"], "kernel"),
])
def test_bad_input_is_refused_with_its_cause(cli, arguments, cause):
    assert cause in cli.error("occupancy", *arguments)


def test_each_resource_is_shown_against_its_limit(cli):
    answer = occupancy(cli, "H100", 40, smem=100, cmem=65537, block_size=256)
    resources = {row["resource"]: (row["used"], row["limit"]) for row in answer["resources"]}
    assert resources["cmem"] == (65537, 65536)
    assert resources["smem_per_block"] == (100, 227 * 1024)
    assert resources["local_memory"] == (None, 512 * 1024)
    assert "cmem is over the limit" in answer["notes"][0]


def test_a_kernel_of_a_log_is_shown_with_its_modules_constant_memory(cli):
    log = ROOT / "examples/logs/10-finer-palette.log"
    [kernel] = cli.json("occupancy", "raymarch", log, "--gpu=A100", "--block-size=256")["kernels"]
    assert (kernel["blocks_per_sm"], kernel["limiters"]) == (6, ["smem"])
    assert {"resource": "cmem", "used": 24576, "limit": 65536} in kernel["resources"]
    assert "no kernel that runs on T4" in cli.error("occupancy", "raymarch", log, "--gpu=T4")


def test_a_logs_kernel_is_launched_as_the_policy_says(cli):
    (cli.folder / ".ptxtrack").write_text("gpus = L4\nblock_size = 64\ndynamic_smem = 9000\n")
    [kernel] = cli.json("occupancy", "k", "-", stdin=kernel_log("k", 32))["kernels"]
    assert (kernel["gpu"], kernel["block_size_source"]) == ("L4", "policy")
    assert (kernel["block_size"], kernel["blocks_per_sm"]) == (64, 10)


def test_an_option_replaces_one_number_of_a_logs_kernel(cli):
    table = cli.run("occupancy", "k", "-", "--registers=64", "--block-size=256", "--format=csv",
                    stdin=kernel_log("k", 32)).stdout
    [row] = csv.DictReader(io.StringIO(table))
    assert (row["name"], row["gpu"], row["occupancy"]) == ("k", "sm_80", "0.5")


def test_every_point_of_a_curve_is_the_answer_for_that_value(daemon):
    launch = {"gpu": "RTX 4090", "registers": 40, "smem": 3000, "block_size": 128}
    curves = daemon.call("GET", "occupancy", curves="true", **launch)["curves"]
    assert (len(curves["block_size"]), len(curves["registers"])) == (32, 255)
    assert (curves["smem"][0]["value"], curves["smem"][-1]["value"]) == (0, 99 * 1024)
    for name, points in curves.items():
        for point in points:
            answer = daemon.call("GET", "occupancy", **{**launch, name: point["value"]})
            assert answer["occupancy"] == point["occupancy"]


def test_the_api_answers_as_the_cli_does(cli, daemon):
    assert daemon.call("GET", "gpus") == cli.json("gpus")
    assert daemon.call("GET", "occupancy", gpu="L4", registers=70) == occupancy(cli, "L4", 70)
    refusal = daemon.request("GET", "/api/v1/occupancy", gpu="local", registers=70)
    assert refusal.status == 400 and "unknown GPU" in json.load(refusal)["detail"]


def has_driver():
    try:
        return bool(ctypes.CDLL("libcuda.so.1"))
    except OSError:
        return False


@pytest.mark.skipif(has_driver(), reason="this machine has a driver")
def test_probing_without_a_driver_says_so(cli):
    assert "no NVIDIA driver" in cli.error("gpus", "--probe")
    assert "no NVIDIA driver" in cli.error("occupancy", "--gpu", "local", "--registers", 32)


def test_registers_per_block_are_counted_as_they_are_allocated(cli):
    resources = occupancy(cli, "sm_70", 146, block_size=128)["resources"]
    assert {"resource": "registers_per_block", "used": 19456, "limit": 65536} in resources


def test_a_block_has_the_registers_that_real_cards_give_it(cli):
    assert occupancy(cli, "sm_62", 38, block_size=1024)["blocks_per_sm"] == 0
    assert occupancy(cli, "sm_52", 64, block_size=1024)["blocks_per_sm"] == 1


def test_static_shared_memory_over_48_kb_gets_a_note(cli):
    assert occupancy(cli, "H100", 32, smem=49152)["notes"] == []
    (note,) = occupancy(cli, "H100", 32, smem=49153)["notes"]
    assert note.startswith("static shared memory over 48 KB does not compile")


def test_a_listing_without_an_architecture_counts_reserved_smem_once(cli):
    listing = (
        "Resource usage:\n Common:\n  GLOBAL:0\n Function k:\n"
        "  REG:32 STACK:0 SHARED:38912 LOCAL:0 CONSTANT[0]:536 TEXTURE:0 SURFACE:0 SAMPLER:0\n"
    )
    result = cli.json("parse", "--gpu", "H100", "--block-size", 128, "-", stdin=listing)
    assert result["kernels"][0]["occupancy"]["blocks_per_sm"] == 6
