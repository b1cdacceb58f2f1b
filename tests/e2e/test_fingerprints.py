"""What a fingerprint survives and what changes it, and the compile flags that a cubin shows."""
import random
import struct
import subprocess

import pytest

from cuda import needs

pytestmark = needs("nvcc")

SOURCE = r"""
#include <cassert>
#include <cstdio>
__constant__ float first[3] = {7, 8, 9};
#ifdef CROWDED
__constant__ float added[16] = {1, 2, 3, 4, 5}; // keeps the alignment, which the compiler uses
__device__ int counter[3] = {1, 2, 3};
__device__ __noinline__ float unrelated(float x) { return x / added[1]; }
extern "C" __global__ void other(float *p) { printf("%f", unrelated(*p)); counter[1]++; }
#define chatty chatty_renamed
#define tiled tiled_renamed
#endif
#ifdef EDITED
#define EDIT(before, after) after
#else
#define EDIT(before, after) before
#endif
#ifdef REVALUED
#define VALUE 0.5
#else
#define VALUE 4
#endif
namespace { __constant__ float table[8] = {1, 2, 3, VALUE, 5, 6, 7, 8}; }
__constant__ float left[16], right[16];
static __device__ const float weights[4] = {1, 2, 3, VALUE};
__device__ float total, spare;
static __device__ __noinline__ float helper(float x) { return x * EDIT(3, 5) + table[3]; }
extern "C" {
__global__ void element(float *p) { *p = table[EDIT(3, 2)]; }
__global__ void indexed(float *p, int i) { *p = table[i EDIT(, +1)]; }
__global__ void masked(float *p) { *p = table[threadIdx.x & EDIT(7, 3)]; }
__global__ void chosen(float *p, int i) { *p = (i ? table : EDIT(left, right))[threadIdx.x]; }
__global__ void looped(float *p, int n) { for (int i = 0; i < n; i++) *p *= EDIT(left, right)[i]; }
__global__ void variable(float *p) { *p = EDIT(left, right)[2]; }
__global__ void weighted(float *p) { *p = weights[threadIdx.x] EDIT(+, -) 1; }
__global__ void global(float *p) { EDIT(total, spare) = *p + total * spare; }
__global__ void parameter(float *p, float a, float b) { *p = EDIT(a, b); }
__global__ void literal(double *p) { *p *= EDIT(1.23456789, 1.23456788); }
__global__ void caller(float *p) { *p = helper(*p) / p[1]; }
__global__ void chatty(int i) { assert(i); printf(EDIT("a %d", "b %d"), i); }
__global__ void tiled(int *p) { __shared__ int t[9]; t[*p] = EDIT(1, 2); *p = t[p[1]]; }
}
"""
READS_THE_VALUE = {"element", "indexed", "masked", "chosen", "weighted", "caller"}
VARIANTS = {
    "plain": [],
    "crowded": ["-DCROWDED"],
    "lined": ["-lineinfo"],
    "edited": ["-DEDITED"],
    "revalued": ["-DREVALUED"],
}


