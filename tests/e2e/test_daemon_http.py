"""The daemon as an HTTP server: routes, errors, limits and what it says of itself."""
import contextlib
import csv
import gzip
import io
import json
import re
import subprocess
from xml.etree import ElementTree

import pytest

from harness import PTXTRACKD, TIMEOUT_SECONDS, kernel_log
from serving import (
    LOG, SPILLING_LOG, begin_upload, builds_path, connect, metrics, problem, read_response, sha,
    upload, upload_regression, wait_until,
)

ATOM = "{http://www.w3.org/2005/Atom}"


def test_curl_is_a_complete_client(daemon, environment):
    url = f"{daemon.url}{builds_path()}?commit={sha(1)}&branch=main"
    command = ["curl", "-sS", "-w", "%{http_code}", "--data-binary", "@-", url]
    answers = [
        subprocess.check_output(command, input=LOG, text=True, env=environment).splitlines()
        for _ in range(2)
    ]
    assert [status for _, status in answers] == ["201", "200"]
    builds = daemon.call("GET", "projects/demo/builds")["builds"]
    assert [(build["commit"], build["kernel_count"]) for build in builds] == [(sha(1), 1)]


def test_a_body_may_be_compressed_or_chunked(daemon):
    zstd = subprocess.check_output(["zstd"], input=LOG.encode())
    bodies = [
        (gzip.compress(LOG.encode()), {"Content-Encoding": "gzip"}),
        (zstd, {"Content-Encoding": "zstd"}),
        (iter(LOG.encode().splitlines(keepends=True)), {}),
    ]
    for number, (body, headers) in enumerate(bodies):
        assert json.load(upload(daemon, number, body, headers=headers))["kernel_count"] == 1


def test_a_refused_upload_names_the_cause_and_stores_nothing(daemon):
    packed = gzip.compress(LOG.encode() * 50)
    wrong_checksum = packed[:-8] + bytes(4) + packed[-4:]
    assert "-Xptxas" in problem(upload(daemon, 1, "make: nothing to be done\n"), 422)["detail"]
    assert problem(upload(daemon, 1, ""), 422)["code"] == "unusable"
    assert problem(upload(daemon, 1, packed[:-20]), 400)["code"] == "invalid"
    assert problem(upload(daemon, 1, wrong_checksum), 400)["code"] == "invalid"
    assert "br" in problem(upload(daemon, 1, headers={"Content-Encoding": "br"}), 400)["detail"]
    assert "colour" in problem(upload(daemon, 1, colour="red"), 400)["detail"]
    assert "twice" in problem(upload(daemon, 1, branch=["a", "b"]), 400)["detail"]
    assert daemon.call("GET", "projects")["projects"] == []


@pytest.mark.parametrize("name", ["org/repo", "a b+c&d=e?#%", "..", "ядро", "<b>'\""])
def test_a_project_may_have_any_name(daemon, cli, name):
    assert upload(daemon, 1, project=name).status == 201
    assert [project["name"] for project in daemon.call("GET", "projects")["projects"]] == [name]
    assert len(cli.json("builds", "--server", daemon.url, "--project", name)["builds"]) == 1


@pytest.mark.parametrize(
    "method, path, body, status",
    [
        ("GET", "/api/v1/nothing", None, 404),
        ("GET", "/nothing.js", None, 404),
        ("GET", "/api/v1/projects/absent/builds", None, 404),
        ("GET", "/api/v1/projects//builds", None, 400),
        ("GET", "/api/v1/projects/a%00b/builds", None, 400),
        ("GET", "/api/v1/projects/%ff/builds", None, 400),
        ("GET", "/api/v1/gpus?x=%zz", None, 400),
        ("GET", "/api/v1/gpus?format=yaml", None, 400),
        ("GET", "/api/v1/gpus", "a body", 400),
        ("POST", "/api/v1/tokens", "{", 400),
        ("POST", "/api/v1/tokens", "[]", 400),
        pytest.param("POST", "/api/v1/tokens", " " * 5_000_000, 413, id="large"),
    ],
)
def test_a_bad_request_gets_a_problem_document(daemon, method, path, body, status):
    assert problem(daemon.request(method, path, body), status)["detail"]


