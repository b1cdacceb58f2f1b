"""What comparisons say of kernels' code, in every format and from every store."""
import random
import shutil
import sqlite3
import xml.etree.ElementTree as ElementTree
from contextlib import closing

import pytest

from builds import log_of
from coded import facts, row
from cuda import needs, tool, write
from diffing import diff, write_inputs

OLD = facts(row("same", 1), row("edited", 2, source="a.cu"), row("gone", 3, source="gone.cu"),
            row("edited", 4, arch="sm_90", source="a.cu"), row("same", 5, arch="sm_90"))
NEW = facts(row("same", 1), row("edited", 12, source="a.cu"), row("fresh", 13, source="b.cu"),
            row("edited", 14, arch="sm_90", source="a.cu"), row("same", 5, arch="sm_90"))


def code_counts(comparison):
    return [comparison["summary"][f"{kind}_code"] for kind in ("same", "changed", "unknown")]


def test_new_code_with_equal_figures_is_a_change(cli, project):
    project.ingest_line(OLD, NEW)
    for comparison in (diff(cli, OLD, NEW), project.check("c2")):
        assert comparison["verdict"] == "pass"
        assert code_counts(comparison) == [2, 2, 0]
        assert (comparison["summary"]["changed"], comparison["summary"]["unchanged"]) == (2, 2)
        assert {(each["name"], each["status"], each["code"]) for each in comparison["changes"]} == {
            ("edited", "changed", "changed"), ("fresh", "added", "changed"),
            ("gone", "removed", "changed")}
    for form in ("text", "markdown", "junit"):
        report = project.text("check", "--commit", "c2", "--format", form)
        assert "2 kernels have the same code, 2 new code; nothing was timed" in report
        assert "new code, with the same figures" in report


def test_lists_name_what_to_benchmark_once(cli, project):
    project.ingest_line(OLD, NEW)
    inputs = write_inputs(cli, OLD, NEW)
    for form, expected in (("kernels", ["edited", "fresh"]), ("sources", ["a.cu", "b.cu"])):
        assert sorted(cli.run("diff", "--format", form, *inputs).stdout.split()) == expected
        assert sorted(project.text("check", "--commit", "c2", "--format", form).split()) == expected
        assert cli.run("diff", "--format", form, "new.log", "new.log").stdout == ""


def test_code_that_was_not_seen_is_listed_and_said_once(cli, project):
    log = log_of(first=32, second=32)
    project.ingest_line(log, log)
    for flags in (["--commit", "c2"], ["--commit", "c1", "--allow-first"]):
        listed = project.text("check", *flags, "--format", "kernels")
        assert sorted(listed.split()) == ["first", "second"]
    assert project.check("c2")["changes"] == []
    assert project.text("check", "--commit", "c2").count("code was not seen") == 1
    assert "incomplete" in cli.run("diff", "--format", "sources",
                                   *write_inputs(cli, log, log)).stderr


def test_the_first_fingerprints_after_an_upgrade_change_nothing(project):
    def build(has_code):
        return facts(*(row(f"k{n}", n if has_code else None) for n in range(80)))

    project.ingest_line(build(False), build(True), build(True))
    first, second = project.check("c2"), project.check("c3")
    assert (first["verdict"], first["changes"], code_counts(first)) == ("pass", [], [0, 0, 80])
    assert "by_architecture" not in first
    assert code_counts(second) == [80, 0, 0]


@pytest.mark.parametrize("before, after, cause", [
    ({}, {"flags": ["debug"]}, "2 kernels are now compiled with -G"),
    ({"flags": ["fast_math"]}, {}, "2 kernels are no longer compiled with fast math"),
    ({}, {"flags": ["relocatable"]}, "2 kernels are now compiled with -rdc"),
    ({}, {"max_registers": 32}, "2 kernels are now compiled with -maxrregcount=32"),
    ({"max_registers": 64}, {}, "2 kernels are no longer compiled with -maxrregcount=64"),
    ({"max_registers": 64}, {"max_registers": 40}, "with -maxrregcount=40 in place of 64"),
])
def test_a_changed_flag_is_named_first_and_once(cli, before, after, cause):
    inputs = write_inputs(cli, facts(row("a", 1, **before), row("b", 2, **before), row("c", 3)),
                          facts(row("a", 4, **after), row("b", 5, **after), row("c", 3)))
    text = cli.run("diff", *inputs).stdout
    assert cause in text.splitlines()[0] and text.count(cause) == 1
    assert cause in cli.run("diff", "--format", "markdown", *inputs).stdout
    suite = ElementTree.fromstring(cli.run("diff", "--format", "junit", *inputs).stdout)
    assert cause in suite.find(".//system-out").text


def release(is_later):
    kept = [row(f"k{n}", n) for n in range(5)]
    moved = [row("worse", 10 + is_later, registers=128 if is_later else 32, size=256 << is_later),
             row("better", 20 + is_later, registers=32 if is_later else 128)]
    old = [row(f"k{n}", n, arch="sm_70") for n in range(60)]
    return facts(*kept, *moved, *([] if is_later else old))


