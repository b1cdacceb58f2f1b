"""The example tells the story that its README says it does."""
import os
import subprocess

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
