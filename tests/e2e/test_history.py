"""history, blame, regressions and triage."""
import csv
import io

import pytest

from builds import building, log_of
from harness import kernel_log
from profiles import profile_text

SERIALIZED = (
    "ptxas info    : (C7510) Potential Performance Loss: wgmma.mma_async instructions are "
    "serialized due to wgmma pipeline crossing function boundary at a function call in the "
    "function '{}'\n"
)


def test_history_follows_new_parameters_and_template_arguments(project):
    project.ingest_line(
        kernel_log("_Z1kILi1EEvv", 20),
        kernel_log("_Z1kILi1EEvi", 22),
        kernel_log("_Z1kILi1ELb0EEvi", 24) + kernel_log("_Z1kILi1ELb1EEvi", 26),
    )
    shared = [("c1", 20), ("c2", 22)]
    assert project.trend("k") == [shared + [("c3", 24)], shared + [("c3", 26)]]
    assert project.trend("k<1>") == project.trend("k")
    assert project.trend("k<1, true>") == [shared + [("c3", 26)]]
    points = project.json("history", "k<1, true>")["series"][0]["points"]
    assert [p.get("renamed", {}).get("tier") for p in points] == [None, "parameters", "template"]


def test_an_alias_joins_the_past_too(project, cli):
    project.ingest_line(log_of(old=20), log_of(new=22))
    assert project.trend("new") == [[("c2", 22)]]
    (cli.folder / ".ptxtrack").write_text("[aliases]\nold -> new\n")
    project.ingest("c3", log_of(new=24), parent="c2")
    assert project.trend("old") == project.trend("new") == [[("c1", 20), ("c2", 22), ("c3", 24)]]


def test_static_kernels_of_two_files_have_a_line_each(project):
    project.ingest_line(
        *(building("x.cu") + log_of(k=n) + building("y.cu") + log_of(k=50 - n) for n in (20, 30))
    )
    assert project.trend("k", "--source", "x.cu") == [[("c1", 20), ("c2", 30)]]
    assert project.trend("k", "--source", "y.cu") == [[("c1", 30), ("c2", 20)]]


def test_a_kernel_that_comes_back_resumes_its_line(project):
    project.ingest_line(log_of(a=20, b=8), log_of(b=8), log_of(a=24, b=8))
    assert project.trend("a") == [[("c1", 20), ("c3", 24)]]
    assert project.trend("b", "--limit", 2) == [[("c2", 8), ("c3", 8)]]


def test_a_question_without_an_answer_says_why(project):
    project.ingest("c1", log_of(a=20))
    assert "no kernel matches 'zzz'" in project.error("history", "zzz")
    assert "only for: sm_80" in project.error("history", "--arch", "sm_90", "a")
    assert "branches: main" in project.error("history", "--branch", "mian", "a")
    assert "GTX 9999" in project.error("history", "--gpu", "GTX 9999", "a")
    assert "must be one of" in project.error("show", "--sort", "speed")


def test_tables_fit_the_terminal_and_history_has_sparklines(project):
    name = "a_rather_long_kernel_name_" * 6
    project.ingest_line(log_of(**{name: 20}), log_of(**{name: 64}), log_of(**{name: 40}))
    shown = project.text("show", env={"COLUMNS": "70"})
    assert max(map(len, shown.splitlines())) <= 70 and "…" in shown
    assert "▁█▄  20 -> 40" in project.text("history", "a_rather")


def test_names_stay_text_in_csv_and_on_the_terminal(project):
    project.ingest("c1", kernel_log("=cmd|calc", 20), "--subject", "\x1b[2Jwipe")
    for command in (["show"], ["history", "*"]):
        rows = list(csv.DictReader(io.StringIO(project.text(*command, "--format", "csv"))))
        assert [(row["name"], row["registers"]) for row in rows] == [("'=cmd|calc", "20")]
    assert "\x1b" not in project.text("builds") + project.text("show")


def test_show_sorts_filters_and_groups(project):
    project.ingest(
        "c1",
        kernel_log("_Z1kILi2EEvv", 40)
        + kernel_log("_Z1kILi10EEvv", 200, stack=8, spills=8)
        + kernel_log("_Z5otherv", 64, arch="sm_90"),
    )
    assert list(project.registers("c1")) == ["k<2>", "k<10>", "other"]
    assert list(project.registers("c1", "--sort", "registers")) == ["k<10>", "other", "k<2>"]
    assert list(project.registers("c1", "--sort", "occupancy", "--limit", 1)) == ["k<10>"]
    assert list(project.registers("c1", "--only", "spilling")) == ["k<10>"]
    assert list(project.registers("c1", "--arch", "sm_90")) == ["other"]
    assert list(project.registers("c1", "OTH")) == ["other"]
    groups = project.json("show", "--group", "family")["groups"]
    assert [(g["group"], g["kernel_count"], g["max_registers"]) for g in groups] == [
        ("k", 2, 200),
        ("other", 1, 64),
    ]


