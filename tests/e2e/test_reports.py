"""A comparison in each format. Names stay text in all of them."""
import csv
import io
import json
import re
from xml.etree import ElementTree

import pytest

from diffing import in_file, write_inputs
from harness import kernel_log as k

NAMES = ["k<a|b>", "tick`s``", "=SUM(1)", "<img&x>", "a](b){0}", "::error::x"]


def report(cli, form, old, new, *flags, status=1, policy=None):
    inputs = write_inputs(cli, old, new, policy)
    return cli.run("diff", "--format", form, *flags, *inputs, status=status).stdout


@pytest.fixture
def awkward(cli):
    """A report in which every awkward name gets `registers` in place of 32."""

    def render(form, registers=64):
        old, new = ("".join(k(name, count) for name in NAMES) for count in (32, registers))
        return report(cli, form, old, in_file("my dir/a.cu", new), status=int(registers > 32))

    names = [each["name"] for each in json.loads(render("json"))["changes"]]
    assert len(set(names)) == len(NAMES)
    return render, names


def test_the_terminal_report_groups_and_ends_with_the_verdict(cli):
    old = k("k<1>()", 40) + k("j", 20) + k("gone", 8)
    assert report(cli, "text", old, k("k<1, 2>()", 69) + k("j", 22)) == (
        "The code was not seen in both builds, so only figures were compared\n\n"
        "FAIL  k on sm_80\n"
        "  fail  k<1, 2>  (was k<1>, matched by template)\n"
        "        40 -> 69 registers: occupancy 75% -> 44% on sm_80; 40 would keep 75% "
        "(best block size)\n\n"
        "pass  j on sm_80: 20 -> 22 registers\n"
        "pass  gone on sm_80: removed\n\n"
        "To see the lines, and to try launch bounds:\n\n"
        "  ptxtrack explain 'k<1, 2>' . --arch sm_80 --against old.log\n"
        "  ptxtrack tune 'k<1, 2>' . --against old.log\n\n"
        "To time both builds on a GPU: ptxtrack measure 'OLD COMMAND' 'NEW COMMAND'\n\n"
        "If this is meant, add to .ptxtrack:\n\n"
        "[waiver k<1, 2>]\narch = sm_80\nmin_occupancy = 43.75%\n"
        "reason = TODO: say why this is acceptable\n\n"
        "FAIL  1 kernel fails (2 changed, 0 added, 1 removed, 0 unchanged)\n"
    )


def test_all_lists_what_the_terminal_report_leaves_out(cli):
    old, new = ("".join(k(f"k{i}", count) for i in range(30)) for count in (20, 22))
    assert "and 20 more" in report(cli, "text", old, new, status=0)
    assert report(cli, "text", old, new, "--all", status=0).count("20 -> 22") == 30


def test_no_line_of_a_report_is_a_command_to_ci_or_the_terminal(cli, awkward):
    assert not re.search(r"^\s*::", awkward[0]("text"), re.MULTILINE)
    policy = "[waiver k]\nmax_registers = 64\nreason = \x1b[2Jgone\n"
    assert "\x1b" not in report(cli, "text", k("k", 32), k("k", 64), status=0, policy=policy)


@pytest.mark.parametrize("registers", [30, 64])
def test_markdown_has_no_markup_from_names(awkward, registers):
    text = awkward[0]("markdown", registers)
    assert text.startswith("### ")
    prose = re.sub(r"(?<![`\\])(`+)(?!`).*?(?<!`)\1(?!`)", "", text, flags=re.DOTALL)
    assert set(re.findall(r"<[^>]*>", prose)) <= {
        "<details>", "</details>", "<summary>", "</summary>"
    }
    assert not re.search(r"(?<!\\)[`\[]", prose)
    rows = [line for line in text.splitlines() if line.startswith("|")]
    assert len(rows) == (len(NAMES) + 2 if registers < 32 else 0)
    assert all(len(re.findall(r"(?<!\\)\|", row)) == 6 for row in rows)


def test_markdown_always_fits_a_comment(cli):
    def build(registers):
        logs = (k(f"k{i}_{'&' * 300}", registers, spills=registers) for i in range(2000))
        return in_file("&" * 200 + ".cu", *logs)

    policy = "".join(f"[kernel unused{i}{'<' * 500}]\n" for i in range(200))
    text = report(cli, "markdown", build(32), build(64), policy=policy)
    assert 40000 < len(text.encode()) < 65536
    assert "2000 kernels fail" in text.splitlines()[0] and "more are left out" in text
    assert text.count("<details>") == text.count("</details>") == 2


def test_csv_keeps_names_and_runs_no_formula(awkward):
    render, names = awkward
    rows = list(csv.DictReader(io.StringIO(render("csv"))))
    assert [row["name"] for row in rows] == [re.sub("^=", "'=", name) for name in names]
    assert {(row["before_registers"], row["after_occupancy"]) for row in rows} == {("32", "0.5")}


def test_junit_has_a_failing_case_for_each_failure(awkward):
    render, names = awkward
    suite = ElementTree.fromstring(render("junit")).find("testsuite")
    failing = [case.get("name") for case in suite if case.find("failure") is not None]
    assert failing == [f"{name} on sm_80" for name in names]
    assert (int(suite.get("tests")), int(suite.get("failures"))) == (len(suite), len(names))


def test_junit_fails_with_the_build_and_is_never_empty(cli):
    log = k("k", 32)
    assert ElementTree.fromstring(report(cli, "junit", log, log, status=0)).get("tests") == "1"
    broken = report(cli, "junit", log, log + "ptxas fatal   : Ptx assembly aborted due to errors\n")
    assert int(ElementTree.fromstring(broken).get("failures")) > 0


def test_sarif_has_what_code_scanning_requires(cli, awkward):
    sarif = json.loads(awkward[0]("sarif"))
    [run] = sarif["runs"]
    assert sarif["version"] == "2.1.0" and len(run["results"]) == len(NAMES)
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    for result in run["results"]:
        assert rules[result["ruleId"]]["help"]["text"] and result["level"] == "error"
        place = result["locations"][0]["physicalLocation"]
        assert place["artifactLocation"]["uri"] == "my%20dir/a.cu"
        assert place["region"]["startLine"] == 1
        assert "](" not in result["message"]["text"]
    assert len({str(result["partialFingerprints"]) for result in run["results"]}) == len(NAMES)

    [result] = json.loads(report(cli, "sarif", k("k", 32), k("k", 64)))["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == ".ptxtrack"


def test_markdown_names_the_baseline_and_links_to_the_dashboard(cli, daemon):
    place = {"branch": "fix/(a)"}
    daemon.call("POST", "projects/app/builds", k("k", 32), commit="one", **place)
    daemon.call("POST", "projects/app/builds", k("k", 64), commit="two", parent="one", **place)
    flags = ("--server", daemon.url, "--project", "app", "--commit", "two")
    text = cli.run("check", *flags, "--format", "markdown", status=1).stdout
    key = cli.json("check", *flags, status=1)["changes"][0]["key"]
    assert "Build two on fix/(a) against one on fix/(a): " in text
    assert re.findall(r"\]\((.*?)\)", text) == [
        f"{daemon.url}/#/p/app/compare?commit=two&variant=default&base=one&base_variant=default",
        f"{daemon.url}/#/p/app/kernel/{key}?variant=default&branch=fix%2F%28a%29",
    ]
