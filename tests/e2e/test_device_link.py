"""However a device link shows, a kernel gets the figures and the code of the linked program."""
import os
import shutil

import pytest

from cuda import CALLEE, CALLER, needs, only, ptx, tool, write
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


def build_programs(cli, launcher, *steps):
    """PTX compiles in a moment. A callee's name is its stack, and a caller's its shared memory."""
    head = ".version 7.0\n.target sm_70\n.address_size 64\n"
    for size in 64, 512:
        body = ptx("unused", size).split("{", 1)[1]
        write(cli, {
            f"callee{size}.ptx": head + ".visible .func callee(.param .u64 p) {" + body,
            f"caller{size}.ptx": head + f""".extern .func callee(.param .u64 p);
                .visible .entry caller(.param .u64 p) {{
                    .shared .align 4 .b8 tile[{size}]; .reg .b64 %a; .param .u64 q;
                    ld.param.u64 %a, [p]; st.shared.u64 [tile], %a; st.param.u64 [q], %a;
                    call.uni callee, (q); ret; }}"""})
    for step in steps:
        tool(cli, *launcher, "nvcc", "-arch=sm_80", *step.split())


def figures(cli, *inputs):
    return sorted((each["smem"], each["local_memory"])
                  for each in cli.json("parse", *inputs)["kernels"])


LAUNCHERS = pytest.mark.parametrize("launcher", [[], [PTXTRACK, "cc"]], ids=["binaries", "records"])
CALLEES = "-dc callee64.ptx callee512.ptx"


@LAUNCHERS
def test_one_object_in_two_programs_counts_with_each_link(cli, launcher):
    build_programs(cli, launcher, CALLEES, "-dc caller64.ptx",
                   "-dlink caller64.o callee64.o -o a.o", "-dlink caller64.o callee512.o -o b.o")
    assert figures(cli, ".") == [(64, 64), (64, 512)]


@LAUNCHERS
def test_two_targets_of_one_name_each_get_their_own_link(cli, launcher):
    build_programs(cli, launcher, CALLEES, "-dc caller64.ptx caller512.ptx",
                   "-dlink caller512.o callee64.o -o a.o", "-dlink caller64.o callee512.o -o b.o")
    assert figures(cli, ".") == [(64, 512), (512, 64)]


@pytest.mark.parametrize("binary", ["caller.o", "link.o"])
def test_a_links_log_that_names_no_target_adds_no_kernel_to_binaries(cli, built, binary):
    linked = read_caller(cli, built / "link.o")
    assert read_caller(cli, built / "link.log", built / binary)[:2] == linked[:2]


def test_a_kernel_that_has_lost_its_link_is_no_pass(cli, built):
    [change] = cli.json("diff", built / "link.o", built / "caller.o")["changes"]
    assert change["severity"] == "warn" and "no device link" in change["message"]
