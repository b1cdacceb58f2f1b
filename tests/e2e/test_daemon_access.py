"""Who may do what."""
import base64
import json
import os
import re
import subprocess

import pytest

from serving import (
    LOG, SPILLING_LOG, bearer, builds_path, connect, make_token, problem, read_response, sha,
    upload, wait_until,
)

PUBLIC_URL = "https://ptxtrack.invalid/prefix"
LEVELS = ["none", "read", "write", "admin"]
MODES = {
    "loopback": ((), "admin"),
    "private": (("--private",), "none"),
    "proxied": (("--public-url", PUBLIC_URL), "none"),
    "public": (("--public-url", PUBLIC_URL, "--public-read"), "read"),
    "exposed": (("--listen", "0.0.0.0:0"), "none"),
}


def start_in_mode(start_daemon, mode):
    daemon = start_daemon(*MODES[mode][0])
    daemon.url = daemon.url.replace("0.0.0.0", "127.0.0.1")
    return daemon


def every_route(daemon):
    for path, methods in daemon.call("GET", "openapi.json")["paths"].items():
        for method, operation in methods.items():
            yield method.upper(), path, operation


def session(daemon, headers=None):
    return json.load(daemon.request("GET", "/api/v1/session", headers=headers))


@pytest.mark.parametrize("mode", MODES)
def test_every_route_holds_every_caller_to_its_level(start_daemon, cli, mode):
    daemon = start_in_mode(start_daemon, mode)
    callers = {make_token(cli, daemon, level): level for level in LEVELS[1:]}
    for token, level in {**callers, None: MODES[mode][1]}.items():
        assert session(daemon, bearer(token)) == {
            "name": token and f"{level}-all",
            "access": level, "project": None, "private": mode != "public",
            "signed_in": bool(token),
        }
        for method, path, operation in every_route(daemon):
            url = re.sub("{.*?}", "x", path)
            status = daemon.request(method, url, headers=bearer(token)).status
            if LEVELS.index(level) >= LEVELS.index(operation["x-access"]):
                assert status in (200, 400, 404, 422), (level, method, path)
            else:
                assert status == (403 if token else 401), (level, method, path)


def test_routes_need_the_access_that_is_documented(daemon):
    needs = {}
    for *_, operation in every_route(daemon):
        needs.setdefault(operation["x-access"], set()).add(operation["operationId"])
    assert needs["none"] == {"health", "openapi", "session"}
    assert needs["write"] == {"ingest", "triage", "tag", "add_profile", "upload_profile"}
    assert needs["admin"] == {
        "backup", "export", "integrity", "prune", "delete_build", "delete_project", "tokens",
        "create_token", "revoke_token", "settings", "delete_tag",
    }


def test_a_write_token_cannot_replace_by_query_or_by_body(start_daemon, cli):
    daemon = start_in_mode(start_daemon, "public")
    writer, admin = (make_token(cli, daemon, level) for level in ("write", "admin"))
    assert upload(daemon, 1, headers=bearer(writer)).status == 201
    problem(upload(daemon, 1, SPILLING_LOG, headers=bearer(writer)), 409)
    problem(upload(daemon, 1, SPILLING_LOG, headers=bearer(writer), replace=1), 403)

    replace = ("ingest", "--server", daemon.url, "--project", "demo", "--commit", sha(1),
               "--branch", "main", "--replace", "-")
    assert "admin" in cli.error(*replace, stdin=SPILLING_LOG, env={"PTXTRACK_TOKEN": writer})
    assert daemon.call("GET", "projects/demo/kernels")["kernels"][0]["registers"] == 24
    cli.run(*replace, stdin=SPILLING_LOG, env={"PTXTRACK_TOKEN": admin + "\r\n"})
    assert daemon.call("GET", "projects/demo/kernels")["kernels"][0]["registers"] == 128


