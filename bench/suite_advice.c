/* `explain` and `tune`, on kernels that spill. */
#include "bench/suites.h"

#define EXPLAIN_GOAL_MS 200
#define TUNE_GOAL_COMPILES 3

/* A template with 16 instantiations, of which the larger spill. */
#define FAMILY_SOURCE                                                                              \
    "template <int N> __global__ void __launch_bounds__(256, 4) relax(float *p, int n)\n"          \
    "{\n"                                                                                          \
    "    float v[N];\n"                                                                            \
    "    for (int i = 0; i < N; i++) v[i] = p[i * 256 + threadIdx.x];\n"                           \
    "    for (int k = 0; k < n; k++)\n"                                                            \
    "#pragma unroll\n"                                                                             \
    "        for (int i = 0; i < N; i++) v[i] = v[i] * v[(i + 7) % N] + sqrtf(v[i]);\n"            \
    "    for (int i = 0; i < N; i++) p[i * 256 + threadIdx.x] = v[i];\n"                           \
    "}\n"                                                                                          \
    "template <int... N> void launch(float *p) { (relax<6 * N><<<1, 256>>>(p, 3), ...); }\n"       \
    "template void launch<1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16>(float *);\n"

/* One kernel of which ptxas takes most of the compile, and whose block size gives 11 steps. */
#define LARGE_SOURCE                                                                               \
    "__global__ void __launch_bounds__(128, 7) large(float *p, int n)\n"                           \
    "{\n"                                                                                          \
    "    float v[100];\n"                                                                          \
    "    for (int i = 0; i < 100; i++) v[i] = p[i * 128 + threadIdx.x];\n"                         \
    "    for (int k = 0; k < n; k++)\n"                                                            \
    "#pragma unroll\n"                                                                             \
    "        for (int i = 0; i < 500; i++)\n"                                                      \
    "            v[i % 100] += expf(v[(i + i / 100 + 1) % 100]) / v[(i + 9) % 100];\n"             \
    "    for (int i = 0; i < 100; i++) p[i * 128 + threadIdx.x] = v[i];\n"                         \
    "}\n"

static void measure_tune(const struct bench *bench, const char *work, const char *kernel,
                         const char *source)
{
    static struct samples compiles, tunes;
    const char *object = bench_path(bench, "tuned.o");
    compiles.count = tunes.count = 0;
    for (int round = 0; round < bench->rounds; round++) {
        samples_add(&compiles, RUN(bench->ptxtrack, "cc", "nvcc", "-std=c++17", "-arch=sm_80", "-c",
                                   source, "-o", object)
                                   .ms);
        samples_add(&tunes, RUN(bench->ptxtrack, "tune", kernel, object).ms);
    }
    report_ratio(work, samples_median(&tunes), "one compile", samples_median(&compiles), "ms",
                 TUNE_GOAL_COMPILES);
}

static void bench_advice(const struct bench *bench)
{
    static struct samples explains;
    g_autofree char *nvcc = g_find_program_in_path("nvcc");
    report_heading("From a failure to its fix%s", nvcc ? "" : ": skipped, as there is no nvcc");
    if (!nvcc)
        return;
    g_setenv("XDG_STATE_HOME", bench_path(bench, "state"), true);
    const char *source = bench_path(bench, "family.cu"), *cubin = bench_path(bench, "family.cubin");
    g_file_set_contents(source, FAMILY_SOURCE, -1, NULL);
    RUN(nvcc, "-std=c++17", "-arch=sm_80", "-lineinfo", "-cubin", source, "-o", cubin);
    for (int round = 0; round < bench->rounds; round++)
        samples_add(&explains, RUN(bench->ptxtrack, "explain", "relax<96>", cubin, "--no-peak").ms);
    report_value("explain, on a cubin of 16 kernels", samples_median(&explains), "ms",
                 EXPLAIN_GOAL_MS);

    g_autofree char *example =
        g_build_filename(bench->source_root, "examples/plume/render.cu", NULL);
    measure_tune(bench, "tune, the example's move_sparks", "move_sparks", example);
    measure_tune(bench, "tune, one of 16 instantiations", "relax<96>", source);
    g_file_set_contents(source, LARGE_SOURCE, -1, NULL);
    measure_tune(bench, "tune, one large kernel that spills", "large", source);
}

const struct suite advice_suite = {"advice", bench_advice};
