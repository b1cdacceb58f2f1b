"""`ptxtrack parse`: the grammar, containers, bad input and the command's output."""
import csv
import gzip
import io
import json
import shutil
import subprocess
import tarfile
import zipfile

import pytest

from harness import ROOT, kernel_log

DIALECTS = ROOT / "tests" / "dialects"
FIELDS = (
    "symbol arch registers stack_frame cumulative_stack spill_stores spill_loads lmem lmem_parts "
    "smem smem_parts barriers cmem"
).split()
LOG = kernel_log("_Z1av", 32, smem=1024) + kernel_log("_Z1bv", 40, stack=16, spills=8)


def stated(records):
    return [{field: record.get(field) for field in FIELDS} for record in records]


def expected(records):
    return stated([{"cmem": {}, **record} for record in records])


def parse_bytes(cli, data, *flags, **options):
    (cli.folder / "input").write_bytes(data)
    return cli.json("parse", *flags, "input", **options)


def refusal(cli, data):
    (cli.folder / "input").write_bytes(data)
    result = cli.run("parse", "input", status=2)
    assert result.stdout == ""
    return result.stderr


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(data):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        member = tarfile.TarInfo("logs/build.log")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def zstd(data):
    if not shutil.which("zstd"):
        pytest.skip("zstd is not installed")
    return subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout


PACKERS = {
    "gz": gzip.compress,
    "zst": zstd,
    "zip": lambda data: zipped({"build.log": data}),
    "tar.gz": tarred,
    "tar.zst": lambda data: zstd(gzip.decompress(tarred(data))),
    "gz in zip": lambda data: zipped({"build.log.gz": gzip.compress(data)}),
}


@pytest.mark.parametrize("log", sorted(DIALECTS.glob("*.log")), ids=lambda path: path.stem)
def test_every_dialect_reads_right(cli, log):
    want = json.loads(log.with_suffix(".expect.json").read_text())
    got = cli.json("parse", log, status=0 if want["kernels"] or want["diagnostics"] else 2)
    assert stated(got["kernels"]) == expected(want["kernels"])
    assert stated(got["functions"]) == expected(want["functions"])
    assert [k["symbol"] for k in got["kernels"] if k.get("ambiguous")] == want.get("ambiguous", [])
    assert got["incomplete"] == want.get("incomplete", [])
    assert len(got["diagnostics"]) == len(want["diagnostics"])
    for diagnostic, wanted in zip(got["diagnostics"], want["diagnostics"]):
        assert diagnostic["severity"] == wanted["severity"]
        assert diagnostic["symbol"] == wanted["symbol"]
        assert wanted["contains"] in diagnostic["message"]
        assert diagnostic["explanation"]


def test_a_diagnostic_keeps_its_file_and_line(cli):
    first = cli.json("parse", DIALECTS / "old_advisory_out_of_registers.log")["diagnostics"][0]
    assert (first["file"], first["line"]) == ("/tmp/tmpxft_00001a2b_00000000-7_project.cpp3.i", 214)
    third = cli.json("parse", DIALECTS / "old_ptx_line_errors.log")["diagnostics"][2]
    assert (third["file"], third["line"]) == ("application ptx input", 21)


def test_module_totals_get_their_architecture(cli):
    modules = cli.json("parse", DIALECTS / "v130_arch_suffixes.log")["modules"]
    assert [(m["arch"], m["gmem"], m["cmem"]) for m in modules[:2]] == [
        ("sm_75", 40, {"3": 96, "4": 8}),
        ("sm_90a", 40, {}),
    ]


@pytest.mark.parametrize(
    "item",
    ["used 3 widgets", "128 bytes tmem", "64 bytes smem reserved", "cluster size 2", "1.5 waves"],
)
def test_unknown_items_and_lines_are_skipped(cli, item):
    log = LOG.replace(" barriers", f" barriers, {item}").replace(
        "ptxas info    : Used", "ptxas info    : Scheduled in 3 passes\nptxas info    : Used"
    )
    assert cli.json("parse", "-", stdin=log) == cli.json("parse", "-", stdin=LOG)


