"""How a branch stands across its variants, and finding its builds and kernels."""
import csv
import io

import pytest

from builds import building, log_of
from harness import kernel_log
from serving import LOG, SPILLING_LOG, sha, upload, wait_until


@pytest.mark.parametrize("order", [("cuda12", "cuda13"), ("cuda13", "cuda12")])
def test_the_worst_variant_stands_for_a_branch_in_either_order_of_upload(daemon, order):
    for variant in order:
        upload(daemon, 1, variant=variant)
    for variant in order:
        log = SPILLING_LOG if variant == "cuda13" else LOG
        upload(daemon, 2, log, variant=variant, parent=sha(1))

    (project,) = daemon.call("GET", "projects")["projects"]
    statuses = [(each["variant"], each["verdict"], each["open_count"])
                for each in project["statuses"]]
    assert statuses == [("cuda12", "pass", 0), ("cuda13", "fail", 1)]
    assert daemon.call("GET", "projects/demo")["variant"] == "cuda13"
    assert daemon.call("GET", "projects/demo", variant="cuda12")["variant"] == "cuda12"
    assert daemon.call("GET", "projects/demo/overview")["verdict"] == "fail"
    badge = "/api/v1/projects/demo/badge.svg"
    assert b"1 regression" in daemon.request("GET", badge).read()
    assert b"passing" in daemon.request("GET", badge, variant="cuda12").read()


def test_a_branch_that_was_built_in_another_variant_only_is_shown_in_that(daemon):
    for variant in ("default", "debug"):
        upload(daemon, 1, variant=variant)
    upload(daemon, 2, variant="debug", branch="topic", parent=sha(1))
    scope = daemon.call("GET", "projects/demo", branch="topic")
    assert (scope["branch"], scope["variant"]) == ("topic", "debug")
    badge = daemon.request("GET", "/api/v1/projects/demo/badge.svg", branch="topic")
    assert b"passing" in badge.read()


def test_builds_are_found_by_tag_and_commit(daemon):
    upload(daemon, 1, tag="v1")
    upload(daemon, 1, variant="debug")
    upload(daemon, 2, parent=sha(1))

    def found(**query):
        answer = daemon.call("GET", "projects/demo/builds", **query)
        builds = sorted((each["commit"], each["variant"]) for each in answer["builds"])
        return answer["total"], builds

    both = [(sha(1), "debug"), (sha(1), "default")]
    assert found(tagged="true") == found(commit="v1") == (2, both)
    assert found(commit="v1", offset=1, limit=1) == (2, both[1:])
    assert found(commit=sha(2), tagged="true") == (0, [])


NORM = "_Z12rms_norm_f32ILi1024ELb1ELb0EEvPf"
OTHER_NORM = "_Z12rms_norm_f32ILi1024ELb0ELb1EEvPf"
SOFT_MAX = "_Z8soft_maxP6__half"


@pytest.mark.parametrize("search, symbols", [
    ("soft_max half", [SOFT_MAX]),
    ("  SOFT  ", [SOFT_MAX]),
    ("rms_norm_f32<1024,true", [NORM]),
    ("rms_norm_f32<1024, true", [NORM]),
    ("norm*true>", [OTHER_NORM]),
    ("norm.cu f?2", [OTHER_NORM, NORM]),
    (r"half\*", [SOFT_MAX]),
    (NORM, [NORM]),
    ("soft_max float", []),
])
def test_a_search_takes_words_patterns_and_stray_blanks(project, search, symbols):
    log = building("norm.cu") + kernel_log(NORM, 8) + kernel_log(OTHER_NORM, 8)
    project.ingest("c1", log + building("soft.cu") + kernel_log(SOFT_MAX, 8))
    assert [each["symbol"] for each in project.json("show", search)["kernels"]] == symbols


