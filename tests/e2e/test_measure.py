"""`ptxtrack measure`, on launches that an H100 ran and a stand-in for CUPTI replays."""
import gzip
import json
import math
import random
import subprocess

import pytest

from harness import PTXTRACK, ROOT, kernel_log
from profiling import save, table
from stand_in import build_stand_in

TRITON = ROOT / "tests/triton"
OLD_MATMUL, NEW_MATMUL = (
    next((TRITON / cache).glob("*/tile_matmul.cubin")) for cache in ("base", "stages")
)
SCALES = sorted((TRITON / "base").glob("*/row_scale.cubin"))
RUNS = 8


def read_recording():
    """PyTorch's trace names its own kernels, whose code the stand-in never loads, by signature."""
    trace = json.loads(gzip.decompress((ROOT / "tests/profiles/torch.trace.json.gz").read_bytes()))
    return [
        {
            "name": event["name"],
            "grid": math.prod(event["args"]["grid"]),
            "block": math.prod(event["args"]["block"]),
            "smem": event["args"]["shared memory"],
            "registers": event["args"]["registers per thread"],
            "ns": event["dur"] * 1000,
        }
        for event in sorted(trace["traceEvents"], key=lambda event: event.get("ts", 0))
        if event.get("cat") == "kernel"
    ]


RECORDING = read_recording()
LAUNCHES = [each for each in RECORDING if each["name"] in ("tile_matmul", "row_scale")]


def altered(launches, kernel=None, slower=1, **figures):
    return [
        {**each, **figures, "ns": each["ns"] * slower} if kernel in (None, each["name"]) else each
        for each in launches
    ]


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    return build_stand_in(tmp_path_factory.mktemp("stand-in"))


class Bench:
    def __init__(self, cli, stand_in):
        self.cli = cli
        self.stand_in = stand_in

    def command(self, side, launches, cubins, noise):
        """Replays the launches, with a noise of its own in each run. Those of one turn overlap."""
        chance = random.Random(side)
        for run in range(RUNS + 1):
            luck = 1 + noise * chance.random()
            (self.cli.folder / f"{side}-{run}").write_text(
                "".join(
                    "shape {grid} {block} {smem} 0 {registers} {name}\n".format(**each)
                    + f"{number} {1 + each.get('turn', number) * 10**7} "
                    + f"{round(each['ns'] * luck)}\n"
                    for number, each in enumerate(launches(run) if callable(launches) else launches)
                )
            )
        return self.replay(side, cubins)

    def replay(self, side, cubins):
        return (
            f"run=$(grep -c {side} order); echo {side} >> order; "
            f"{self.stand_in}/program replay {side}-$run {' '.join(map(str, cubins))}"
        )

    def arguments(self, new, old=LAUNCHES, matmul=NEW_MATMUL, noise=0.005):
        (self.cli.folder / "order").write_text("")
        return (
            *("--cupti", self.stand_in / "cupti", "--runs", RUNS),
            self.command("old", old, [OLD_MATMUL, *SCALES], noise),
            self.command("new", new, [matmul, *SCALES], noise),
        )

    def measure(self, new, *flags, status=0, **options):
        return self.cli.json("measure", *flags, *self.arguments(new, **options), status=status)

    def order(self):
        return (self.cli.folder / "order").read_text().split()


@pytest.fixture
def bench(cli, stand_in):
    return Bench(cli, stand_in)


def change_of(result, name="tile_matmul"):
    [change] = [each for each in result["changes"] if each["name"] == name]
    return change


def said(holder):
    return " | ".join(each["message"] for each in holder["findings"])


def renamed_matmul(cli, cubin):
    copy = cli.folder / "renamed.cubin"
    copy.write_bytes(cubin.read_bytes().replace(b"tile_matmul", b"other_names"))
    return copy


