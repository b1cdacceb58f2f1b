"""Which kernel of one build is which of the next."""
import csv

import pytest

from diffing import diff, findings, in_file, pairs, write_inputs
from harness import kernel_log as k


def lambdas(*registers, template="apply", first=1):
    return "".join(
        k(f"void {template}<run()::{{lambda(int)#{number}}}>(int)", count)
        for number, count in enumerate(registers, first)
    )


@pytest.mark.parametrize(
    "old, new, tier",
    [
        ("_Z1kPf", "_Z1kPf", "symbol"),
        ("_ZN3cub17CUB_300001_SM_8001kEv", "_ZN3cub17CUB_300002_SM_8001kEv", "key"),
        ("_Z1kPf", "_Z1kPfi", "parameters"),
        ("k<run(int)::{lambda()#1}>()", "k<run(int, int)::{lambda()#1}>()", "parameters"),
        ("k(float*)", "k<4>(float*)", "template"),
        ("k<1, 2>(float*)", "k<1, true, 2>(int)", "template"),
        ("k<1, 2, 3>()", "k<3>()", "template"),
        ("_Z2fpIXadL_Z6op_addffEEEvPKf", "void fp<&op_add>(const float *)", "parameters"),
        ("loop_10_gpu", "loop_14_gpu", "template"),
        ("nvkernel__Z6advectPdi_F1L41_2", "nvkernel__Z6advectPdi_F1L44_2", "template"),
        ("__omp_offloading_1_2_main_l12", "__omp_offloading_1_2_main_l15", "template"),
    ],
)
def test_a_regression_is_found_through_each_tier(cli, old, new, tier):
    [change] = diff(cli, k(old, 32), k(new, 64))["changes"]
    assert (change["match"], change["severity"], change["doubtful"]) == (tier, "fail", False)


@pytest.mark.parametrize(
    "old, new",
    [
        ("k<Tile<8>>()", "k<Tile<8, true>>()"),
        ("k<float, true>()", "k<true, 3, float>()"),
    ],
)
def test_a_regression_through_a_loose_match_only_warns(cli, old, new):
    [change] = diff(cli, k(old, 32), k(new, 64))["changes"]
    assert (change["severity"], change["doubtful"]) == ("warn", True)


@pytest.mark.parametrize(
    "old, new",
    [("k<32>()", "k<64>()"), ("k<float>()", "k<complex<float>>()"), ("a::k()", "b::k()")],
)
def test_distinct_kernels_stay_apart(cli, old, new):
    result = diff(cli, k(old, 64), k(new, 32))
    assert sorted(each["status"] for each in result["changes"]) == ["added", "removed"]


def test_a_new_overload_is_not_the_old_kernel(cli):
    result = diff(cli, k("_Z1kPf", 32), k("_Z1kPd", 64) + k("_Z1kPf", 30))
    assert result["verdict"] == "pass" and result["summary"]["added"] == 1


def test_overloads_that_all_gain_a_parameter_keep_their_own_histories(cli):
    old = k("k(float*)", 32) + k("k(double*)", 64)
    result = diff(cli, old, k("k(float*, int)", 64) + k("k(double*, int)", 32))
    assert result["changes"][0]["severity"] == "fail"
    assert result["changes"][0]["before"]["signature"] == "k(float*)"


def test_static_kernels_of_one_name_stay_with_their_files(cli):
    old = in_file("a.cu", k("_Z1kv", 32)) + in_file("b.cu", k("_Z1kv", 64))
    new = in_file("a.cu", k("_Z1kv", 64)) + in_file("b.cu", k("_Z1kv", 32))
    changes = diff(cli, old, new)["changes"]
    assert [(each["source"], each["severity"]) for each in changes] == [
        ("a.cu", "fail"),
        ("b.cu", "pass"),
    ]


def test_anonymous_kernels_are_told_apart_by_the_file_in_their_symbols(cli):
    def anonymous(stem, path_hash, registers):
        return k(f"_ZN32_GLOBAL__N__{path_hash}_4_{stem}_cu_main1kEv", registers)

    old = anonymous("a", "11111111", 32) + anonymous("b", "22222222", 64)
    new = anonymous("a", "33333333", 64) + anonymous("b", "44444444", 32)
    assert diff(cli, old, new)["verdict"] == "fail"


