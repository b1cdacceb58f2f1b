"""The instructions that `explain` says a kernel gained and lost, and its diff of the code."""
import re
import subprocess

import pytest

from cuda import needs, tool, write

pytestmark = needs("nvcc")

OLD = """\
extern "C" __global__ void scale(float *y, const float4 *x, int n)
{
    float sum = 0;
#pragma unroll 1
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        float4 v = x[i];
        sum += v.x * v.y + v.z * v.w;
        sum *= 0.1f;
    }
    y[threadIdx.x] = sum / y[0];
}
extern "C" __global__ void same(int *p) { *p = 1; }
"""
NEW = "// Two lines\n// move all the others.\n" + OLD.replace("0.1f", "0.1")
LITERAL_LINE = 10


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    top = tmp_path_factory.mktemp("explain")
    for name, text in (("old", OLD), ("new", NEW)):
        (top / name).mkdir()
        (top / name / "k.cu").write_text(text)
        for cubin, flags in (("lined", ["-lineinfo"]), ("bare", [])):
            command = ["nvcc", "-arch=sm_86", "-cubin", *flags, "k.cu", "-o", f"{cubin}.cubin"]
            subprocess.run(command, cwd=top / name, check=True)
    return top


def arguments(builds, new, old, kernel="scale"):
    against = ["--against", builds / f"old/{old}.cubin"] if old else []
    return ["explain", kernel, builds / f"new/{new}.cubin", *against, "--no-peak"]


def changes(cli, *words):
    return cli.json(*words)["kernels"][0]["instruction_changes"]


def test_the_line_that_gained_fp64_comes_first_though_all_lines_moved(cli, builds):
    found = changes(cli, *arguments(builds, "lined", "lined"))
    first = found["lines"][0]
    assert (first["line"], first["in_loop"]) == (LITERAL_LINE, True)
    assert first["gained"].items() >= {"DMUL": 1, "F2F.F64": 2}.items()
    assert first["lost"] == {"FMUL": 1}
    assert not any("LDG.128" in {**line["gained"], **line["lost"]} for line in found["lines"])
    text = cli.run(*arguments(builds, "lined", "lined")).stdout
    assert re.search(r"k.cu:10: in a loop, gained 2 F2F.F64, 1 DMUL.*\n.*sum \*= 0.1;", text)


def test_without_earlier_lines_it_shows_where_the_gained_instructions_are(cli, builds):
    first = changes(cli, *arguments(builds, "lined", "bare"))["lines"][0]
    assert (first["line"], first["has"]) == (LITERAL_LINE, {"DMUL": 1, "F2F.F64": 2})


def test_without_an_earlier_build_the_costliest_line_comes_first(cli, builds):
    text = cli.run(*arguments(builds, "lined", None)).stdout
    first = re.search(r"k.cu:(\d+): in a loop, has (.*)", text)
    assert first.groups() == (str(LITERAL_LINE), "2 F2F.F64, 1 DMUL")


def test_without_a_line_table_it_gives_the_whole_kernels_figures(cli, builds):
    result = cli.run(*arguments(builds, "bare", "bare"))
    assert "gained 2 F2F.F64, 1 DMUL" in result.stdout and "-lineinfo" in result.stderr
    assert re.search("in loops\n +has .*1 DMUL", cli.run(*arguments(builds, "bare", None)).stdout)


def test_the_same_code_is_called_that(cli, builds):
    assert "code is the same" in cli.run(*arguments(builds, "lined", "bare", "same")).stdout


@needs("nvdisasm")
def test_the_diff_leaves_out_registers_and_addresses(cli, builds):
    [kernel] = cli.json(*arguments(builds, "bare", "lined"), "--code")["kernels"]
    added = re.findall(r"^\+ \w+ +(?:@\S+ )?(\w+)", kernel["disassembly"], re.M)
    removed = re.findall(r"^- \w+ +(?:@\S+ )?(\w+)", kernel["disassembly"], re.M)
    assert "DMUL" in added and "FMUL" in removed
    # The division's slow path has moved, and is over a hundred instructions long.
    assert len(added + removed) < 25 and not {"BRA", "CALL", "RET"} & set(added + removed)


def test_code_without_nvdisasm_says_what_is_missing(cli, builds):
    absent = {"PTXTRACK_NVDISASM": "/nonexistent"}
    assert "needs nvdisasm" in cli.error(*arguments(builds, "bare", "bare"), "--code", env=absent)


def test_source_picks_the_kernels_of_one_file(cli, builds):
    write(cli, {"old.cu": OLD, "new.cu": NEW})
    tool(cli, "nvcc", "-c", "-lineinfo", "old.cu", "new.cu")
    words = ["explain", "scale", "old.o", "new.o", "--no-peak", "--source"]
    [kernel] = cli.json(*words, "src/new.cu")["kernels"]
    assert kernel["line"] == 3
    assert "in w.cu" in cli.error(*words, "w.cu")


@needs("nvdisasm")
def test_the_diff_leaves_out_constants_and_addresses_that_others_moved(cli):
    source = """
        #include <cstdio>
        __constant__ float first[4], CROWD last[4];
        __global__ void other(float *p) { OTHER }
        __global__ void k(float *p) { printf("%d", 1); p[0] = last[1] + p[1]; p[2] = VALUE; }
    """
    write(cli, {
        "old.cu": source.replace("CROWD", "").replace("OTHER", "").replace("VALUE", "1"),
        "new.cu": source.replace("CROWD", "more[4],").replace("VALUE", "2")
        .replace("OTHER", "*p = sinf(*p);"),
    })
    tool(cli, "nvcc", "-arch=sm_86", "-cubin", "old.cu", "new.cu")
    words = ["explain", "k", "new.cubin", "--against", "old.cubin", "--no-peak", "--code"]
    changed = re.findall(r"^[-+] .* (\S+)$", cli.run(*words).stdout, re.M)
    assert changed == ["0x3f800000", "0x40000000"]