def run(*command):
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Gives the cubin of a variant. Each is compiled in a folder of its own."""
    top = tmp_path_factory.mktemp("fingerprints")

    def cubin(variant, arch, mode="whole"):
        relocatable = mode in ("relocatable", "linked")
        flags = ["-rdc=true"] if relocatable else ["-G"] if mode == "debug" else []
        folder = top / (variant + "".join(flags))
        ptx, made = folder / "k.ptx", folder / f"{arch}.cubin"
        if not ptx.exists():
            folder.mkdir()
            (folder / "k.cu").write_text(SOURCE)
            flags += VARIANTS[variant]
            run("nvcc", "-arch=compute_75", "-ptx", *flags, folder / "k.cu", "-o", ptx)
        if not made.exists():
            options = ["-c"] if relocatable else ["-g"] if mode == "debug" else []
            options += ["-lineinfo"] * (variant == "lined")
            run("ptxas", f"-arch={arch}", *options, ptx, "-o", made)
        if mode == "linked":
            run("nvlink", f"-arch={arch}", made, "-o", made := folder / f"{arch}.linked.cubin")
        return made

    return cubin


def fingerprints(cli, path):
    kernels = cli.json("parse", path)["kernels"]
    return {each["symbol"].removesuffix("_renamed"): each["fingerprint"] for each in kernels}


@pytest.mark.parametrize(
    "arch, mode",
    [(arch, "whole") for arch in ("sm_75", "sm_86", "sm_90", "sm_100", "sm_120")]
    + [(arch, mode) for arch in ("sm_80", "sm_120") for mode in ("relocatable", "linked")]
    + [("sm_90", "debug")],
)
def test_a_fingerprint_changes_with_the_code_and_its_data_alone(cli, build, arch, mode):
    plain = fingerprints(cli, build("plain", arch, mode))

    def changed_in(variant):
        found = fingerprints(cli, build(variant, arch, mode))
        return {name for name in plain if found[name] != plain[name]}

    assert len(set(plain.values())) == len(plain) == 13
    assert changed_in("edited") == set(plain)
    if mode == "debug":
        # It reads constants through generic pointers, which may lead to any of them.
        assert changed_in("revalued") >= READS_THE_VALUE
        assert not changed_in("crowded") & {"weighted", "global", "parameter", "literal"}
        return
    assert changed_in("revalued") == READS_THE_VALUE
    assert changed_in("crowded") == set()
    if mode == "whole":
        assert changed_in("lined") == set()


HIDDEN_READS = r"""
__constant__ float a[32] = {1}, b[32] = {1, VALUE}, z[32] = {7};
__constant__ float filled_by_host[SPARE];
extern "C" {
__global__ void before(float *p) { *p = b[(threadIdx.x & 63) - 30ll]; }
__global__ void backwards(float *p, int i) { *p = b[32 - i]; }
__global__ void middle(float *p, int i) { *p = (i ? z : b + 3)[threadIdx.x]; }
__global__ void other_arm(float *p, int i) {
    const float *t = z + threadIdx.y;
    if (i) { p[1] = sinf(p[2]); t = b + threadIdx.x; } else p[3] /= p[5];
    *p = *t;
}
__global__ void next_trip(float *p, int n) {
    const float *t = z;
#pragma unroll 1
    for (int i = 0; i < n; i++) { p[i] = t[threadIdx.x]; if (p[i + 9] > 0) t = b + 2; }
}
__global__ void text(char *p) { char t[] = TEXT " + cos(y) * tan(z) - log(w)"; *p = t[t[*p]--]; }
__global__ void tile(int *p) { __shared__ int t[64 * VALUE]; t[*p] = 1; *p = t[p[1]]; }
__global__ void __launch_bounds__(64 * VALUE) bounded(int *p) { *p = 1; }
__global__ void __cluster_dims__(VALUE, 1, 1) clustered(int *p) { *p = 1; }
__global__ void sure_of_a(float *p) { *p = a[threadIdx.x & 7] / p[1] * a[threadIdx.y]; }
__global__ void sure_of_z(float *p, int n) { for (int i = 0; i < n; i++) *p *= z[i]; }
}
"""


def test_what_equal_instructions_hide_changes_a_fingerprint(cli, tmp_path):
    (tmp_path / "k.cu").write_text(HIDDEN_READS)
    found = {}
    for value, spare in (2, 4), (4, 4), (2, 8):
        options = [f"-DVALUE={value}", f'-DTEXT="f({value})"', f"-DSPARE={spare}"]
        ptx = tmp_path / "k.ptx"
        run("nvcc", "-arch=compute_90", "-ptx", *options, tmp_path / "k.cu", "-o", ptx)
        for arch in "sm_90", "sm_120":
            run("ptxas", f"-arch={arch}", ptx, "-o", tmp_path / "k.cubin")
            found[arch, value, spare] = fingerprints(cli, tmp_path / "k.cubin")
    for arch in "sm_90", "sm_120":
        plain, edited = found[arch, 2, 4], found[arch, 4, 4]
        assert {name for name in plain if plain[name] == edited[name]} == {"sure_of_a", "sure_of_z"}
        assert found[arch, 2, 8] == plain


def test_one_flushing_instruction_in_the_source_is_no_flag(cli, tmp_path):
    for name, suffix in ("old", ""), ("new", ".ftz"):
        (tmp_path / "k.cu").write_text(
            "__global__ void exact(float *p) { *p *= p[1]; }\n"
            f'__global__ void k(float *p) {{ asm("add{suffix}.f32 %0, %0, %0;" : "+f"(*p)); }}\n'
        )
        run("nvcc", "-arch=sm_90", "-cubin", tmp_path / "k.cu", "-o", tmp_path / f"{name}.cubin")
    report = cli.run("diff", tmp_path / "old.cubin", tmp_path / "new.cubin").stdout
    assert "1 new code" in report and "fast math" not in report


def test_code_that_only_a_link_brings_is_never_called_the_same(cli, tmp_path):
    (tmp_path / "k.cu").write_text(
        "#include <cstdio>\n"
        "extern __device__ float elsewhere(float);\n"
        "extern __constant__ float table[4];\n"
        "extern __shared__ float tile[];\n"
        "__global__ void calls(float *p) { *p = elsewhere(*p); }\n"
        "__global__ void reads(float *p) { *p = table[1]; }\n"
        '__global__ void whole(float *p) { printf("%f", *p / tile[1]); }\n'
    )
    cubin = tmp_path / "k.cubin"
    run("nvcc", "-arch=sm_90", "-rdc=true", "-cubin", tmp_path / "k.cu", "-o", cubin)
    listed = cli.run("diff", cubin, cubin, "--format", "kernels").stdout
    assert sorted(listed.split()) == ["calls", "reads"]
    assert "1 kernel has the same code" in cli.run("diff", cubin, cubin).stdout


def code_sections(image):
    table = struct.unpack_from("<Q", image, 40)[0]
    size, count, names_number = struct.unpack_from("<HHH", image, 58)
    headers = [struct.unpack_from("<IIQQQQ", image, table + i * size) for i in range(count)]
    for name, _, _, _, offset, length in headers:
        start = headers[names_number][4] + name
        text = image[start:image.index(0, start)].decode()
        if text.startswith(".text."):
            yield text.removeprefix(".text."), offset, length


@pytest.mark.parametrize("arch", ["sm_86", "sm_120"])
def test_any_flipped_bit_changes_that_kernel_and_no_other(cli, build, arch):
    path = build("plain", arch)
    image, plain, chance = path.read_bytes(), fingerprints(cli, path), random.Random(19)
    sections = list(code_sections(image))
    for _ in range(40):
        mutant, chosen = bytearray(image), chance.sample(sections, 8)
        for _, offset, length in chosen:
            # The first instructions are the work, and the rest is mostly padding.
            mutant[offset + chance.randrange(min(length, 160))] ^= 1 << chance.randrange(8)
        (cli.folder / "mutant.cubin").write_bytes(mutant)
        found = fingerprints(cli, "mutant.cubin")
        assert {name for name in plain if found[name] != plain[name]} == {s[0] for s in chosen}


def test_an_unknown_architecture_has_a_fingerprint_and_no_counts(cli, build):
    image = bytearray(build("plain", "sm_120").read_bytes())
    image[49] = 250
    (cli.folder / "future.cubin").write_bytes(image)
    for kernel in cli.json("parse", "future.cubin")["kernels"]:
        assert kernel["fingerprint"] and kernel["instructions"] is None


def test_an_old_header_names_the_toolkit(cli, build):
    image = bytearray(build("plain", "sm_86").read_bytes().replace(b"nv.tkinfo", b"nv.absent"))
    image[8] = 7
    struct.pack_into("<I", image, 20, 118)
    struct.pack_into("<I", image, 48, 0x560556)
    (cli.folder / "old.cubin").write_bytes(image)
    assert cli.json("parse", "old.cubin")["toolkit"] == "11.8"
