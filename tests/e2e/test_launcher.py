"""`ptxtrack cc` around one compiler command."""
import os
import pty
import signal
import subprocess

import pytest

from cuda import CALLEE, CALLER, kernel, needs, only, places, ptx, tool, write
from harness import PTXTRACK, TIMEOUT_SECONDS, kernel_log

TWO_ARCHS = ("-gencode", "arch=compute_80,code=sm_80", "-gencode", "arch=compute_90a,code=sm_90a")
CUBIN = ("nvcc", "-arch=sm_80", "-cubin")


def script_compiler(cli, body):
    """An nvcc that does what no real one does on demand."""
    write(cli, {"bin/nvcc": f"#!/bin/sh\n{body}\n", "k.cu": ""})
    (cli.folder / "bin/nvcc").chmod(0o755)
    return ["bin/nvcc", "-c", "k.cu", "-o", "k.o"]


def record_files(cli):
    return sorted(path.name for path in cli.folder.rglob("*.ptxtrack"))


@needs("nvcc")
def test_a_compile_is_recorded_and_keeps_its_warnings_and_code(cli, repository):
    write(cli, {"src/k.cu": kernel("k", 96) + "__global__ void idle() { int unused; }"})
    command = ("nvcc", *TWO_ARCHS, "--threads", "2", "-c", "src/k.cu", "-o")
    plain = tool(cli, *command, "plain.obj")
    (cli.folder / "out").mkdir()
    launched = cli.run("cc", *command, "out/k.o")
    assert "never referenced" in plain.stderr
    assert (launched.stdout, launched.stderr) == (plain.stdout, plain.stderr)

    parsed = cli.json("parse", "out")
    version = tool(cli, "nvcc", "--version").stdout.split(", V")[1].split()[0]
    assert (parsed["toolkit"], parsed["notes"]) == (version, [])
    found = {(k["symbol"], k["arch"], k["source"], k.get("max_threads")) for k in parsed["kernels"]}
    assert found == {
        (symbol, arch, "src/k.cu", threads)
        for symbol, threads in (("k", 96), ("_Z4idlev", None))
        for arch in ("sm_80", "sm_90a")
    }
    assert all(each["code_size"] > 0 for each in parsed["kernels"])


@needs("nvcc", "readelf")
def test_the_machine_code_is_unchanged(cli):
    write(cli, {"k.ptx": ptx("k", 64)})
    tool(cli, *CUBIN, "k.ptx", "-o", "plain")
    cli.run("cc", *CUBIN, "k.ptx")
    plain, launched = (tool(cli, "readelf", "-x.text.k", f).stdout for f in ("plain", "k.cubin"))
    assert "0x0000" in plain and launched == plain


@needs("nvcc")
@pytest.mark.parametrize(
    "flags, env",
    [
        (["-Xptxas", "-v"], {}),
        (["--ptxas-options=-O3,--verbose"], {}),
        (["--resource-usage"], {}),
        (["--options-file", "verbose.rsp"], {}),
        ([], {"NVCC_APPEND_FLAGS": "-Xptxas=-v"}),
    ],
)
def test_a_report_that_the_user_asked_for_is_shown(cli, flags, env):
    write(cli, {"k.ptx": ptx("k"), "verbose.rsp": "-Xptxas -v\r\n"})
    assert cli.run("cc", *CUBIN, *flags, "k.ptx", env=env).stderr.count("Used ") == 1
    assert places(cli.json("parse", ".")) == [("k", "k.ptx")]


@needs("nvcc")
def test_response_files_and_output_folders_are_followed(cli):
    write(cli, {"a b.ptx": ptx("k"), "all.rsp": '-cubin "a b.ptx" -odir out', "out/.keep": ""})
    cli.run("cc", "nvcc", "-optf", "all.rsp")
    cli.run("cc", "nvcc", "-optf", "all.rsp", "-o", "named.cubin")
    assert record_files(cli) == ["a b.cubin.ptxtrack", "named.cubin.ptxtrack"]
    assert only(cli.json("parse", "out"), "k")["max_threads"] == 128