@pytest.mark.parametrize(
    "old, new, verdict",
    [
        (k("k", 32), in_file("a.cu", k("k", 64)), "fail"),
        (in_file("src/a.cu", k("k", 32)), in_file("a.cu", k("k", 64)), "fail"),
        (k("k", 32, "sm_90"), k("k", 64, "sm_90a"), "fail"),
        (k("k", 32, "sm_101"), k("k", 64, "sm_110"), "fail"),
        (in_file("a.cu", k("k", 32)), in_file("b.cu", k("k", 64)), "fail"),
        (in_file("a.cu", k("_ZL1kv", 32)), in_file("b.cu", k("_ZL1kv", 64)), "warn"),
        (in_file("a.cu", k("k", 32, spills=8)), in_file("b.cu", k("k", 32, spills=8)), "pass"),
    ],
)
def test_a_kernel_is_followed_when_its_place_is_spelled_otherwise(cli, old, new, verdict):
    result = diff(cli, old, new)
    assert result["verdict"] == verdict
    assert result["summary"]["added"] == result["summary"]["removed"] == 0


def test_configurations_of_one_name_are_paired_fairly(cli):
    def triton(*registers):
        return "".join(k("matmul", count) for count in registers)

    assert diff(cli, triton(32, 128), triton(127, 31))["verdict"] == "pass"
    assert diff(cli, triton(32, 128), triton(200, 128, 32))["verdict"] == "pass"
    assert diff(cli, triton(32, 128), triton(128, 64))["verdict"] == "fail"


def test_kernels_without_names_are_compared(cli):
    line = "ptxas info    : Used %d registers, 16+16 bytes smem\n"
    result = diff(cli, line % 16, line % 60, "--gpu", "sm_13")
    assert result["verdict"] == "fail" and pairs(result) == {("(unnamed)", "(unnamed)")}


@pytest.mark.parametrize(
    "successors, verdict", [((64, 72), "fail"), ((32, 72), "warn"), ((30, 32), "pass")]
)
def test_a_kernel_that_becomes_several_fails_only_if_all_are_worse(cli, successors, verdict):
    new = "".join(k(f"k<8, {index}>()", count) for index, count in enumerate(successors))
    result = diff(cli, k("k<8>()", 32), new)
    assert result["verdict"] == verdict
    assert pairs(result) == {("k<8>", "k<8, 0>"), ("k<8>", "k<8, 1>")}


def test_new_spills_fail_whichever_successor_has_them(cli):
    new = k("k<8, 0>()", 32) + k("k<8, 1>()", 32, spills=16)
    assert findings(diff(cli, k("k<8>()", 32), new)) == {("spills", "fail")}


def test_kernels_that_become_one_are_judged_by_the_heaviest(cli):
    old = k("k<8, 0>()", 32) + k("k<8, 1>()", 64)
    assert diff(cli, old, k("k<8>()", 64))["verdict"] == "pass"
    assert diff(cli, old, k("k<8>()", 96))["verdict"] == "fail"


def test_a_flag_inserted_before_another_is_placed_by_the_numbers(cli):
    old = k("k<true>()", 32) + k("k<false>()", 64)
    new = "".join(
        k(f"k<{added}, true>()", 32) + k(f"k<{added}, false>()", 64) for added in ("true", "false")
    )
    result = diff(cli, old, new)
    assert result["verdict"] == "pass" and ("k<true>", "k<false, true>") in pairs(result)


@pytest.mark.parametrize(
    "old, new, verdict",
    [
        (lambdas(16, 32), lambdas(16, 64), "fail"),
        (lambdas(32, 40), lambdas(40, 48), "fail"),
        (lambdas(32), lambdas(40, 8), "fail"),
        (lambdas(16, 32), lambdas(64, 16, 32), "pass"),
        (lambdas(16, 64), lambdas(64), "pass"),
        (lambdas(16, 64), lambdas(64, 16), "pass"),
        (lambdas(32), lambdas(64, template="other") + lambdas(32, first=2), "pass"),
        (lambdas(32), lambdas(64, template="other") + lambdas(40, first=2), "warn"),
    ],
)
def test_a_shifted_lambda_is_doubtful_but_one_that_regressed_is_not(cli, old, new, verdict):
    assert diff(cli, old, new)["verdict"] == verdict