def test_a_slower_kernel_fails_after_three_alternating_runs(bench):
    result = bench.measure(altered(LAUNCHES, "tile_matmul", 1.2), status=1)
    [change] = result["changes"]
    time = change["time"]
    assert (change["name"], change["code"], change["rule"]) == ("tile_matmul", "changed", "time")
    assert 1.15 < time["low"] < 1.2 < time["high"] < 1.25
    assert time["ratio"] == pytest.approx(1.2, rel=0.005) and time["launches"] == 3
    assert 0.8 < change["before"]["time_share"] < change["after"]["time_share"]
    total = result["profile"]["measurement"]
    assert total["before_ns"] == pytest.approx(sum(each["ns"] for each in LAUNCHES), rel=0.005)
    assert bench.order() == "old new old new new old old new".split() and total["runs"] == 3


@pytest.mark.parametrize(
    "slower, policy, status", [(1.02, "", 0), (1.2, "30%", 0), (1.04, "1%", 1)]
)
def test_the_threshold_is_five_percent_or_the_policys(bench, slower, policy, status):
    if policy:
        (bench.cli.folder / ".ptxtrack").write_text(f"threshold.time = {policy}")
    result = bench.measure(altered(LAUNCHES, "tile_matmul", slower), status=status)
    assert ("no slower" in said(change_of(result))) == (status == 0)


def test_a_slowdown_in_one_launch_of_three_is_not_taken_for_noise(bench):
    first = [each["name"] for each in LAUNCHES].index("tile_matmul")
    launches = [{**each, "ns": each["ns"] * (1 + (i == first))} for i, each in enumerate(LAUNCHES)]
    assert change_of(bench.measure(launches, status=1))["time"]["ratio"] > 1.3


def test_the_same_code_is_never_blamed(bench):
    assert bench.measure(LAUNCHES, matmul=OLD_MATMUL)["verdict"] == "pass"
    result = bench.measure(altered(LAUNCHES, slower=1.5), matmul=OLD_MATMUL)
    assert "the GPU is noisy, or the workload differs" in said(result)


def test_a_changed_kernel_is_blamed_only_for_more_than_the_control_moved(bench):
    everything = altered(LAUNCHES, slower=1.3)
    result = bench.measure(everything)
    assert result["verdict"] == "warn" and "undecided" in said(change_of(result))
    bench.measure(altered(everything, "tile_matmul", 1.5), status=1)


def test_a_larger_workload_that_shows_only_in_the_controls_grid_blames_nobody(bench):
    result = bench.measure(altered(altered(LAUNCHES, slower=2), "row_scale", grid=99999))
    assert result["verdict"] == "warn" and "workload differs" in said(result)


def test_noise_leaves_a_kernel_undecided_at_the_limit_of_runs(bench):
    result = bench.measure(altered(LAUNCHES, "tile_matmul", 1.06), noise=0.1)
    assert result["verdict"] == "warn"
    assert f"undecided after {RUNS} runs" in said(change_of(result))


def test_the_limit_of_time_ends_it_after_two_runs(bench):
    *flags, old, new = bench.arguments(LAUNCHES, noise=0.5)
    flags += ["--warmup", 0, "--max-time", 1]
    result = bench.cli.json("measure", *flags, old, "sleep 0.5; " + new)
    assert result["profile"]["measurement"]["runs"] == 2


def test_a_slower_kernel_that_adds_next_to_nothing_only_warns(bench):
    small = altered(LAUNCHES, "tile_matmul", 0.0001)
    result = bench.measure(altered(small, "tile_matmul", 2), old=small)
    assert result["verdict"] == "warn" and "adds little" in said(change_of(result))


def test_a_static_failure_that_is_no_slower_warns_but_a_budget_fails(bench):
    launches = altered(LAUNCHES, "tile_matmul", smem=196608)
    change = change_of(bench.measure(launches))
    assert (change["severity"], change["rule"]) == ("warn", "occupancy")
    assert "98304 -> 196608" in change["message"] and "measured no slower" in change["message"]
    (bench.cli.folder / ".ptxtrack").write_text("max_registers = 100")
    assert change_of(bench.measure(launches, status=1))["rule"] == "budget"