def test_blame_gives_the_commit_or_the_honest_range(project, repository):
    def build(subject, **registers):
        commit = repository.commit(subject)
        project.json("ingest", "-", stdin=log_of(**registers))
        return commit

    build("start", exact=32, ranged=32, fine=20)
    culprit = build("unroll more", exact=128, ranged=32, fine=22)
    unbuilt = repository.commit("not built")
    last = build("built", exact=128, ranged=128, fine=22)

    (exact,) = project.json("blame", "exact")["culprits"]
    assert (exact["suspects"], exact["untested_commits"]) == ([culprit], 0)
    assert "unroll more" in project.text("blame", "exact")
    (ranged,) = project.json("blame", "ranged")["culprits"]
    assert (ranged["suspects"], ranged["last_good"]["commit"]) == ([last, unbuilt], culprit)
    assert "ptxtrack bisect" in project.text("blame", "ranged")
    assert "No rule was broken" in project.text("blame", "fine")


def test_a_regression_is_fixed_only_when_all_of_it_is_undone(project):
    project.ingest_line(log_of(a=32), log_of(a=128), log_of(a=64))
    assert project.regressions() == [("a", "c2", "open")]
    project.ingest("c4", kernel_log("_Z1ai", 64), parent="c3")
    assert project.regressions() == [("a", "c2", "open")]
    project.ingest("c5", kernel_log("_Z1ai", 31), parent="c4")
    (fixed,) = project.json("regressions")["regressions"]
    assert (fixed["status"], fixed["fixed"]["commit"]) == ("fixed", "c5")
    project.json("delete", "--commit", "c5")
    assert project.regressions() == [("a", "c2", "open")]


def statuses(project):
    """By commit, where `regressions`, `blame` and `history` must agree."""
    listed, blamed, charted = (
        {each["introduced"]["commit"]: each["status"] for each in rows}
        for rows in (project.json("regressions")["regressions"],
                     project.json("blame", "k")["culprits"],
                     project.json("history", "k")["series"][0]["regressions"]))
    assert listed == blamed == charted
    return listed


@pytest.mark.parametrize("cost", [{"stack": 512}, {"stack": 96, "spills": 96}, {"smem": 45000}])
def test_a_regression_is_fixed_though_a_later_one_lasts(project, cli, cost):
    (cli.folder / ".ptxtrack").write_text("block_size = 256\n")
    project.ingest_line(log_of(k=32), log_of(k=64), kernel_log("_Z1kv", 64, **cost))
    assert statuses(project) == {"c2": "open", "c3": "open"}
    first = project.json("regressions")["regressions"][1]
    assert [each["rule"] for each in first["findings"]] == ["occupancy"]
    assert "32 -> 64 registers" in first["advice"]
    project.ingest("c4", kernel_log("_Z1kv", 32, **cost), parent="c3")
    assert statuses(project) == {"c2": "fixed", "c3": "open"}


@pytest.mark.parametrize("registers, smem", [(32, 80000), (255, 0)])
def test_a_regression_lasts_where_its_cost_only_takes_another_form(project, cli, registers, smem):
    (cli.folder / ".ptxtrack").write_text("block_size = 512\n")
    project.ingest_line(log_of(k=32), log_of(k=128), kernel_log("_Z1kv", registers, smem=smem))
    assert statuses(project)["c2"] == "open"


def test_each_budget_has_its_own_regression(project, cli):
    (cli.folder / ".ptxtrack").write_text("max_registers = 20\nmax_smem = 100\n")
    project.ingest_line(log_of(k=20), log_of(k=24), kernel_log("_Z1kv", 24, smem=128),
                        kernel_log("_Z1kv", 20, smem=128))
    assert statuses(project) == {"c2": "fixed", "c3": "open"}


def test_a_budget_that_broke_with_a_rule_stays_with_that_commit(project, cli):
    (cli.folder / ".ptxtrack").write_text("max_registers = 20\n")
    project.ingest_line(log_of(k=20), log_of(k=64), log_of(k=62), log_of(k=24))
    assert statuses(project) == {"c2": "open"}


