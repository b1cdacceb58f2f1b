"""What earlier releases wrote besides databases: exports, a record file and a spooled upload."""
import gzip
import hashlib
import shutil
import sqlite3
from contextlib import closing

import pytest

from harness import ROOT

FIXTURES = ROOT / "tests" / "formats"
SCALE = {"symbol": "_Z5scalePf", "source": "k.cu", "registers": 8, "max_threads": 128,
         "code_size": 384, "tool": "ptxas"}


def figures(answer):
    return [{key: kernel[key] for key in SCALE} for kernel in answer["kernels"]]


def dump(database):
    queries = ("SELECT * FROM kernel_usage ORDER BY project, commit_sha, variant, symbol, arch,"
               " registers, tool", "SELECT name, hash, access FROM token")
    with closing(sqlite3.connect(database)) as connection:
        return [connection.execute(query).fetchall() for query in queries]


@pytest.mark.parametrize("version", [1, 2])
def test_an_export_imports_as_the_database_that_it_was_made_from(cli, version):
    for name in (f"{version}.db", f"{version}.jsonl"):
        (cli.folder / name).write_bytes(gzip.decompress((FIXTURES / f"{name}.gz").read_bytes()))
    cli.run("import", "--db", "imported.db", f"{version}.jsonl")
    for database in (f"{version}.db", "imported.db"):
        (regression,) = cli.json("regressions", "--db", database, "--project", "trend")[
            "regressions"]
        assert (regression["status"], regression["note"]) == ("accepted", "meant")
    kernels, tokens = dump(cli.folder / "imported.db")
    assert len(kernels) > 1200 and len(tokens) == 1
    assert [kernels, tokens] == dump(cli.folder / f"{version}.db")


def test_a_record_file_is_read_and_is_the_build_that_was_spooled(cli, daemon, tmp_path):
    def digest(text):
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    spool = tmp_path / "spool"
    spool.mkdir()
    entry = (FIXTURES / "1.spooled").read_text().replace("http://127.0.0.1:1", daemon.url)
    (spool / f"1-1-{digest(daemon.url)}-{digest('p')}-{digest('c1')}.waiting").write_text(entry)
    settings = {"PTXTRACK_SPOOL": str(spool), "PTXTRACK_SERVER": daemon.url,
                "PTXTRACK_PROJECT": "p"}
    cli.run("spool", "--send", env=settings)
    assert figures(cli.json("show", env=settings)) == [SCALE]

    shutil.copytree(FIXTURES / "1-folder", cli.folder, dirs_exist_ok=True)
    again = cli.json("ingest", "--commit", "c1", "--branch", "main", ".", env=settings)
    assert again["stored"] == "same"