@needs("nvcc")
@pytest.mark.parametrize(
    "arguments",
    [["--version"], ["-E", "k.cu"], ["-M", "k.cu"], ["-c", "host.c"],
     ["-cubin", "k.ptx", "-o", "/dev/null"]],
)
def test_commands_without_device_code_to_keep_run_as_they_are(cli, arguments):
    write(cli, {"k.cu": "", "k.ptx": ptx("k"), "host.c": "int x;"})
    plain, launched = tool(cli, "nvcc", *arguments), cli.run("cc", "nvcc", *arguments)
    assert (launched.stdout, launched.stderr) == (plain.stdout, plain.stderr)
    assert record_files(cli) == []


@needs("nvcc")
@pytest.mark.parametrize("mode", [["-c", "--threads", "2"], ["-o", "program"]])
def test_static_kernels_of_one_name_in_one_command_keep_their_files(cli, mode):
    heavy = "static __global__ void __launch_bounds__(64) k(float *p) { *p = tanf(*p); }\n"
    write(cli, {
        "a.cu": heavy + "int main() { k<<<1, 1>>>(0); }",
        "b.cu": kernel("k", 256, "static") + "void launch() { k<<<1, 1>>>(0); }",
    })
    cli.run("cc", "nvcc", "a.cu", "b.cu", *mode)
    parsed = cli.json("parse", ".")
    assert {k["source"]: k["max_threads"] for k in parsed["kernels"]} == {"a.cu": 64, "b.cu": 256}


@needs("nvcc")
def test_constant_memory_that_ptxas_does_not_print_comes_from_the_object(cli):
    write(cli, {"k.cu": 'extern "C" __global__ void k(int *a) { *a = 1; }\n'})
    log = cli.run("cc", "nvcc", "-arch=sm_90", "-Xptxas=-v", "-c", "k.cu").stderr
    write(cli, {"old.log": log})
    recorded = only(cli.json("parse", "."), "k")
    assert recorded["tool"] == "ptxas" and "cmem" not in log
    assert recorded["cmem"] == only(cli.json("parse", "k.o"), "k")["cmem"] != {}
    assert cli.json("diff", "old.log", ".")["verdict"] == "pass"


@needs("nvcc")
def test_relocatable_kernels_are_provisional_until_linked_and_after_a_recompile(cli):
    write(cli, {"caller.cu": CALLER, "callee.cu": CALLEE})
    cli.run("cc", "nvcc", "-dc", "caller.cu", "callee.cu")
    before = cli.json("parse", ".")
    assert "provisional" in before["notes"][0] and before["function_count"] == 1

    assert cli.run("cc", "nvcc", "caller.o", "callee.o", "-o", "program").stderr == ""
    linked = cli.json("parse", ".")
    final = only(linked, "caller")
    assert linked["notes"] == [] and (final["source"], final["max_threads"]) == ("caller.cu", 64)
    assert final["registers"] > only(before, "caller")["registers"]
    assert final["cumulative_stack"] >= 80

    tool(cli, "strip", "program")
    assert cli.json("parse", ".") == linked
    (cli.folder / "program.ptxtrack").unlink()
    assert only(cli.json("parse", "."), "caller") == final

    (cli.folder / "program").unlink()
    cli.run("cc", "nvcc", "-dlink", "caller.o", "callee.o")
    assert only(cli.json("parse", "."), "caller") == final
    cli.run("cc", "nvcc", "-dc", "caller.cu")
    assert cli.json("parse", ".")["notes"] == before["notes"]


@needs("nvcc", "ccache")
def test_a_cache_hit_in_another_checkout_gives_the_same_records(cli, tmp_path):
    env = {"CCACHE_DIR": str(tmp_path / "cache"), "CCACHE_BASEDIR": str(tmp_path)}
    results = []
    for name in ("one", "two"):
        cli.folder = tmp_path / name
        write(cli, {"k.cu": kernel("k")})
        command = ("cc", "ccache", "nvcc", "-c", cli.folder / "k.cu", "-o", "k.o")
        assert cli.run(*command, env=env).stderr == ""
        results.append(cli.json("parse", "."))
    assert results[0] == results[1] and only(results[1], "k")["spill_stores"] == 0
    assert "direct_cache_hit\t1" in tool(cli, "ccache", "--print-stats", env=env).stdout


