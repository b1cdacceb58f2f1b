"""Which files of a folder belong to the build, and which commit that build is of."""
import os
import shutil
import subprocess
import sys
import time

import pytest

from cuda import CALLEE, CALLER, needs, tool, write
from harness import PTXTRACK, ROOT, TIMEOUT_SECONDS, kernel_log

FARM = ROOT / "tests/farm"
MAKEFILE = f"$(B)/kern01.o: kern01.cu\n\t{FARM}/compile -DEXTRA=0 $< $@\n"


def source(kernel, level=0, header=None):
    return f'#include "{header}"\n' * bool(header) + f"#define NAME {kernel}\n#define L {level}\n"


def age(cli, seconds=100):
    """Lets time pass, by making every file older."""
    for path in cli.folder.rglob("*"):
        then = path.lstat().st_mtime - seconds
        os.utime(path, (then, then), follow_symlinks=False)


def compile_to(cli, path, output, extra=0):
    age(cli)
    tool(cli, FARM / "compile", f"-DEXTRA={extra}", path, output,
         env={"FARM_TIME": str(time.time())})
    age(cli)


def gaps(result):
    return [(gap["kind"], gap["file"]) for gap in result["gaps"]]


def stacks(result):
    return sorted((each["symbol"], each["stack_frame"]) for each in result["kernels"])


@pytest.fixture
def built(cli, repository):
    write(cli, {"kern01.cu": source("first_", header="tile.h"), "kern02.cu": source("second"),
                "include/tile.h": "#define T 0\n", ".gitignore": "/build*\n", "VERSION": "1\n"})
    repository.commit("Add kernels")
    for name in "kern01", "kern02":
        compile_to(cli, f"{name}.cu", f"build/{name}.o")
    cli.run("ingest", "build")


@pytest.mark.parametrize("edit", [{"kern01.cu": source("first_", 2)},
                                  {"include/tile.h": "#define T 2\n"}], ids=["source", "header"])
def test_an_old_object_makes_the_build_unfinished_until_its_rebuild(cli, repository, built, edit):
    write(cli, edit)
    repository.commit("Grow")
    stored = cli.json("ingest", "build")
    assert (stored["status"], gaps(stored)) == ("failed", [("out_of_date", "build/kern01.o")])
    assert next(iter(edit)) in cli.run("check", status=1).stdout
    compile_to(cli, "kern01.cu", "build/kern01.o")
    assert cli.json("ingest", "build")["stored"] == "replaced"
    [change] = cli.json("check", status=1)["changes"]
    assert change["name"] == "first_"


def test_a_compile_that_fails_from_clean_is_no_plain_pass(cli, repository, built):
    write(cli, {"kern02.cu": source("second", 1)})
    repository.commit("Grow")
    (cli.folder / "build/kern02.o").unlink()
    assert gaps(cli.json("ingest", "build")) == [("unread", "kern02.cu")]
    assert cli.json("check")["verdict"] == "warn"
    compile_to(cli, "kern02.cu", "build/kern02.o")
    assert cli.json("ingest", "build")["stored"] == "replaced"


def test_a_header_that_may_not_be_included_raises_no_alarm(cli, repository, built):
    write(cli, {"kern02.cu": source("second") + '#ifdef HIP\n# include "tile.h"\n#endif\n'})
    compile_to(cli, "kern02.cu", "build/kern02.o")
    write(cli, {"include/tile.h": "#define T 1\n"})
    assert gaps(cli.json("parse", "build")) == [("out_of_date", "build/kern01.o")]


@needs("ar")
def test_the_code_of_a_deleted_source_is_left_out_and_named(cli, repository, built):
    tool(cli, "ar", "rc", "build/libk.a", "build/kern01.o", "build/kern02.o")
    repository.git("rm", "kern02.cu")
    repository.commit("Delete")
    stored = cli.json("ingest", "build")
    assert gaps(stored) == [("left_over", "build/kern02.o"),
                            ("left_over", "build/libk.a: kern02.o")]
    assert (stored["status"], stored["kernel_count"]) == ("complete", 1)


def test_a_fresh_checkout_beside_a_download_raises_no_alarm(cli, repository, built, tmp_path):
    repository.git("clone", ".", tmp_path / "fresh")
    shutil.copytree(cli.folder / "build", tmp_path / "fresh/build")
    cli.folder = tmp_path / "fresh"
    assert gaps(cli.json("parse", "build")) == []
    write(cli, {"kern02.cu": source("second", 1)})
    assert gaps(cli.json("parse", "build")) == [("out_of_date", "build/kern02.o")]


def test_a_fresh_checkout_may_build_beside_a_cached_folder(cli, repository, built, tmp_path):
    repository.git("clone", ".", tmp_path / "fresh")
    shutil.copytree(cli.folder / "build", tmp_path / "fresh/build")
    cli.folder = tmp_path / "fresh"
    compile_to(cli, "kern01.cu", "build/tools/kern01.o")
    assert gaps(cli.json("parse", "build")) == []
    compile_to(cli, "kern01.cu", "build/kern01.o")
    assert gaps(cli.json("parse", "build")) == [("out_of_date", "build/kern02.o")]


