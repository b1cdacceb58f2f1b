"""Usage: PTXTRACK_BUILD=FOLDER make_fixture.py LAYOUT

Has a release's ptxtrack write a store branch with each kind of entry. Saves that as LAYOUT.bundle,
and what the release answered as LAYOUT.json. Layout 1 was written by 0.2.0.
"""
import json
import os
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "e2e"))
from harness import kernel_log  # noqa: E402
from remotes import Host, git, stored_answers  # noqa: E402

with tempfile.TemporaryDirectory() as folder:
    identity = {f"GIT_{role}_{part}": "tests@example.invalid"
                for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    host = Host(Path(folder), {"PATH": os.environ["PATH"], "HOME": folder, **identity})
    host.commit("Base")
    job = host.job(PTXTRACK_STORE_BRANCH="history")

    def store(number, log, *flags):
        job.run("ingest", "--commit", f"commit{number}", "--parent", f"commit{number - 1}",
                "--branch", "main", "--time", f"2020-01-0{number}", *flags, "-", stdin=log)

    for number, registers in enumerate((32, 33, 128), 1):
        store(number, kernel_log("grows", registers) + kernel_log("stays", 32))
    job.run("accept", job.json("regressions")["regressions"][0]["id"], "--note", "Worth it")
    job.run("delete", "--commit", "commit2")
    job.run("tag", "v1", "--commit", "commit1")
    job.run("settings", "--default-branch", "main")
    store(4, kernel_log("grows", 32), "--branch", "old", "--commit", "stale")
    job.run("prune", "--older-than", 90)
    # These follow the last checkpoint, so that a later release replays them.
    for shard, name in enumerate(("grows", "stays")):
        store(4, kernel_log(name, 128 - 96 * shard), "--shard", shard, "--shards", 2)
    store(5, kernel_log("stays", 200), "--partial")
    git(host.bare, "bundle", "create", HERE / f"{sys.argv[1]}.bundle", "history")
    (HERE / f"{sys.argv[1]}.json").write_text(json.dumps(stored_answers(job)) + "\n")
