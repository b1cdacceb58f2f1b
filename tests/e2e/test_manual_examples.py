"""Runs the commands that the manual shows, and holds each page to what they print."""
import re
import socket

import pytest

from builds import building
from cuda import needs, tool, write
from harness import BUILD, ROOT, kernel_log
from stand_in import build_stand_in

PAGES = sorted(page.name for page in (ROOT / "docs").glob("*.md"))
NEXT = "=== next command ==="

DAMPED = """extern "C" __global__ void k(float *x, int n)
{
    float v = x[threadIdx.x];
    for (int i = 0; i < n; i++)
        v = v * v + 0.01f;
    x[threadIdx.x] = v;
}
"""
BLEND = """__global__ void blend(float *out, const float4 *in, int n)
{
    float sum = 0;
#pragma unroll 1
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        float4 v = in[i];
        sum = sum * 0.9f + v.x * v.y + v.z * v.w;
    }
    out[threadIdx.x] = sum;
}
"""


def compile_both(cli, name, source, edit, *flags):
    for side, text in (("old", source), ("new", source.replace(*edit))):
        write(cli, {f"{side}/{name}.cu": text})
        tool(cli, "nvcc", "-cubin", *flags, f"{side}/{name}.cu", "-o", f"{side}.cubin")


def replay_example(cli, *command):
    tool(cli, ROOT / "examples/replay", "plume", *command)
    cli.folder /= "plume"
    tool(cli, "git", "switch", "--quiet", "main")


def store_example(cli):
    replay_example(cli, "sh", "-c", 'ptxtrack ingest - <"$EXAMPLE_LOG"')


def prepare_start(cli):
    (cli.folder / "examples").symlink_to(ROOT / "examples")
    del cli.environment["PTXTRACK_DB"]


def prepare_ci(cli):
    replay_example(cli)
    tool(cli, "sh", "-ec", """
        git init --quiet --bare ../plume.git; git remote add origin ../plume.git
        first=$(git rev-list --max-parents=0 HEAD)
        git reset --quiet --hard "$(git rev-list --reverse HEAD | sed -n 2p)"
        ptxtrack ingest --store-branch ptxtrack --commit "$first" --branch main "$0/01-smoke.log"
        cp "$0/02-palette.log" build.log""", ROOT / "examples/logs")


def prepare_builds(cli):
    cli.folder /= "demo"
    cli.folder.mkdir()
    write(cli, {"k.cu": DAMPED, "old.cu": BLEND, ".gitignore": "build\n",
                "Makefile": "all: $(patsubst %.cu,build/%.o,$(wildcard *.cu))\n"
                            "build/%.o: %.cu\n\tmkdir -p build; nvcc -c $< -o $@\n"})
    tool(cli, "sh", "-ec", "git init -qb main; git add .; git commit -qm Start; make -s;"
                           "ptxtrack ingest build")


def prepare_history(cli):
    tool(cli, "git", "init", "-qb", "main")
    for subject, registers in (("Start", 32), ("Unroll the inner loop", 64), ("Tidy", 56)):
        tool(cli, "git", "commit", "-q", "--allow-empty", "-m", subject)
        cli.run("ingest", "-", stdin=building("scale.cu") + kernel_log("scale", registers))
    [regression] = cli.json("regressions")["regressions"]
    return {r"\b\d+-[0-9a-f]{8}\b": regression["id"]}


def prepare_measuring(cli):
    fill = 'extern "C" __global__ void fill(float *p) { *p = 1; }\n'
    compile_both(cli, "k", fill + DAMPED, ("0.01f", "0.02f"), "-arch=sm_90")
    stand_in = build_stand_in(cli.folder)
    for folder, side, ns, fill_ns in (("build-main", "old", 1900000, 88000),
                                      ("build", "new", 3300000, 87900)):
        write(cli, {f"{side}.launches": "shape 132 256 0 0 16 k\nshape 132 256 0 0 16 fill\n"
                                        f"0 1 {ns}\n1 10000000 {fill_ns}\n",
                    f"{folder}/app": f"#!/bin/sh\nexec ./program replay {side}.launches"
                                     f" {side}.cubin\n"})
        (cli.folder / folder / "app").chmod(0o755)
    return {"ptxtrack measure": f"ptxtrack measure --cupti {stand_in}/cupti"}


def prepare_server(cli):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    return {"7432": str(port),
            " &$": ">ready & trap 'kill $!; wait' EXIT; until grep . ready; do sleep .05; done"}


def prepare_inputs(cli):
    (cli.folder / "tests").symlink_to(ROOT / "tests")


# Each makes what its page's commands find. It may return patterns to replace in them.
PREPARE = {
    "../README.md": lambda cli: compile_both(cli, "k", DAMPED, ("0.01f", "0.01"), "-arch=sm_90"),
    "builds.md": prepare_builds,
    "ci.md": prepare_ci,
    "contributing.md": None,
    "dashboard.md": store_example,
    "fixing.md": lambda cli: compile_both(cli, "blend", BLEND, ("0.9f", "0.9"), "-arch=sm_86",
                                          "-lineinfo"),
    "formats.md": store_example,
    "history.md": prepare_history,
    "inputs.md": prepare_inputs,
    "measuring.md": prepare_measuring,
    "server.md": prepare_server,
    "start.md": prepare_start,
    "verdicts.md": lambda cli: compile_both(cli, "k", DAMPED, ("0.01f", "0.01"), "-arch=sm_90"),
}


def steps(page, replacements):
    """Each command, with the lines that the page shows after it."""
    text = (ROOT / "docs" / page).read_text()
    session = "".join(re.findall(r"^```console\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    for pattern, replacement in replacements.items():
        session = re.sub(pattern, replacement, session, flags=re.MULTILINE)
    return [step.splitlines() for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]]


def plain(page, text):
    """Hashes, dates, tokens and times differ from run to run, and so may columns' widths."""
    text = re.sub(r"\b[0-9a-f]{10,12}\b|\b\d{4}-\d\d-\d\d\b|\bptx_\w+", "X", text)
    if page == "measuring.md":
        text = re.sub(r"Measured on [^,]*|[\d.]+", "X", text)
    return re.sub(r" +", " ", text)


@needs("nvcc", "make", "sqlite3")
@pytest.mark.parametrize("page", [page for page, prepare in PREPARE.items() if prepare])
def test_a_page_shows_what_its_commands_print(cli, page):
    if "release 13.0" not in tool(cli, "nvcc", "--version").stdout:
        pytest.skip("the pages have the numbers of CUDA 13.0")
    cli.environment["PATH"] = f"{BUILD}:{cli.environment['PATH']}"
    session = steps(page, PREPARE[page](cli) or {})
    script = "exec 2>&1\n" + f"\necho {NEXT}\n".join(command for command, *_ in session)
    printed = tool(cli, "bash", "-c", script + "\ntrue").stdout.split(NEXT)
    assert session
    for (command, *shown), output in zip(session, printed, strict=True):
        assert shown or not output.strip(), command
        for line in shown:
            assert plain(page, line.removesuffix("...")).strip() in plain(page, output), output


def test_every_page_is_run():
    assert sorted(PREPARE) == ["../README.md", *PAGES]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_every_link_leads_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")]
    for page in pages:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page, path)