@needs("ninja")
def test_a_ninja_file_that_is_written_anew_for_each_extension_drops_none(cli, built):
    for name in "kern01", "kern02":
        write(cli, {"build/build.ninja": f"rule cuda\n  command = touch $out\n"
                                         f"build {name}.o: cuda ../{name}.cu\n"})
        tool(cli, "ninja", "-C", "build")
    assert gaps(cli.json("parse", "build")) == []


def test_the_build_of_another_commit_is_not_held_against_the_work_tree(cli, repository, built):
    shutil.copytree(cli.folder / "build", cli.folder / "build-old")
    write(cli, {"kern02.cu": source("second", 1)})
    repository.commit("Grow")
    compile_to(cli, "kern02.cu", "build/kern02.o")
    assert cli.json("ingest", "--commit", "HEAD~", "build-old")["stored"] == "same"
    assert cli.json("diff", "build-old", "build", status=1)["findings"] == []


@needs("gcc")
def test_a_library_is_held_to_its_sources_and_its_other_versions(cli, repository, built):
    def link(name):
        tool(cli, "gcc", "-shared", "-Wl,-z,notext", "build/kern02.o", "-o", f"build/{name}")

    link("libk.so.1")
    compile_to(cli, "kern02.cu", "build/kern02.o", extra=1)
    assert stacks(cli.json("parse", "build")) == [("first_", 64), ("second", 64), ("second", 128)]
    write(cli, {"kern02.cu": source("second", 2)})
    compile_to(cli, "kern02.cu", "build/kern02.o")
    assert gaps(cli.json("parse", "build")) == [("out_of_date", "build/libk.so.1")]
    link("libk.so.2")
    parsed = cli.json("parse", "build")
    assert gaps(parsed) == [("left_over", "build/libk.so.1")]
    assert stacks(parsed) == [("first_", 64), ("second", 192)]


@pytest.mark.parametrize("was_named", [True, False])
def test_a_twin_that_the_makefile_dropped_is_left_over_whatever_its_time(cli, repository, built,
                                                                         was_named):
    objects = "all: build/kern01.o build/kern02.o"
    write(cli, {"Makefile": objects + " build/tests/kern02.o" * was_named + "\n"})
    repository.commit("Build")
    write(cli, {"Makefile": objects + "\n\n"})
    repository.commit("Build less")
    compile_to(cli, "kern02.cu", "build/tests/kern02.o", 2)
    result = cli.json("parse", "build")
    assert gaps(result) == [("left_over", "build/tests/kern02.o")] * was_named
    assert stacks(result) == [("first_", 64), ("second", 64)] + [("second", 192)] * (not was_named)


@needs("nvcc")
def test_a_device_link_older_than_its_parts_is_out_of_date(cli, repository):
    write(cli, {"caller.cu": CALLER, "callee.cu": CALLEE, ".gitignore": "*.o\n"})
    repository.commit("Add kernels")
    tool(cli, "sh", "-c", "nvcc -dc *.cu && nvcc -dlink calle?.o -o link.o")
    assert gaps(cli.json("parse", ".")) == []
    age(cli)
    write(cli, {"callee.cu": CALLEE.replace("20", "40")})
    tool(cli, "nvcc", "-dc", "callee.cu")
    assert gaps(cli.json("parse", ".")) == [("out_of_date", "link.o")]


def test_configurations_are_told_apart_and_never_compared(cli, repository, built):
    shutil.rmtree(cli.folder / "build")
    for levels in (0, 2), (2, 0):
        repository.commit("Build both")
        for name, extra in zip(["Release", "cmake-build-debug"], levels):
            compile_to(cli, "kern02.cu", f"build/{name}/kern02.o", extra)
        cli.run("ingest", "build")
    changes = cli.json("check", status=1)["changes"]
    assert [(each["configuration"], each["before"]["stack_frame"], each["after"]["stack_frame"])
            for each in changes] == [("Release", 64, 192), ("Debug", 192, 64)]


def test_a_stale_debug_build_is_left_out_whole(cli, repository, built):
    for name in "kern01", "kern02":
        compile_to(cli, f"{name}.cu", f"build/Debug/{name}.o")
    write(cli, {"kern02.cu": source("second", 1)})
    compile_to(cli, "kern02.cu", "build/kern02.o")
    assert gaps(cli.json("parse", "build")) == [
        ("left_over", f"build/Debug/{name}.o") for name in ("kern01", "kern02")]


