"""The rules on instructions, where the compiler answers a change by unrolling differently."""
import subprocess

from cuda import needs
from diffing import diff_files
from harness import ROOT, TIMEOUT_SECONDS

pytestmark = needs("nvcc")

# For each kernel: its findings as "severity rule", and words of the first one's message.
EXPECTED = {
    "power": (["fail work"], "powf"),
    "divide_by_constant": (["fail work"], "division"),
    "exact_logarithm": (["fail work"], "exact mathematics where it was fast, such as"),
    "asserts": (["warn printf"], "a new assert"),
    "prints_a_float": (["warn printf", "warn local_memory"], "a new printf"),
    "element_for_vector": (["fail narrow_access"], "from 16 to 4 bytes"),
    "every_thread_adds": (["warn atomic"], "no longer combine"),
    "allocates": (["warn loop_call"], "malloc"),
    "unroll_arithmetic": ([], ""),
    "private_histogram": (["warn atomic"], "compare-and-swap"),
    "early_exit": (["warn unroll"], "a break"),
    "outer_loop": ([], ""),
    "register_tile": (["warn occupancy"], "a trade"),
}


def test_slowdowns_are_named_and_optimizations_do_not_fail(cli):
    cubins = [cli.folder / "old.cubin", cli.folder / "new.cubin"]
    for after, cubin in enumerate(cubins):
        subprocess.run(["nvcc", "-w", "-cubin", "-arch=sm_86", f"-DAFTER={after}", "-o", cubin,
                        ROOT / "tests/edits/rewrites.cu"], check=True, timeout=TIMEOUT_SECONDS)
    found = {change["name"]: [each for each in change["findings"] if each["severity"] != "pass"]
             for change in diff_files(cli, *cubins)["changes"]}
    for name, (rules, words) in EXPECTED.items():
        own = found.get(name, [])
        assert [f"{each['severity']} {each['rule']}" for each in own] == rules, (name, own)
        assert not own or words in own[0]["message"], (name, own)
