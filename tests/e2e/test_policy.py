"""The policy file."""
import pytest

from diffing import diff, findings, in_file, object_facts, write_inputs
from harness import kernel_log as k
from test_rules import SERIALIZED

SPILLING = k("k", 32, stack=96, spills=100)


def test_every_target_that_runs_a_kernel_is_judged(cli):
    old, new = k("k", 32), k("k", 40)
    assert diff(cli, old, new, policy="gpus = RTX 4090\n")["verdict"] == "pass"
    [change] = diff(cli, old, new, policy="gpus = RTX 4090, H100, A100\n")["changes"]
    assert [each["severity"] for each in change["findings"]] == ["fail"]
    assert "on A100" in change["message"]


def test_a_target_or_budget_that_cannot_apply_is_reported(cli):
    log = k("k", 32)
    result = diff(cli, log, log, "--gpu", "T4", policy="gpus = H100\nmax_code_size = 1K")
    assert result["notes"] == [
        "no kernel is compiled for T4, so each was judged on its own architecture",
        ".ptxtrack: no kernel is compiled for the target H100",
    ]
    assert "max_code_size was not checked" in cli.run("policy", "new.log", status=1).stdout


def test_what_arch_leaves_out_is_not_missed_in_the_policy(cli):
    log = k("k", 32) + k("k", 32, "sm_90") + k("hopper", 32, "sm_90")
    policy = "gpus = A100, H100\n[kernel hopper]\nblock_size = 64\n"
    assert diff(cli, log, log, "--arch", "sm_80", policy=policy)["notes"] == []
    assert len(diff(cli, k("k", 32), k("k", 32), "--arch", "sm_80")["notes"]) == 2


def test_later_sections_and_then_flags_set_the_launch_shape(cli):
    policy = "block_size = 64\n[kernel k*]\nblock_size = 128\n[kernel k]\ndynamic_smem = 48 KB\n"

    def shape(*flags):
        result = diff(cli, k("k", 32), k("k", 64), *flags, policy=policy)
        found = result["changes"][0]["after"]["occupancy"]
        return result["verdict"], found["block_size"], found["block_size_source"]

    assert shape() == ("pass", 128, "policy")
    assert shape("--block-size", 1024) == ("fail", 1024, "flag")


@pytest.mark.parametrize(
    "budget, verdict",
    [
        ("max_registers = 64", "pass"),
        ("max_registers = 63", "fail"),
        ("max_spills = 0", "fail"),
        ("max_local_memory = 15", "fail"),
        ("max_smem = 2K", "pass"),
        ("max_smem = 1K", "fail"),
        ("max_cmem = 363", "fail"),
        ("min_occupancy = 50%", "pass"),
        ("min_occupancy = 50.1 %", "fail"),
    ],
)
def test_budgets_hold_for_kernels_that_did_not_change(cli, budget, verdict):
    log = k("k", 64, smem=2048, stack=16, spills=8)
    assert diff(cli, log, log, policy=f"[kernel k]\n{budget}  # agreed\n")["verdict"] == verdict


@pytest.mark.parametrize(
    "policy, new, verdict",
    [
        ("severity.occupancy = warn", k("k", 64), "warn"),
        ("threshold.occupancy = 30%", k("k", 40), "warn"),
        ("threshold.occupancy = 30%", k("k", 64), "fail"),
        ("threshold.spills = 16", k("k", 24, spills=8), "warn"),
        ("threshold.local_memory = 8", k("k", 24, stack=8), "fail"),
        ("threshold.registers = 4", k("k", 27), "pass"),
        ("threshold.registers = 4", k("k", 28), "fail"),
        ("severity.minor = pass", k("k", 24, stack=8), "pass"),
        ("[kernel k]\nignore = yes", SPILLING + SERIALIZED % "k", "pass"),
        ("[kernel k]\nignore = yes\narch = sm_90", SPILLING, "fail"),
        ("[kernel *]\nignore = yes\nsource = vendor/*", in_file("x/vendor/a.cu", SPILLING), "pass"),
        ("[kernel *]\nignore = yes\nsource = vendor/*", in_file("a.cu", SPILLING), "fail"),
    ],
)
def test_thresholds_severities_and_ignores(cli, policy, new, verdict):
    assert diff(cli, k("k", 24), new, policy=policy)["verdict"] == verdict