@needs("make")
def test_run_judges_what_its_command_built(cli, repository, built):
    write(cli, {"Makefile": MAKEFILE})
    shutil.rmtree(cli.folder / "build")
    repository.commit("Add a Makefile")
    compile_to(cli, "kern01.cu", "build-a/kern01.o")
    compile_to(cli, "kern01.cu", "build-b/kern01.o", extra=1)
    stored = cli.json("run", "--variant", "b", "--", "make", "B=build-b")
    assert gaps(stored) == [("left_over", "build-a/kern01.o")]
    assert stacks(cli.json("show", "--variant", "b")) == [("first_", 128)]


def test_an_earlier_runs_jit_compile_is_left_out(cli):
    shutil.copytree(ROOT / "tests/triton/base", cli.folder / "cache", copy_function=shutil.copy)
    [today] = (cli.folder / "cache").glob("*/tile_matmul.cubin")
    shutil.copytree(today.parent, cli.folder / "cache/OLD")
    assert gaps(cli.json("parse", "cache")) == []
    os.utime(cli.folder / "cache/OLD/tile_matmul.cubin", (time.time() - 86400,) * 2)
    assert gaps(cli.json("parse", "cache")) == [("left_over", "cache/OLD/tile_matmul.cubin")]


@pytest.mark.parametrize("edit", [{"include/tile.h": "#define T 2\n"},
                                  {"kern03.cu": source("third_"), "kern02.cu": source("second")}],
                         ids=["header", "untracked"])
def test_uncommitted_changes_are_judged_but_are_not_heads(cli, repository, built, edit):
    head = repository.git("rev-parse", "HEAD")
    write(cli, edit)
    for path in sorted(cli.folder.glob("*.cu")):
        compile_to(cli, path.name, f"build/{path.stem}.o")
    stored = cli.json("ingest", "build")
    assert stored["commit"].startswith("dirty-") and stored["branch"] == "uncommitted"
    judged = cli.json("check", status=None)
    assert (judged["build"]["commit"], judged["baseline"]["commit"]) == (stored["commit"], head)
    assert cli.json("regressions")["regressions"] == []
    repository.commit("Commit it")
    cli.run("ingest", "build")
    later = cli.json("check", status=None)
    assert (later["baseline"]["commit"], later["changes"]) == (head, judged["changes"])


@pytest.mark.parametrize("name, before, after, is_heads", [
    ("VERSION", "1", "2", True),
    ("include/tile.h", '#define GIT_COMMIT ""', '#define GIT_COMMIT "1a2b"', True),
    ("CMakeLists.txt", "project(p VERSION 1.0)", "project(p VERSION 1.1)", True),
    ("host.h", "int a;", "int b;", True),
    ("include/tile.h", "#define KERNEL_VERSION 1", "#define KERNEL_VERSION 2", False),
    ("CMakeLists.txt", "", "set(CMAKE_CUDA_FLAGS -maxrregcount=32)", False),
    ("Makefile", "T = float\nk.o: k.cu\n\tnvcc -DT=$(T)", "T = half\nk.o: k.cu\n\tnvcc -DT=$(T)",
     False),
    ("tile.h.in", "#define T 1", "#define T 2", False),
    ("ops.py", "@triton.jit\nBLOCK = 1", "@triton.jit\nBLOCK = 2", False),
])
def test_only_a_change_to_device_code_makes_a_tree_dirty(cli, repository, name, before, after,
                                                         is_heads):
    write(cli, {"k.cu": '#include "tile.h"\n', name: before + "\n"})
    head = repository.commit("Start")
    write(cli, {name: after + "\n"})
    assert (cli.json("ingest", "-", stdin=kernel_log("k", 32))["commit"] == head) == is_heads


@pytest.mark.parametrize("edit, doubted", [
    ({"inc/deep.h": "2"}, "a.cu"), ({"Makefile": "NVCCFLAGS = -O3 -G"}, "a.cu"),
    ({"Makefile": "NVCCFLAGS = -O3\ndocs:"}, None), ({"inc/other.h": "2"}, None)])
def test_a_partial_build_knows_about_headers_and_flags(cli, repository, edit, doubted):
    def log(name):
        return f"[1/2] Building CUDA object CMakeFiles/x.dir/{name}.cu.o\n" + kernel_log(name, 32)

    write(cli, {"a.cu": '#include "h.cuh"\n', "b.cu": "", "h.cuh": "#include <deep.h>\n",
                "inc/deep.h": "1", "inc/other.h": "1", "Makefile": "NVCCFLAGS = -O3"})
    repository.commit("Start")
    cli.run("ingest", "-", stdin=log("a") + log("b"))
    write(cli, edit)
    repository.commit("Edit")
    cli.run("ingest", "--partial", "-", stdin=log("b"))
    messages = [finding["message"] for finding in cli.json("check")["findings"]]
    assert [doubted in message for message in messages] == [True] * bool(doubted)


@needs("make", "ninja")
def test_seeded_histories_of_real_folders_agree_with_clean_rebuilds():
    result = subprocess.run(
        [sys.executable, "-B", FARM / "folder_farm.py", PTXTRACK, "--histories=4", "--jobs=1"],
        capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "an unfinished build" in result.stdout and "a worse kernel" in result.stdout
