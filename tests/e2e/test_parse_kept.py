"""Logs as people keep them: filtered, wrapped, pasted, or inside a notebook."""
import json
import re
import textwrap

import pytest

from diffing import diff, findings
from harness import kernel_log

CALLEE = (
    "ptxas info    : Function properties for _Z6helperv\n"
    "    24 bytes stack frame, 12 bytes spill stores, 20 bytes spill loads\n"
)
LOG = (
    "ptxas info    : 0 bytes gmem\n"
    + kernel_log("_Z1av", 32, smem=1024)
    + CALLEE
    + kernel_log("_Z1bv", 64, stack=136, spills=212)
    + kernel_log("_Z1cv", 40)
)
SERIALIZED = (
    "ptxas info    : (C7510) Potential Performance Loss: wgmma.mma_async instructions are "
    "serialized due to wgmma pipeline crossing function boundary at a function call in the "
    "function '_Z8tile_mmaPfS_i'\n"
)
SPILL_WARNING = (
    "ptxas warning : Registers are spilled to local memory in function '_Z8tile_mmaPfS_i', "
    "420 bytes spill stores, 516 bytes spill loads\n"
)


def parse(cli, log):
    return cli.json("parse", "-", stdin=log)


def grep(pattern, log=LOG):
    return "".join(line for line in log.splitlines(True) if re.search(pattern, line))


def figures(result, *fields):
    assert not any(kernel.get("ambiguous") for kernel in result["kernels"])
    return [tuple(kernel.get(field) for field in fields) for kernel in result["kernels"]]


@pytest.mark.parametrize(
    "pattern, names, spills",
    [
        ("ptxas", "abc", None),
        ("Function properties|Used", "abc", None),
        ("Compiling|Used", "abc", None),
        ("Compiling entry|Used|spill", "abc", (0, 212, 0)),
        ("Function properties|registers|spill", "abc", (0, 212, 0)),
        ("Used|spill", None, (0, 212, 0)),
    ],
)
def test_a_filtered_log_gives_what_is_left(cli, pattern, names, spills):
    result = parse(cli, grep(pattern))
    assert figures(result, "name", "registers", "spill_stores", "local_memory") == list(
        zip(names or ["(unnamed)"] * 3, (32, 64, 40), spills or [None] * 3, (0, 136, 0))
    )
    assert [each.get("spill_loads") for each in result["functions"]] in ([], [None], [20])
    assert any("spills are unknown" in note for note in result["notes"]) == (spills is None)


def test_a_callee_s_spills_outlive_its_name(cli):
    [callee] = parse(cli, grep("Compiling entry|Used|spill"))["functions"]
    assert (callee["spill_stores"], callee["spill_loads"]) == (12, 20)


def test_a_stack_that_appears_fails_without_the_stack_lines(cli):
    old, new = (grep("ptxas", kernel_log("k", 32, stack=size)) for size in (0, 896))
    assert ("local_memory", "fail") in findings(diff(cli, old, new))


@pytest.mark.parametrize(
    "pattern, replacement",
    [
        (r"ptxas info +: ", ""),
        (r"ptxas info +:", ""),
        (r"ptxas info +", ""),
        (r"ptxas ", ""),
        (r"(?m)^(ptxas info +: )?", "12:00:01 "),
        (r"(?m)^", "build.log:"),
        (r"(?m)^ +", ""),
    ],
)
def test_a_log_that_sed_or_cut_changed_reads_the_same(cli, pattern, replacement):
    got, want = parse(cli, re.sub(pattern, replacement, LOG)), parse(cli, LOG)
    assert (got["kernels"], got["functions"]) == (want["kernels"], want["functions"])


def test_diagnostics_need_no_head(cli):
    log = re.sub(r"ptxas \w+ +: ", "", SERIALIZED + SPILL_WARNING + LOG)
    got = [(each["kind"], each["name"]) for each in parse(cli, log)["diagnostics"]]
    assert got == [("C7510", "tile_mma"), ("register-spill", "tile_mma")]


def test_another_program_s_words_make_no_kernel(cli):
    assert parse(cli, "Used 32 registers\n" + LOG)["kernel_count"] == 3
    quoted = "int n; // ptxas info    : Used 32 registers, 360 bytes cmem[0]\n"
    assert parse(cli, quoted + LOG)["kernel_count"] == 3


