"""CMake projects that put ccache or sccache in front of their compiles, with the real caches."""
import json
import re
import socket

import pytest

from cuda import kernel, needs, tool, write
from harness import PTXTRACK, ROOT

pytestmark = needs("nvcc", "cmake", "ninja", "ccache", "sccache")

# As in ggml, a subdirectory turns the cache on and another enables CUDA. Telling CMake about the
# compiler spares its slow probes.
PROJECT = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.19)
        project(outer NONE)
        set(CMAKE_CUDA_COMPILER_WORKS TRUE)
        set(CMAKE_CUDA_ABI_COMPILED TRUE)
        set(CMAKE_CUDA_ARCHITECTURES 80-real)
        add_subdirectory(src)
    """,
    "src/CMakeLists.txt": """
        enable_language(CUDA)
        if(BY_RULE)
          set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "${LAUNCH}")
        else()
          set(CMAKE_CUDA_COMPILER_LAUNCHER "${LAUNCH}")
        endif()
        add_library(kernels OBJECT k.cu)
    """,
    "src/k.cu": kernel("k"),
}
PACKAGE = [f"-DCMAKE_PROJECT_INCLUDE={ROOT}/integrations/cmake/ptxtrack-config.cmake",
           f"-DPTXTRACK_PROGRAM={PTXTRACK}"]


@pytest.fixture
def caches(cli):
    """Both keep their files in the test's home. sccache's server gets a port of its own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        cli.environment["SCCACHE_SERVER_PORT"] = str(probe.getsockname()[1])
    write(cli, PROJECT)
    tool(cli, "sccache", "--start-server")
    yield
    tool(cli, "sccache", "--stop-server")


def configure(cli, launcher, by_rule, *flags):
    tool(cli, "cmake", "-B", "build", "-G", "Ninja", f"-DLAUNCH={launcher}",
         f"-DBY_RULE={by_rule}", *flags)


def hits(cli, cache):
    if cache == "ccache":
        counts = re.findall(r"cache_hit\t(\d+)", tool(cli, cache, "--print-stats").stdout)
        return sum(map(int, counts))
    stats = json.loads(tool(cli, cache, "--show-stats", "--stats-format=json").stdout)["stats"]
    return sum(stats["cache_hits"]["counts"].values())


def test_the_package_keeps_either_cache_working_and_the_wrong_order_explains_itself(cli, caches):
    for cache, launcher in (("ccache", "CCACHE_BASEDIR=/ ccache"), ("sccache", "sccache")):
        configure(cli, launcher, True, *PACKAGE)
        for _ in range(2):
            assert "ptxtrack:" not in tool(cli, "cmake", "--build", "build", "--clean-first").stdout
            [record] = cli.folder.rglob("k.cu.o.ptxtrack")
            assert cli.json("parse", record)["kernels"][0]["spill_stores"] == 0
            record.unlink()
        assert hits(cli, cache) > 0

    before = hits(cli, "sccache")
    configure(cli, "sccache", False)
    tool(cli, "cmake", "--build", "build", "--clean-first")
    assert hits(cli, "sccache") > before and list(cli.folder.rglob("k.cu.o.ptxtrack"))

    for cache, status in (("ccache", 0), ("sccache", 1)):
        configure(cli, f"{cache} {PTXTRACK} cc", True, "-DPTXTRACK=OFF")
        output = tool(cli, "cmake", "--build", "build", "--clean-first", status=status).stdout
        assert f"`ptxtrack cc {cache} nvcc`" in output and "CMAKE_PROJECT_INCLUDE" in output


def test_a_user_who_turns_ccache_off_is_not_told_about_it(cli):
    write(cli, {"k.cu": "", "Makefile": f"all:\n\t{PTXTRACK} cc true -c k.cu\n"})
    assert "ccache" not in tool(cli, "make", env={"CCACHE_DISABLE": "1"}).stderr
