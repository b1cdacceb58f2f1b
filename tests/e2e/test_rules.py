"""The default rules, through `diff`."""
import json

import pytest

from cuda import needs, tool, write
from diffing import diff, diff_files, findings, in_file, messages, object_facts, write_inputs
from harness import kernel_log as k

SERIALIZED = (
    "ptxas info    : (C7510) Potential Performance Loss: wgmma.mma_async instructions are "
    "serialized due to function call in the function '%s'\n"
)


def function(spills, stack=0):
    return (
        "ptxas info    : Function properties for _Z6helperv\n"
        f"    {stack} bytes stack frame, {spills} bytes spill stores, {spills} bytes spill loads\n"
    )


def dumped(registers, shared=0, stack=0):
    return (
        "Fatbin elf code:\n================\narch = sm_90\n\nResource usage:\n Function k:\n"
        f"  REG:{registers} STACK:{stack} SHARED:{shared} LOCAL:0 CONSTANT[0]:364 TEXTURE:0\n"
    )


def test_a_finding_says_what_changed_and_what_it_costs(cli):
    [change] = diff(cli, k("k", 40), k("k", 69))["changes"]
    assert change["message"] == (
        "40 -> 69 registers: occupancy 75% -> 44% on sm_80; 40 would keep 75% (best block size)"
    )
    assert change["before"]["occupancy"]["warps_per_sm"] == 48
    assert change["after"]["occupancy"]["warps_per_sm"] == 28


@pytest.mark.parametrize(
    "old, new, expected",
    [
        (k("k", 24), k("k", 32), set()),
        (k("k", 64), k("k", 32), set()),
        (k("k", 32), k("k", 33), {("occupancy", "fail")}),
        (k("k", 32), k("k", 32, smem=40000), {("occupancy", "warn")}),
        (k("k", 32), k("k", 32, spills=4), {("spills", "fail")}),
        (k("k", 32, spills=4), k("k", 32, spills=8), {("spills", "fail")}),
        (k("k", 30, spills=8), k("k", 32, spills=8), set()),
        (k("k", 32), k("k", 32) + k("n", 32, spills=4), {("spills", "fail")}),
        (k("k", 32), k("k", 32) + k("n", 200, stack=400), set()),
        (k("k", 32, spills=-160), k("k", 32, spills=0), set()),
        (k("k", 32, stack=8), k("k", 32, stack=71), {("local_memory", "warn")}),
        (k("k", 32, stack=8), k("k", 32, stack=72), {("local_memory", "fail")}),
        (k("k", 32) + function(0), k("k", 32) + function(24), {("spills", "fail")}),
        (k("k", 32, stack=72) + function(0), k("k", 32, stack=72) + function(0, 72),
         {("local_memory", "warn")}),
        (k("k", 32, "sm_990"), k("k", 33, "sm_990"), {("unknown_gpu", "warn")}),
        (k("k", 32), k("k", 32, "sm_90"), {("coverage", "warn")}),
        ("".join(k(f"k{i}", 32) for i in range(12)), k("k0", 32), {("coverage", "warn")}),
        (k("k", 32), k("k", 32) + SERIALIZED % "k", {("diagnostic", "fail")}),
    ],
)
def test_the_default_rules(cli, old, new, expected):
    assert findings(diff(cli, old, new)) == expected


def test_a_kernel_that_no_longer_fits_its_block_fails(cli):
    result = diff(cli, k("k", 64), k("k", 65), "--block-size", 1024)
    assert findings(result) == {("launch", "fail")}
    assert "64 would keep 50% (1024 threads, as asked)" in result["changes"][0]["message"]


def test_an_improvement_is_shown(cli):
    [change] = diff(cli, k("k", 64), k("k", 32))["changes"]
    assert change["message"] == "64 -> 32 registers: occupancy rises, 50% -> 100%"