def test_blame_holds_a_kernel_to_the_relative_that_it_was_judged_against(project):
    def blamed():
        return [(each["introduced"]["commit"], each["status"], each["before"]["registers"])
                for each in project.json("blame", "k<2>")["culprits"]]

    first, second = "_Z1kILi1EEvPf", "_Z1kILi2EEvPf"
    project.ingest_line(kernel_log(first, 32), kernel_log(second, 64), kernel_log(second, 128))
    assert blamed() == [("c3", "open", 64), ("c2", "open", 32)]
    project.ingest("c4", kernel_log(second, 32), parent="c3")
    assert blamed() == [("c3", "fixed", 64), ("c2", "fixed", 32)]


def test_accepting_takes_a_note_and_can_be_undone(project):
    project.ingest_line(log_of(a=32, b=32), log_of(a=128, b=128))
    ids = {each["name"]: each["id"] for each in project.json("regressions")["regressions"]}
    assert "needs a note" in project.error("accept", ids["a"])
    assert "no regression" in project.error("accept", "--note", "why", "2-00000000")
    project.json("accept", "--note", "faster anyway", ids["a"])
    (accepted,) = project.json("regressions", "--status", "accepted")["regressions"]
    assert (accepted["name"], accepted["note"]) == ("a", "faster anyway")
    assert project.regressions("--status", "open") == [("b", "c2", "open")]
    project.json("accept", "--reopen", ids["a"])
    counts = project.json("regressions")["counts"]
    assert counts == {"open": 2, "accepted": 0, "fixed": 0, "removed": 0}


def test_a_note_stays_when_a_late_build_moves_the_regression(project):
    project.ingest("c1", log_of(a=32))
    project.ingest("c3", log_of(a=128), parent="c2")
    project.json("accept", "--note", "meant", project.json("regressions")["regressions"][0]["id"])
    project.ingest("c2", log_of(a=128), parent="c1")
    assert project.regressions() == [("a", "c2", "accepted")]
    project.ingest("c4", log_of(a=255), parent="c3")
    assert project.regressions() == [("a", "c4", "open"), ("a", "c2", "accepted")]


def test_regressions_of_a_branch_or_a_period(project):
    project.ingest("c1", log_of(a=32, b=32), "--time", "2025-01-01")
    project.ingest("c2", log_of(a=64, b=32), "--time", "2025-02-01T12:00:00Z", parent="c1")
    project.ingest("t1", log_of(a=64, b=64), "--time", "2025-03-01", parent="c2", branch="topic")
    assert project.regressions("--branch", "topic") == [("b", "t1", "open")]
    assert project.regressions("--until", "2025-02-01") == [("a", "c2", "open")]
    assert project.regressions("--since", "2025-02-02") == []


def test_a_corrected_block_size_corrects_the_past(project, cli):
    project.ingest_line(log_of(a=32), log_of(a=64))
    assert project.regressions() == [("a", "c2", "open")]
    (cli.folder / ".ptxtrack").write_text("[kernel a]\nblock_size = 32\n")
    project.ingest("c3", log_of(a=64), parent="c2")
    assert project.regressions() == []


def test_an_exceeded_budget_is_one_regression_until_it_is_met(project, cli):
    (cli.folder / ".ptxtrack").write_text("[kernel a]\nmax_registers = 20\n")
    project.ingest_line(log_of(a=20), log_of(a=22), log_of(a=24))
    (regression,) = project.json("regressions")["regressions"]
    assert (regression["rule"], regression["status"]) == ("budget", "open")
    project.ingest("c4", log_of(a=18), parent="c3")
    assert project.regressions() == [("a", "c2", "fixed")]


def test_a_performance_diagnostic_is_a_regression_until_it_goes(project):
    project.ingest_line(
        log_of(a=32),
        SERIALIZED.format("_Z1av") + log_of(a=32),
        SERIALIZED.format("_Z1ai") + kernel_log("_Z1ai", 32),
    )
    (regression,) = project.json("regressions")["regressions"]
    assert (regression["rule"], regression["status"]) == ("diagnostic", "open")
    assert "C7510" in regression["message"]
    project.ingest("c4", kernel_log("_Z1ai", 32), parent="c3")
    assert project.regressions() == [("a", "c2", "fixed")]