@pytest.mark.parametrize("cubin, status", [(OLD_MATMUL, 0), (NEW_MATMUL, 1)], ids=["same", "new"])
def test_a_renamed_kernel_is_paired(bench, cubin, status):
    launches = altered(LAUNCHES, "tile_matmul", 1.5, name="other_names")
    result = bench.measure(launches, matmul=renamed_matmul(bench.cli, cubin), status=status)
    change = change_of(result, "other_names")
    assert change["before"]["name"] == "tile_matmul" and change["time"]["low"] > 1.4
    assert result["summary"]["removed"] == 0


def test_other_shapes_and_numbers_of_launches_are_said(bench):
    change = change_of(bench.measure(altered(LAUNCHES, "tile_matmul", 2, grid=2048), status=1))
    assert "shapes differ" in change["message"]
    change = change_of(bench.measure(LAUNCHES + LAUNCHES))
    assert "launches differs: 3 -> 6" in said(change) and change["time"]["high"] < 1.05


def test_the_same_work_in_fewer_launches_is_not_slower(bench):
    once = [each for each in LAUNCHES if each["name"] == "tile_matmul"][:1]
    result = bench.measure(altered(once, slower=3, grid=3072), old=3 * once)
    assert "undecided" in said(change_of(result))


MATMULS = [each for each in LAUNCHES if each["name"] == "tile_matmul"]


def test_where_the_number_differs_all_launches_count_and_so_does_their_sum(bench):
    one, warm_up = MATMULS[:1], altered(MATMULS[:1], slower=0.01)
    assert "undecided" in said(change_of(bench.measure(one, old=warm_up + one)))
    bench.measure(2 * warm_up + altered(one, slower=2), old=warm_up + one, status=1)
    timed_loop = altered(LAUNCHES, "tile_matmul", 2)
    bench.measure(timed_loop, old=2 * LAUNCHES, status=1)


SCALE = next(each for each in LAUNCHES if each["name"] == "row_scale")


def test_a_loop_that_runs_for_a_set_time_is_judged_by_its_launches(bench):
    def loop(count, slower):
        return lambda run: [SCALE] * 30 + altered(MATMULS[:1], slower=slower) * (count + run % 2)

    result = bench.measure(loop(20, 1.5), old=loop(30, 1), status=1)
    assert change_of(result)["time"]["low"] > 1.4


def test_runs_end_once_noise_is_not_what_leaves_a_kernel_undecided(bench):
    result = bench.measure([SCALE, *altered(MATMULS[:1], slower=3)], old=[SCALE, *MATMULS])
    assert "undecided after 5 runs" in said(change_of(result))


def test_kernels_that_come_to_overlap_count_once_and_are_not_blamed(bench):
    apart = [MATMULS[0], {**SCALE, "ns": MATMULS[0]["ns"]}]
    result = bench.measure(altered(apart, slower=1.5, turn=0), old=apart)
    assert result["profile"]["measurement"]["ratio"] == pytest.approx(0.75, rel=0.01)
    assert "undecided" in said(change_of(result))


def test_a_neighbour_that_a_slower_kernel_stretches_is_no_control(bench):
    together = altered([MATMULS[0], {**SCALE, "ns": MATMULS[0]["ns"]}], turn=0)
    bench.measure(altered(together, slower=1.2), old=together, status=1)


def test_the_same_code_at_a_new_shape_excuses_nothing_beside_a_steady_control(bench):
    other = next(each for each in LAUNCHES if each["name"] == "row_scale"
                 and each["block"] != SCALE["block"])
    new = [*altered(MATMULS, slower=1.3), SCALE, *altered([other], slower=3, grid=64)]
    result = bench.measure(new, old=[*MATMULS, SCALE, other], status=1)
    assert change_of(result)["rule"] == "time" and "other shapes" in said(result)


def test_a_program_that_launches_from_the_gpu_is_no_pass(bench):
    cubin = bench.cli.folder / "launching.cubin"
    cubin.write_bytes(NEW_MATMUL.read_bytes() + b"__cudaCDP2LaunchDeviceV2\0")
    result = bench.measure(LAUNCHES, matmul=cubin)
    assert result["verdict"] == "warn" and "dynamic parallelism" in said(result)


