"""What each build system leaves undone, or leaves behind, in its folder."""
import os
import shutil
import time

import pytest

from cuda import needs, tool, write
from test_current import age, compile_to, gaps, source

SOURCES = {"kern01.cu": source("first_"), "kern02.cu": source("second"), ".gitignore": "/build*\n"}
MAKEFILE = """TYPE = float
ARCH = -arch=sm_80
OBJECTS = build/kern01.o \\
    build/kern02.o
build/%.o: %.cu
\t$(NVCC) $(ARCH) -DTYPE=$(TYPE) -Iinclude -c $< -o $@
tool: tool.cu
\t$(NVCC) -DTOOL=1 $< -o $@
"""
BOTH = [("out_of_date", "build/kern01.o"), ("out_of_date", "build/kern02.o")]
# Ninja 1.13.2 logged this hash for this file's command.
NINJA_LOG = "# ninja log v7\n0\t1\t0\tkern01.o\t698157bf822375\n"
NINJA_FILE = """rule cuda
  command = : nvcc -arch=sm_80 -O3 --use_fast_math -Iinclude $flags -c $in -o $out
build kern01.o: cuda ../kern01.cu
  flags = -DTILE=8
"""


def build(cli, repository, files):
    """The commit is older than the objects, and they are older than whatever follows."""
    write(cli, SOURCES | files)
    repository.environment = repository.environment | {
        "GIT_COMMITTER_DATE": f"{int(time.time()) - 3600} +0000"}
    repository.commit("Start")
    del repository.environment["GIT_COMMITTER_DATE"]
    for name in "kern01", "kern02":
        compile_to(cli, f"{name}.cu", f"build/{name}.o")


def test_a_makefiles_flags_are_followed_through_its_variables(cli, repository):
    build(cli, repository, {"Makefile": MAKEFILE})
    for old, new, expected in [("sm_80", "sm_90", BOTH), ("float", "half", BOTH),
                               ("-c", "-maxrregcount 32 -c", BOTH), ("-Iinclude", "-Ih -Wall", []),
                               ("TOOL=1", "TOOL=2", []), ("ARCH", "GPU", [])]:
        write(cli, {"Makefile": MAKEFILE.replace(old, new)})
        repository.commit("Edit")
        repository.commit("Go on")
        assert gaps(cli.json("parse", "build")) == expected, new


def test_a_new_source_that_make_has_not_compiled_is_missed(cli, repository):
    build(cli, repository, {"Makefile": MAKEFILE})
    write(cli, {"kern03.cu": source("third_"), "tool.cu": source("tool__")})
    repository.commit("Add sources")
    assert gaps(cli.json("parse", "build")) == []
    write(cli, {"Makefile": MAKEFILE.replace("kern02.o", "kern02.o build/kern03.o")})
    assert gaps(cli.json("parse", "build")) == [("out_of_date", "kern03.cu")]
    compile_to(cli, "kern03.cu", "build/kern03.o")
    assert gaps(cli.json("parse", "build")) == []


@pytest.mark.parametrize("tile, expected", [("8", []), ("16", BOTH[:1])])
def test_flags_are_held_to_the_log_of_a_recent_ninja(cli, repository, tile, expected):
    build(cli, repository, {})
    write(cli, {"build/.ninja_log": NINJA_LOG,
                "build/build.ninja": NINJA_FILE.replace("TILE=8", f"TILE={tile}")})
    assert gaps(cli.json("parse", "build")) == expected


def test_a_tool_that_goes_by_content_may_pass_over_a_rewritten_file(cli, repository):
    build(cli, repository, {"SConstruct": "", "unused.cu": ""})
    write(cli, {"kern01.cu": SOURCES["kern01.cu"], "kern02.cu": source("second", 1)})
    age(cli)
    assert gaps(cli.json("parse", "build")) == BOTH
    write(cli, {".sconsign.dblite": ""})
    assert gaps(cli.json("parse", "build")) == BOTH[1:]


def test_the_objects_for_an_earlier_python_are_left_over(cli, repository):
    build(cli, repository, {})
    old, new = (f"build-py/temp.linux-x86_64-cpython-{version}/kern01.o" for version in (311, 312))
    compile_to(cli, "kern01.cu", old)
    write(cli, {"kern01.cu": source("first_", 1)})
    compile_to(cli, "kern01.cu", new)
    assert gaps(cli.json("parse", "build-py")) == [("left_over", old)]


def test_a_submodules_sources_change_and_go(cli, repository, tmp_path):
    write(cli, {"third/kern03.cu": source("third_"), "third/kern04.cu": source("fourth")})
    for command in ["init"], ["add", "."], ["commit", "-m", "Start"]:
        repository.git("-C", "third", *command)
    repository.git("submodule", "add", cli.folder / "third", "third")
    repository.git("submodule", "absorbgitdirs")
    build(cli, repository, {"README": ""})
    for name in "kern03", "kern04":
        compile_to(cli, f"third/{name}.cu", f"build/{name}.o")
    age(cli, 1000)
    write(cli, {"third/kern03.cu": source("third_", 1)})
    repository.git("-C", "third", "commit", "-am", "Grow")
    repository.commit("Update the submodule")
    repository.git("-c", "protocol.file.allow=always", "clone", "--recursive", ".",
                   tmp_path / "fresh")
    shutil.copytree(cli.folder / "build", tmp_path / "fresh/build")
    repository.git("-C", "third", "rm", "kern04.cu")
    assert gaps(cli.json("parse", "build")) == [("out_of_date", "build/kern03.o"),
                                                ("left_over", "build/kern04.o")]
    cli.folder = tmp_path / "fresh"
    assert ("out_of_date", "build/kern03.o") in gaps(cli.json("parse", "build"))


