"""Nothing that was acknowledged is lost, and nothing else leaves a trace."""
import http.client
import itertools
import json
import os
import random
import resource
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import TIMEOUT_SECONDS, kernel_log
from serving import (
    LOG, SPILLING_LOG, begin_upload, metrics, problem, read_response, sha, upload, wait_until,
)

KILLS = int(os.environ.get("PTXTRACK_TEST_KILLS", 8))
RECORDS = int(os.environ.get("PTXTRACK_TEST_RECORDS", 200))
UPLOADERS = 64


def registers_of(number):
    """A build's kernels: most as in every other build, some changed and one its own."""
    chance = random.Random(number)
    kernels = {f"kernel_{index}": 32 for index in range(RECORDS - 1)}
    for name in chance.sample(sorted(kernels), RECORDS // 20):
        kernels[name] = chance.randrange(8, 255)
    return {**kernels, f"only_in_{number}": 16}


def log_of(number):
    return "".join(kernel_log(*kernel) for kernel in registers_of(number).items())


def assert_stored_exactly(daemon, number):
    kernels = daemon.call("GET", "projects/demo/kernels", commit=sha(number))["kernels"]
    stored = sorted((kernel["symbol"], kernel["registers"]) for kernel in kernels)
    assert stored == sorted(registers_of(number).items())


def stored_commits(daemon):
    builds = daemon.call("GET", "projects/demo/builds", limit=10**6)["builds"]
    return {build["commit"] for build in builds}


def assert_sound(daemon):
    assert daemon.call("GET", "integrity") == {"sound": True, "faults": []}


def test_every_acknowledged_upload_survives_kills_at_random_moments(start_daemon, tmp_path):
    chance = random.Random(1)
    numbers = itertools.count()
    acknowledged = set()

    def upload_until_killed(daemon):
        for number in numbers:
            try:
                status = upload(daemon, number, log_of(number)).status
            except (OSError, http.client.HTTPException):
                return
            assert status == 201
            acknowledged.add(number)

    for round_number in range(KILLS):
        daemon = start_daemon()
        with ThreadPoolExecutor(4) as pool:
            uploaders = [pool.submit(upload_until_killed, daemon) for _ in range(4)]
            if round_number == 0:
                wait_until(lambda: acknowledged)
            threading.Timer(chance.uniform(0, 0.25), daemon.process.kill).start()
            daemon.process.wait(TIMEOUT_SECONDS)
        for uploader in uploaders:
            uploader.result()

    daemon = start_daemon()
    assert_sound(daemon)
    commits = stored_commits(daemon)
    stored = {number for number in range(next(numbers)) if sha(number) in commits}
    assert acknowledged <= stored and len(stored) == len(commits)
    for number in stored:
        assert_stored_exactly(daemon, number)
    assert not list(tmp_path.glob("*scratch*"))
    print(f"{KILLS} kills: {len(acknowledged)} acknowledged, {len(stored)} stored")


def test_an_interrupted_upload_leaves_no_trace(daemon, tmp_path):
    with begin_upload(daemon, 1, 2 * len(LOG)) as connection:
        connection.sendall(LOG.encode())
    wait_until(lambda: "interrupted" in daemon.log.read_text())
    assert daemon.call("GET", "projects")["projects"] == []
    assert not list(tmp_path.glob("*scratch*"))


def test_sigterm_finishes_requests_in_flight_and_takes_no_more(daemon, cli):
    with begin_upload(daemon, 1, len(LOG)) as connection:
        daemon.process.terminate()
        wait_until(lambda: "stopping" in daemon.log.read_text())
        with pytest.raises(OSError):
            upload(daemon, 2)
        connection.sendall(LOG.encode())
        assert read_response(connection).status == 201
    assert daemon.process.wait(TIMEOUT_SECONDS) == 0
    builds = cli.json("builds", "--db", daemon.database, "--project", "demo")["builds"]
    assert [build["commit"] for build in builds] == [sha(1)]


@pytest.mark.parametrize("room, place", [(1000, "the upload"), (4 * len(log_of(2)), "database")])
def test_a_full_disk_gives_a_clear_error_and_a_sound_database(daemon, room, place):
    assert upload(daemon, 1, log_of(1)).status == 201
    _, most = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (room, most))
    refusal = problem(upload(daemon, 2, log_of(2)), 507)
    assert refusal["code"] == "disk_full" and place in refusal["detail"]
    assert stored_commits(daemon) == {sha(1)}
    assert_sound(daemon)

    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (most, most))
    assert upload(daemon, 2, log_of(2)).status == 201
    for number in (1, 2):
        assert_stored_exactly(daemon, number)


def test_64_simultaneous_uploaders_all_succeed_while_pages_are_served(daemon):
    assert upload(daemon, UPLOADERS, log_of(UPLOADERS)).status == 201
    alone = metrics(daemon)["ptxtrack_peak_memory_bytes"]
    together = threading.Barrier(UPLOADERS)

    def send(number):
        log = log_of(number).encode()
        with begin_upload(daemon, number, len(log)) as connection:
            together.wait(TIMEOUT_SECONDS)
            connection.sendall(log)
            return json.load(read_response(connection))["kernel_count"]

    with ThreadPoolExecutor(UPLOADERS) as pool:
        uploads = [pool.submit(send, number) for number in range(UPLOADERS)]
        for _ in uploads:
            assert daemon.call("GET", "projects/demo/builds")["builds"]
    assert [each.result() for each in uploads] == [RECORDS] * UPLOADERS
    peak = metrics(daemon)["ptxtrack_peak_memory_bytes"]
    assert len(stored_commits(daemon)) == UPLOADERS + 1
    assert_stored_exactly(daemon, UPLOADERS - 1)
    assert_sound(daemon)
    print(f"peak memory: {alone / 1e6:.0f} MB for one upload, {peak / 1e6:.0f} MB for all")


def test_commands_without_a_daemon_take_turns_at_the_database(cli):
    def ingest(number):
        build = ("--project", "demo", "--commit", sha(number), "--branch", "main")
        cli.run("ingest", *build, "-", stdin=log_of(number))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(ingest, range(8)))
    assert len(cli.json("builds", "--project", "demo")["builds"]) == 8


def test_the_cli_is_not_misled_by_the_lock_of_a_killed_daemon(daemon, cli):
    upload(daemon, 1)
    daemon.process.kill()
    daemon.process.wait()
    assert len(cli.json("builds", "--db", daemon.database, "--project", "demo")["builds"]) == 1


@pytest.mark.parametrize("page", ["", "/overview", "/regressions", "/badge.svg", "/kernels",
                                  "/regressions.atom", "/builds"])
def test_pages_work_on_a_full_disk_though_their_branch_was_never_viewed(daemon, page):
    upload(daemon, 1)
    upload(daemon, 2, SPILLING_LOG, branch="topic", parent=sha(1))
    _, most = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (4096, most))
    answer = daemon.request("GET", f"/api/v1/projects/demo{page}", branch="topic")
    text = answer.read()
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (most, most))
    assert answer.status == 200 and b"passing" not in text, text
