"""An added kernel is held against its nearest relative."""
import re

import pytest

from coded import facts, row
from cuda import needs, ptx, tool, write
from diffing import diff, diff_files, findings, in_file, messages, pairs, write_inputs
from harness import kernel_log as k


def offered_aliases(comparison):
    return re.findall(r"add `(.*?)` under \[aliases\]", "\n".join(messages(comparison)))


@pytest.mark.parametrize(
    "old, new, tier",
    [
        ("t<8>()", "t<48>()", "instantiation"),
        ("t<float*, Tile<8>>()", "t<float*, Tile<48>>()", "instantiation"),
        ("blur(int)", "smooth(int)", "file"),
        ("blur(int)", "smooth<4>(int)", "file"),
        ("blur<4>(int)", "smooth<8>(int)", "file"),
        ("apply<f()::{lambda()#1}>()", "apply<g()::{lambda()#1}>()", "instantiation"),
    ],
)
def test_a_likely_relative_warns_and_the_offered_alias_makes_it_fail(cli, old, new, tier):
    builds = in_file("a.cu", k(old, 32)), in_file("a.cu", k(new, 32, stack=4096))
    result = diff(cli, *builds)
    [change] = result["changes"]
    assert (result["verdict"], change["match"], change["doubtful"]) == ("warn", tier, True)
    [alias] = offered_aliases(result)
    confirmed = diff(cli, *builds, policy=f"[aliases]\n{alias}\n")
    assert (confirmed["verdict"], confirmed["changes"][0]["match"]) == ("fail", "alias")


def test_a_retuned_template_that_loses_occupancy_warns(cli):
    result = diff(cli, k("t<8>()", 32) + k("t<4>()", 16), k("t<48>()", 128) + k("t<4>()", 16))
    assert findings(result) == {("occupancy", "warn")} and pairs(result) == {("t<8>", "t<48>")}


def test_unread_code_that_the_policy_leaves_out_hides_no_retuning(cli):
    gap = 'gap {"kind": "unread", "file": "libv.so", "reason": "holds LTO IR"}\n'
    old, new = facts(row("_Z1kILi1EEvv", 1)), facts(row("_Z1kILi2EEvv", 2, registers=128), gap)
    result = diff(cli, old, new, policy="[kernel *]\nsource = libv.so\nignore = yes\n")
    assert findings(result) == {("occupancy", "warn")}


def test_a_new_instantiation_beside_unchanged_siblings_is_no_regression(cli):
    result = diff(cli, k("t<8>()", 32), k("t<8>()", 32) + k("t<48>()", 128))
    assert result["verdict"] == "pass" and pairs(result) == {(None, "t<48>")}


def test_the_instantiation_with_the_most_arguments_in_common_is_the_nearest(cli):
    old = k("t<float, 8>()", 32) + k("t<double, 8>()", 128)
    new = k("t<float, 16>()", 128) + k("t<double, 16>()", 32)
    assert ("t<float, 8>", "t<float, 16>") in pairs(diff(cli, old, new))


@pytest.mark.parametrize("new, verdict", [((32, 128), "pass"), ((128, 128), "warn")])
def test_instantiations_with_nothing_in_common_go_by_weight(cli, new, verdict):
    old = k("t<1>()", 128) + k("t<2>()", 32)
    assert diff(cli, old, k("t<3>()", new[0]) + k("t<4>()", new[1]))["verdict"] == verdict


def test_in_a_reworked_template_only_instantiations_that_are_much_alike_are_related(cli):
    old = "".join(k(f"t<{size}, 1, 1>()", 32) for size in range(8))
    new = "".join(k(f"t<{size}, 2, 2>()", 128) for size in range(5)) + k("t<7, 1, 2>()", 128)
    assert {pair for pair in pairs(diff(cli, old, new)) if all(pair)} == {
        ("t<7, 1, 1>", "t<7, 1, 2>")}


@pytest.mark.parametrize(
    "old, new",
    [
        (in_file("a.cu", k("a", 32)), in_file("b.cu", k("b", 128))),
        (in_file("a.cu", k("a", 32), k("b", 32)), in_file("a.cu", k("c", 128))),
        (k("a", 32), k("b", 128) + k("c", 128)),
        (in_file("a.cu", k("a", 32), k("t<1>()", 32)),
         in_file("a.cu", k("t<1>()", 32), k("t<2>()", 128))),
    ],
)
def test_a_kernel_without_one_likely_relative_is_only_added(cli, old, new):
    result = diff(cli, old, new)
    assert result["verdict"] == "pass" and result["summary"]["changed"] == 0


@pytest.mark.parametrize("new, file", [("ops::{}", "b.cu"), ("{}_v2", "a.cu"), ("my_{}", "a.cu")])
def test_several_kernels_that_are_renamed_at_once_are_followed_by_name(cli, new, file):
    names = {f"{name}(int)": f"{new.format(name)}(int)" for name in ("blur", "scan")}
    builds = (in_file("a.cu", *(k(name, 32) for name in names)),
              in_file(file, *(k(name, 128) for name in names.values())))
    result = diff(cli, *builds)
    assert result["verdict"] == "warn"
    assert pairs(result) == {(name, new.format(name)) for name in ("blur", "scan")}
    aliases = "\n".join(offered_aliases(result))
    assert diff(cli, *builds, policy=f"[aliases]\n{aliases}\n")["verdict"] == "fail"


