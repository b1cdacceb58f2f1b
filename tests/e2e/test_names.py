"""Readable names and stable keys."""
import pytest

from cuda import needs, tool, write
from diffing import diff, diff_files
from harness import kernel_log


def named(cli, *symbols):
    log = "".join(kernel_log(symbol, 32) for symbol in symbols)
    return cli.json("parse", "-", stdin=log)["kernels"]


def substitution(number):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    return "S" + (digits[number // 36] if number >= 36 else "") + digits[number % 36] + "_"


def exploding(name, in_pack):
    """Each level names the one below twice, so the text doubles forty times."""
    kind = "1AIiiE"
    for level in range(40):
        kind = f"1AI{kind}{substitution(40 + level)}E"
    return f"_Z{len(name)}{name}{'Dp' if in_pack else ''}{kind}"


@pytest.mark.parametrize(
    "symbol, name, family",
    [
        ("f", "f", "f"),
        ("_Z4scanILm128ELb1EEvPf", "scan<128, true>", "scan"),
        ("_ZN2ns4normEPf", "ns::norm", "ns::norm"),
        ("_ZN35_GLOBAL__N__2f80f47d_6_rng_cu__Z1fv4seedEPc", "seed", "seed"),
        ("_Z5applyIZ3runPfEUliE0_EvT_i", "apply<run::lambda#2>", "apply"),
        ("void reduce<float, (int)256>(float*, int)", "reduce<float, 256>", "reduce"),
        ("loop_212_gpu", "loop_212_gpu", "loop_gpu"),
        ("_Z3bad<", "_Z3bad<", "_Z3bad"),
    ],
)
def test_a_symbol_gets_a_short_name_and_a_family(cli, symbol, name, family):
    [kernel] = named(cli, symbol)
    assert kernel["name"] == name and kernel["family"].startswith(family)


@pytest.mark.parametrize(
    "one, other",
    [
        ("__nv_static_21__3b2b5686_4_a_cu_main__Z1kPf", "_Z1kPf"),
        ("_ZL1kPf__intern__1a2b3c4d5e6f7a8b", "_ZL1kPf"),
        ("_ZN3cub17CUB_300001_SM_8001kEv", "_ZN3cub21CUB_200302_800_900_NS1kEv"),
        ("_ZN3cub16_V_300100_SM_9001kEv", "_ZN3cub1kEv"),
        ("_Z1kN4cuda3std3__44plusE", "_Z1kN4cuda3std3__54plusE"),
        ("_ZN30_INTERNAL_3b2b5686_4_a_cu_main1kEv", "_ZN30_INTERNAL_5306ca3d_4_a_cu_main1kEv"),
        ("_ZN6cudapy8step$243Ef", "_ZN6cudapy4stepB2v1B4cw51Ef"),
        ("__omp_offloading_802_1a2b_main_l12", "__omp_offloading_fd01_99_main_l12"),
        ("_Z1kI1AIiEEvPf", "void k<A<int> >(float*)"),
        # As cu++filt 13 and llvm-cxxfilt 14 print them.
        ("_Z8row_normIfLi64ELb1EEvPT_i", "void row_norm<float, (int)64, (bool)1>(T1 *, int)"),
        (
            "_Z2t2I4TileIPKfLi3EELb0EEvT_PKS4_PVy",
            "void t2<Tile<const float *, (int)3>, (bool)0>"
            "(T1, const T1 *, volatile unsigned long long *)",
        ),
        (
            "_Z5pack2IfJfiEEvPKT_RS0_DpPT0_",
            "void pack2<float, float, int>(const T1 *, T1 &, T2 *...)",
        ),
        ("_Z4packIJEEvDpT_", "void pack<>(T1...)"),
        (
            "_Z2enIL4Mode1EL5Plainn2ELc97ELj4ELm8ELxn9ELs2ELh7EEvP6__halfPKPK7__half2RA3_fPFviE",
            "void en<(Mode)1, (Plain)-2, (char)97, (unsigned int)4, (unsigned long)8, "
            "(long long)-9, (short)2, (unsigned char)7>"
            "(__half *, const __half2 *const *, float (&)[3], void (*)(int))",
        ),
        (
            "_Z4eachIZ5driveILi2EEvPdiEUlifE_EvT_",
            "void each<void drive<(int)2>(double *, int)::[lambda(int, float) (instance 1)]>(T1)",
        ),
        (
            "_Z4eachIZNK1S2opEPfEUllE0_EvT_",
            "void each<S::op(float*) const::'lambda0'(long)>(S::op(float*) const::'lambda0'(long))",
        ),
    ],
)
def test_the_key_ignores_what_changes_between_builds(cli, one, other):
    first, second = named(cli, one, other)
    assert first["key"] == second["key"]


def test_overloads_and_instantiations_have_keys_of_their_own(cli):
    kernels = named(cli, "_Z1kPf", "_Z1kPd", "_Z1kILi1EEvPf", "_Z1kILi2EEvPf", "_ZN1a1kEPf")
    assert len({kernel["key"] for kernel in kernels}) == 5


def test_long_siblings_get_short_names_that_differ(cli):
    common = "".join(f"28a_rather_long_node_number{index:03}" for index in range(530))
    kernels = named(cli, f"_Z4exprI{common}iEvv", f"_Z4exprI{common}fEvv")
    assert len(kernels[0]["symbol"]) > 15000
    assert all(each["name"].startswith("expr<a_rather") for each in kernels)
    assert all(len(each["name"]) <= 100 for each in kernels)
    assert kernels[0]["name"] != kernels[1]["name"]


@pytest.mark.parametrize(
    "pattern, one, other",
    [
        (
            "grid::launch_region<128, grid::ForEachElement<int, %s<2>(double*)::{lambda(int)#1}, "
            "void>(int, int&&)::{lambda()#1}, grid::SomePolicyWithALongName>(int)",
            "scatterChargeToNodesOrderN",
            "gatherFieldsFromNodesOrderN",
        ),
        (
            "Kokkos::Impl::cuda_parallel_launch_local_memory<Kokkos::Impl::ParallelFor<app::%s, "
            "Kokkos::MDRangePolicy<Kokkos::Cuda, Kokkos::Rank<3u, (Kokkos::Iterate)0> >, "
            "Kokkos::Cuda> >(int)",
            "AdvectTracers",
            "DiffuseTracers",
        ),
        (
            "cutlass::device_kernel<cutlass::gemm::kernel::GemmUniversal<cute::tuple<int, int, "
            "int>, cutlass::gemm::collective::CollectiveMma<cutlass::gemm::MainloopSm90Tma"
            "GmmaWarpSpecialized<4, cute::tuple<cute::C<2>, cute::C<1>, cute::C<1> > >, "
            "cute::tuple<cute::C<%s>, cute::C<256>, cute::C<64> >, cutlass::half_t> > >(int)",
            "128",
            "192",
        ),
        (
            "flash::flash_fwd_splitkv_kernel<Flash_fwd_kernel_traits<%s, 64, 64, 4, false, false, "
            "cutlass::half_t, Flash_kernel_traits<64, 4, cutlass::half_t> >, false, false, false, "
            "true, true, false, true, false>(Flash_fwd_params)",
            "128",
            "256",
        ),
    ],
)
def test_an_abridged_name_keeps_what_tells_siblings_apart(cli, pattern, one, other):
    first, second = (each["name"] for each in named(cli, pattern % one, pattern % other))
    assert "~" in first and len(first) <= 100
    assert one in first[:-7] and other in second[:-7] and other not in first[:-7]


def test_names_that_explode_stay_mangled_and_cost_the_others_nothing(cli):
    bad = [exploding(f"k{index}", index % 2) for index in range(200)]
    bad.append("_Z1k" + "P" * 60000 + "i")
    # Nested conversion operators make the demangler backtrack without printing.
    bad.append("_Z1k" + "N1AcvT_I" * 40 + "i" + "EE" * 40)
    kernels = named(cli, "_Z5firstPf", *bad, "_Z4lastIJifEEvDpT_")
    assert [each["signature"] for each in kernels] == [
        "first(float*)",
        *bad,
        "last<int, float>(int, float)",
    ]


@pytest.mark.parametrize("one, other", [("01", "02"), ("01", "03"), ("01", "04"), ("08", "09")])
def test_a_rebuild_elsewhere_changes_nothing(cli, corpus, one, other):
    logs = [next(corpus.glob(f"names/{number}-*")) for number in (one, other)]
    result = diff_files(cli, *logs)
    assert result["changes"] == [] and result["summary"]["unchanged"] == 25


def test_keys_survive_another_architecture_and_separate_compilation(cli, corpus):
    def keys(number):
        kernels = cli.json("parse", next(corpus.glob(f"names/{number}-*")))["kernels"]
        return {kernel["key"] for kernel in kernels}

    assert len(keys("01")) == 25
    assert keys("01") == keys("07") == keys("08")
    assert keys("11a") == keys("11b")


def test_an_inserted_lambda_in_real_code_is_no_regression(cli, corpus):
    result = diff_files(cli, corpus / "names/01-base.log", corpus / "names/05-lambda-inserted.log")
    assert result["verdict"] == "pass"
    assert sorted(each["doubtful"] for each in result["changes"]) == [False, True, True, True]


LAMBDAS = """
template <class F> __global__ void apply(F f) { f(threadIdx.x); }
namespace { __global__ void hidden(float *p) { p[0] = 1; } }
void run(float *p)
{
    hidden<<<1, 1>>>(p);
    %s
    apply<<<1, 1>>>([=] __device__(int i) { p[i] = 0; });
}
"""
HEAVY_LAMBDA = """apply<<<1, 1>>>([=] __device__(int i) {
    float v[40];
    for (int j = 0; j < 40; j++) v[j] = p[j];
    v[(int)p[i]] += 1;
    p[i] = v[i % 40];
});"""


@needs("nvcc")
def test_nvcc_renames_kernels_that_are_still_recognised(cli):
    write(cli, {"old/k.cu": LAMBDAS % "", "new/k.cu": LAMBDAS % HEAVY_LAMBDA})
    flags = ("--extended-lambda", "-arch=sm_80", "-Xptxas=-v", "-cubin")
    old, new = (tool(cli, "nvcc", *flags, f"{folder}/k.cu").stderr for folder in ("old", "new"))
    result = diff(cli, old, new)
    assert result["verdict"] == "pass"
    assert result["summary"]["unchanged"] == 1
    [added] = [each for each in result["changes"] if each["status"] == "added"]
    assert added["name"] == "apply<run::lambda#1>" and added["after"]["local_memory"] >= 160
