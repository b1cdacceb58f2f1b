"""backup, export, import and doctor."""
import contextlib
import json
import sqlite3

import pytest

from harness import kernel_log
from serving import MockServer, closed_port, make_token, sha, upload, upload_regression


@pytest.fixture
def filled(daemon, cli):
    """A daemon with a triaged regression, a branch, a name that is not UTF-8 and a token."""
    upload_regression(daemon)
    (regression,) = daemon.call("GET", "projects/demo/regressions")["regressions"]
    triage = json.dumps({"ids": [regression["id"]], "note": 'schneller "so"\nü'})
    daemon.call("POST", "projects/demo/triage", triage)
    odd = kernel_log("caf\xe9", 8).encode("latin-1")
    assert upload(daemon, 3, odd, branch="topic", parent=sha(2)).status == 201
    make_token(cli, daemon, "read")
    return daemon


def everything(daemon):
    paths = ("builds", "kernels", "overview", "regressions", "history?pattern=*&branch=topic")
    return [daemon.call("GET", "tokens")] + [
        daemon.call("GET", f"projects/demo/{path}") for path in paths
    ]


def tables(database):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        connection.text_factory = bytes
        names = connection.execute(
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'derived_*'"
        ).fetchall()
        return {
            name: set(connection.execute(f"SELECT * FROM {name.decode()}")) for (name,) in names
        }


@pytest.mark.parametrize("way", ["server", "beside the daemon", "without a daemon"])
def test_a_backup_serves_what_the_original_did(filled, start_daemon, cli, way):
    expected = everything(filled)
    if way == "without a daemon":
        filled.stop()
    source = ("--server", filled.url) if way == "server" else ("--db", filled.database)
    copy = cli.folder / "copy.db"
    assert cli.json("backup", *source, "copy.db")["bytes"] == copy.stat().st_size
    assert list(cli.folder.iterdir()) == [copy]
    assert everything(start_daemon(database=copy)) == expected


def test_a_backup_replaces_nothing_unasked_and_never_its_source(filled, cli):
    (cli.folder / "old.db").write_text("precious")
    source = ("--db", filled.database)
    assert "--force" in cli.error("backup", *source, "old.db")
    assert "in use" in cli.error("backup", *source, "--force", filled.database)
    with MockServer((200, "<html>Sign in</html>")) as proxy:
        assert "something else" in cli.error("backup", "--server", proxy.url, "--force", "old.db")
    assert [path.read_text() for path in cli.folder.iterdir()] == ["precious"]
    cli.run("backup", *source, "--force", "old.db")
    assert tables(cli.folder / "old.db") == tables(filled.database)


def test_export_and_import_round_trip_everything(filled, start_daemon, cli):
    dump = cli.run("export", "--server", filled.url).stdout
    cli.run("import", "--db", "new.db", "-", stdin=dump)
    assert tables(cli.folder / "new.db") == tables(filled.database)
    cli.run("export", "--db", "new.db", "again.jsonl")
    assert (cli.folder / "again.jsonl").read_text() == dump
    assert everything(start_daemon(database=cli.folder / "new.db")) == everything(filled)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_saved_on_windows_is_imported(filled, cli, encoding):
    dump = cli.run("export", "--server", filled.url).stdout
    (cli.folder / "dump").write_bytes(dump.replace("\n", "\r\n").encode(encoding))
    cli.run("import", "dump")
    assert cli.run("export").stdout == dump


def test_import_takes_an_empty_database_but_not_one_in_use(filled, start_daemon, cli):
    cli.run("export", "--db", filled.database, "dump")
    other = start_daemon(database=cli.folder / "other.db")
    assert "stop it first" in cli.error("import", "--db", "other.db", "dump")
    other.stop()
    cli.run("import", "--db", "other.db", "dump")
    assert "already holds" in cli.error("import", "--db", "other.db", "dump")
    assert tables(other.database) == tables(filled.database)


def test_a_damaged_export_imports_nothing(filled, cli):
    dump = cli.run("export", "--server", filled.url).stdout
    lines = dump.splitlines(keepends=True)
    project_row = next(line for line in lines if line.startswith('[1,"demo"'))
    damaged = [
        ("not a file from", ""),
        ("not a file from", "SQLite format 3"),
        ("newer", dump.replace('"database_format":', '"database_format":99', 1)),
        ("cut short", "".join(lines[:-1])),
        ("cut short", dump[:-5]),
        ("lost or gained", dump.replace(project_row, "")),
        ("does not fit", dump.replace(project_row, "[1]\n")),
        ("FOREIGN KEY", dump.replace('[1,"demo"', '[7,"demo"')),
        ("known table", dump.replace('"table":"token"', '"table":"x\\"; --"')),
        ("follows", dump + dump),
    ]
    for message, text in damaged:
        assert message in cli.error("import", "--db", "new.db", "-", stdin=text)
        assert not (cli.folder / "new.db").exists()


def doctor(cli, *arguments, **options):
    checks = cli.json("doctor", *arguments, **options)["checks"]
    return {check["check"]: (check["status"], check["detail"]) for check in checks}


def test_doctor_warns_of_a_bare_machine(cli):
    checks = doctor(cli, env={"PATH": "/nonexistent"})
    assert [checks[name][0] for name in ("toolkit", "git", "database")] == ["warn"] * 3


def test_doctor_checks_a_server_and_the_token(start_daemon, cli):
    daemon = start_daemon("--private")
    server = ("--server", daemon.url)
    assert doctor(cli, *server, status=1)["access"][0] == "fail"
    checks = doctor(cli, *server, env={"PTXTRACK_TOKEN": make_token(cli, daemon, "admin")})
    assert [checks[name][0] for name in ("server", "access", "database")] == ["ok"] * 3
    with closed_port() as url:
        checks = doctor(cli, "--server", url, status=1, env={"PTXTRACK_RETRY_SECONDS": "0"})
    assert "cannot reach" in checks["server"][1]


@pytest.mark.parametrize(
    "damage, message",
    [("DELETE FROM git_commit", "missing git_commit"), ("DELETE FROM symbol", "missing name"),
     ("DELETE FROM record", "0 of its 1 kernels"), (None, "malformed")],
)
def test_doctor_finds_damage(daemon, cli, damage, message):
    upload_regression(daemon)
    daemon.stop()
    assert doctor(cli, "--db", daemon.database)["database"][0] == "ok"
    if damage:
        with contextlib.closing(sqlite3.connect(daemon.database, isolation_level=None)) as database:
            database.execute(damage)
    else:
        daemon.database.write_bytes(daemon.database.read_bytes()[:40000])
    status, detail = doctor(cli, "--db", daemon.database, status=1)["database"]
    assert status == "fail" and message in detail


def test_doctor_raises_no_alarm_at_unusual_builds(daemon):
    both = kernel_log("a", 8) + kernel_log("b", 8)
    uploads = [
        (1, both + both, {}),
        (2, kernel_log("a", 9), {"partial": 1, "parent": sha(1)}),
        (3, both, {"shard": "one", "shards": 2}),
        (3, kernel_log("c", 8), {"shard": "two", "shards": 2}),
        (4, "ptxas fatal   : Ptx assembly aborted due to errors\n", {}),
        (4, both, {"replace": 1}),
    ]
    for number, log, query in uploads:
        assert upload(daemon, number, log, **query).status < 300
        assert daemon.call("GET", "integrity")["faults"] == []
    daemon.call("DELETE", "projects/demo/build", commit=sha(1))
    assert daemon.call("GET", "integrity")["faults"] == []
