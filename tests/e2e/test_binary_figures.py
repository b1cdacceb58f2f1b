"""What is read from a cubin, against what ptxas printed when it made it.

PTXTRACK_TOOLKITS may name the bin folders of more toolkits, separated by colons.
"""
import os
import re
import shutil
from pathlib import Path

import pytest

from cuda import CALLEE, CALLER, needs, only, tool, write
from harness import ROOT

pytestmark = needs("nvcc")

FIGURES = ("arch", "registers", "stack_frame", "cumulative_stack", "local_memory", "smem",
           "static_smem", "barriers", "cmem", "spill_stores", "spill_loads")
OTHERS = [folder for folder in os.environ.get("PTXTRACK_TOOLKITS", "").split(":") if folder]
CASES = [
    ("", "-arch=sm_80"),
    ("", "-arch=sm_90a -DSPILL_TO_SHARED"),
    ("", "-arch=sm_90 -rdc=true"),
    ("", "-arch=sm_90 -G"),
] + [
    (folder, flags)
    for folder in OTHERS
    for flags in ("-arch=sm_61", "-arch=sm_75", "-arch=sm_90a", "-arch=sm_100f", "-arch=sm_120",
                  "-arch=sm_80 -rdc=true", "-arch=sm_61 -rdc=true", "-arch=sm_90 -G",
                  "-arch=sm_120 -DSPILL_TO_SHARED")
]


def compile_figures(cli, folder, flags):
    """The toolkit's version, and the readings of its log and of its cubin."""
    nvcc = Path(folder) / "nvcc" if folder else shutil.which("nvcc")
    version = tuple(map(int, re.search(r"release (\d+)\.(\d+)",
                                       tool(cli, nvcc, "--version").stdout).groups()))
    arch = re.search(r"sm_\d+", flags).group()
    if arch not in tool(cli, nvcc, "--list-gpu-code").stdout.split():
        pytest.skip(f"the toolkit has no {arch}")
    if "SHARED" in flags and version < (13, 0):
        pytest.skip("the toolkit cannot spill to shared memory")
    log = tool(cli, nvcc, *flags.split(), "-cubin", "-Xptxas=-v", "-o", "k.cubin",
               ROOT / "tests/objects/figures.cu").stderr
    return version, cli.json("parse", "-", stdin=log), cli.json("parse", "k.cubin")


def function_figures(parsed):
    return {(each["symbol"], each["stack_frame"], each["spill_stores"], each["spill_loads"])
            for each in parsed["functions"]}


@pytest.mark.parametrize("folder, flags", CASES)
def test_a_cubin_gives_what_ptxas_reported(cli, folder, flags):
    version, printed, read = compile_figures(cli, folder, flags)
    marks_spills = version >= (12, 6)
    assert read["kernel_count"] == printed["kernel_count"] >= 8
    for expected in printed["kernels"]:
        found = only(read, expected["symbol"])
        for figure in FIGURES:
            if figure.startswith("spill") and not marks_spills and found["stack_frame"] > 0:
                assert figure not in found
            elif expected.get(figure, {}) != {}:
                assert found[figure] == expected[figure], (expected["symbol"], figure)
    assert only(read, "spills")["max_threads"] == 1024 and "max_threads" not in only(read, "plain")
    assert only(read, "tiles")["static_smem"] == 1600
    assert read["modules"][0]["gmem"] == printed["modules"][0]["gmem"]
    if marks_spills:
        assert function_figures(read) == function_figures(printed)
        assert "-G" in flags or only(read, "spills")["spill_stores"] > 0
    else:
        assert "CUDA 12.6" in " ".join(read["notes"])


def test_a_device_link_gives_the_final_figures_and_counts_each_kernel_once(cli):
    write(cli, {"caller.cu": CALLER, "callee.cu": CALLEE})
    tool(cli, "nvcc", "-arch=sm_90", "-dc", "caller.cu", "callee.cu")
    unlinked = cli.json("parse", ".")
    assert only(unlinked, "caller")["local_memory"] == 0
    assert "provisional" in " ".join(unlinked["notes"])

    log = tool(cli, "nvcc", "-arch=sm_90", "-Xnvlink=-v", "-dlink", "caller.o", "callee.o").stderr
    final = only(cli.json("parse", "-", stdin=log), "caller")
    tool(cli, "ar", "rc", "all.a", "a_dlink.o", "caller.o", "callee.o")
    for given in (".", "all.a"):
        parsed = cli.json("parse", given)
        found = only(parsed, "caller")
        assert (found["registers"], found["source"]) == (final["registers"], "caller.cu")
        assert found["local_memory"] == final["local_memory"] >= 80
        assert "provisional" not in " ".join(parsed["notes"])


def test_a_link_that_only_the_new_kind_of_input_shows_fails_nothing(cli, project):
    unused = "__global__ void unused() {}\n"
    write(cli, {"caller.cu": CALLER + unused, "callee.cu": CALLEE})
    log = tool(cli, "nvcc", "-arch=sm_90", "-dc", "-Xptxas=-v", "caller.cu", "callee.cu").stderr
    tool(cli, "nvcc", "-arch=sm_90", "caller.o", "callee.o", "-o", "app")
    assert "provisional" not in " ".join(cli.json("parse", ".")["notes"])
    project.ingest("c1", log)
    project.json("ingest", "--commit", "c2", "--parent", "c1", ".")
    [change] = project.check("c2")["changes"]
    assert change["severity"] == "warn" and "what linking adds" in change["findings"][0]["message"]

    # Without -rdc, a program that nvcc linked is held to the log.
    write(cli, {"whole.cu": CALLEE.replace("20", "200") + CALLER, "old.log": log})
    tool(cli, "nvcc", "-arch=sm_90", "whole.cu", "-o", "whole")
    assert cli.json("diff", "old.log", "whole", status=1)["verdict"] == "fail"
