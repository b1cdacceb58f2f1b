"""The CLI says the same through a server as on a database, and copes with a bad connection."""
import json
import re

import pytest

from serving import LOG, SPILLING_LOG, MockServer, closed_port, sha

BUSY = (503, json.dumps({"code": "busy", "detail": "the queue is full"}))
NO_RETRIES = {"PTXTRACK_RETRY_SECONDS": "0"}


def without_the_clock(text):
    """A log that is not stored is dated now. The stored builds are from 2031."""
    return re.sub(r'"time": "(?!2031-01-0)[^"]*"', '"time": "now"', text)


def test_every_command_prints_the_same_with_db_and_server(cli, daemon):
    (cli.folder / "1.log").write_text(LOG)
    (cli.folder / "2.log").write_text(SPILLING_LOG)
    # Too long for a URL.
    (cli.folder / "long.ini").write_text("# a comment & more\n" * 5000)
    first = ("--commit", sha(1), "--branch", "main", "--time", "2031-01-01T10:00:00+02:00")
    second = ("--commit", sha(2), "--branch", "main", "--time", "2031-01-02", "--parent", sha(1))
    commands = [
        (0, "ingest", *first, "1.log"),
        (0, "ingest", *second, "2.log"),
        (2, "ingest", *second, "1.log"),
        (0, "builds"),
        (0, "show", "--commit", sha(2)),
        (0, "history", "--arch", "sm_80", "sax*"),
        (1, "check", "--commit", sha(2)),
        (1, "check", "--commit", sha(2), "--policy", "long.ini"),
        (1, "check", "--base", sha(1), "2.log"),
        (2, "check", "--commit", sha(3)),
        (0, "regressions"),
        (0, "blame", "saxpy"),
    ]
    for form in ("text", "json"):
        for status, *command in commands:
            local, remote = (
                cli.run(*command, "--project", f"{form}/x y", "--format", form, status=status,
                        env=target)
                for target in ({}, {"PTXTRACK_SERVER": daemon.url + "/"})
            )
            # Only a server has a dashboard to link to.
            unlinked = re.sub(rf" *see {daemon.url}/#\S+\n", "", remote.stdout)
            assert without_the_clock(local.stdout) == without_the_clock(unlinked), command
            assert status != 2 or local.stderr == remote.stderr


def test_a_busy_server_and_a_failing_proxy_are_tried_again(cli):
    with MockServer(BUSY, (502, "Bad Gateway"), (200, '{"tokens": []}')) as server:
        assert cli.json("token", "list", "--server", server.url) == {"tokens": []}
        assert server.requests.qsize() == 3


def test_a_change_that_may_have_been_made_is_not_sent_twice(cli):
    with MockServer((504, "Gateway Timeout")) as server:
        assert "504" in cli.error("token", "create", "ci", "--server", server.url)
        assert server.requests.qsize() == 1


@pytest.mark.parametrize(
    "answer, message",
    [(BUSY, "the queue is full"), ((200, "<html>"), "URL of a ptxtrackd"),
     ((413, ""), "proxy's limit"), ((404, "<html>"), "HTTP 404")],
)
def test_an_answer_that_is_no_result_is_an_error(cli, answer, message):
    with MockServer(answer) as server:
        assert message in cli.error("token", "list", "--server", server.url, env=NO_RETRIES)


def test_another_services_json_does_not_acknowledge_an_upload(cli):
    (cli.folder / "1.log").write_text(LOG)
    with MockServer((200, '{"status": "ok"}')) as server:
        flags = ("--server", server.url, "--project", "p", "--commit", sha(1))
        assert "URL of a ptxtrackd" in cli.error("ingest", *flags, "1.log")
        message = cli.error("token", "list", "--server", server.url + "?token=hunter2")
    assert "PTXTRACK_TOKEN" in message and "hunter2" not in message


def test_an_unreachable_server_is_named_without_its_password(cli):
    with closed_port() as url:
        with_password = url.replace("//", "//user:hunter2@")
        message = cli.error("token", "list", "--server", with_password, env=NO_RETRIES)
    assert f"cannot reach {url}" in message and "hunter2" not in message


def test_a_server_must_be_a_web_address(cli):
    assert "http://" in cli.error("token", "list", "--server", "ptxtrack.invalid")