def test_the_ggml_builds_posted_as_raw_logs(corpus, daemon, cli):
    folder = corpus / "ggml"
    commits = [line.split("\t") for line in (folder / "commits.tsv").read_text().splitlines()]
    logs = [next(folder.glob(f"{number}-*.log")) for number, _, _ in commits]
    for (_, commit, _), log in zip(commits, logs):
        daemon.call("POST", "projects/ggml/builds", log.read_bytes(), commit=commit, branch="main")

    def ask(command, *arguments):
        flags = ("--server", daemon.url, "--project", "ggml")
        return cli.json(command, *flags, *arguments, status=None)

    for (_, commit, _), old, new in zip(commits[1:], logs, logs[1:]):
        stored, direct = ask("check", "--commit", commit), cli.json("diff", old, new, status=None)
        assert (stored["verdict"], stored["changes"]) == (direct["verdict"], direct["changes"])

    norm = ask("history", "--arch", "sm_80", "rms_norm_f32<1024, true, false>")["series"]
    assert [[p["registers"] for p in series["points"]] for series in norm] == [
        [29, 29, 31] + [32] * 10 + [36] * 5
    ]
    combine = ask("history", "--arch", "sm_80", "flash_attn_combine_results<128>")["series"]
    assert [[p["registers"] for p in series["points"]] for series in combine] == 2 * [
        [26] * 4 + [36] * 2 + [40] * 3 + [69] * 6
    ]
    blamed = ask("blame", "rms_norm_f32")["culprits"][0]
    assert blamed["introduced"]["commit"] == commits[13][1]


def test_a_new_architecture_fails_only_for_spills_that_are_new_to_a_kernel(project, cli):
    def log(arch, **spills):
        return "".join(kernel_log(name, 64, arch, 0, size, size) for name, size in spills.items())

    old = log("sm_80", spilled=16, clean=0)
    new = old + log("sm_90", spilled=24, clean=8)
    project.ingest_line(old, new)
    (cli.folder / "old.log").write_text(old)
    for verdict in (project.check("c2"), cli.json("diff", "old.log", "-", stdin=new, status=1)):
        severities = {change["name"]: change["severity"] for change in verdict["changes"]}
        assert severities == {"clean": "fail", "spilled": "warn"}
    assert project.regressions() == [("clean", "c2", "open")]


def test_a_kernel_that_returns_is_judged_against_its_last_sighting(project):
    project.ingest_line(log_of(a=32, b=8), log_of(b=8), log_of(b=9))
    returned = kernel_log("_Z1ai", 200) + log_of(b=9)
    fresh = project.check("c4", "--parent", "c3", "-", stdin=returned)
    project.ingest("c4", returned, parent="c3")
    for check in (fresh, project.check("c4")):
        (change,) = check["changes"]
        assert (check["verdict"], change["before"]["registers"]) == ("fail", 32)
        assert "last sighting, in c1" in check["notes"][0]
    assert project.regressions() == [("a", "c4", "open")]
    assert project.trend("a") == [[("c1", 32), ("c4", 200)]]


def test_what_returns_unchanged_is_nothing_new(project):
    whole = SERIALIZED.format("_Z1av") + kernel_log("_Z1av", 64, spills=16) + log_of(b=8)
    project.ingest_line(log_of(a=32, b=8), whole, log_of(b=8), whole)
    assert project.check("c4")["verdict"] == "pass"
    assert project.regressions() == 2 * [("a", "c2", "open")]


def test_a_new_overload_is_not_taken_for_an_old_version_of_its_sibling(project):
    later = kernel_log("_Z1ai", 32)
    project.ingest_line(log_of(a=32), later, later + kernel_log("_Z1af", 200))
    assert [change["status"] for change in project.check("c3")["changes"]] == ["added"]


def test_a_regression_that_ends_with_its_kernel_says_removed(project):
    project.ingest_line(log_of(a=32, b=32, c=8), log_of(a=64, b=64, c=8), log_of(b=32, c=8))
    answer = project.json("regressions", "--status", "removed")
    (removed,) = answer["regressions"]
    assert (removed["name"], removed["status"], removed["removed"]) == ("a", "removed", True)
    assert answer["counts"] == {"open": 0, "accepted": 0, "fixed": 1, "removed": 1}
    assert "1 fixed, 1 removed" in project.text("regressions")
    assert "removed in c3" in project.text("regressions")
    assert "(removed in c3)" in project.text("blame", "a")
    assert project.json("history", "a")["series"][0]["removed"]