def fold(log, width):
    lines = log.splitlines()
    return "".join(line[at:][:width] + "\n" for line in lines for at in range(0, len(line), width))


def reflow(log, width):
    return "".join(textwrap.fill(line, width) + "\n" for line in log.splitlines())


def reflow_indented(log, width):
    return textwrap.indent(reflow(log, width), " " * 6)


def stamp(log):
    return "".join(f"12:00:{i:02} #7 {line}" for i, line in enumerate(log.splitlines(True)))


def fold_then_stamp(log, width):
    return stamp(fold(log, width))


def stamp_then_fold(log, width):
    return fold(stamp(log), width)


@pytest.mark.parametrize("wrap", [fold, reflow, reflow_indented, fold_then_stamp, stamp_then_fold])
@pytest.mark.parametrize("width", [60, 72, 80, 100, 120, 132])
def test_wrapped_diagnostics_keep_their_kind_and_kernel(cli, wrap, width):
    result = parse(cli, wrap(SERIALIZED + SPILL_WARNING + LOG, width))
    got = [(each["kind"], each["name"]) for each in result["diagnostics"]]
    assert got == [("C7510", "tile_mma"), ("register-spill", "tile_mma")]
    assert result["diagnostics"][1]["message"].endswith("stores, 516 bytes spill loads")
    assert result["kernels"] == parse(cli, LOG)["kernels"]


def test_a_diagnostic_wrapped_within_its_head_is_found(cli):
    wrapped = SERIALIZED.replace("info    :", "info\n:").replace(" '", "\n'")
    assert parse(cli, wrapped + LOG) == parse(cli, SERIALIZED + LOG)


def test_a_diagnostic_that_seems_cut_hides_no_failure(cli):
    log = "ptxas info    : (C7599) Something new\nmake: *** [Makefile:3: k.o] Error 1\n"
    assert parse(cli, LOG + log)["failed"]


def notebook(*outputs, source=()):
    cells = [{"cell_type": "code", "outputs": list(outputs), "source": list(source)}]
    return {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}


@pytest.mark.parametrize("indent", [1, None])
def test_a_notebook_gives_what_its_cells_printed(cli, indent):
    document = notebook(
        {"output_type": "stream", "text": LOG[:100].splitlines(True)},
        {"output_type": "stream", "text": LOG[100:].replace("\n", "\r\n")},
        {"output_type": "display_data", "data": {"image/png": "A" * 200000}},
        source=kernel_log("quoted_in_the_source", 8).splitlines(True),
    )
    assert parse(cli, json.dumps(document, indent=indent)) == parse(cli, LOG)


def test_a_cut_notebook_is_an_error(cli):
    text = json.dumps(notebook({"output_type": "stream", "text": LOG}))
    assert "notebook is damaged or cut short" in cli.error("parse", "-", stdin=text[:-30])


@pytest.mark.parametrize(
    "line",
    [
        "error: command '/opt/cuda/bin/nvcc' failed with exit code 255",
        "      error: command 'gcc' failed with exit status 1",
        "RuntimeError: Error compiling objects for extension",
        "RuntimeError: Error building extension 'ops': [1/3] nvcc",
        "  ERROR: Failed building wheel for ops",
        "*** CMake build failed",
        "scons: *** [k.o] Error 2",
        "FAILED: CMakeFiles/ops.dir/k.cu.o",
        '2 errors detected in the compilation of "k.cu".',
    ],
)
def test_a_build_that_another_tool_reports_as_failed_is_failed(cli, line):
    assert parse(cli, f"{LOG}{line}\n")["failed"]


@pytest.mark.parametrize(
    "line",
    [
        "warning: build_ext: building extension \"fast\" failed: command 'gcc' failed",
        "FAILED: tests/test_ops.py::test_add",
        '1 error detected in the compilation of "CMakeFiles/CMakeTmp/src.cu".',
    ],
)
def test_a_failure_outside_the_build_is_none(cli, line):
    assert not parse(cli, f"{LOG}{line}\n")["failed"]


@pytest.mark.parametrize(
    "paste",
    [
        "ptxas info    : Used 32 registers, used 1 barriers",
        kernel_log("k", 32, "sm_90").replace(", 364 bytes cmem[0]\n", ""),
        kernel_log("k", 32).rstrip(),
    ],
)
def test_a_paste_without_a_last_line_break_is_not_ambiguous(cli, paste):
    assert figures(parse(cli, paste), "registers") == [(32,)]
