"""The example tells the story that its README says it does."""
import os
import re
import shlex
import subprocess

from cuda import LAUNCHED_NVCC, needs, tool
from harness import PTXTRACK, ROOT

FAILING = {
    "Sharpen advection with cubic interpolation": "advect",
    "Move sparks in batches, by the midpoint rule": "move_sparks",
    "Cache a finer palette in shared memory": "raymarch",
    "Light the smoke from behind": "raymarch",
    "Trace advection back by the midpoint rule": "advect",
}


def test_the_revisions_fail_where_they_make_a_kernel_worse(cli):
    ingest = ["sh", "-c", '"$0" ingest "$EXAMPLE_LOG"', PTXTRACK]
    subprocess.run([ROOT / "examples/replay", "plume", *ingest], cwd=cli.folder,
                   env=cli.environment, check=True)
    builds = cli.json("builds", "--project", "plume")["builds"]
    assert len(builds) == len(os.listdir(ROOT / "examples/revisions"))

    for build in builds[:-1]:
        culprit = FAILING.get(build["subject"])
        result = cli.json("check", "--project", "plume", "--commit", build["commit"],
                          status=1 if culprit else 0)
        failing = {change["name"] for change in result["changes"] if change["severity"] == "fail"}
        assert failing == ({culprit} if culprit else set()), build["subject"]

    regressions = cli.json("regressions", "--project", "plume", "--branch", "main")["regressions"]
    assert {(each["name"], each["status"]) for each in regressions} == {
        ("advect", "fixed"), ("move_sparks", "fixed"), ("raymarch", "open")
    }


@needs("nvcc", "make")
def test_a_failure_is_explained_tuned_and_mended(cli):
    def build():
        tool(cli, "make", "--always-make", LAUNCHED_NVCC, "build/advect.o")

    tool(cli, ROOT / "examples/replay", "plume")
    cli.folder /= "plume"
    tool(cli, "git", "switch", "main")
    build()
    cli.run("ingest", "build")
    tool(cli, "git", "switch", "--create", "work", "midpoint~")
    build()
    report = cli.run("check", "build", status=1).stdout
    explain, tune = (shlex.split(each) for each in re.findall(r"^  ptxtrack (.*)", report, re.M))

    assert re.search(r"advect.cu:29: defined here\n +29 \| __global__", cli.run(*explain).stdout)
    suggestion = cli.json(*tune)["kernels"][0]["suggestion"]
    assert (suggestion["text"], suggestion["estimate"]) == ("__launch_bounds__(256, 8)", False)
    assert suggestion["text"] in (ROOT / "examples/revisions/15-launch-bounds.patch").read_text()

    source = cli.folder / suggestion["file"]
    lines = source.read_text().splitlines(keepends=True)
    at = suggestion["line"] - 1
    lines[at] = lines[at].replace("advect(", suggestion["text"] + " advect(")
    source.write_text("".join(lines))
    build()
    assert cli.json("check", "build")["verdict"] == "pass"
