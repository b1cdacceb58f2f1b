"""Writes N.db.gz, a database in the current format, and N.json, what it must always answer.

Run it once for each new format: python3 tests/formats/make_fixture.py
"""
import gzip
import json
import os
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

HERE = Path(__file__).resolve().parent
PTXTRACK = Path(os.environ.get("PTXTRACK_BUILD", HERE.parents[1] / "build")) / "ptxtrack"
DIALECTS = HERE.parent / "dialects"
# Names, occupancy and messages are opinions, which later versions may correct.
FACTS = set(
    "builds commit branch variant time subject toolkit status kernel_count ambiguous_count "
    "carried_count shards_received shards_expected job_url kernels symbol arch source registers "
    "stack_frame cumulative_stack spill_stores spill_loads lmem smem barriers cmem smem_parts "
    "lmem_parts tool ambiguous carried shard diagnostics severity file line modules gmem parents "
    "shards policy series points regressions note introduced stored tokens access "
    "code_size max_threads required_threads dynamic_smem configuration assembled_from tags trail "
    "profile total_ns default_branch lines fingerprint instructions total fp64 tensor "
    "global_loads global_stores global_atomics shared local calls".split()
)


def facts_of(value, key=None):
    if isinstance(value, list):
        return [facts_of(each) for each in value]
    if isinstance(value, dict) and key != "cmem":
        return {name: facts_of(each, name) for name, each in value.items() if name in FACTS}
    return value


def dialect(*names):
    return "".join((DIALECTS / f"{name}.log").read_text() for name in names)


def many(registers):
    """Enough records for a checkpoint."""
    return "".join(
        f"ptxas info    : Compiling entry function 'k{n}' for 'sm_80'\n"
        f"ptxas info    : Used {registers if n == 0 else 20} registers\n"
        for n in range(600)
    )


def main(folder):
    database = folder / "fixture.db"

    def run(command, *arguments, log=""):
        line = [PTXTRACK, command, "--db", database, "--format", "json", *arguments]
        done = subprocess.run(line, input=log, cwd=folder, text=True, capture_output=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    rich = dialect("v130_arch_suffixes", "warn_spills_and_override", "fermi_plus_zero")
    rich += dialect("rdc_ptxas_then_nvlink", "cuobjdump_fatbin", "parallel_newest_first")
    (folder / "policy").write_text("[kernel k0]\nblock_size = 256\n")
    uploads = [
        ("trend", "c1", many(32), []),
        ("trend", "c2", many(128), ["--parent", "c1", "--policy", "policy"]),
        ("mixed", "c1", rich, ["--toolkit", "13.0.88", "--subject", "First: é"]),
        ("mixed", "c2", dialect("triton_autotune"), ["--parent", "c1", "--partial"]),
        ("mixed", "t1", dialect("old_ptx_line_errors"), ["--parent", "c1", "--branch", "topic"]),
        ("mixed", "c2", dialect("v120_plain"), ["--variant", "b", "--shard", "x", "--shards", "2"]),
    ]
    cases = []

    def keep(*arguments, log=""):
        answer = facts_of(run(*arguments, log=log))
        cases.append({"arguments": arguments, "input": log, "answer": answer})

    for day, (project, commit, log, flags) in enumerate(uploads, 1):
        flags += ["--project", project, "--commit", commit, "--time", f"2026-01-{day:02}"]
        run("ingest", *flags, "-", log=log)
    regression = run("regressions", "--project", "trend")["regressions"][0]
    run("accept", "--project", "trend", "--note", "meant", regression["id"])
    run("tag", "--project", "trend", "--commit", "c1", "v1")
    run("settings", "--project", "trend", "--default-branch", "main")
    (folder / "profile.csv").write_text("symbol,grid_blocks,block_size,total_ns\nk5,8,256,1000\n")
    run("ingest", "--project", "trend", "--commit", "c3", "--parent", "c2", "--time", "2026-02-01",
        "--policy", "policy", "--profile", "profile.csv", "-", log=many(128))
    run("ingest", "--project", "jit", "--commit", "c1", "--time", "2026-02-02",
        HERE.parent / "triton" / "base")
    run("ingest", "--project", "jit", "--commit", "c2", "--parent", "c1", "--time", "2026-02-03",
        HERE.parent / "triton" / "stages")
    run("token", "create", "--access", "write", "ci")

    for project, commit, _, flags in uploads[2:]:
        variant = "b" if "--variant" in flags else "default"
        for detail in ([], ["--diagnostics"], ["--only", "functions"]):
            keep("show", "--project", project, "--commit", commit, "--variant", variant, *detail)
    keep("builds", "--project", "mixed")
    keep("history", "--project", "trend", "k0")
    keep("history", "--project", "trend", "k599")
    keep("regressions", "--project", "trend")
    keep("builds", "--project", "trend")
    keep("show", "--project", "trend", "k599")
    keep("show", "--project", "jit")
    keep("show", "--project", "jit", "--commit", "c1")
    keep("token", "list")
    keep("ingest", *uploads[2][3], "-", log=rich)

    with closing(sqlite3.connect(database)) as connection:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
    with open(HERE / f"{version}.db.gz", "xb") as packed:
        packed.write(gzip.compress(database.read_bytes(), mtime=0))
    (HERE / f"{version}.json").write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
