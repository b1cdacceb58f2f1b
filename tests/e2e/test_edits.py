"""The rules on instructions, against real edits whose times on an H100 are known."""
import csv
import subprocess

import pytest

from cuda import needs
from diffing import diff_files, findings
from harness import ROOT, TIMEOUT_SECONDS

pytestmark = needs("nvcc")
EDITS = ROOT / "tests/edits"
HEADERS = ("cassert", "cstdio", "type_traits", "cuda_fp16.h", "cuda_pipeline.h", "mma.h")

# The edit, the severity, the rule, and words of the cause.
EXPECTED = [
    ("filter_1", "fail", "loop_store", "__restrict__"),
    ("filter_1", "warn", "read_only", "__restrict__"),
    ("filter_2", "fail", "work", "remainder"),
    ("filter_4", "fail", "loop_call", "not inlined"),
    ("gemm_1", "fail", "spills", "spills appear"),
    ("gemm_2", "fail", "local_memory", "256 bytes"),
    ("gemm_4", "warn", "narrow_access", "volatile"),
    ("histogram_1", "fail", "atomic", "global atomics enter a loop"),
    ("histogram_2", "fail", "atomic", "compare-and-swap"),
    ("matmul_1", "warn", "tensor", "tensor-core"),
    ("matmul_2", "warn", "async_copy", "asynchronous copies"),
    ("nbody_1", "fail", "fp64", "literal"),
    ("nbody_2", "fail", "work", "division"),
    ("nbody_3", "warn", "unroll", "#pragma unroll"),
    ("nbody_4", "fail", "work", "powf"),
    ("nbody_5", "warn", "fp64", "under 1%"),
    ("nbody_7", "warn", "printf", "a new printf"),
    ("quantize_1", "fail", "narrow_access", "from 16 to 1 bytes"),
    ("quantize_4", "fail", "work", "division"),
    ("quantize_5", "warn", "printf", "a new assert"),
    ("stream_1", "warn", "fence", "__threadfence"),
    ("stream_3", "fail", "narrow_access", "from 16 to 4 bytes"),
    ("transpose_3", "warn", "fp64", "1/2 of the FP32 rate"),
]


def time_ratios():
    with open(EDITS / "times.csv") as file:
        times = {(row["kernel"], row["edit"]): int(row["ns"]) for row in csv.DictReader(file)}
    return {f"{name}_{edit}": ns / times[name, "0"] for (name, edit), ns in times.items()
            if edit != "0"}


def compile_edits(cubin, names, applied, arch="sm_90"):
    """One cubin with a kernel for each edit, as one run of nvcc is far quicker than forty."""
    source = "".join(f"#include <{header}>\n" for header in HEADERS)
    for name in names:
        file, edit = name.split("_")
        source += (f"#define EDIT {edit if applied else 0}\n#define k {name}\n"
                   f'namespace of_{name} {{\n#include "{EDITS / file}.cu"\n}}\n')
        source += "".join(f"#undef {macro}\n" for macro in ("EDIT", "k", "N", "M"))
    cubin.with_suffix(".cu").write_text(source)
    subprocess.run(["nvcc", "-w", "-cubin", "-O3", f"-arch={arch}", cubin.with_suffix(".cu"),
                    "-o", cubin], check=True, timeout=TIMEOUT_SECONDS)
    return cubin


@pytest.fixture(scope="module")
def cubins(tmp_path_factory):
    names = sorted({*time_ratios(), *(row[0] for row in EXPECTED)})
    return [compile_edits(tmp_path_factory.mktemp(side) / "edits.cubin", names, side == "new")
            for side in ("old", "new")]


def objections(comparison, name):
    return [finding for change in comparison["changes"] if change["name"] == name
            for finding in change["findings"] if finding["severity"] != "pass"]


def severities(comparison, names):
    found = {change["name"]: change["severity"] for change in comparison["changes"]}
    return [found.get(name, "pass") for name in names]


def test_slower_edits_fail_and_harmless_ones_do_not(cli, cubins):
    result = diff_files(cli, *cubins)
    slower = [name for name, ratio in time_ratios().items() if ratio > 1.2]
    harmless = [name for name, ratio in time_ratios().items() if ratio < 1.05]
    # Bank conflicts show in no count.
    slower.remove("transpose_1")
    assert "pass" not in severities(result, slower)
    assert severities(result, slower).count("fail") >= 12
    assert "fail" not in severities(result, harmless)
    assert severities(result, harmless).count("warn") <= 4


def test_each_finding_names_the_cause(cli, cubins):
    result = diff_files(cli, *cubins)
    for name, severity, rule, words in EXPECTED:
        [found] = [each for each in objections(result, name) if each["rule"] == rule]
        assert found["severity"] == severity and words in found["message"], (name, found)


def test_undoing_a_slower_edit_never_fails(cli, cubins):
    result = diff_files(cli, *reversed(cubins))
    slower = [name for name, ratio in time_ratios().items() if ratio > 1.2]
    assert "fail" not in severities(result, slower)
    [trade] = objections(result, "gemm_1")
    assert trade["rule"] == "occupancy" and "a trade: the spills are gone" in trade["message"]


def test_the_offered_waivers_accept_it_all(cli, cubins):
    result = diff_files(cli, *cubins)
    failed = [change for change in result["changes"] if change["severity"] == "fail"]
    for waivers in (result["waivers"], [change["waiver"] for change in failed]):
        (cli.folder / ".ptxtrack").write_text("".join(waivers).replace("TODO: ", ""))
        waived = diff_files(cli, *cubins)
        assert all(severity == "warn" for _, severity in findings(waived))
        assert set(severities(waived, [change["name"] for change in failed])) == {"pass"}
        assert cli.json("policy", cubins[1])["notes"] == []