def test_a_projects_token_reaches_nothing_else(daemon, cli):
    for project in ("mine", "other"):
        upload(daemon, 1, project=project)
    headers = bearer(make_token(cli, daemon, "admin", "mine"))
    listed = json.load(daemon.request("GET", "/api/v1/projects", headers=headers))
    assert [project["name"] for project in listed["projects"]] == ["mine"]
    assert upload(daemon, 2, project="mine", headers=headers).status == 201

    allowed = set()
    for method, path, operation in every_route(daemon):
        query = {} if "{project}" in path else {"project": "mine"}
        url = re.sub("{.*?}", "other", path)
        if daemon.request(method, url, headers=headers, **query).status != 403:
            allowed.add(operation["operationId"])
    assert allowed == {
        "metric_table",
        "projects", "gpus", "occupancy", "parse", "diff", "health", "openapi", "session",
    }


def test_a_body_cannot_change_the_project_of_the_path(daemon, cli):
    upload(daemon, 1, project="mine")
    upload(daemon, 2, project="other")
    headers = {**bearer(make_token(cli, daemon, "read", "mine")), "X-HTTP-Method-Override": "GET"}
    response = daemon.request("POST", builds_path("mine"), '{"project": "other"}', headers)
    assert [build["commit"] for build in json.load(response)["builds"]] == [sha(1)]


def test_a_revoked_token_stops_working_at_once(start_daemon, cli):
    daemon = start_in_mode(start_daemon, "private")
    token = make_token(cli, daemon, "write")
    assert upload(daemon, 1, headers=bearer(token)).status == 201
    assert "already" in cli.error("token", "create", "write-all", "--db", daemon.database)
    cli.run("token", "revoke", "write-all", "--db", daemon.database)
    assert "revoked" in problem(upload(daemon, 2, headers=bearer(token)), 401)["detail"]
    assert cli.json("token", "list", "--db", daemon.database) == {"tokens": []}


def test_tokens_are_managed_without_a_daemon(cli):
    secret = cli.run("token", "create", "ci", "--project", "demo").stdout.strip()
    assert re.fullmatch("ptx_[0-9a-f]{64}", secret)
    listing = cli.run("token", "list").stdout
    assert re.search(r"ci +write +demo", listing) and secret not in listing
    assert "read, write or admin" in cli.error("token", "create", "x", "--access", "root")
    assert "no token has that name" in cli.error("token", "revoke", "x")
    assert "token create NAME" in cli.error("token", "create")


def test_a_feed_reader_may_give_its_token_as_a_password(start_daemon, cli):
    daemon = start_in_mode(start_daemon, "private")
    credentials = base64.b64encode(f"feed:{make_token(cli, daemon, 'read')}".encode()).decode()
    assert session(daemon, {"Authorization": f"Basic {credentials}"})["access"] == "read"


def test_secrets_and_logs_reach_neither_the_disk_nor_the_request_log(daemon, cli, tmp_path):
    token = make_token(cli, daemon, "write")
    secret = "password-in-a-build-log"
    assert upload(daemon, 1, f"export KEY={secret}\n{LOG}", headers=bearer(token)).status == 201
    upload(daemon, 2, token=token)
    wait_until(lambda: " 400 " in daemon.log.read_text())
    wait_until(lambda: "token=write-all" in daemon.log.read_text())
    for path in tmp_path.glob("daemon*"):
        assert token.encode() not in path.read_bytes() and secret.encode() not in path.read_bytes()
        assert path.suffix == ".log" or path.stat().st_mode & 0o007 == 0
    assert (tmp_path / "daemon.db-lock").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.invalid"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "other.invalid"},
        {"Host": "127.0.0.1.other.invalid"},
        {"Host": "other.invalid", "Origin": "http://other.invalid"},
    ],
)
def test_another_sites_page_can_neither_write_nor_read(daemon, headers):
    problem(upload(daemon, 1, headers=headers), 403)
    refused = daemon.request("GET", "/api/v1/projects", headers=headers)
    problem(refused, 403)
    assert "Access-Control-Allow-Origin" not in refused.headers
    assert daemon.call("GET", "projects")["projects"] == []