def test_a_kernel_that_only_the_old_command_launched_is_named(bench):
    assert "only the old command launched tile_matmul" in said(bench.measure([SCALE]))


RUNS_ON_H100 = json.loads(gzip.decompress((ROOT / "tests/gpu/h100-runs.json.gz").read_bytes()))


@pytest.mark.parametrize("case", RUNS_ON_H100)
def test_runs_on_a_shared_h100_fail_only_a_slower_edit(bench, case):
    """Edits of tests/edits, timed beside other processes. The ratio is by their own timers."""
    recorded = RUNS_ON_H100[case]
    for side in "old", "new":
        for run, sequence in enumerate(recorded[side]):
            (bench.cli.folder / f"{side}-{run}").write_text(sequence)
    (bench.cli.folder / "order").write_text("")
    result = bench.cli.json(
        "measure", "--cupti", bench.stand_in / "cupti", "--warmup", 0, "--runs",
        len(recorded["old"]), bench.replay("old", []), bench.replay("new", []),
        status=int(recorded["ratio"] > 1.2))
    assert change_of(result, "k")["time"]["ratio"] == pytest.approx(recorded["ratio"], rel=0.03)


def test_one_disturbed_run_hides_no_slowdown(bench):
    arguments = bench.arguments(altered(LAUNCHES, "tile_matmul", 1.2))
    with open(bench.cli.folder / "old-2", "r+") as run:
        lines = run.read().splitlines()
        run.seek(0)
        run.writelines(f"{line}{'0' * (not line.startswith('shape'))}\n" for line in lines)
    assert bench.cli.json("measure", *arguments, status=1)["profile"]["measurement"]["runs"] == 5


def test_a_tiny_control_vetoes_nothing(bench):
    old = altered(LAUNCHES, "row_scale", 0.01)
    bench.measure(altered(altered(old, "row_scale", 2), "tile_matmul", 1.5), old=old, status=1)


def test_a_kernel_that_took_over_anothers_work_only_warns(bench):
    result = bench.measure(altered(MATMULS, slower=1.1))
    assert "may do other work" in said(change_of(result)) and "row_scale (" in result["notes"][0]


def test_a_kernel_known_only_by_its_place_fails_only_with_the_total(bench):
    old = altered(LAUNCHES, "tile_matmul", 0.005)
    new = altered(old, "tile_matmul", 2, name="other_names")
    result = bench.measure(new, old=old, matmul=renamed_matmul(bench.cli, NEW_MATMUL))
    assert "by its place" in said(change_of(result, "other_names"))


def test_a_changed_kernel_that_is_never_launched_is_named(bench):
    others = [each for each in LAUNCHES if each["name"] == "row_scale"]
    result = bench.measure(others, old=others)
    assert "never launched, and so not timed: tile_matmul" in said(result)
    assert "time" not in change_of(result)


def test_a_kernel_whose_code_is_not_had_is_still_timed(bench):
    softmax = next(each["name"] for each in RECORDING if "SoftMax" in each["name"])
    damaged = bench.cli.folder / "damaged.cubin"
    damaged.write_bytes(NEW_MATMUL.read_bytes()[:3000])
    result = bench.measure(altered(RECORDING, softmax, 2), old=RECORDING, matmul=damaged, status=1)
    [slower] = [each for each in result["changes"] if each["severity"] == "fail"]
    assert "SoftMax" in slower["name"] and slower["code"] == "unknown"
    assert change_of(result)["code"] == "unknown"
    assert "row_scale" not in [each["name"] for each in result["changes"]]


@pytest.mark.parametrize(
    "command, cause",
    [
        ("echo out of memory >&2; exit 3", 'failed with status 3. Its output ends: "out of memory'),
        ("./absent", "failed with status 127"),
        ("kill -SEGV $$", "was killed"),
        ("PROGRAM 0", "gave nothing to time"),
        ("STAND_IN_REFUSES=1 PROGRAM 1", "CUPTI_ERROR_NOT_SUPPORTED"),
    ],
)
def test_a_command_that_cannot_be_timed_is_an_error(bench, command, cause):
    command = command.replace("PROGRAM", str(bench.stand_in / "program"))
    message = bench.cli.error("measure", *bench.arguments(LAUNCHES)[:-1], command)
    assert "the new command" in message and cause in message