@needs("nvcc", "clang++")
def test_clang_is_recorded(cli):
    write(cli, {"k.cu": 'extern "C" __attribute__((global, launch_bounds(32))) void k() {}'})
    launched = cli.run(
        "cc", "clang++", "--cuda-gpu-arch=sm_80", "--cuda-device-only", "-nocudainc",
        "-nocudalib", "-Wno-unknown-cuda-version", "-c", "k.cu", "-ok.o", status=None,
    )
    if launched.returncode != 0:
        pytest.skip("clang cannot use this toolkit: " + launched.stderr)
    found = only(cli.json("parse", "."), "k")
    assert (launched.stderr, found["source"], found["max_threads"]) == ("", "k.cu", 32)


@needs("nvcc")
def test_a_failed_compile_keeps_its_status_and_fails_the_build_until_mended(cli):
    write(cli, {"k.ptx": ptx("k").replace("ret;", "nonsense;")})
    launched = cli.run("cc", *CUBIN, "k.ptx", status=255)
    assert launched.stderr == tool(cli, *CUBIN, "k.ptx", status=255).stderr
    assert cli.json("parse", ".")["failed"]
    write(cli, {"k.ptx": ptx("k")})
    cli.run("cc", *CUBIN, "k.ptx")
    assert not cli.json("parse", ".")["failed"]


@needs("nvcc")
def test_only_a_failure_of_the_device_link_is_recorded(cli):
    cli.run("cc", "nvcc", "-v", "__cmake_determine_cuda", status=1)
    assert record_files(cli) == []
    write(cli, {"caller.cu": CALLER})
    cli.run("cc", "nvcc", "-dc", "caller.cu")
    assert "Undefined reference" in cli.run("cc", "nvcc", "-dlink", "caller.o", status=255).stderr
    assert cli.json("parse", ".")["failed"]


@needs("nvcc")
def test_an_object_that_comes_without_a_report_is_read_and_noted(cli):
    write(cli, {"k.ptx": ptx("k", 64)})
    cli.run("cc", *script_compiler(cli, "exec nvcc -cubin k.ptx -o k.o"))
    parsed = cli.json("parse", ".")
    assert only(parsed, "k")["cumulative_stack"] == 64 and only(parsed, "k")["spill_stores"] == 0
    assert "diagnostics are unknown" in parsed["notes"][0]


def test_an_unreadable_object_leaves_launch_bounds_unknown_and_says_so(cli):
    note = "ptxas info    : (C7510) Potential Performance Loss: wgmma in the function 'k'\n"
    write(cli, {"report": note + kernel_log("k", 32) + "no line end"})
    command = script_compiler(cli, "echo junk >k.o; cat report >&2")
    assert cli.run("cc", *command).stderr == note + "no line end"
    parsed = cli.json("parse", ".")
    assert "max_threads" not in only(parsed, "k") and "cannot be read" in parsed["notes"][0]


def test_a_record_that_cannot_be_written_does_not_fail_the_build(cli):
    (cli.folder / "k.o.ptxtrack").mkdir()
    assert "not recorded" in cli.run("cc", *script_compiler(cli, "touch k.o")).stderr


def test_a_missing_compiler_ends_as_in_a_shell(cli):
    assert "cannot run" in cli.run("cc", "absent/nvcc", "-c", "k.cu", status=127).stderr


def test_the_launcher_dies_of_the_compilers_signal(cli):
    cli.run("cc", *script_compiler(cli, "kill -USR1 $$"), status=-signal.SIGUSR1)
    assert record_files(cli) == []


def test_a_signal_to_the_launcher_reaches_the_compiler(cli):
    command = script_compiler(cli, "trap 'exit 7' TERM; echo ready; read -r never")
    with subprocess.Popen([PTXTRACK, "cc", *command], cwd=cli.folder, env=cli.environment,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as launcher:
        assert launcher.stdout.readline() == b"ready\n"
        launcher.terminate()
        assert launcher.wait(TIMEOUT_SECONDS) == 7


def test_the_compiler_sees_a_terminal_if_the_launcher_does(cli):
    command = script_compiler(cli, "test -t 2 && echo colour >&2")
    ours, theirs = pty.openpty()
    subprocess.run([PTXTRACK, "cc", *command], cwd=cli.folder, env=cli.environment, stderr=theirs,
                   check=True, timeout=TIMEOUT_SECONDS)
    assert os.read(ours, 100) == b"colour\r\n"
    os.close(ours)
    os.close(theirs)