@pytest.mark.parametrize(
    "policy, found",
    [
        ("", set()),
        ("threshold.code_size = 2 KB", set()),
        ("threshold.code_size = 1 KB", {("code_size", "fail")}),
        ("threshold.code_size = 1 KB\nseverity.code_size = warn", {("code_size", "warn")}),
        ("threshold.code_size = 1 KB\n[waiver k]\nmax_code_size = 5 KB\nreason = r", set()),
    ],
)
def test_growth_of_code_is_judged_only_with_a_threshold(cli, policy, found):
    old, new = object_facts("k", 24, 4096), object_facts("k", 24, 5120)
    assert findings(diff(cli, old, new, policy=policy)) == found


def test_the_spill_budget_bounds_stores_and_loads_each(cli):
    log = k("k", 24, spills=40).replace("40 bytes spill loads", "48 bytes spill loads")
    assert diff(cli, log, log, policy="max_spills = 48")["verdict"] == "pass"
    (change,) = diff(cli, log, log, policy="max_spills = 44")["changes"]
    assert change["message"] == "48 bytes of spill loads: over the budget of 44"


@pytest.mark.parametrize(
    "pattern, matches",
    [
        ("scan", True),
        ("ns::scan", True),
        ("scan<128,true>", True),
        ("ns::scan<128ul, true>(float*)", True),
        ("scan<*, true>", True),
        ("_ZN2ns4scanILm128ELb1EEEvPf", True),
        ("sc?n", True),
        ("sca", False),
        ("scan<12, true>", False),
        ("*Pf", False),
    ],
)
def test_patterns_and_the_report_of_unused_ones(cli, pattern, matches):
    log = k("_ZN2ns4scanILm128ELb1EEEvPf", 32)
    result = diff(cli, log, log, policy=f"\n[kernel {pattern}]\nmax_registers = 1\n")
    unused = [] if matches else [f".ptxtrack:2: the pattern '{pattern}' matches no kernel"]
    assert (result["verdict"] == "fail", result["notes"]) == (matches, unused)
    assert cli.json("policy", "new.log", status=int(not matches))["notes"] == unused


@pytest.mark.parametrize(
    "terms, verdict, remark",
    [
        ("max_spills = 100", "pass", "waived: faster, see #12"),
        ("max_spills = 100\nexpires = 2999-01-01", "pass", "waived"),
        ("max_spills = 100\nexpires = 2001-01-01", "fail", "expired on 2001-01-01"),
        ("max_spills = 99", "fail", "beyond the max_spills of the waiver on line 1"),
        ("max_spills = 100\nmax_local_memory = 80", "fail", "beyond the max_local_memory"),
        ("max_registers = 255", "fail", "spills appear"),
    ],
)
def test_a_waiver_holds_up_to_its_ceiling_and_until_its_expiry(cli, terms, verdict, remark):
    policy = f"[waiver k]\n{terms}\nreason = faster, see #12\n"
    result = diff(cli, k("k", 32), SPILLING, policy=policy)
    assert result["verdict"] == verdict and remark in result["changes"][0]["message"]


def test_a_waiver_for_spills_does_not_accept_lost_occupancy(cli):
    policy = "[waiver k]\nmax_spills = 100\nreason = faster\n"
    result = diff(cli, k("k", 32), k("k", 64, spills=100), policy=policy)
    assert findings(result) == {("occupancy", "fail")}


@pytest.mark.parametrize(
    "name",
    [
        "k<float*, int[3]>()",
        "k<run()::{lambda(int)#2}>()",
        "k<a ;b>",
        "back\\slash?",
        '"quoted"',
        "naïve]",
        "=1+1",
        "k<" + "Long<int>, " * 900 + "int>()",
    ],
    ids=lambda name: name[:12],
)
def test_the_printed_waiver_accepts_that_kernel_alone(cli, name):
    old = k(name, 32) + k("k<float, int[3]>()", 32)
    new = k(name, 69, stack=200, spills=40) + SERIALIZED % name
    report = cli.run("diff", *write_inputs(cli, old, new), status=1).stdout
    pasted = report[report.index("[waiver"):report.rindex("FAIL")].replace("TODO: ", "")
    result = diff(cli, old, new, policy=pasted)
    assert (result["verdict"], result["notes"]) == ("pass", [])
    assert diff(cli, old, new + k("k<float, int[3]>()", 69))["verdict"] == "fail"