def test_wrong_options_are_refused_before_any_run(cli):
    for flags in (("--runs", 1), ("--max-time", 0), ("--output", "no/out")):
        cli.error("measure", *flags, "touch ran", "touch ran")
    assert not (cli.folder / "ran").exists()


def store_builds(project, *cubins):
    for number, cubin in enumerate(cubins):
        (project.cli.folder / "matmul.cubin").write_bytes(cubin.read_bytes())
        parent = ("--parent", f"c{number - 1}") if number else ()
        flags = ("--commit", f"c{number}", "--branch", "main", *parent)
        project.json("ingest", *flags, "matmul.cubin")


def test_a_stored_failure_reaches_check_and_the_history(bench, project):
    store_builds(project, OLD_MATMUL, NEW_MATMUL)
    assert project.check("c1")["verdict"] != "fail"
    flags = ("--store", "--project", project.name, "--commit", "c1")
    measured = change_of(bench.measure(altered(LAUNCHES, "tile_matmul", 1.5), *flags, status=1))
    checked = change_of(project.check("c1"))
    assert (checked["severity"], checked["rule"]) == ("fail", "time")
    assert checked["time"] == pytest.approx(measured["time"])
    [regression] = project.json("regressions")["regressions"]
    assert (regression["rule"], regression["introduced"]["commit"]) == ("time", "c1")
    assert "more time" in project.text("blame", "tile_matmul", status=None)
    [series] = project.json("history", "tile_matmul")["series"]
    assert series["points"][-1]["time"]["ratio"] == pytest.approx(1.5, rel=0.005)


def test_only_a_measurement_of_the_same_workload_replaces_a_stored_one(bench, project):
    store_builds(project, OLD_MATMUL, NEW_MATMUL)
    build = ("--project", project.name, "--commit", "c1")
    bench.measure(altered(LAUNCHES, "tile_matmul", 1.5), "--store", *build, status=1)
    other = altered(LAUNCHES, grid=5000)
    bench.measure(other, "--store", *build, old=other)
    plain = save(bench.cli, table(("tile_matmul", 1024, 256, 1000)))
    bench.cli.run("ingest", "--profile", plain, *build)
    assert project.check("c1")["verdict"] == "fail"
    bench.measure(LAUNCHES, "--store", *build)
    assert project.check("c1")["verdict"] == "pass"


@pytest.mark.parametrize("merged_first", [False, True])
def test_a_pull_requests_measurement_counts_for_its_merge(bench, project, merged_first):
    store_builds(project, OLD_MATMUL)
    (bench.cli.folder / "matmul.cubin").write_bytes(NEW_MATMUL.read_bytes())
    project.json("ingest", "--commit", "pr", "--branch", "topic", "--parent", "c0", "matmul.cubin")
    flags = ("--store", "--project", project.name, "--commit", "pr")
    merge = ("--commit", "m", "--branch", "main", "--parent", "c0", "--parent", "pr")
    steps = [
        lambda: bench.measure(altered(LAUNCHES, "tile_matmul", 1.5), *flags, status=1),
        lambda: project.json("ingest", *merge, "matmul.cubin"),
    ]
    for step in steps[:: -1 if merged_first else 1]:
        step()
    assert change_of(project.check("m"))["rule"] == "time"
    assert project.regressions() == [("tile_matmul", "m", "open")]


def test_an_accepted_slowdown_opens_again_when_it_is_measured_as_more(bench, project):
    store_builds(project, OLD_MATMUL, NEW_MATMUL)
    flags = ("--store", "--project", project.name, "--commit", "c1")

    def measured(slower):
        bench.measure(altered(LAUNCHES, "tile_matmul", slower), *flags, status=1)
        [regression] = project.json("regressions", "--status", "all")["regressions"]
        return project.check("c1")["verdict"], regression["status"], regression["id"]

    regression_id = measured(1.1)[2]
    project.text("accept", "--note", "meant", regression_id)
    assert measured(1.11)[:2] == ("warn", "accepted")
    assert measured(3)[:2] == ("fail", "open")
    project.text("accept", "--note", "still meant", regression_id)
    assert measured(3)[:2] == ("warn", "accepted")