def test_the_dashboards_own_page_may_write(daemon):
    for number, host in enumerate(("127.0.0.1:7000", "localhost:7000", "[::1]:7000")):
        headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
        assert upload(daemon, number, headers=headers).status == 201


@pytest.mark.parametrize("name, value", [("X-Forwarded-For", "192.0.2.1"),
                                         ("Sec-Fetch-Site", "cross-site")])
def test_a_request_relayed_to_loopback_is_not_trusted(daemon, name, value):
    assert session(daemon, {name: value})["access"] == "none"


def test_nginx_is_not_trusted_even_as_the_daemons_user_and_with_no_header_of_its_own(daemon):
    with connect(daemon) as connection:
        connection.sendall(b"GET /api/v1/projects HTTP/1.0\r\nHost: 127.0.0.1\r\n"
                           b"Connection: close\r\n\r\n")
        assert read_response(connection).status == 401


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
@pytest.mark.parametrize("flags, access", [((), "none"), (("--public-read",), "read")])
def test_another_user_of_the_machine_needs_a_token(start_daemon, cli, flags, access):
    daemon = start_daemon(*flags)

    def ask(user, *more):
        command = ["curl", "-q", "--noproxy", "*", *more, daemon.url + "/api/v1/session"]
        return json.loads(subprocess.run(command, user=user, capture_output=True).stdout)["access"]

    assert (ask(0), ask(12345)) == ("admin", access)
    assert ask(12345, "--oauth2-bearer", make_token(cli, daemon, "write")) == "write"
    assert "ptxtrack token create" in daemon.log.read_text()


def test_a_database_that_a_command_made_is_closed_to_other_users(start_daemon, cli, tmp_path):
    database = tmp_path / "early.db"
    cli.json("token", "create", "early", "--db", str(database))
    database.chmod(0o644)
    start_daemon(database=database)
    assert {file.stat().st_mode & 0o007 for file in tmp_path.glob("early.db*")} == {0}


def test_deleting_a_project_revokes_its_tokens_alone(daemon, cli):
    upload(daemon, 1)
    tokens = [make_token(cli, daemon, "read", project) for project in ("demo", "other", None)]
    cli.run("delete", "--project", "demo", "--all", "--db", daemon.database)
    assert [session(daemon, bearer(token)).get("access") for token in tokens] == [
        None, "read", "read"]


def test_a_public_url_is_accepted_as_host_and_origin(start_daemon):
    daemon = start_in_mode(start_daemon, "public")
    origin = {"Origin": "https://ptxtrack.invalid"}
    assert session(daemon, origin)["access"] == "read"
    assert session(daemon, {"Host": "ptxtrack.invalid", **origin})["access"] == "read"
    assert session(daemon, {"Origin": "http://ptxtrack.invalid"})["code"] == "forbidden"
    assert session(daemon, {"Host": "other.invalid"})["code"] == "forbidden"


def test_tls_is_served_and_verified_while_the_local_cli_needs_no_token(start_daemon, cli, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1",
         "-out", certificate, "-keyout", key],
        check=True, capture_output=True,
    )
    daemon = start_daemon("--tls-cert", certificate, "--tls-key", key, "--private")
    assert daemon.url.startswith("https://")
    build = ("--project", "demo", "--commit", sha(1), "--branch", "main")
    cli.run("ingest", "--db", daemon.database, *build, "-", stdin=LOG)

    listing = ("builds", "--server", daemon.url, "--project", "demo")
    token = {"PTXTRACK_TOKEN": make_token(cli, daemon, "read")}
    trust = {"PTXTRACK_CA_FILE": str(certificate)}
    assert "PTXTRACK_CA_FILE" in cli.error(*listing, env=token)
    assert "PTXTRACK_TOKEN" in cli.error(*listing, env=trust)
    assert cli.json(*listing, env={**token, **trust})["builds"][0]["commit"] == sha(1)