@pytest.mark.parametrize(
    "old, new",
    [
        (k("k", 32, "sm_90", smem=4096), dumped(32, shared=5120)),
        (dumped(32, stack=40), k("k", 32, "sm_90", stack=40, spills=24)),
        (
            k("k", 32, "sm_90").replace(", used 1 barriers", ""),
            k("k", 32, "sm_90").replace("1 barriers", "16 barriers"),
        ),
        (
            k("k", 32, stack=8).replace(", 8 bytes cumulative stack size", ""),
            k("k", 32, stack=8).replace("8 bytes cumulative", "200 bytes cumulative"),
        ),
        (
            k("k", 32) + function(24) + k("j", 32),
            in_file("a.cu", k("k", 32), function(24)) + in_file("b.cu", k("j", 32), function(24)),
        ),
    ],
)
def test_what_only_one_input_states_raises_no_alarm(cli, old, new):
    result = diff(cli, old, new, "--block-size", 64)
    assert (result["verdict"], result["changes"]) == ("pass", [])


def test_an_old_diagnostic_stays_old_when_its_kernel_is_renamed(cli):
    old, new = (k(symbol, 32) + SERIALIZED % symbol for symbol in ("_Z1kPf", "_Z1kPfi"))
    assert diff(cli, old, new)["verdict"] == "pass"


def test_a_failed_or_truncated_build_never_passes(cli):
    good = k("k", 32)
    error = "ptxas error   : Entry function 'k' uses too much shared data (0xd000 bytes)\n"
    truncated = good + k("j", 32).splitlines(keepends=True)[0]
    for new in (error + good, error, truncated):
        assert ("build", "fail") in findings(diff(cli, good, new))
    assert ("build", "fail") in findings(diff(cli, error + good, error + good))


def test_nothing_to_judge_is_an_error(cli):
    assert "new.log: no kernels" in cli.error("diff", *write_inputs(cli, k("k", 32), "hello\n"))
    assert "old.log: no kernels" in cli.error("diff", *write_inputs(cli, "", k("k", 32)))
    assert "standard input" in cli.error("diff", "-", "-")


def test_an_ambiguous_record_cannot_fail_the_build(cli):
    first, second = (k(name, count).splitlines(True) for name, count in (("a", 32), ("b", 64)))
    interleaved = "".join(first[:3] + second[:3] + first[3:] + second[3:])
    result = diff(cli, k("a", 16) + k("b", 16), interleaved)
    assert result["verdict"] == "warn" and ("ambiguous", "warn") in findings(result)


def test_findings_come_worst_first_with_a_template_together(cli):
    names = ("mild<1>()", "bad<1>()", "bad<2>()", "calm()")
    old = "".join(k(name, 32) for name in names)
    new = "".join(k(name, count) for name, count in zip(names, (48, 40, 128, 30)))
    changes = diff(cli, old, new)["changes"]
    assert [each["name"] for each in changes] == ["bad<2>", "bad<1>", "mild<1>", "calm"]


def test_the_server_judges_two_logs_as_the_cli_does(cli, daemon):
    old, new = k("_Z1kPf", 40), k("_Z1kPfi", 69)
    body = json.dumps({"old": old, "new": new, "block_size": 256})
    assert daemon.call("POST", "diff", body) == diff(cli, old, new, "--block-size", 256)
    with daemon.request("POST", "/api/v1/diff", json.dumps({"old": old, "new": ""})) as refusal:
        assert refusal.status == 422 and "no kernels" in refusal.read().decode()


FAILING_KERNELS = {
    "06": {"ssm_scan_f32"},
    "10": {"flash_attn_combine_results"},
    "12": {"ssm_scan_f32"},
    "14": {"rms_norm_f32"},
}


def test_the_history_of_ggml_is_stopped_where_it_should_be(cli, corpus):
    logs = sorted(corpus.glob("ggml/*.log"))
    assert len(logs) == 18
    for old, new in zip(logs, logs[1:]):
        result = diff_files(cli, old, new)
        failing = {each["family"] for each in result["changes"] if each["severity"] == "fail"}
        if new.name[:2] in ("05", "13"):
            assert result["verdict"] != "pass", new.name
        else:
            assert failing == FAILING_KERNELS.get(new.name[:2], set()), new.name


def test_the_extra_builds_of_ggml(cli, corpus):
    def log(pattern):
        return next(corpus.glob(f"ggml/{pattern}*"))

    assert diff_files(cli, log("extra/bisect-good"), log("extra/bisect-bad"))["verdict"] == "fail"
    assert diff_files(cli, log("extra/01"), log("extra/01"))["verdict"] == "pass"
    assert ("spills", "fail") in findings(diff_files(cli, log("01"), log("extra/01")))
    assert ("spills", "fail") in findings(diff_files(cli, log("18"), log("extra/18")))