def test_a_search_finds_kernels_that_only_earlier_builds_had(project):
    project.ingest_line(log_of(combine_a=8, combine_b=8, stay=8), log_of(combine_b=8, stay=8),
                        log_of(stay=8, combine_c=8))
    project.ingest("t1", log_of(combine_elsewhere=8), parent="c3", branch="topic")
    assert project.text("show", "combine").splitlines()[-2:] == [
        "Renamed or removed after c2: combine_b", "Renamed or removed after c1: combine_a",
    ]


def test_a_kernel_with_other_parameters_is_not_renamed_or_removed(project):
    project.ingest_line(*(kernel_log(f"_Z6advect{each}", 8) for each in ("i", "ii", "iii")))
    assert "Renamed" not in project.text("show", "advect")
    project.ingest("c4", log_of(other=8), parent="c3")
    assert project.text("show", "advect").splitlines()[-2:] == [
        "", "Renamed or removed after c3: advect",
    ]


def test_a_csv_of_groups_has_the_groups(daemon):
    upload(daemon, 1, kernel_log(NORM, 8) + kernel_log(OTHER_NORM, 40))
    answer = daemon.request("GET", "/api/v1/projects/demo/kernels", group="family", format="csv")
    (row,) = csv.DictReader(io.StringIO(answer.read().decode()))
    assert (row["group"], row["kernel_count"], row["max_registers"]) == ("rms_norm_f32", "2", "40")


def test_with_a_profile_the_kernels_that_take_the_time_come_first(daemon):
    log = "".join(kernel_log(symbol, registers, arch) for arch in ("sm_80", "sm_90")
                  for symbol, registers in ((NORM, 30), (OTHER_NORM, 32), (SOFT_MAX, 28)))
    upload(daemon, 1, log)
    assert daemon.call("GET", "projects/demo/overview")["near_cliff"][0]["symbol"] == OTHER_NORM

    profile = f"symbol,grid_blocks,block_size,total_ns\n{SOFT_MAX},8,128,750\n{NORM},8,256,250\n"
    daemon.call("POST", "projects/demo/profile", profile, commit=sha(1))
    upload(daemon, 2, log, parent=sha(1))
    overview = daemon.call("GET", "projects/demo/overview")
    assert overview["profile"]["builds_behind"] == 1
    assert [(each["symbol"], each["time_share"]) for each in overview["costliest"]] == [
        (SOFT_MAX, 0.75), (NORM, 0.25),
    ]
    assert overview["near_cliff"][0]["symbol"] == SOFT_MAX
    first = daemon.call("GET", "projects/demo/kernels")["kernels"][0]
    assert (first["symbol"], first["occupancy"]["block_size"]) == (SOFT_MAX, 128)
    groups = daemon.call("GET", "projects/demo/kernels", group="family")["groups"]
    assert [(each["group"], each["time_share"]) for each in groups] == [
        ("soft_max", 0.75), ("rms_norm_f32", 0.25),
    ]


def test_a_gpu_is_shown_only_for_the_code_that_it_loads(project):
    project.ingest("c1", kernel_log(NORM, 32, "sm_80") + kernel_log(NORM, 32, "sm_86"))
    kernels = project.json("show", "--gpu", "A10")["kernels"]
    assert [each["occupancy"]["gpu"] for each in kernels] == ["sm_80", "A10"]


def test_after_a_policy_change_older_regressions_follow_in_the_background(daemon):
    upload(daemon, 1)
    for number in range(2, 400):
        policy = {"policy": "gpus = A100"} if number == 399 else {}
        upload(daemon, number, SPILLING_LOG, parent=sha(number - 1), **policy)
    first = daemon.call("GET", "projects/demo/overview")
    assert (first["deriving"], first["open_count"], first["verdict"]) == (True, 0, "pass")
    assert b"passing" not in daemon.request("GET", "/api/v1/projects/demo/badge.svg").read()
    wait_until(lambda: not daemon.call("GET", "projects/demo/overview")["deriving"])
    assert daemon.call("GET", "projects/demo/overview")["open_count"] == 1