def test_a_source_is_told_from_its_namesake_in_another_folder(cli, repository):
    build(cli, repository, {"examples/kern01.cu": source("sample")})
    for name in "kern01", "kern02":
        write(cli, {f"src/{name}.cu": SOURCES[f"{name}.cu"]})
        (cli.folder / f"{name}.cu").unlink()
    repository.commit("Move")
    for name in "kern01", "kern02":
        compile_to(cli, f"src/{name}.cu", f"build/{name}.o")
    write(cli, {"examples/kern01.cu": source("sample", 1)})
    assert gaps(cli.json("parse", "build")) == []
    write(cli, {"src/kern01.cu": source("first_", 1)})
    assert gaps(cli.json("parse", "build")) == BOTH[:1]


@pytest.mark.parametrize("line, kind", [("check: tools/tests/run", "left_over"),
                                        ("TESTS = $(BUILD)/tests", "out_of_date")])
def test_a_stale_twin_is_left_over_once_no_makefile_names_its_folder(cli, repository, line, kind):
    build(cli, repository, {"Makefile": MAKEFILE + line})
    compile_to(cli, "kern01.cu", "build/tests/kern01.o")
    write(cli, {"kern01.cu": source("first_", 1)})
    compile_to(cli, "kern01.cu", "build/kern01.o")
    assert gaps(cli.json("parse", "build")) == [(kind, "build/tests/kern01.o")]


def test_a_deleted_kernel_is_not_missed_by_later_builds(cli, repository):
    build(cli, repository, {})
    cli.run("ingest", "build")
    repository.git("rm", "kern02.cu")
    for subject in "Delete", "Go on":
        repository.commit(subject)
        cli.run("ingest", "build")
    assert not any("in neither build" in note for note in cli.json("check")["notes"])


def test_dependency_files_count_outside_git(cli):
    write(cli, {"kern01.cu": source("first_", header="tile.h"), "include/tile.h": "#define T 0\n",
                "build/kern01.o.d": "build/kern01.o: kern01.cu include/tile.h\n"})
    compile_to(cli, "kern01.cu", "build/kern01.o")
    assert gaps(cli.json("parse", "build")) == []
    os.utime(cli.folder / "include/tile.h")
    assert gaps(cli.json("parse", "build")) == BOTH[:1]


@needs("nvcc", "cmake", "make")
def test_cmakes_makefiles_show_new_flags_and_renamed_targets(cli, repository):
    script = "cmake_minimum_required(VERSION 3.18)\nproject(p CUDA)\nadd_library(old k.cu)\n"
    write(cli, {"CMakeLists.txt": script, "k.cu": "__global__ void k() {}\n",
                ".gitignore": "/build\n"})
    repository.commit("Start")
    tool(cli, "cmake", "-B", "build", "-G", "Unix Makefiles", "-DCMAKE_CUDA_ARCHITECTURES=80-real",
         "-DCMAKE_CUDA_COMPILER_FORCED=ON")
    tool(cli, "make", "-C", "build")
    tool(cli, "cmake", "-B", "build", "-DCMAKE_CUDA_FLAGS=-G")
    assert ("out_of_date", "build/CMakeFiles/old.dir/k.cu.o") in gaps(cli.json("parse", "build"))
    write(cli, {"CMakeLists.txt": script.replace("old", "new")})
    tool(cli, "make", "-C", "build")
    assert sorted(gaps(cli.json("parse", "build"))) == [
        ("left_over", "build/CMakeFiles/old.dir/k.cu.o"), ("left_over", "build/libold.a: k.cu.o")]


@needs("nvcc", "cmake", "ninja")
def test_each_configuration_has_its_own_device_link(cli, repository):
    script = """cmake_minimum_required(VERSION 3.18)
project(p CUDA)
set(SIZE 8)
configure_file(size.h.in size.h)
add_library(k SHARED k.cu)
target_include_directories(k PRIVATE ${CMAKE_BINARY_DIR})
set_target_properties(k PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
"""
    kernel = """#include "size.h"
__device__ __noinline__ float pick(float *from, int i) {
    float kept[SIZE * SCALE];
    for (int j = 0; j < SIZE * SCALE; j++) kept[j] = from[j];
    return kept[i];
}
__global__ void k(float *cells, int i) { *cells = pick(cells, i); }
"""
    write(cli, {"CMakeLists.txt": script, "k.cu": kernel, "size.h.in": "#define SIZE @SIZE@\n",
                ".gitignore": "/build\n"})
    repository.commit("Start")
    tool(cli, "cmake", "-B", "build", "-G", "Ninja Multi-Config",
         "-DCMAKE_CUDA_ARCHITECTURES=80-real", "-DCMAKE_CUDA_COMPILER_FORCED=ON",
         "-DCMAKE_CUDA_FLAGS_DEBUG=-DSCALE=8", "-DCMAKE_CUDA_FLAGS_RELEASE=-DSCALE=1")

    def build_and_read(configuration):
        tool(cli, "cmake", "--build", "build", "--config", configuration)
        read = cli.json("parse", "build")
        return gaps(read), {each["configuration"]: each["registers"] for each in read["kernels"]}

    found, alone = build_and_read("Release")
    assert found == []
    found, both = build_and_read("Debug")
    assert found == [] and both["Release"] == alone["Release"] < both["Debug"]
    write(cli, {"CMakeLists.txt": script.replace("SIZE 8", "SIZE 9")})
    assert gaps(cli.json("parse", "build")) == [("out_of_date", "build")]
    tool(cli, "cmake", "-B", "build")
    assert "build/size.h changed" in cli.json("parse", "build")["gaps"][0]["reason"]
    found, rebuilt = build_and_read("Release")
    assert {kind for kind, _ in found} == {"left_over"} and list(rebuilt) == ["Release"]