def test_a_series_leads_with_its_own_open_regression(project):
    def log(first, second=32):
        return kernel_log("_Z1kILb0EEvv", first) + kernel_log("_Z1kILb1EEvv", second)

    def headlines(pattern, *flags):
        (series,) = project.json("history", *flags, pattern)["series"]
        return [(each["introduced"]["commit"], each["status"]) for each in series["regressions"]]

    project.ingest_line(log(30), log(64), log(64), log(128), log(56))
    for flags in ((), ("--gpu", "H100", "--block-size", 32)):
        assert headlines("k<false>", *flags) == [("c2", "open"), ("c4", "fixed")]
    assert headlines("k<false>", "--limit", 1) == [("c2", "open")]
    assert headlines("k<true>") == []
    shown = project.text("history", "k<false>")
    assert "Open since c2: 30 -> 56 registers" in shown and "32 would" in shown
    project.ingest("t1", log(32, 64), parent="c5", branch="topic")
    assert headlines("k<false>", "--branch", "topic") == [("c4", "fixed"), ("c2", "fixed")]
    assert headlines("k<true>", "--branch", "topic") == [("t1", "open")]


def test_regressions_by_family_and_by_search_and_compact_history(daemon):
    def log(registers, parameters="v"):
        members = [f"_Z4tileILi{size}EEv{parameters}" for size in (1, 2, 3)]
        return "".join(kernel_log(symbol, registers) for symbol in [*members, "_Z5otherv"])

    def ask(path, **query):
        return daemon.call("GET", f"projects/p/{path}", **query)

    for number, text in enumerate((log(32), log(64), log(64), log(64, "i")), 1):
        daemon.call("POST", "projects/p/builds", text, commit=f"c{number}", tag=f"v{number}")
    pages = [ask("regressions", group="family", limit=1, offset=offset) for offset in (0, 1)]
    assert sorted(len(page["regressions"]) for page in pages) == [1, 3]
    assert (pages[0]["group_total"], pages[0]["total"]) == (2, 4)
    found = ask("regressions", search=" TILE  2> ")
    assert [each["name"] for each in found["regressions"]] == ["tile<2>"]
    assert found["counts"]["open"] == 1

    history = ask("history", pattern=found["regressions"][0]["key"], compact="true")
    (series,) = history["series"]
    assert [point["span"] for point in series["points"]] == [1, 2, 1]
    assert series["former_keys"] == [found["regressions"][0]["key"]]
    assert [build["tags"] for build in history["builds"]] == [["v1"], ["v2"], ["v3"], ["v4"]]


def test_a_profile_judges_later_builds_across_a_rename_and_gives_measured_time(project, cli):
    def ingest(number, symbol, registers, microseconds=None):
        flags = ("--profile", "profile.json") if microseconds else ()
        if microseconds:
            (cli.folder / "profile.json").write_text(profile_text({symbol: (8, 256, microseconds)}))
        parent = f"c{number - 1}" if number > 1 else None
        project.ingest(f"c{number}", kernel_log(symbol, registers), *flags, parent=parent)

    ingest(1, "_Z1av", 32, 100)
    ingest(2, "_Z1ai", 32)
    ingest(3, "_Z1ai", 64)
    ingest(4, "_Z1ai", 64, 125)
    assert project.check("c3")["verdict"] == "warn"  # eight blocks are resident either way
    assert project.regressions() == []
    assert project.regressions("--severity", "warn") == [("a", "c3", "open")]
    assert [each["severity"] for each in project.json("blame", "a")["culprits"]] == ["warn"]
    points = project.json("history", "a")["series"][0]["points"]
    assert [point.get("gpu_time") for point in points] == [100, None, None, 125]
    assert {point["occupancy"]["block_size_source"] for point in points} == {"profile"}


def test_a_regression_stays_with_its_own_of_two_kernels_under_one_name(project):
    def log(*counts):
        return "".join(kernel_log("_Z1kv", count) for count in counts)

    project.ingest_line(log(16, 64), log(16, 128), log(18, 128))
    assert [each[1:] for each in project.regressions("--severity", "warn")] == [("c2", "open")]


def test_each_kind_of_budget_holds_for_kernels_that_did_not_change(project, cli):
    heavy = kernel_log("heavy", 64, smem=4096, stack=128, spills=16) + log_of(light=8)
    project.ingest_line(heavy + log_of(a=8), heavy + log_of(a=9))
    limits = {"registers": 64, "smem": 4096, "local_memory": 128, "spills": 16}
    for key, limit in limits.items():
        for slack, verdict in ((0, "pass"), (-1, "fail")):
            (cli.folder / "budget").write_text(f"max_{key} = {limit + slack}\n")
            assert project.check("c2", "--policy", "budget")["verdict"] == verdict, key
