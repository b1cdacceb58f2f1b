"""`ptxtrack profile`, with a stand-in for the driver and CUPTI; test_gpu.py has the real ones."""
import ctypes.util
import json
import signal
import sys

import pytest

from harness import ROOT
from stand_in import build_stand_in


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    return build_stand_in(tmp_path_factory.mktemp("stand-in"))


def profile(cli, stand_in, script, **options):
    flags = ("--output", "out", "--cupti", stand_in / "cupti")
    script = script.replace("PROGRAM", str(stand_in / "program"))
    return cli.run("profile", *flags, "--", "sh", "-c", script, **options)


def shapes(cli):
    document = json.loads((cli.folder / "out").read_text())
    [kernel] = document["kernels"]
    assert (document["gpu"], document["arch"], document["sm_count"]) == ("Stand-in GPU 0", 90, 132)
    return sorted(tuple(shape[:7]) for shape in kernel["shapes"])


def test_the_launches_of_all_processes_are_summed_by_shape(cli, stand_in):
    script = "PROGRAM 100000 & PROGRAM 3; wait; cat; echo err >&2; exit 7"
    result = profile(cli, stand_in, script, status=7, stdin="in\n")
    assert result.stdout == "in\n" and result.stderr.startswith("err\n")
    assert "100003 launches of 1 kernel" in result.stderr
    assert shapes(cli) == [
        (15, 256, 100000, 50001, 50001000, 16, 64),
        (30, 256, 100000, 50002, 50002000, 16, 64),
    ]
    parsed = cli.json("parse", "--profile", "out", ROOT / "tests/profiles/app.log")
    assert [each["name"] for each in parsed["kernels"] if each["time_share"]] == ["sim::stage"]


@pytest.mark.parametrize("ending, status", [("_exit", 0), ("terminate", -signal.SIGTERM)])
def test_a_process_that_skips_its_exit_handlers_loses_nothing(cli, stand_in, ending, status):
    result = profile(cli, stand_in, f"exec PROGRAM 1 {ending}", status=status)
    assert shapes(cli) == [(30, 256, 100000, 1, 1000, 16, 64)] and "missing" not in result.stderr


def test_a_worker_that_is_killed_before_it_saves_is_noted_in_the_profile(cli, stand_in):
    assert "was killed" in profile(cli, stand_in, "PROGRAM 5 kill; PROGRAM 1").stderr
    assert "was killed" in json.loads((cli.folder / "out").read_text())["missing"]


@pytest.mark.parametrize(
    "script",
    [
        "PROGRAM 1 profile",
        f"{sys.executable} -c \"import ctypes as c, os; words = (c.c_char_p * 3)(b'', b'1', "
        "b'profile'); library = c.CDLL(os.path.dirname('PROGRAM') + '/libcuda.so.1'); "
        'exit(library.run_program(3, words))"',
    ],
    ids=["linked", "python"],
)
def test_a_programs_own_profiler_still_starts_and_is_noted(cli, stand_in, script):
    assert "a profiler of its own" in profile(cli, stand_in, script).stderr
    assert "a profiler of its own" in json.loads((cli.folder / "out").read_text())["missing"]


def test_a_refusal_by_cupti_is_named_and_keeps_the_old_file(cli, stand_in):
    (cli.folder / "out").write_text("earlier")
    result = profile(cli, stand_in, "STAND_IN_REFUSES=1 PROGRAM 1", status=2)
    assert "CUPTI_ERROR_NOT_SUPPORTED" in result.stderr
    assert (cli.folder / "out").read_text() == "earlier"


def test_a_missing_cupti_is_named(cli, stand_in):
    result = profile(cli, stand_in, "STAND_IN_OLD_DRIVER=1 PROGRAM 1", status=2)
    assert "CUPTI is missing" in result.stderr and "--cupti" in result.stderr


@pytest.mark.skipif(bool(ctypes.util.find_library("cuda")), reason="there is a driver")
def test_without_a_driver_the_command_runs_and_the_message_says_so(cli):
    result = cli.run("profile", "--output", "out", "--", "echo", "hello", status=2)
    assert result.stdout == "hello\n" and "no NVIDIA driver" in result.stderr
    cli.run("profile", "--output", "out", "--", "sh", "-c", "exit 3", status=3)
    assert not (cli.folder / "out").exists()


def test_a_wrong_output_is_refused_before_the_run(cli):
    assert "--output" in cli.error("profile", "--", "touch", "ran")
    assert "cannot write no/out" in cli.error("profile", "--output", "no/out", "--", "touch", "ran")
    assert not (cli.folder / "ran").exists()
