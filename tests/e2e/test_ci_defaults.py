"""In CI, nothing rests on a home folder that is thrown away with the runner."""
import json

import pytest

from harness import Cli
from serving import LOG, MockServer, closed_port

INGEST = ("ingest", "--project", "demo", "--commit", "c1", "--branch", "main", "-")
NO_RETRIES = {"PTXTRACK_RETRY_SECONDS": "0"}


@pytest.fixture
def job(tmp_path, environment):
    return Cli(tmp_path, environment | {"CI": "true"})


@pytest.mark.parametrize("sign", ["CI", "JENKINS_URL", "TF_BUILD"])
def test_a_job_that_names_no_history_is_refused(job, sign):
    job.run(*INGEST, stdin=LOG, env={"CI": "false"})
    job.environment |= {"CI": "", sign: "True"}
    check = ("check", "--project", "demo", "--commit", "c1", "--allow-first")
    for command in (INGEST, check, (*check, "-"), ("run", *INGEST[1:-1], "--", "touch", "built")):
        assert "PTXTRACK_STORE_BRANCH" in job.error(*command, stdin=LOG)
    assert not (job.folder / "built").exists()
    job.run(*INGEST, "--db", "named.db", stdin=LOG)


def test_a_job_spools_only_into_a_folder_that_it_named(job):
    with closed_port() as url:
        job.environment |= {"PTXTRACK_SERVER": url, **NO_RETRIES}
        assert "PTXTRACK_SPOOL" in job.error(*INGEST, stdin=LOG)
        assert job.json(*INGEST, stdin=LOG, env={"PTXTRACK_SPOOL": "kept"})["spooled"]


def test_any_proxys_way_of_saying_that_the_server_is_down_is_tried_again(cli):
    gateway = json.dumps({"code": "upstream_error", "detail": "no healthy upstream"})
    for down in ((500, "Error"), (521, "Web server is down"), (530, ""), (408, ""), (502, gateway)):
        with MockServer(down, (200, '{"tokens": []}')) as server:
            assert f"HTTP {down[0]}" in cli.run("token", "list", "--server", server.url).stderr


@pytest.mark.parametrize("form", ["http://me@corp:hunter2%zz@{}", "http://{}/?token=hunter2"])
def test_a_servers_password_is_neither_printed_nor_spooled(cli, form):
    with closed_port() as url:
        server = form.format(url.removeprefix("http://"))
        result = cli.run(*INGEST, "--server", server, stdin=LOG, env=NO_RETRIES, status=None)
    assert ("cannot hold ?" if "?" in form else url) in result.stderr
    assert "hunter2" not in result.stderr + cli.run("spool", "--format", "json").stdout
