"""Libraries, packages, folders built with no launcher, JIT caches and PTX."""
import gzip
import hashlib
import io
import json
import os
import pty
import shutil
import subprocess
import tarfile
import zipfile

import pytest

from cuda import kernel, needs, only, places, ptx, tool, write
from harness import PTXTRACK, ROOT, Cli, kernel_log

pytestmark = needs("nvcc", "ar", "g++")

BOTH = [("a", "a.cu"), ("b", "b.cu")]
TRITON = ROOT / "tests/triton"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Two objects with a cubin for sm_80 and PTX for compute_90, their libraries, and the log."""
    cli = Cli(tmp_path_factory.mktemp("built"), dict(os.environ))
    write(cli, {"a.cu": kernel("a"), "b.cu": kernel("b", threads=256)})
    log = tool(cli, "nvcc", "-c", "-Xcompiler=-fPIC", "-Xptxas=-v", "a.cu", "b.cu",
               "-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=compute_90")
    tool(cli, "ar", "rc", "libk.a", "a.o", "b.o")
    tool(cli, "g++", "-shared", "a.o", "b.o", "-o", "libk.so")
    write(cli, {"build.log": log.stderr})
    return cli.folder


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members, compression=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def saved(cli, content, name="input"):
    (cli.folder / name).write_bytes(content)
    return name


def assemble(cli, name, text, arch="sm_80"):
    write(cli, {"scratch.ptx": text})
    (cli.folder / name).parent.mkdir(parents=True, exist_ok=True)
    tool(cli, "ptxas", "-arch", arch, "scratch.ptx", "-o", name)
    (cli.folder / "scratch.ptx").unlink()


@needs("zstd")
def test_every_container_is_told_by_content_and_counts_a_kernel_once(cli, built):
    shared, static = (built / "libk.so").read_bytes(), (built / "libk.a").read_bytes()
    both = {"lib/libk.so": shared, "lib/libk.so.1": shared, "lib/libk.a": static}
    conda = zipped({"pkg.tar.zst": subprocess.check_output(["zstd"], input=tarred(both))})
    for content in (shared, static, gzip.compress(shared), tarred(both, "bz2"), tarred(both, "xz"),
                    conda, zipped({"demo.conda": conda})):
        parsed = cli.json("parse", saved(cli, content))
        assert places(parsed) == BOTH and only(parsed, "b")["max_threads"] == 256
    with open(built / "libk.so", "rb") as library:
        piped = subprocess.run(f"cat | {PTXTRACK} parse --summary -", shell=True, stdin=library,
                               capture_output=True, text=True, env=cli.environment)
    assert piped.stdout.startswith("2 kernels")


def test_a_wheels_documents_and_data_are_not_taken_for_its_log(cli, built):
    quoted = 'k.cu(3): error: expected a ";"\nmake: *** [k.o] Error 1\n'
    others = {"README": quoted, "data": "ptxas info    : Used " + "1" * 100000}
    assert "input: data: line 1" in cli.error("parse", saved(cli, zipped(others)))
    wheel = zipped({**others, "k.so": (built / "libk.so").read_bytes()})
    parsed = cli.json("parse", saved(cli, wheel))
    assert (parsed["kernel_count"], parsed["failed"]) == (2, False)


def test_a_binary_completes_its_log(cli, built):
    parsed = cli.json("parse", built / "libk.so", built / "build.log")
    assert [(k["tool"], k["max_threads"]) for k in parsed["kernels"]] == [("ptxas", 128),
                                                                          ("ptxas", 256)]


def test_damage_is_an_error_that_names_the_member(cli, built):
    whole = (built / "a.o").read_bytes()
    cubin = whole.index(b"\x7fELF", 4)
    cases = {"cut off": whole[: len(whole) // 2],
             "its cubin for sm_80": whole[:cubin] + bytes(4) + whole[cubin + 4:]}
    for cause, content in cases.items():
        wheel = zipped({"demo/libs.tar": tarred({"a.o": content})})
        message = cli.error("parse", saved(cli, wheel, "demo.whl"))
        assert "demo.whl: demo/libs.tar: a.o: " in message and cause in message
        assert "a.o cannot be read: " in cli.error("parse", ".")
    assert "b.o" in cli.error("parse", saved(cli, (built / "libk.a").read_bytes()[:-100]))


def test_a_padded_gzip_is_read(cli):
    padded = gzip.compress(kernel_log("k", 32).encode()) + bytes(100000)
    assert cli.json("parse", saved(cli, padded))["kernel_count"] == 1


def test_what_holds_no_kernel_says_what_it_is(cli):
    assert "compiled code" in cli.error("parse", shutil.which("ar"))
    assert "neither" in cli.error("parse", saved(cli, b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"))


def test_a_server_reads_binaries_and_never_assembles(daemon, built):
    wheel = zipped({"k.so": (built / "libk.so").read_bytes()})
    assert places(daemon.call("POST", "parse", wheel, name="demo.whl")) == BOTH
    hint = daemon.call("POST", "parse", ptx("k"), name="k.ptx")["hint"]
    assert hint.startswith("k.ptx: ") and "A server runs no ptxas" in hint


def test_a_plain_build_folder_names_sources_and_needs_no_launcher(cli, repository, built):
    write(cli, {"src/a.cu": "", "one/b.cu": "", "two/b.cu": ""})
    repository.commit("Add sources")
    shutil.copytree(built, cli.folder / "build", ignore=shutil.ignore_patterns("*.cu"))
    parsed = cli.json("parse", "build")
    assert places(parsed) == [("a", "src/a.cu"), ("b", "b.cu")]
    assert "launcher" not in "".join(parsed["notes"])

    command = {"directory": str(cli.folder / "build"), "file": "../two/b.cu",
               "command": "nvcc -c ../two/b.cu -o b.o"}
    write(cli, {"build/compile_commands.json": json.dumps([command])})
    assert places(cli.json("parse", "build")) == [("a", "src/a.cu"), ("b", "two/b.cu")]


def test_switching_between_log_launcher_and_binary_fails_nothing(cli, repository):
    write(cli, {"k.ptx": ptx("k", 64), ".gitignore": "build*\n"})
    (cli.folder / "build").mkdir()
    command = ("nvcc", "-arch=sm_80", "-cubin", "-Xptxas=-v", "k.ptx", "-o", "build/k.cubin")
    for way in ("log", "binary", "launcher", "binary", "log"):
        repository.commit(way)
        (cli.folder / "build/k.cubin.ptxtrack").unlink(missing_ok=True)
        prefix = (PTXTRACK, "cc") if way == "launcher" else ()
        write(cli, {"build.log": tool(cli, *prefix, *command).stderr})
        cli.run("ingest", "build.log" if way == "log" else "build")
        checked = cli.json("check", "--allow-first")
        assert all(each["before"] and each["after"] for each in checked["changes"])
    assert cli.json("regressions")["regressions"] == []
    assert "(5 builds)" in cli.run("history", "k").stdout


def test_a_folders_other_checkouts_and_environments_are_left_out(cli, repository):
    repository.commit("Begin")
    repository.git("worktree", "add", "tree")
    repository.git("init", "clone")
    write(cli, {"venv/pyvenv.cfg": "", "module/.git": "gitdir: ../.git/modules/module\n"})
    for folder in ("tree", "clone", "venv", "module"):
        assemble(cli, f"{folder}/k.cubin", ptx(folder))
    assert [each["symbol"] for each in cli.json("parse", ".")["kernels"]] == ["module"]
    assert cli.json("parse", "tree")["kernel_count"] == 1


def test_a_triton_cache_gives_each_configuration_its_launch(cli):
    parsed = cli.json("parse", TRITON / "base")
    launch = only(parsed, "tile_matmul")["occupancy"]
    assert (parsed["kernel_count"], launch["block_size"], launch["dynamic_smem"]) == (3, 256, 98304)
    [change] = cli.json("diff", TRITON / "base", TRITON / "stages", status=1)["changes"]
    assert change["name"] == "tile_matmul"

    files = {str(path.relative_to(TRITON)): path.read_bytes()
             for path in sorted((TRITON / "base").glob("*/*"))}
    assert cli.json("parse", saved(cli, tarred(files)))["kernels"] == parsed["kernels"]
    [cubin] = (TRITON / "base").glob("*/tile_matmul.cubin")
    assert cli.json("parse", cubin)["kernels"] == [only(parsed, "tile_matmul")]


def test_a_triton_kernels_types_and_tiles_are_part_of_its_configuration(cli):
    assemble(cli, "K/k.cubin", ptx("k"))
    metadata = json.dumps({"hash": "0a", "num_warps": 4, "num_stages": 2, "shared": 16})
    write(cli, {"K/k.json": metadata, "K/k.ptx": ptx("k"), "K/k.ttir": (
        "tt.func public @k(%p: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %m: i32, %n: i32) {\n"
        "%i = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>\n")})
    [found] = cli.json("parse", "--gpu", "H100", ".")["kernels"]
    assert found["configuration"] == "num_warps=4 num_stages=2 args=*f16,i32 tiles=256"
    for length in (0, 20):
        write(cli, {"K/k.json": metadata[:length]})
        assert "K/k.json" in cli.error("parse", ".")


def test_a_cupy_cache_holds_cubins_or_ptx_after_a_checksum(cli):
    assemble(cli, "plain", ptx("compiled"))
    for content in ((cli.folder / "plain").read_bytes(), ptx("text").encode()):
        checksum = hashlib.sha1(content).hexdigest()
        saved(cli, checksum.encode() + content, f"{checksum}.cubin")
    (cli.folder / "plain").unlink()
    assert sorted(k["symbol"] for k in cli.json("parse", ".")["kernels"]) == ["compiled", "text"]


def counting_ptxas(cli):
    """A ptxas that adds a line to the file `runs` for each PTX that it assembles."""
    write(cli, {"counting": f'#!/bin/sh\n[ "$1" = --version ] || echo >>{cli.folder}/runs\n'
                            f'exec {shutil.which("ptxas")} "$@"\n'})
    (cli.folder / "counting").chmod(0o755)
    return {"PTXTRACK_PTXAS": str(cli.folder / "counting")}


def test_ptx_is_assembled_once_for_the_gpu_that_would_run_it(cli, built):
    env = counting_ptxas(cli)
    assert "compute_90" in cli.json("parse", built / "libk.so", env=env)["notes"][0]
    assert cli.json("parse", "--gpu", "RTX 3090", built, env=env)["kernel_count"] == 2
    assert not (cli.folder / "runs").exists()

    write(cli, {".ptxtrack": "gpus = A100, H100, H200\n"})
    for _ in range(2):
        found = [(k["symbol"], k["arch"], k.get("assembled_from"), k["max_threads"])
                 for k in cli.json("parse", built, env=env)["kernels"]]
        assert found == [("a", "sm_80", None, 128), ("a", "sm_90", "compute_90", 128),
                         ("b", "sm_80", None, 256), ("b", "sm_90", "compute_90", 256)]
        assert (cli.folder / "runs").read_text() == "\n\n"


def test_a_target_that_needs_a_missing_ptxas_is_an_error(cli, built):
    env = {"PTXTRACK_PTXAS": "absent"}
    message = cli.error("parse", "--gpu", "H100", built / "libk.so", env=env)
    assert "H100" in message and "ptxas" in message
    assert cli.json("parse", "--gpu", "A100", built / "libk.so", env=env)["kernel_count"] == 2


def test_embedded_ptx_keeps_its_register_limit_behind_the_launcher(cli):
    flags = ("-maxrregcount=24", "-Xptxas=-v", "-c", ROOT / "tests/objects/figures.cu")
    cli.run("cc", "nvcc", "-gencode=arch=compute_80,code=[sm_80,compute_80]", *flags)
    parsed = cli.json("parse", "--gpu", "H100", ".")
    assembled = [k for k in parsed["kernels"] if k["arch"] == "sm_90"]
    assert len(assembled) == parsed["kernel_count"] / 2
    assert only({"kernels": assembled}, "spills")["spill_stores"] > 0
    assert all(k["registers"] <= 24 for k in assembled if "max_threads" not in k)


def test_a_ptx_file_is_assembled_and_its_mistakes_are_named(cli):
    write(cli, {"k.ptx": "\ufeff// A comment.\n" + ptx("k", 64), "bad.ptx": ptx("bad") + "oops"})
    found = only(cli.json("parse", "--gpu", "H100", "k.ptx"), "k")
    assert (found["arch"], found["assembled_from"], found["stack_frame"]) == ("sm_90",
                                                                              "compute_70", 64)
    assert "bad.ptx: ptxas cannot assemble" in cli.error("parse", "bad.ptx")
    parsed = cli.json("parse", ".")
    assert places(parsed) == [("k", "k.ptx")] and parsed["gaps"][0]["file"] == "bad.ptx"


def test_progress_shows_on_a_terminal_and_is_erased(cli):
    write(cli, {"k.ptx": ptx("k"), "slow": f'#!/bin/sh\nsleep 0.2\n{shutil.which("ptxas")} "$@"\n'})
    (cli.folder / "slow").chmod(0o755)
    terminal, its_other_end = pty.openpty()
    subprocess.run([PTXTRACK, "parse", "--gpu", "A100", "k.ptx"], cwd=cli.folder, check=True,
                   env={**cli.environment, "PTXTRACK_PTXAS": "./slow"},
                   stdout=subprocess.DEVNULL, stderr=its_other_end)
    shown = os.read(terminal, 4096)
    os.close(terminal)
    os.close(its_other_end)
    assert b"% reading k.ptx" in shown and shown.endswith(b"\r\x1b[K")