def test_a_log_filtered_by_grep_keeps_its_numbers(cli):
    log = (DIALECTS / "callee_after_entry.log").read_text()
    kept = "".join(line for line in log.splitlines(True) if "ptxas" in line)
    kernels = cli.json("parse", "-", stdin=kept)["kernels"]
    assert [(k["registers"], k.get("stack_frame"), k.get("ambiguous")) for k in kernels] == [
        (29, None, None),
        (30, None, None),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_do_not_matter(cli, encoding, newline):
    data = LOG.replace("\n", newline).encode(encoding)
    assert parse_bytes(cli, data) == cli.json("parse", "-", stdin=LOG)


@pytest.mark.parametrize("packer", PACKERS)
def test_a_packed_log_reads_like_a_plain_one(cli, packer):
    assert parse_bytes(cli, PACKERS[packer](LOG.encode())) == cli.json("parse", "-", stdin=LOG)


@pytest.mark.parametrize("packer", PACKERS)
def test_a_truncated_or_corrupt_archive_is_an_error(cli, packer):
    log = "".join(kernel_log(f"k{i * i}", i % 200 + 1) for i in range(2000))
    packed = bytearray(PACKERS[packer](log.encode()))
    middle = len(packed) // 2
    assert "damaged or truncated" in refusal(cli, packed[:middle])
    packed[middle] ^= 0x10
    assert "damaged or truncated" in refusal(cli, packed)


def test_a_wrong_gzip_checksum_is_an_error(cli):
    packed = bytearray(tarred(LOG.encode()))
    packed[-6] ^= 1
    assert "damaged" in refusal(cli, packed)


def test_a_github_archive_counts_each_job_once(cli):
    members = {
        "0_linux.txt": LOG,
        "linux/1_Set up job.txt": "Runner 2.3\n",
        "linux/2_Build.txt": LOG,
        "windows/system.txt": "Waiting\n",
        "1_windows.txt": kernel_log("_Z1cv", 8),
    }
    assert parse_bytes(cli, zipped(members), "--summary")["kernel_count"] == 3


def test_a_rotated_log_that_starts_with_nuls_is_read(cli):
    assert parse_bytes(cli, bytes(4096) + LOG.encode())["kernel_count"] == 2


def test_a_bomb_is_refused(cli):
    assert "too long" in refusal(cli, gzip.compress(bytes(1 << 20)) * 4096)
    nested = LOG.encode()
    for _ in range(5):
        nested = gzip.compress(nested)
    assert "nested" in refusal(cli, nested)


def test_too_many_records_are_refused(cli):
    packed = gzip.compress(b"ptxas info    : Used 1 registers\n" * 100001) * 10
    assert "limit is 1000000" in refusal(cli, packed)


def test_a_long_line_is_fatal_only_if_it_is_compiler_output(cli):
    assert parse_bytes(cli, b"x" * 300000 + b"\n" + LOG.encode())["kernel_count"] == 2
    message = refusal(cli, (LOG + kernel_log("_Z" + "x" * 70000, 8)).encode())
    assert "line 9" in message and "64 KB" in message


def test_a_log_without_kernels_names_the_flag(cli):
    result = cli.run("parse", "--format", "json", "-", stdin="[100%] Built target k\n", status=2)
    assert json.loads(result.stdout)["kernels"] == []
    assert "-Xptxas -v" in result.stderr


def test_diagnostics_without_kernels_are_a_result(cli):
    result = cli.run("parse", DIALECTS / "wgmma_c7510_without_v.log")
    assert "gemm_main<128>" in result.stdout and "inline the calls" in result.stdout
    assert "-Xptxas -v" in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        'k.cu(12): error: identifier "x" is undefined',
        "k.cu(3): catastrophic error: cannot open source file",
        "src/main.cpp:4:10: fatal error: k.h: No such file or directory",
        "1>C:\\src\\main.cpp(7,5): error C2065: 'x': undeclared identifier",
        "nvcc fatal   : Unsupported gpu architecture 'compute_30'",
        "nvcc error   : 'cicc' died due to signal 9 (Kill signal)",
        "collect2: error: ld returned 1 exit status",
        "gmake[2]: *** [CMakeFiles/k.dir/build.make:77: k.cu.o] Error 137",
        "12:00:01 ninja: build stopped: subcommand failed.",
        "FAILED: Build did NOT complete successfully",
        "Build FAILED.",
    ],
)
def test_a_failed_build_is_seen(cli, line):
    assert cli.json("parse", "-", stdin=f"{LOG}{line}\n")["failed"]


@pytest.mark.parametrize(
    "lines",
    [
        "k.cu(12): error: expected a ';'\nmake: [Makefile:3: optional.o] Error 1 (ignored)",
        "error: pathspec 'x' did not match any file(s) known to git",
        "tools/lint.py:3:1: error: unused import",
        "conftest.c:9:10: fatal error: ac_nonexistent.h: No such file or directory",
        'k.cu(4): warning #177-D: variable "error" was declared but never referenced',
        '+ grep "ptxas fatal   :" build.log',
        "make: *** No rule to make target 'clean'.  Stop.",
        "make: *** [Makefile:9: test] Error 8",
        'test.cpp(9): error: in "suite/case": check x == 1 has failed',
        "    0 Error(s)",
        "libvirt: error   : no connection driver available",
        "*** Building the docs ***",
    ],
)
def test_other_errors_do_not_fail_the_build(cli, lines):
    result = cli.json("parse", "-", stdin=f"{LOG}{lines}\n")
    assert (result["failed"], result["diagnostics"], result["notes"]) == (False, [], [])


def test_cmake_s_toolkit_wins_over_the_one_on_the_path(cli):
    on_path = "Cuda compilation tools, release 12.4, V12.4.131\n"
    by_cmake = "-- The CUDA compiler identification is NVIDIA 13.0.88 with host compiler GNU 12\n"
    assert cli.json("parse", "-", stdin=on_path + LOG)["toolkit"] == "12.4.131"
    assert cli.json("parse", "-", stdin=by_cmake + on_path + LOG)["toolkit"] == "13.0.88"