def test_a_wrong_method_is_told_the_right_ones(daemon):
    response = daemon.request("PUT", "/api/v1/tokens")
    problem(response, 405)
    assert set(response.headers["Allow"].split(", ")) == {"GET", "POST", "DELETE"}


def test_a_table_is_served_as_csv(daemon):
    upload(daemon, 1)
    response = daemon.request("GET", "/api/v1/projects/demo/kernels", format="csv")
    assert response.headers.get_content_type() == "text/csv"
    rows = list(csv.DictReader(io.TextIOWrapper(response)))
    assert [(row["name"], row["registers"]) for row in rows] == [("saxpy", "24")]


def test_the_dashboard_is_served_under_a_strict_policy_and_revalidated(daemon):
    page = daemon.request("GET", "/")
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert page.headers["X-Content-Type-Options"] == "nosniff"
    assert b"app.js" in page.read()
    script = daemon.request("HEAD", "/app.js")
    assert script.headers.get_content_type() == "text/javascript" and script.read() == b""
    again = daemon.request("GET", "/app.js", headers={"If-None-Match": script.headers["ETag"]})
    assert again.status == 304


def badge_text(daemon):
    response = daemon.request("GET", "/api/v1/projects/demo/badge.svg")
    assert response.headers["Content-Type"] == "image/svg+xml"
    return ElementTree.parse(response).findtext("{http://www.w3.org/2000/svg}title")


def test_the_badge_follows_the_project(daemon):
    upload(daemon, 1)
    assert badge_text(daemon) == "CUDA kernels: no verdict"
    upload(daemon, 2, SPILLING_LOG, parent=sha(1))
    assert badge_text(daemon) == "CUDA kernels: 1 regression"
    upload(daemon, 3, LOG, parent=sha(2))
    assert badge_text(daemon) == "CUDA kernels: passing"


def test_the_feed_lists_regressions_and_keeps_names_as_text(daemon):
    symbol = "_Z4scanILi128EEvPf"
    subject = "]]></content>&\x01\uffff"
    upload(daemon, 1, kernel_log(symbol, 24))
    upload(daemon, 2, kernel_log(symbol, 24, stack=8, spills=8), parent=sha(1), subject=subject)
    feed = ElementTree.parse(daemon.request("GET", "/api/v1/projects/demo/regressions.atom"))
    (entry,) = feed.findall(ATOM + "entry")
    assert entry.findtext(ATOM + "title") == f"scan<128> (sm_80), spills in {sha(2)[:10]}: open"
    assert "]]></content>&" in entry.findtext(ATOM + "content")
    assert entry.find(ATOM + "link").get("href").startswith(f"{daemon.url}/#/p/demo/kernel/")


def test_requests_are_counted_and_logged(daemon):
    upload_regression(daemon)
    assert json.load(daemon.request("GET", "/healthz"))["status"] == "ok"
    counter = 'ptxtrack_http_requests_total{route="ingest",code="201"}'
    wait_until(lambda: metrics(daemon).get(counter) == 2)
    samples = metrics(daemon)
    assert samples['ptxtrack_http_request_duration_seconds_count{route="ingest"}'] == 2
    assert samples["ptxtrack_http_received_bytes_total"] == len(LOG + SPILLING_LOG)
    assert samples["ptxtrack_database_bytes"] > 0
    line = re.compile(rf"Z 127.0.0.1 POST {builds_path()} 201 in=\d+ ")
    wait_until(lambda: line.search(daemon.log.read_text()))


def test_an_upload_over_the_limit_is_refused_before_it_is_sent(daemon):
    with connect(daemon) as connection:
        connection.sendall(
            f"POST {builds_path()} HTTP/1.1\r\nHost: localhost\r\n"
            f"Content-Length: {2**30 + 1}\r\n\r\n".encode()
        )
        assert "1024 MB" in problem(read_response(connection), 413)["detail"]


