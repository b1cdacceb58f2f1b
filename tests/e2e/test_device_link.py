"""However a device link shows, a kernel gets the figures and the code of the linked program."""
import os
import shutil

import pytest

from cuda import CALLEE, CALLER, needs, only, tool, write
from harness import PTXTRACK, Cli

pytestmark = needs("nvcc")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("linked"), dict(os.environ))
    launched = [PTXTRACK, "cc", "nvcc", "-arch=sm_80"]
    private = {"XDG_CACHE_HOME": str(cli.folder), "XDG_STATE_HOME": str(cli.folder)}
    write(cli, {"caller.cu": CALLER, "callee.cu": CALLEE})
    compiled = tool(cli, *launched, "-dc", "-Xptxas=-v", "caller.cu", "callee.cu", env=private)
    linked = tool(cli, *launched, "-dlink", "-Xnvlink=-v", "caller.o", "callee.o", "-o", "link.o",
                  env=private)
    write(cli, {"compile.log": compiled.stderr, "link.log": linked.stderr})
    return cli.folder


def read_caller(cli, *inputs):
    kernel = only(cli.json("parse", *inputs), "caller")
    return kernel["registers"], kernel["local_memory"], kernel.get("fingerprint")


@pytest.mark.parametrize(
    "names",
    [
        "caller.o callee.o link.o",
        "compile.log caller.o link.o",
        "compile.log link.log caller.o link.o",
    ],
)
def test_named_files_give_the_linked_kernel(cli, built, names):
    linked = read_caller(cli, built / "link.o")
    assert linked != read_caller(cli, built / "caller.o") and linked[2]
    assert read_caller(cli, *(built / name for name in names.split())) == linked


@pytest.mark.parametrize("unrecorded", ["nothing", "link.o.ptxtrack", "*.ptxtrack"])
def test_a_folder_gives_the_linked_kernel(cli, built, unrecorded):
    shutil.copytree(built, cli.folder / "build", ignore=shutil.ignore_patterns(unrecorded))
    assert read_caller(cli, "build") == read_caller(cli, built / "link.o")


def test_the_code_is_unknown_if_only_a_log_shows_the_link(cli, built):
    registers, local_memory, _ = read_caller(cli, built / "link.o")
    inputs = (built / name for name in ("compile.log", "link.log", "caller.o"))
    assert read_caller(cli, *inputs) == (registers, local_memory, None)


@pytest.mark.parametrize("launcher", [[], [PTXTRACK, "cc"]], ids=["binaries", "records"])
def test_namesakes_in_two_programs_each_get_their_own_link(cli, launcher):
    for program, size in ("small", "20"), ("large", "200"):
        write(cli, {f"{program}/caller.cu": CALLER,
                    f"{program}/callee.cu": CALLEE.replace("20", size)})
        for step in "-dc caller.cu callee.cu", "-dlink caller.o callee.o":
            tool(cli, "env", "-C", program, *launcher, "nvcc", "-arch=sm_80", *step.split())
    together = [each["local_memory"] for each in cli.json("parse", ".")["kernels"]]
    apart = [read_caller(cli, program)[1] for program in ("small", "large")]
    assert sorted(together) == apart and apart[0] < apart[1]
