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