HUNGRY = """
extern "C" __global__ void __launch_bounds__(256, BLOCKS) mix(float *p, int n)
{
    float v[48];
    for (int i = 0; i < 48; i++) v[i] = p[i * n + threadIdx.x];
    for (int step = 0; step < n; step++)
        for (int i = 0; i < 48; i++) v[i] = v[i] * v[(i + 7) % 48] + p[step];
    for (int i = 0; i < 48; i++) p[i * n + threadIdx.x] = v[i];
}
"""


@needs("nvcc")
def test_real_spills_fail_and_a_folder_equals_its_log(cli):
    write(cli, {"k.cu": HUNGRY, "roomy/.keep": "", "tight/.keep": ""})
    flags = ("nvcc", "-arch=sm_80", "-cubin", "k.cu")
    cli.run("cc", *flags, "-DBLOCKS=1", "-o", "roomy/k.cubin")
    cli.run("cc", *flags, "-DBLOCKS=8", "-o", "tight/k.cubin")
    write(cli, {"tight.log": tool(cli, *flags, "-DBLOCKS=8", "-Xptxas=-v").stderr})
    assert ("spills", "fail") in findings(diff_files(cli, "roomy", "tight"))
    assert diff_files(cli, "tight.log", "tight")["changes"] == []
    mended = cli.run("diff", "tight", "roomy").stdout
    assert "256 threads, from launch bounds" in mended and "a trade: the spills are gone" in mended


def test_a_torn_log_of_the_same_build_only_warns(cli, corpus):
    logs = [corpus / "parallel" / f"{name}.log.gz" for name in ("serial", "ts-make-j2-t2-slowpipe")]
    verdict = cli.json("diff", *logs)
    assert verdict["verdict"] == "warn"
    assert any("were not judged" in finding["message"] for finding in verdict["findings"])


@pytest.mark.parametrize(
    "flags, policy, warns",
    [
        ((), "block_size = 256", False),
        (("--block-size", "256"), "", False),
        ((), "[kernel k]\nblock_size = 256", True),
        (("--dynamic-smem", "999999"), "", True),
        ((), "block_size = 256\ndynamic_smem = 999 KB", True),
    ],
)
def test_a_launch_that_neither_build_can_have_hides_no_fall(cli, flags, policy, warns):
    old, near, far = (object_facts("k", registers, 256, 128) for registers in (30, 32, 64))
    warning = {("not_judged", "warn")} if warns else set()
    result = diff(cli, old, far, *flags, policy=policy)
    assert findings(result) == {("occupancy", "fail")} | warning
    assert "100% -> 50% on sm_80; 32 would keep 100% (128 threads, from" in messages(result)[0]
    assert findings(diff(cli, old, near, *flags)) == warning


def test_a_block_size_for_all_that_registers_or_earlier_bounds_forbid_hides_no_fall(cli):
    result = diff(cli, k("k", 72), k("k", 168), "--block-size", "1024")
    assert "(best block size, in place of an impossible 1024)" in messages(result)[0]
    assert result["verdict"] == "fail"
    old, new = object_facts("k", 32, 256, 128), object_facts("k", 64, 256, 256)
    assert diff(cli, old, new, "--block-size", "256")["verdict"] == "fail"
    assert diff(cli, old, new, policy="[kernel k]\nblock_size = 256")["verdict"] == "pass"


def test_a_block_size_that_no_gpu_has_is_refused(cli):
    logs = write_inputs(cli, k("k", 32), k("k", 64))
    assert "from 1 to 1024" in cli.error("diff", "--block-size", "1025", *logs)


def test_the_device_runtime_in_a_log_is_not_judged(cli):
    prefix = "__nv_static_52__f4510a67_22_cuda_device_runtime_cu_3ecce0c0_2317245_"
    runtime = "".join(k(f"{prefix}_Z5copy{n}v", 32, smem=2048) for n in range(8))
    own = k("k", 32)
    for old, new in ((own, own + runtime), (own + runtime, own)):
        assert findings(diff(cli, old, new, policy="max_smem = 1 KB")) == set()
