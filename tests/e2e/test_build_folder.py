"""Whole builds: gathering record files, CMake, and `ptxtrack run`."""
import shutil

import pytest

from cuda import CALLEE, CALLER, LAUNCHED_NVCC, PTX_MAKEFILE
from cuda import kernel, needs, only, places, ptx, tool, write
from harness import PTXTRACK, ROOT, kernel_log

pytestmark = needs("nvcc", "make")

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.18)
project(demo CUDA)
add_library(callee STATIC src/callee.cu)
add_executable(program src/caller.cu ${EXTRA})
target_link_libraries(program callee)
set_target_properties(callee program PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
"""


@pytest.fixture
def project(cli, repository):
    write(cli, {f"{name}.ptx": ptx(name) for name in "abc"} | {"Makefile": PTX_MAKEFILE})
    repository.commit("Add kernels")


def test_a_parallel_build_gives_exactly_the_serial_builds_records(cli):
    files = {f"f{i}.ptx": ptx(f"k{i % 12}", stack=64 * i) for i in range(24)}
    write(cli, files | {"Makefile": PTX_MAKEFILE})
    tool(cli, "make", LAUNCHED_NVCC)
    serial = cli.json("parse", ".")
    assert tool(cli, "make", "-B", "-j8", LAUNCHED_NVCC).stderr == ""
    assert cli.json("parse", ".") == serial
    found = {(k["source"], k["symbol"], k["stack_frame"]) for k in serial["kernels"]}
    assert found == {(f"f{i}.ptx", f"k{i % 12}", 64 * i) for i in range(24)}


def test_deleted_sources_and_replaced_objects_are_left_out(cli, project):
    tool(cli, "make", LAUNCHED_NVCC)
    (cli.folder / "a.ptx").unlink()
    (cli.folder / "c.cubin").touch()
    parsed = cli.json("parse", ".")
    assert (places(parsed), parsed["notes"]) == ([("b", "b.ptx"), ("c", "c.ptx")], [])

    write(cli, {"b.ptx": ptx("b", stack=64)})
    parsed = cli.json("parse", ".")
    assert [(gap["kind"], gap["file"]) for gap in parsed["gaps"]] == [
        ("left_over", "a.cubin"), ("out_of_date", "b.cubin")]
    tool(cli, "make")
    parsed = cli.json("parse", ".")
    assert places(parsed) == [("b", "b.ptx"), ("c", "c.ptx")]
    assert (only(parsed, "b")["stack_frame"], only(parsed, "b")["tool"]) == (64, "binary")


def test_a_build_with_an_unrecorded_object_does_not_pass_in_silence(cli, repository, project):
    tool(cli, "make", LAUNCHED_NVCC)
    cli.run("ingest", ".")
    write(cli, {"b.ptx": ptx("b", stack=128)})
    repository.commit("Grow b")
    tool(cli, "make")
    cli.run("ingest", ".")
    [change] = cli.json("check", status=1)["changes"]
    assert (change["name"], change["source"]) == ("b", "b.ptx")


def test_a_moved_checkout_keeps_its_records(cli, project, tmp_path):
    tool(cli, "make", LAUNCHED_NVCC)
    before = cli.json("parse", ".")
    cli.folder = shutil.move(cli.folder, tmp_path / "moved")
    assert cli.json("parse", ".") == before


def test_a_folder_without_sound_records_is_refused_with_the_cause(cli, project):
    (cli.folder / "build").mkdir()
    assert "Build it first" in cli.error("ingest", "build")
    tool(cli, "make", LAUNCHED_NVCC)
    record = cli.folder / "b.cubin.ptxtrack"
    record.write_bytes(record.read_bytes()[:-20])
    assert "b.cubin.ptxtrack" in cli.error("ingest", ".")


@needs("cmake", "ninja")
@pytest.mark.parametrize(
    "generator, hook, link_records",
    [
        ("Ninja", f"-DCMAKE_CUDA_COMPILER_LAUNCHER={PTXTRACK};cc", 0),
        ("Unix Makefiles",
         f"-DCMAKE_PROJECT_INCLUDE={ROOT}/integrations/cmake/ptxtrack-config.cmake", 1),
    ],
    ids=["launcher", "module"],
)
def test_cmake_gives_final_numbers_and_forgets_dropped_sources(cli, repository, generator, hook,
                                                               link_records):
    write(cli, {"CMakeLists.txt": CMAKE_PROJECT, "src/caller.cu": CALLER, "src/callee.cu": CALLEE,
                "build/generated.cu": kernel("extra"), ".gitignore": "build\n"})
    repository.commit("Add kernels")
    tool(cli, "cmake", "-B", "build", "-G", generator, hook, f"-DPTXTRACK_PROGRAM={PTXTRACK}",
         "-DCMAKE_CUDA_ARCHITECTURES=80-real", "-DEXTRA=build/generated.cu")
    built = tool(cli, "cmake", "--build", "build", "-j2")
    assert "info    :" not in built.stdout + built.stderr
    assert len(list(cli.folder.rglob("cmake_device_link.o.ptxtrack"))) == link_records
    parsed = cli.json("parse", "build")
    assert places(parsed) == [("caller", "src/caller.cu"), ("extra", "<build>/generated.cu")]
    assert only(parsed, "caller")["cumulative_stack"] >= 80 and parsed["notes"] == []

    tool(cli, "cmake", "-B", "build", "-DEXTRA=")
    tool(cli, "cmake", "--build", "build")
    later = cli.json("parse", "build")
    assert (later["kernels"], later["notes"]) == ([only(parsed, "caller")], [])
    assert parsed["gaps"] == []
    assert [(gap["kind"], gap["source"]) for gap in later["gaps"]] == [
        ("left_over", "<build>/generated.cu")]

    def out_of_date():
        return [gap["file"] for gap in cli.json("parse", "build")["gaps"]
                if gap["kind"] == "out_of_date"]

    write(cli, {"CMakeLists.txt": CMAKE_PROJECT + "target_compile_options(callee PRIVATE -G)\n"})
    assert out_of_date() == ["build"]
    tool(cli, "cmake", "-B", "build")
    assert out_of_date()[0] == "build/CMakeFiles/callee.dir/src/callee.cu.o"
    assert not any("caller" in file for file in out_of_date())


def test_run_stores_incremental_and_idle_builds_whole(cli, repository, project):
    absolute = f"NVCC={shutil.which('nvcc')}"
    first = cli.run("run", "--", "make", "-j3", absolute)
    assert first.stdout.count("-cubin") == 3 and "3 kernels" in first.stderr
    write(cli, {"b.ptx": ptx("b", stack=128), ".gitignore": "*.cubin*"})
    repository.commit("Grow b")
    assert cli.json("run", "--", "make")["kernel_count"] == 3
    [change] = cli.json("check", status=1)["changes"]
    assert (change["name"], change["source"]) == ("b", "b.ptx")
    repository.commit("Change nothing")
    assert cli.json("run", "--", "make")["kernel_count"] == 3


def test_run_captures_the_device_link_and_objects_that_the_build_deletes(cli, repository):
    write(cli, {"caller.cu": CALLER, "callee.cu": CALLEE})
    repository.commit("Add kernels")
    cli.run("run", "--", "sh", "-c", "nvcc -dc *.cu && nvcc -dlink *.o && rm *.o")
    assert only(cli.json("show"), "caller")["cumulative_stack"] >= 80


@needs("ccache")
def test_run_records_a_cache_hit(cli, repository):
    write(cli, {"k.cu": kernel("k")})
    repository.commit("Add a kernel")
    build = ("--", "sh", "-c", "rm -f k.o*; ccache nvcc -c k.cu -o k.o")
    assert [cli.json("run", *build)["stored"] for _ in range(2)] == ["new", "same"]
    assert "direct_cache_hit\t1" in tool(cli, "ccache", "--print-stats").stdout


def test_run_passes_output_and_status_through_and_records_the_failure(cli, project):
    result = cli.run("run", "--", "sh", "-c", "make -s; echo out; echo err >&2; exit 5", status=5)
    assert result.stdout == "out\n" and result.stderr.startswith("err\n")
    assert cli.json("builds")["builds"][0]["status"] == "failed"
    assert cli.json("run", "--retry", "--", "make")["status"] == "complete"


def test_run_falls_back_on_the_output_and_refuses_a_build_without_kernels(cli, project):
    assert "no kernel was compiled" in cli.error("run", "--", "true")
    write(cli, {"log": kernel_log("k", 32)})
    stored = cli.json("run", "--", "cat", "log")
    assert stored["kernel_count"] == 1 and "--partial" in " ".join(stored["notes"])