def test_a_large_comparison_is_summed_up_by_architecture(cli, project):
    project.ingest_line(release(False), release(True))
    compared = diff(cli, release(False), release(True))
    assert compared["by_architecture"] == project.check("c2")["by_architecture"] == [
        {"arch": "sm_70", "better": 0, "worse": 0, "same": 0, "added": 0, "removed": 60,
         "same_code": 0, "code_size_before": 60 * 256, "code_size_after": 0},
        {"arch": "sm_80", "better": 1, "worse": 1, "same": 5, "added": 0, "removed": 0,
         "same_code": 5, "code_size_before": 7 * 256, "code_size_after": 8 * 256}]
    assert [each["family"] for each in compared["moved_templates"]] == ["worse", "better"]
    text = cli.run("diff", "old.log", "new.log", status=1).stdout
    assert "0 removed, 60 of dropped architectures" in text and "k17" not in text
    assert "sm_80 1 1 5 0 0 1.8 kB -> 2.0 kB, +14.3%" in " ".join(text.split())
    assert "| sm_80 | 1 | 1 | 5 | 0 | 0 |" in cli.run("diff", "--format", "markdown", "old.log",
                                                      "new.log", status=1).stdout


def test_a_small_one_is_summed_up_on_request(project):
    project.ingest_line(OLD, NEW)
    assert "by_architecture" not in project.check("c2")
    assert [each["same"] for each in project.check("c2", "--summary")["by_architecture"]] == [2, 2]


def test_an_architecture_that_is_asked_for_and_gone_fails(cli):
    both = facts(row("k", 1), row("k", 2, arch="sm_70"))
    assert diff(cli, both, facts(row("k", 1)))["verdict"] == "pass"
    assert diff(cli, both, facts(row("k", 1)), "--arch", "sm_70,sm_80")["verdict"] == "fail"
    assert "no kernel for sm_70" in cli.error("diff", "--arch", "sm_70", "old.log", "new.log")


@needs("nvcc")
def test_someone_elses_library_gets_no_waiver_and_no_tune(cli, repository):
    source = """__global__ void fold(float *p, int n) {
        volatile float v[SIZE]; for (int i = 0; i < SIZE; i++) v[i] = p[i]; p[0] = v[n]; }"""
    write(cli, {"vendor/fold.cu": source})
    for name, size in (("old", 2), ("new", 200)):
        tool(cli, "nvcc", "-lib", "-arch=sm_80", f"-DSIZE={size}", "vendor/fold.cu", "-o",
             f"{name}.a")
    repository.commit("Add the source")
    own = cli.run("diff", "old.a", "new.a", status=1).stdout
    assert "ptxtrack tune" in own and "If this is meant" in own and "ptxtrack measure" in own
    shutil.rmtree(cli.folder / "vendor")
    repository.commit("Remove it")
    foreign = cli.run("diff", "old.a", "new.a", status=1).stdout
    assert "ptxtrack tune" not in foreign and "If this is meant" not in foreign


def test_a_bare_cubin_gets_no_tune(cli):
    write(cli, {"old.cubin": facts(row("k", 1)), "new.cubin": facts(row("k", 2, registers=128))})
    report = cli.run("diff", "old.cubin", "new.cubin", status=1).stdout
    assert "ptxtrack explain k new.cubin" in report and "ptxtrack tune" not in report


def test_stored_code_reads_back_through_any_changes(cli, project):
    """Rows share figures and hold their counts as patches, and builds are deleted among them."""
    choose = random.Random(3)
    kernels = {(f"k{n}", arch): {"fingerprint": n, "counts": [200] * 10}
               for n in range(6) for arch in ("sm_80", "sm_90")}
    expected = {}
    for build in range(1, 13):
        for kernel in choose.sample(list(kernels.values()), 6):
            kernel["fingerprint"] = choose.choice([None] + [choose.getrandbits(64)] * 5)
            kernel["counts"] = [choose.choice([count, count, 0, choose.getrandbits(20)])
                                for count in kernel["counts"]]
            kernel["flags"] = choose.choice([[], [], [], ["debug"]])
            kernel["spills"] = choose.choice([0, 0, 0, 8])
        rows = [row(name, arch=arch, **kernel) for (name, arch), kernel in kernels.items()]
        project.ingest(f"c{build}", facts(*rows), parent=f"c{choose.randrange(build)}")
        expected[f"c{build}"] = {
            key: (None, None, 2 * each.get("spills", 0)) if each["fingerprint"] is None
            else (f"{each['fingerprint']:016x}", each["counts"], 2 * each.get("spills", 0))
            for key, each in kernels.items()}
    for commit in ("c1", "c5", "c12"):
        project.text("delete", "--commit", commit)
        del expected[commit]
    for commit, wanted in expected.items():
        assert {(each["name"], each["arch"]): (
            each["fingerprint"], each["instructions"] and list(each["instructions"].values()),
            each["spills"]) for each in project.json("show", "--commit", commit)["kernels"]
        } == wanted
    with closing(sqlite3.connect(cli.environment["PTXTRACK_DB"])) as database:
        viewed = database.execute("SELECT name, arch, fingerprint FROM kernel_usage"
                                  " WHERE commit_sha = 'c11'").fetchall()
        assert {(name, arch): code for name, arch, code in viewed} == {
            key: each[0] for key, each in expected["c11"].items()}
        assert database.execute("SELECT count(*) FROM record WHERE code_patch NOTNULL"
                                ).fetchone()[0] > 0
        assert database.execute("SELECT count(*) FROM figures WHERE id NOT IN"
                                " (SELECT id FROM record)").fetchone() == (0,)


def test_damaged_code_in_a_facts_file_is_refused(cli):
    for code in ("", "AAAA", "AAAAAAAAAAH/", "AAAAAAAAAAEVAQEB"):
        text = facts(row("k", None).replace("\n", f" code={code}\n"))
        assert "damaged row" in cli.error("parse", "-", stdin=text)