def test_of_several_newcomers_the_one_with_the_likest_name_is_the_heir(cli):
    old = in_file("a.cu", k("softmax", 32))
    new = in_file("a.cu", k("gemm", 128), k("softmax_fused", 128))
    assert pairs(diff(cli, old, new)) == {("softmax", "softmax_fused"), (None, "gemm")}


@pytest.mark.parametrize("old_spills, severity", [(0, "fail"), (8, "warn"), (64, "warn")])
def test_a_guess_never_passes_spills_in_silence(cli, old_spills, severity):
    old = k("t<8>()", 64, stack=64, spills=old_spills)
    assert findings(diff(cli, old, k("t<9>()", 64, stack=64, spills=64))) == {("spills", severity)}


@pytest.mark.parametrize(
    "symbol, source, verdict",
    [("_Z1kv", "k.cu", "fail"), ("_Z1kILi1EEvv", "other.cu", "fail"),
     ("_Z1kv", "other.cu", "warn"), ("_ZL1kv", "other.cu", "pass")],
)
def test_a_second_copy_is_held_against_the_unchanged_one(cli, repository, symbol, source, verdict):
    first = row(symbol, 1) + row("other", 2)
    rows = first.splitlines(keepends=True)
    old, new = facts(*rows), facts(*rows, row(symbol, 3, registers=128, source=source))
    assert diff(cli, old, new)["verdict"] == verdict
    for name in write_inputs(cli, old, new):
        repository.commit(name)
        cli.run("ingest", name)
    assert cli.json("check", status=None)["verdict"] == verdict


@pytest.mark.parametrize(
    "gone, source, verdict", [(32, "k.cu", "warn"), (200, "k.cu", "pass"), (32, "other.cu", "pass")]
)
def test_a_light_copy_that_vanishes_may_have_become_the_heavy_one(
    cli, repository, gone, source, verdict
):
    kept = row("_Z1kv", 1, registers=128), row("other", 2)
    old, new = facts(*kept, row("_Z1kv", 3, registers=gone, source=source)), facts(*kept)
    assert diff(cli, old, new)["verdict"] == verdict
    for name in write_inputs(cli, old, new):
        repository.commit(name)
        cli.run("ingest", name)
    assert cli.json("check", status=None)["verdict"] == verdict


@needs("ptxas")
@pytest.mark.parametrize("linkage, verdict", [(".visible", "fail"), ("", "warn")])
def test_only_an_external_kernel_is_surely_the_same_in_another_file(cli, linkage, verdict):
    for folder, name, stack in (("old", "a", 0), ("new", "b", 4096)):
        write(cli, {f"{folder}/{name}.ptx": ptx("k", stack).replace(".visible", linkage)})
        tool(cli, "ptxas", "-arch=sm_80", f"{folder}/{name}.ptx", "-o", f"{folder}/{name}.cubin")
    assert diff_files(cli, "old", "new")["verdict"] == verdict


def test_a_renamed_kernel_is_known_by_its_code_and_its_spills_are_not_new(cli):
    old = facts(row("a", 7, size=4096, spills=64, source="a.cu"))
    result = diff(cli, old, facts(row("b", 7, size=4096, spills=64, source="b.cu")))
    [change] = result["changes"]
    assert (result["verdict"], change["match"], change["doubtful"]) == ("pass", "code", False)


@pytest.mark.parametrize(
    "old, new",
    [
        ([row("fill", 7, source="a.cu")], [row("clear", 7, source="b.cu")]),
        ([row("a", 7, size=4096), row("b", 7, size=4096)], [row("c", 7, size=4096)]),
    ],
)
def test_code_that_is_trivial_or_shared_pairs_nothing(cli, old, new):
    assert diff(cli, facts(*old), facts(*new))["summary"]["changed"] == 0


def configured(name, registers, symbol="k", spills=0):
    line = row(symbol, None, registers=registers, spills=spills)
    return line if name is None else f"{line[:-1]} - - - - - - info - - configuration={name}\n"


@pytest.mark.parametrize(
    "old, new, verdict, added",
    [
        ([("Release", 32)], [("Debug", 128)], "pass", 1),
        ([("Release", 32)], [("Release", 32), ("Debug", 128)], "pass", 1),
        ([(None, 32)], [("Release", 32), ("Debug", 128)], "pass", 1),
        ([("Release", 32), ("Debug", 128)], [("Release", 128), ("Debug", 32)], "fail", 0),
        ([(None, 32)], [("Release", 32), ("Debug", 32, "k", 8)], "warn", 1),
        ([(None, 32)], [("Release", 32), ("Release", 32, "new", 8)], "fail", 1),
    ],
)
def test_two_configurations_are_never_compared(cli, old, new, verdict, added):
    result = diff(cli, *(facts(*(configured(*each) for each in side)) for side in (old, new)))
    assert (result["verdict"], result["summary"]["added"]) == (verdict, added)


def test_a_dump_without_an_architecture_is_read_as_its_match_was_compiled(cli):
    dump = ("Resource usage:\n Function k:\n"
            "  REG:30 STACK:0 SHARED:29184 LOCAL:0 CONSTANT[0]:536 TEXTURE:0 SURFACE:0 SAMPLER:0\n")
    result = diff(cli, k("k", 30, "sm_90", smem=28160), dump, "--block-size", "256")
    assert result["verdict"] == "pass" and result["architectures"]["dropped"] == []
