"""`explain` and `tune`, and the source lines in reports, with real nvcc."""
import json
import os
import random
import re
import shlex
import shutil
import sqlite3
from collections import Counter
from pathlib import Path

import pytest

from cuda import needs, tool, write
from harness import PTXTRACK, Cli, Repository, kernel_log
from profiling import save, table
from spilling import line_of, sources

pytestmark = needs("nvcc", "ptxas")

SECRET = "hunter2"
HOME_URL = "https://forge.example/org/app"
ON_GITHUB = {"GITHUB_ACTIONS": "true", "GITHUB_SERVER_URL": "https://forge.example",
             "GITHUB_REPOSITORY": "org/app"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A checkout whose kernel spills in build/, which the launcher built without line tables. Its
    PTX, with lines, is in k.ptx; and in loose.ptx with the launch bounds that it had before."""
    top = tmp_path_factory.mktemp("advice")
    inherited = ("PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS", "LD_LIBRARY_PATH")
    cli = Cli(top / "app", {"HOME": str(top), "GIT_CEILING_DIRECTORIES": str(top),
                            **{name: os.environ[name] for name in inherited if name in os.environ}})
    write(cli, {**sources("__launch_bounds__(Threads, 6)"), "build/.keep": ""})
    Repository(cli.folder, cli.environment)
    tool(cli, PTXTRACK, "cc", "nvcc", f"-DTOKEN={SECRET}", "-gencode=arch=compute_80,code=sm_80",
         "-MD", "-MF", "build/k.d", "-cubin", "src/k.cu", "-o", "build/k.cubin")
    tool(cli, "nvcc", "-arch=compute_75", "-lineinfo", "-ptx", "src/k.cu", "-o", "k.ptx")
    text = (cli.folder / "k.ptx").read_text()
    (cli.folder / "loose.ptx").write_text(text.replace(".minnctapersm 6", ".minnctapersm 3"))
    assemble(cli, "k.ptx", "tight.cubin")
    assemble(cli, "loose.ptx", "loose.cubin")
    return cli


def assemble(cli, ptx, cubin, arch="sm_80"):
    """Returns the spill stores and loads that ptxas reports of heavy<48>."""
    report = tool(cli, "ptxas", "-v", "-lineinfo", "-arch", arch, ptx, "-o", cubin).stderr
    found = re.search(r"for _Z5heavyILi48\w+\n.*?(\d+) bytes spill stores, (\d+)", report)
    return int(found[1]), int(found[2])


def explain(cli, *arguments):
    [kernel] = cli.json("explain", "--no-peak", *arguments)["kernels"]
    return kernel


def totals(lines):
    return sum(each["stores"] for each in lines), sum(each["loads"] for each in lines)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("arch", ["sm_80", "sm_90"])
def test_spill_lines_add_up_and_know_their_loops_and_callers(built, tmp_path, arch):
    reported = assemble(built, "k.ptx", tmp_path / "k.cubin", arch)
    kernel = explain(built, "heavy<48>", tmp_path / "k.cubin")
    assert (kernel["arch"], kernel["file"], kernel["line"]) == (
        arch, "src/heavy.cuh", line_of("defines heavy"))
    spills = kernel["spills"]
    assert totals(spills) == reported and reported[0] > 0 and kernel["local_arrays"] == []
    in_loop = [each["in_loop"] for each in spills]
    assert in_loop[0] and in_loop == sorted(in_loop, reverse=True)
    for each in spills:
        callers = [caller["line"] for caller in each["inlined_at"]]
        if each["file"] != "src/heavy.cuh":
            assert callers == [line_of("blends"), line_of("mixes")]
        elif each["line"] == line_of("blends"):
            assert callers == [line_of("mixes")] and each["in_loop"]
        elif each["line"] == line_of("drains"):
            assert callers == [] and not each["in_loop"]
    assert any(each["inlined_at"] for each in spills)


def test_an_array_is_no_spill(built):
    kernel = explain(built, "table", "tight.cubin")
    assert kernel["spills"] == []
    assert [(each["line"], each["in_loop"], each["stores"] > 0) for each in kernel["local_arrays"]
            ] == [(line_of("writes"), True, True), (line_of("reads"), False, False)]
    text = built.run("explain", "table", "tight.cubin", "--no-peak").stdout
    assert re.search(r"src/k.cu:\d+: local array: 4 bytes of loads\n +\d+ \| p\[0\] = t\[", text)


def test_the_peak_comes_from_nvdisasm_or_is_said_to_be_missing(built, tmp_path):
    result = built.json("explain", "heavy<48>", "loose.cubin")
    [kernel] = result["kernels"]
    if kernel["peak"] is None:
        assert not shutil.which("nvdisasm") and "needs nvdisasm" in result["notes"][0]
    else:
        assert 48 < kernel["peak"]["registers"] <= kernel["registers"]
        outermost = [kernel["peak"], *kernel["peak"]["inlined_at"]][-1]
        assert line_of("fills") <= outermost["line"] <= line_of("drains")


def test_what_is_new_comes_first_though_lines_have_moved(built, tmp_path):
    assert all(each["new"] for each in
               explain(built, "heavy<48>", "tight.cubin", "--against", "loose.cubin")["spills"])
    text = (built.folder / "k.ptx").read_text()
    header = re.search(r'\.file\s+(\d+) "[^"]*heavy.cuh"', text)[1]
    moved = re.sub(rf"(\.loc\s+{header}|inlined_at {header}) (\d+)",
                   lambda found: f"{found[1]} {int(found[2]) + 20}", text)
    (tmp_path / "moved.ptx").write_text(moved)
    assemble(built, tmp_path / "moved.ptx", tmp_path / "moved.cubin")
    kernel = explain(built, "heavy<48>", "tight.cubin", "--against", tmp_path / "moved.cubin")
    for each in kernel["spills"]:
        assert each["earlier_bytes"] == each["stores"] + each["loads"]


def test_the_launchers_file_is_compiled_again_and_nothing_changes(built):
    before = snapshot(built.folder)
    kernel = explain(built, "heavy<48>", "build")
    assert totals(kernel["spills"]) == (kernel["spill_stores"], kernel["spill_loads"]) != (0, 0)
    assert snapshot(built.folder) == before


def test_a_command_stays_private_and_no_copy_of_its_record_has_it(built, tmp_path):
    assert not any(SECRET.encode() in text for text in snapshot(built.folder).values())
    [saved] = snapshot(Path(built.environment["HOME"]) / ".local/state")
    assert SECRET.encode() in saved.read_bytes() and saved.stat().st_mode & 0o077 == 0

    shutil.copytree(built.folder, tmp_path / "app")
    assert "-lineinfo" in built.run("explain", "heavy<48>", tmp_path / "app/build").stderr
    assert "without PTX" in built.error("tune", "heavy<48>", tmp_path / "app/build")
    other_user = {"HOME": str(tmp_path)}
    assert "-lineinfo" in built.run("explain", "heavy<48>", "build", env=other_user).stderr


def test_a_record_that_is_unpacked_over_the_local_one_has_no_command(cli):
    write(cli, {"k.ptx": ".version 7.0\n.target sm_70\n.address_size 64\n.entry k() { ret; }\n"})
    cli.run("cc", "nvcc", "-arch=sm_80", "-cubin", "k.ptx")
    assert cli.json("tune", "k", ".")["kernels"][0]["block_size_assumed"]
    record = cli.folder / "k.cubin.ptxtrack"
    record.write_bytes(record.read_bytes())
    assert "without PTX" in cli.error("tune", "k", "k.cubin")


def test_tune_confirms_its_suggestion_on_every_instantiation(built):
    before = snapshot(built.folder)
    [kernel] = built.json("tune", "heavy<48>", "build")["kernels"]
    assert snapshot(built.folder) == before
    candidates = {each["min_blocks"]: each for each in kernel["candidates"]}
    assert list(candidates) == [1, 2, 3, 4, 5, 6, 8]
    assert all(each["registers"] * 256 * blocks <= 65536 for blocks, each in candidates.items())
    assert candidates[8]["spill_stores"] > 0 and candidates[8]["estimate"]
    suggestion = kernel["suggestion"]
    assert suggestion["text"] == f"__launch_bounds__(Threads, {suggestion['min_blocks']})"
    assert (suggestion["file"], suggestion["line"]) == (
        "src/heavy.cuh", line_of("defines heavy") - 1)
    assert (suggestion["spill_stores"], suggestion["estimate"]) == (0, False)
    assert suggestion["kernels_checked"] == 3


def test_bounds_that_another_instantiation_rules_out_are_not_suggested(built, tmp_path):
    tool(built, "nvcc", "-arch=sm_80", "-fatbin", "k.ptx", "-o", tmp_path / "k.fatbin")
    (tmp_path / "policy").write_text("[kernel heavy<8>]\nmax_registers = 8\n")
    arguments = ("heavy<48>", tmp_path / "k.fatbin", "--against", "loose.cubin")
    suggestion = built.json("tune", *arguments)["kernels"][0]["suggestion"]
    assert suggestion["estimate"] and suggestion["spill_stores"] == 0
    text = built.run("tune", *arguments, "--policy", tmp_path / "policy").stdout
    assert "is ruled out by heavy<8> on sm_80" in text and "__launch_bounds__" not in text


def test_tune_from_ptx_alone_gives_estimates_and_says_when_nothing_passes(built, tmp_path):
    tool(built, "nvcc", "-arch=sm_80", "-fatbin", "k.ptx", "-o", tmp_path / "k.fatbin")
    (tmp_path / "policy").write_text("[kernel heavy<48>]\nmin_occupancy = 75%\nmax_spills = 0\n")
    text = built.run("tune", "heavy<48>", tmp_path / "k.fatbin",
                     "--policy", tmp_path / "policy").stdout
    assert "PTX (estimate)" in text and " source\n" not in text
    assert "No launch bounds make heavy pass" in text and "waiver" in text


def test_tune_says_when_a_finding_is_not_one_that_bounds_mend(built, tmp_path):
    tool(built, "nvcc", "-arch=sm_80", "-fatbin", "k.ptx", "-o", tmp_path / "k.fatbin")
    (tmp_path / "policy").write_text("max_code_size = 16\n")
    text = built.run("tune", "heavy<8>", tmp_path / "k.fatbin",
                     "--policy", tmp_path / "policy").stdout
    assert "Launch bounds cannot mend the budget finding of heavy" in text
    assert "ptxtrack explain" in text and "less state" not in text


def test_tune_keeps_every_profiled_launch_possible_and_its_advice_passes(cli, repository):
    def build(*flags, bounds="", argument=""):
        write(cli, {"k.cu": f"""
            __global__ void {bounds} sweep(const float *in, float *out, int n{argument}) {{
                float v[4];
                for (int i = 0; i < 4; i++) v[i] = in[threadIdx.x + i * n];
                for (int r = 0; r < n; r++)
                    for (int i = 0; i < 4; i++) v[i] = v[i] * v[(i + 1) % 4] + in[r];
                for (int i = 0; i < 4; i++) out[threadIdx.x + i * n] = v[i];
            }}"""})
        tool(cli, "nvcc", "-arch=sm_90", *flags, "-fatbin", "k.cu", "-o", "k.fatbin")
        repository.commit("Step")

    build()
    shapes = table(("_Z5sweepPKfPfi", 9999, 128, 900), ("_Z5sweepPKfPfi", 9999, 512, 100))
    cli.run("ingest", "--profile", save(cli, shapes), "k.fatbin")
    build("-maxrregcount=64", argument=", int renames")
    cli.run("ingest", "k.fatbin")
    [command] = re.findall(r"ptxtrack (tune .*)", cli.run("check", status=1).stdout)
    [kernel] = cli.json(*shlex.split(command))["kernels"]
    assert kernel["suggestion"]["text"] == "__launch_bounds__(512, 4)"
    assert not kernel["block_size_assumed"]
    given = save(cli, shapes.replace("Pfi", "Pfii"), "given.csv")
    [kernel] = cli.json("tune", "sweep", "k.fatbin", "--profile", given)["kernels"]
    assert {each["max_threads"] for each in kernel["candidates"]} == {512}
    build("-maxrregcount=64", bounds="__launch_bounds__(512, 4)", argument=", int renames")
    assert cli.json("check", "--base", "HEAD~2", "k.fatbin")["verdict"] == "pass"


def test_a_failing_diff_shows_lines_and_commands_that_run(built):
    text = built.run("diff", "loose.cubin", "tight.cubin", status=1).stdout
    assert f"defined at src/heavy.cuh:{line_of('defines heavy')}" in text
    assert re.search(r"spills at src/heavy.cuh:\d+: .* in a loop", text)
    assert "ptxtrack tune" not in text  # it would refuse a cubin, which has no PTX
    [command] = re.findall(r"ptxtrack (explain .*)", text)
    assert "new spill" in built.run(*shlex.split(command)).stdout


@pytest.fixture
def checkout(built, cli, repository):
    """The test's own repository, with the same sources and cubins, which were made elsewhere."""
    write(cli, sources("__launch_bounds__(Threads, 6)"))
    elsewhere = str(built.folder).encode()
    for name in ("loose.cubin", "tight.cubin"):
        code = (built.folder / name).read_bytes()
        gone = b"/gone".ljust(len(elsewhere), b"x")
        (cli.folder / name).write_bytes(code.replace(elsewhere, gone))
    return repository


def store(cli, checkout, *arguments):
    commit = checkout.commit("Step")
    cli.run("ingest", *arguments, "--commit-url", f"{HOME_URL}/commit/{commit}")
    return commit


def count(cli, table):
    with sqlite3.connect(cli.environment["PTXTRACK_DB"]) as database:
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def lines_of(cli, pattern, *flags):
    [series] = cli.json("history", pattern, *flags)["series"]
    return series["lines"]


def test_stored_lines_are_linked_at_their_commit(cli, checkout):
    store(cli, checkout, "loose.cubin")
    commit = store(cli, checkout, "tight.cubin")
    url = f"{HOME_URL}/blob/{commit}/src/heavy.cuh#L{line_of('defines heavy')}"
    assert f"]({url})" in cli.run("check", "--format", "markdown", status=1).stdout
    lines = lines_of(cli, "heavy<48>")
    assert lines["url"] == url and lines["spills"][0]["in_loop"]
    assert all(each["file"] == "src/heavy.cuh" for each in lines["spills"])
    fresh = cli.run("diff", "loose.cubin", "tight.cubin", "--format", "markdown", status=1,
                    env=ON_GITHUB)
    assert f"]({url})" in fresh.stdout
    assert b"blend" not in Path(cli.environment["PTXTRACK_DB"]).read_bytes()


def test_a_stored_check_names_the_input_of_the_variant_that_failed(cli, checkout):
    for tuned in ("loose.cubin", "tight.cubin"):
        checkout.commit("Step")
        cli.run("ingest", "--variant", "tuned", tuned)
        cli.run("ingest", "loose.cubin")
    text = cli.run("check", status=1).stdout
    assert "ptxtrack explain 'heavy<48>' tight.cubin --arch" in text
    [series] = cli.json("history", "heavy<48>", "--variant", "tuned")["series"]
    assert series["commands"]["explain"] and series["commands"]["tune"] is None
    [explained] = cli.json("explain", "heavy<48>", "tight.cubin")["kernels"]
    # A stored line includes what a library's header inlined there.
    in_loops = Counter()
    for each in explained["spills"]:
        own = next(at for at in [each, *each["inlined_at"]] if at["file"].startswith("src/"))
        in_loops[own["line"]] += each["loop_bytes"]
    for stored in lines_of(cli, "heavy<48>", "--variant", "tuned")["spills"]:
        assert stored["loop_bytes"] == in_loops[stored["line"]]

    store(cli, checkout, "--variant", "tuned", cli.folder / "tight.cubin")
    assert cli.json("show", "--variant", "tuned")["build"]["inputs"] is None


def facts(*kernels):
    numbers = "32 0 - 0 0 - 0 0 - - -"
    rows = [f"kernel {name} sm_80 {name}.cu - ptxas - {numbers} lines={name}.cu:{line}\n"
            for name, line in kernels]
    return f"ptxtrack-facts 2\n{{}}\n{''.join(rows)}end {len(rows)}\n"


def test_a_moved_line_changes_no_record_and_lines_follow_builds(cli, repository, tmp_path):
    def ingest(*kernels, flags=()):
        cli.run("ingest", "-", *flags, stdin=facts(*kernels))

    first = repository.commit("One")
    ingest(("a", 1), ("b", 2))
    records = count(cli, "record")
    repository.commit("Two")
    ingest(("a", 5), ("b", 2))
    ingest(("a", 7), ("b", 2))
    assert count(cli, "record") == records and lines_of(cli, "a")["line"] == 7
    repository.commit("Three")
    ingest(("a", 9), flags=["--partial"])
    assert (lines_of(cli, "a")["line"], lines_of(cli, "b")["line"]) == (9, 2)

    cli.run("export", tmp_path / "all.jsonl")
    cli.run("import", tmp_path / "all.jsonl", "--db", tmp_path / "copy.db")
    assert lines_of(cli, "b", "--db", tmp_path / "copy.db")["line"] == 2
    cli.run("delete", "--commit", first)
    assert count(cli, "line_group") == 3 and lines_of(cli, "b")["line"] == 2


@pytest.mark.parametrize("field",
                         ["", "a.cu", "a.cu:0", "a.cu:1,a.cu:2", "%zz:1", "a:1" + ",a:1:1:1:1" * 4])
def test_damaged_lines_are_refused(cli, field):
    damaged = facts(("a", 1)).replace("=a.cu:1", "=" + field)
    assert "damaged row" in cli.error("parse", "-", stdin=damaged)


def alerts(result):
    found = {}
    for each in json.loads(result.stdout)["runs"][0]["results"]:
        place = each["locations"][0]["physicalLocation"]
        found[each["ruleId"]] = (place["artifactLocation"]["uri"], place["region"]["startLine"],
                                 each["partialFingerprints"]["primaryLocationLineHash"])
    return found


def test_sarif_has_real_lines_and_keeps_open_regressions_on_the_default_branch(cli, checkout):
    sarif = ("check", "--format", "sarif")
    store(cli, checkout, "loose.cubin")
    store(cli, checkout, "tight.cubin")
    first = alerts(cli.run(*sarif, status=1))
    assert first["spills"][0] == "src/heavy.cuh" and first["spills"][1] > 1
    store(cli, checkout, "tight.cubin")
    assert alerts(cli.run(*sarif)) == first
    checkout.git("switch", "--create", "feature")
    store(cli, checkout, "tight.cubin")
    assert alerts(cli.run(*sarif)) == {}
    checkout.git("switch", "main")
    (cli.folder / "other").write_text("")
    store(cli, checkout, "loose.cubin")
    assert "spills" not in alerts(cli.run(*sarif, status=None))


def test_sarif_finds_a_kernel_by_name_and_has_one_alert_for_its_instantiations(cli, repository):
    write(cli, sources(""))
    repository.commit("Sources")
    for name, registers in (("old.log", 32), ("new.log", 64)):
        write(cli, {name: "".join(kernel_log(f"_Z5heavyILi{n}EEvPfi", registers) for n in (8, 48))})
    result = cli.run("diff", "old.log", "new.log", "--format", "sarif", status=1)
    assert alerts(result)["occupancy"][:2] == ("src/heavy.cuh", line_of("defines heavy"))
    [alert] = json.loads(result.stdout)["runs"][0]["results"]
    assert "heavy<8>" in alert["message"]["text"] and "heavy<48>" in alert["message"]["text"]


def test_damage_in_a_line_table_never_changes_the_numbers(built, tmp_path):
    code = (built.folder / "tight.cubin").read_bytes()
    table = code.index(b"heavy.cuh")
    generator = random.Random(1)
    for _ in range(10):
        damaged = bytearray(code)
        for _ in range(8):
            damaged[table + generator.randrange(600)] = generator.randrange(256)
        (tmp_path / "k.cubin").write_bytes(damaged)
        result = built.run("explain", "heavy<48>", tmp_path / "k.cubin", "--no-peak",
                           "--format", "json")
        [kernel] = json.loads(result.stdout)["kernels"]
        assert totals(kernel["spills"]) == (kernel["spill_stores"], kernel["spill_loads"])


def test_triton_kernels_point_at_python_lines(cli, corpus):
    kernels = cli.json("explain", "*", corpus / "triton", "--no-peak")["kernels"]
    assert {(each["name"], each["file"], each["line"]) for each in kernels} == {
        ("tile_matmul", "/src/app/mm.py", 3), ("row_scale", "/src/app/mm.py", 10)}