@pytest.mark.parametrize(
    "old, new, verdict",
    [
        ((32, 40), (32, 128), "fail"),
        ((32, 40), (64, 128), "fail"),
        ((32, 128), (127, 33), "warn"),
        ((32,), (128, 32), "pass"),
    ],
)
def test_loops_whose_lines_moved_are_taken_in_order(cli, old, new, verdict):
    def loops(first_line, registers):
        return "".join(k(f"step_{first_line + 9 * i}_gpu", n) for i, n in enumerate(registers))

    assert diff(cli, loops(10, old), loops(13, new))["verdict"] == verdict


def test_one_record_of_a_template_stands_for_its_copies_in_several_files(cli):
    template = k("_Z1kILi1EEvv", 255, spills=8)
    result = diff(cli, template, in_file("a.cu", template) + in_file("b.cu", template))
    assert result["verdict"] == "pass" and result["summary"]["added"] == 0


def test_an_alias_joins_templates_instantiation_by_instantiation(cli):
    old = k("a<1>()", 32) + k("a<2>()", 64) + k("a<3>()", 16)
    new = k("c<1>()", 64) + k("c<2>()", 64) + k("c<4>()", 16)
    result = diff(cli, old, new, policy="[aliases]\na -> b\nb -> c\n")
    assert pairs(result) == {("a<1>", "c<1>"), ("a<2>", "c<2>"), ("a<3>", None), (None, "c<4>")}
    assert result["changes"][0]["match"] == "alias" and result["verdict"] == "fail"
    assert result["notes"] == []


def test_an_alias_of_one_instantiation_may_change_its_arguments(cli):
    result = diff(cli, k("a<32>()", 32), k("a<256>()", 64), policy="[aliases]\na<32> -> a<256>\n")
    assert result["verdict"] == "fail" and pairs(result) == {("a<32>", "a<256>")}


def test_every_member_of_a_large_renamed_template_finds_itself(cli):
    old = "".join(k(f"k<{index}, true>(int)", 32) for index in range(5000))
    new = "".join(k(f"k<float, {index}, true>(long)", 32) for index in range(5000))
    text = cli.run("diff", "--format", "csv", *write_inputs(cli, old, new)).stdout
    rows = list(csv.DictReader(text.splitlines()))
    assert len(rows) == 5000
    assert all(row["name"].replace("float, ", "") == row["before_name"] for row in rows)


def test_one_of_a_thousand_files_with_the_same_kernel_is_singled_out(cli):
    def build(worse):
        return "".join(in_file(f"f{i}.cu", k("k", 64 if i == worse else 32)) for i in range(1000))

    assert [each["source"] for each in diff(cli, build(None), build(617))["changes"]] == ["f617.cu"]


def jit_build(*configurations):
    """A facts file with a kernel for each (settings, registers)."""
    rows = [
        f"kernel matmul sm_90 - - binary o {registers} 0 0 0 0 - 0 1 128 - - "
        f"- - - - - - info - - configuration={settings.replace(' ', '%20')}\n"
        for settings, registers in configurations
    ]
    return f"ptxtrack-facts 2\n{{}}\n{''.join(rows)}end {len(rows)}\n"


@pytest.mark.parametrize(
    "new, verdict",
    [
        ((("warps=4 tile=64", 128), ("warps=8 tile=128", 32)), "fail"),
        ((("warps=4 tile=32", 128), ("warps=8 tile=256", 32)), "fail"),
        ((("warps=4 tile=32", 31), ("warps=8 tile=256", 127)), "pass"),
        ((("warps=4 tile=64", 32), ("warps=8 tile=128", 128), ("warps=4 tile=256", 255)), "pass"),
    ],
)
def test_a_jit_kernel_s_configurations_are_paired_by_their_settings(cli, new, verdict):
    old = jit_build(("warps=4 tile=64", 32), ("warps=8 tile=128", 128))
    assert diff(cli, old, jit_build(*new))["verdict"] == verdict