def linker_log(symbol, registers, target=None):
    suffix = f" (target: {target})" if target else ""
    return (
        f"nvlink info    : Function properties for '{symbol}':{suffix}\n"
        f"nvlink info    : used {registers} registers, 472 stack, 0 bytes smem, "
        f"364 bytes cmem[0], 0 bytes lmem{suffix}\n"
    )


def linked(cli, *logs):
    for number, log in enumerate(logs):
        (cli.folder / str(number)).write_text(log)
    kernels = cli.json("parse", *range(len(logs)))["kernels"]
    return [(k["arch"], k["registers"], k["source"], k.get("ambiguous", False)) for k in kernels]


def compiled_in(source, *logs):
    return f"[1/2] Building CUDA object CMakeFiles/t.dir/{source}.o\n" + "".join(logs)


def test_the_linker_s_numbers_replace_those_of_another_input(cli):
    compiled = compiled_in("a.cu", kernel_log("k", 24), kernel_log("k", 24, "sm_90"))
    link = linker_log("k", 254, "sm_80") + linker_log("k", 200, "sm_90")
    want = [("sm_80", 254, "a.cu", False), ("sm_90", 200, "a.cu", False)]
    assert linked(cli, link, compiled) == want
    assert linked(cli, compiled, link, link) == want


def test_a_template_compiled_twice_gets_the_one_linked_result(cli):
    compiled = compiled_in("a.cu", kernel_log("k", 24)) + compiled_in("b.cu", kernel_log("k", 24))
    assert linked(cli, compiled + linker_log("k", 38)) == [
        ("sm_80", 38, "a.cu", False),
        ("sm_80", 38, "b.cu", False),
    ]


def test_linked_kernels_that_cannot_be_told_apart_are_ambiguous(cli):
    two_files = compiled_in("a.cu", kernel_log("k", 24)) + compiled_in("b.cu", kernel_log("k", 30))
    two_targets = kernel_log("k", 24) + kernel_log("k", 24, "sm_90")
    for log in (two_files + linker_log("k", 38) + linker_log("k", 50),
                two_targets + linker_log("k", 38)):
        assert {ambiguous for *_, ambiguous in linked(cli, log)} == {True}


def test_compiles_and_links_that_take_turns_are_told_apart(cli):
    turns = [compiled_in("a.cu", kernel_log("k", registers)) + 2 * linker_log("k", registers + 10)
             for registers in (24, 40)]
    assert linked(cli, "".join(turns)) == [("sm_80", each, "a.cu", False) for each in (34, 50)]


def test_provisional_numbers_are_noted_until_the_linker_speaks(cli):
    link = "[2/2] Linking CUDA device code CMakeFiles/t.dir/cmake_device_link.o\n"
    for log in (kernel_log("k", 24) + link, "nvcc -dc a.cu\n" + kernel_log("k", 24)):
        assert "-Xnvlink -v" in cli.json("parse", "-", stdin=log)["notes"][0]
        assert cli.json("parse", "-", stdin=log + linker_log("k", 38))["notes"] == []
    assert cli.json("parse", "-", stdin=link + kernel_log("k", 38))["notes"] == []


def test_the_reserved_kilobyte_is_shown_but_not_counted_twice(cli):
    kernel = cli.json("parse", DIALECTS / "cuobjdump_fatbin.log")["kernels"][3]
    assert (kernel["smem"], kernel["static_smem"]) == (2176, 1152)


def test_occupancy_follows_the_flags(cli):
    log = kernel_log("k", 69)
    best = cli.json("parse", "-", stdin=log)["kernels"][0]["occupancy"]
    given = cli.json("parse", "--block-size", 256, "-", stdin=log)["kernels"][0]["occupancy"]
    assert (best["block_size_source"], best["warps_per_sm"]) == ("best", 28)
    assert (given["block_size_source"], given["warps_per_sm"]) == ("flag", 24)
    assert "abacus" in cli.error("parse", "--gpu", "abacus", "-", stdin=log)


def test_the_table_csv_and_summary_agree(cli):
    table = cli.run("parse", "-", stdin=LOG, env={"COLUMNS": "80"}).stdout.splitlines()
    assert table[2].split()[:5] == ["b", "sm_80", "40", "16", "16"]
    assert table[-1] == "2 kernels"
    rows = csv.DictReader(io.StringIO(cli.run("parse", "--format", "csv", "-", stdin=LOG).stdout))
    assert [(row["symbol"], row["registers"]) for row in rows] == [("_Z1av", "32"), ("_Z1bv", "40")]
    summary = cli.json("parse", "--summary", "-", stdin=LOG)
    assert summary["kernel_count"] == 2 and "kernels" not in summary


def test_the_server_names_the_flag_for_a_log_without_kernels(daemon):
    assert "-Xptxas" in daemon.call("POST", "parse", "make: nothing to be done\n")["hint"]