def test_a_later_measurement_blames_the_commit_that_made_the_change(bench, project):
    store_builds(project, OLD_MATMUL, NEW_MATMUL, NEW_MATMUL)
    flags = ("--store", "--project", project.name, "--commit", "c2")
    bench.measure(altered(LAUNCHES, "tile_matmul", 1.5), *flags, status=1)
    assert project.regressions() == [("tile_matmul", "c1", "open")]
    assert "found a slower kernel" in said(project.check("c2"))


def test_a_measurement_of_other_code_is_not_stored(bench, project):
    store_builds(project, OLD_MATMUL)
    flags = ("--store", "--project", project.name, "--commit", "c0")
    assert "ran other code" in bench.cli.error("measure", *flags, *bench.arguments(LAUNCHES))


def test_a_stored_measurement_clears_a_static_failure_everywhere(bench, project):
    for commit, cache, parent in (("c0", "base", ()), ("c1", "stages", ("--parent", "c0"))):
        project.json("ingest", "--commit", commit, "--branch", "main", *parent, TRITON / cache)

    def severities():
        regressions = project.json("regressions")["regressions"]
        return project.check("c1")["verdict"], [each["severity"] for each in regressions]

    assert severities() == ("fail", ["fail"])
    flags = ("--store", "--project", project.name, "--commit", "c1")
    bench.measure(altered(LAUNCHES, "tile_matmul", smem=196608), *flags)
    assert severities() == ("warn", [])


def test_a_measurement_reaches_builds_that_have_only_logs(bench, project):
    project.ingest_line(*2 * [kernel_log("tile_matmul", 110, "sm_90a")])
    flags = ("--store", "--project", project.name, "--commit", "c2")
    bench.measure(altered(LAUNCHES, "tile_matmul", 1.5), *flags, status=1)
    assert change_of(project.check("c2"))["rule"] == "time"
    assert project.regressions() == [("tile_matmul", "c2", "open")]


def test_a_measurement_softens_only_the_change_that_it_timed(bench, cli):
    bench.measure(altered(LAUNCHES, "tile_matmul", smem=196608), "--output", "m.profile")
    base, stages = TRITON / "base", TRITON / "stages"
    cli.run("diff", base, stages, status=1)
    assert cli.json("diff", "--profile", "m.profile", base, stages)["verdict"] == "warn"
    document = json.loads((cli.folder / "m.profile").read_text())
    for timing in document["measurements"][0]["timings"]:
        timing["before"]["fingerprint"] = "1234"
    (cli.folder / "m.profile").write_text(json.dumps(document))
    result = cli.json("diff", "--profile", "m.profile", base, stages, status=1)
    assert "compared other code" in said(change_of(result))


def test_a_profile_records_the_fingerprints_that_ran(bench, cli):
    command = bench.arguments(LAUNCHES)[-1]
    flags = ("--cupti", bench.stand_in / "cupti", "--output", "out")
    cli.run("profile", *flags, "--", "sh", "-c", command)
    timed = json.loads((cli.folder / "out").read_text())["kernels"]
    built = cli.json("parse", TRITON / "stages")["kernels"]
    assert {each["fingerprint"] for each in timed} == {each["fingerprint"] for each in built}


def test_an_interrupt_ends_it_and_leaves_nothing_behind(cli, tmp_path):
    (tmp_path / "scratch").mkdir()
    result = subprocess.run(
        [PTXTRACK, "measure", "kill -TERM $PPID; sleep 5", "true"],
        cwd=cli.folder,
        env={**cli.environment, "TMPDIR": str(tmp_path / "scratch")},
    )
    assert result.returncode == -15 and not list((tmp_path / "scratch").iterdir())
