"""Runs every command of the getting-started page, and holds the page to what they print."""
import re

import pytest

from cuda import needs, tool
from harness import BUILD, ROOT

pytestmark = needs("nvcc", "make")

NEXT = "=== next command ==="


def steps():
    """Each command, with the lines that the page shows after it."""
    page = (ROOT / "docs/getting-started.md").read_text()
    session = "".join(re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    return [step.splitlines() for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]]


def plain(text):
    """Commits have other hashes each time, and columns may have other widths."""
    return re.sub(r" +", " ", re.sub(r"\b[0-9a-f]{12}\b", "COMMIT", text))


def test_a_newcomer_gets_a_verdict_a_fix_and_a_history_page(cli):
    if "release 13.0" not in tool(cli, "nvcc", "--version").stdout:
        pytest.skip("the page has the numbers of CUDA 13.0")
    (cli.folder / "examples").symlink_to(ROOT / "examples")
    del cli.environment["PTXTRACK_DB"]
    script = f"\necho {NEXT}\n".join(command for command, *_ in steps())
    printed = tool(cli, "bash", "-e", "-c", script,
                   env={"PATH": f"{BUILD}:{cli.environment['PATH']}"}).stdout.split(NEXT)
    for (command, *shown), output in zip(steps(), printed, strict=True):
        for line in shown:
            assert plain(line).removesuffix("...").strip() in plain(output), command
    assert (cli.folder.parent / "home/plume/public/index.html").exists()