@pytest.mark.parametrize(
    "text, message",
    [
        ("\nblock_sise = 4", ":2: unknown key 'block_sise'; here you can set gpus, "),
        ("gpus = H100, Z9000", ":1: "),
        ("[kernel k]\ngpus = H100", ":2: 'gpus' belongs above the first section"),
        ("block_size = 0", ":1: block_size must be a number of threads from 1 to 1024, or a"),
        ("min_occupancy = 0.5", ":1: min_occupancy must be a percentage"),
        ("max_smem = 99999999999", ":1: max_smem must be a size"),
        ("max_spills = 1\nmax_spills = 2", ":2: 'max_spills' is set twice"),
        ("severity.build = pass", ":1: unknown key"),
        ("[kernel k]\narch = H100", ":2: arch must be a list of architectures"),
        ("[kernels k]", ":1: unknown section"),
        ("[kernel]", ":1: a kernel pattern is missing"),
        ("[kernel k", ":1: the section heading does not end with ]"),
        ("\n[waiver k]\nmax_spills = 4\n[kernel k]", ":2: the waiver needs a reason"),
        ("[waiver k]\nreason = r", ":1: the waiver needs a ceiling"),
        ("[waiver k]\nexpires = 2031-02-30", ":2: expires must be a date"),
        ("[aliases]\na = b", ":2: expected 'OLD -> NEW'"),
    ],
)
def test_a_mistake_names_its_line(cli, text, message):
    inputs = write_inputs(cli, k("k", 32), k("k", 32), text)
    assert ".ptxtrack" + message in cli.error("diff", *inputs)
    assert ".ptxtrack" + message in cli.error("policy")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_policy_saved_on_windows_reads_the_same(cli, encoding):
    text = '[waiver k]\r\nMax_Spills\u00a0= 100\r\nreason = "déjà vu"\r\n'
    (cli.folder / "rules.ini").write_bytes(text.encode(encoding))
    result = diff(cli, k("k", 32), SPILLING, "--policy", "rules.ini")
    assert result["changes"][0]["message"].endswith("[waived: déjà vu]")


@pytest.mark.parametrize(
    "size, expected",
    [
        ("argument 1", [32, 1024, None, None]),
        ("32 * argument 2", [128, 256, 64, None]),
        ("argument 2*16", [64, 128, 32, None]),
        ("argument 9", [None] * 4),
    ],
)
def test_block_size_can_name_a_template_argument(cli, size, expected):
    symbols = ["_Z4normILi32ELm4EEvv", "_Z4normILi1024ELm8EEvv", "_Z4normILi0ELm2EEvv", "_Z4normv"]
    log = "".join(k(symbol, 32) for symbol in symbols)
    write_inputs(cli, log, log, f"[kernel norm]\nblock_size = {size}")
    found = {each["symbol"]: each["occupancy"] for each in cli.json("parse", "new.log")["kernels"]}
    sizes = {s: it["block_size"] for s, it in found.items() if it["block_size_source"] != "best"}
    assert [sizes.get(symbol) for symbol in symbols] == expected
    audit = cli.run("policy", "new.log", status=0 if any(expected) else 1)
    assert ("whose template argument gives a block size" in audit.stdout) != any(expected)


@pytest.mark.parametrize("size", ["argument", "argument 0", "2 * 3", "argument 1 * argument 2"])
def test_a_bad_template_argument_is_a_mistake(cli, size):
    write_inputs(cli, "", "", f"block_size = {size}")
    assert "'32 * argument 2'" in cli.error("policy")


def test_a_stored_build_is_held_to_a_long_policy_though_nothing_changed(project, cli):
    log = "".join(k(f"k{index}", 32 + index) for index in range(50))
    sections = "".join(f"[kernel k{index}]\nblock_size = 128\n" for index in range(48))
    policy = "min_occupancy = 35%\n" + sections + "[kernel k40]\nblock_size = 640\n"
    project.ingest_line(log, log)
    for extra, notes in (("", 0), ("[kernel k50]\nignore = yes", 1)):
        expected = diff(cli, log, log, policy=policy + extra)
        result = project.check("c2", "--policy", ".ptxtrack")
        assert [each["name"] for each in result["changes"]] == ["k40", "k49"]
        assert result["changes"] == expected["changes"]
        assert sum("matches no kernel" in note for note in result["notes"]) == notes