def test_a_decompression_bomb_is_refused_in_little_memory(daemon):
    frame = subprocess.check_output(["zstd"], input=(b"x" * (2**15 - 1) + b"\n") * 2**9)
    before = metrics(daemon)["ptxtrack_peak_memory_bytes"]
    assert problem(upload(daemon, 1, frame * 1000), 413)["code"] == "too_large"
    assert metrics(daemon)["ptxtrack_peak_memory_bytes"] - before < 2**27


def test_a_full_queue_says_retry_while_pages_are_served(start_daemon):
    daemon = start_daemon("--max-uploads", 1)
    with begin_upload(daemon, 1, len(LOG)) as first:
        refused = upload(daemon, 2)
        assert problem(refused, 503)["code"] == "busy"
        assert int(refused.headers["Retry-After"]) > 0
        assert daemon.call("GET", "projects")["projects"] == []
        first.sendall(LOG.encode())
        assert read_response(first).status == 201
    assert upload(daemon, 2).status == 201


@pytest.mark.parametrize("part", ["headers", "body"])
def test_a_dripping_client_is_cut_off(start_daemon, part):
    daemon = start_daemon("--upload-timeout", 1, "--max-uploads", 1)
    with begin_upload(daemon, 1, 10**6) if part == "body" else connect(daemon) as connection:
        connection.settimeout(0.1)
        with pytest.raises(ConnectionError):
            for _ in range(TIMEOUT_SECONDS):
                connection.sendall(b"x")
                with contextlib.suppress(TimeoutError):
                    connection.recv(1)
    wait_until(lambda: upload(daemon, 2).status == 201)


def test_connections_past_the_limit_are_closed(start_daemon):
    daemon = start_daemon("--max-connections", 1)
    with begin_upload(daemon, 1, len(LOG)), pytest.raises(OSError):
        daemon.request("GET", "/healthz")


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--listen", "7432"], "HOST:PORT"),
        (["--public-url", "example.invalid"], "--public-url"),
        (["--tls-cert", __file__], "go together"),
        (["--tls-cert", __file__, "--tls-key", __file__], "PEM"),
        (["--max-uploads", "0"], "at least 1"),
        (["--webhook-url", "http://hook.invalid"], "needs a secret"),
        (["--db", __file__ + "/x.db"], "cannot create"),
        (["serve"], "unexpected argument"),
    ],
)
def test_a_bad_setting_stops_the_daemon_with_a_reason(environment, flags, message):
    result = subprocess.run(
        [PTXTRACKD, "--listen", "127.0.0.1:0", *flags],
        env=environment, capture_output=True, text=True, timeout=TIMEOUT_SECONDS,
    )
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_database_has_one_daemon(daemon, start_daemon):
    with pytest.raises(AssertionError, match="another ptxtrackd serves"):
        start_daemon()
    assert upload(daemon, 1).status == 201


def test_slow_senders_hold_no_place_in_the_queue_of_checks(daemon):
    with contextlib.ExitStack() as senders:
        for _ in range(20):
            connection = senders.enter_context(connect(daemon))
            connection.sendall(b"POST /api/v1/parse HTTP/1.1\r\nHost: localhost\r\n"
                               b"Content-Length: 1000\r\nExpect: 100-continue\r\n\r\n")
            assert connection.recv(100).startswith(b"HTTP/1.1 100")
            connection.sendall(b"ptxas")
        assert daemon.call("POST", "parse", LOG)["kernel_count"] == 1


def test_only_a_private_feed_asks_for_a_password(start_daemon):
    daemon = start_daemon("--private")
    for page, scheme in (("regressions.atom", "Basic"), ("regressions", "Bearer")):
        refusal = daemon.request("GET", f"/api/v1/projects/demo/{page}")
        assert refusal.status == 401 and refusal.headers["WWW-Authenticate"].startswith(scheme)
