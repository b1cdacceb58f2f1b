/* NVIDIA's own libraries, read beside `cuobjdump -res-usage`, which gives neither spills nor launch
 * bounds. They are looked for in the toolkit of the nvcc on PATH. */
#include "bench/suites.h"

#include <glib/gstdio.h>
#include <stdlib.h>

#define LARGE_BYTES (INT64_C(2) << 30)

static char *find_library(const char *name)
{
    g_autofree char *nvcc = g_find_program_in_path("nvcc");
    g_autofree char *real = nvcc ? realpath(nvcc, NULL) : NULL;
    for (const char *const *folder = (const char *[]){"../../lib64", "../../lib", NULL};
         real && *folder; folder++) {
        g_autofree char *path = g_canonicalize_filename(*folder, real);
        g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
        for (const char *file; listing && (file = g_dir_read_name(listing));)
            if (g_str_has_prefix(file, name))
                return g_build_filename(path, file, NULL);
    }
    return NULL;
}

static void measure_library(const struct bench *bench, const char *library, bool has_goals)
{
    static struct samples dumped, dumped_peak, summary, summary_peak, full, full_peak;
    dumped.count = dumped_peak.count = summary.count = summary_peak.count = 0;
    full.count = full_peak.count = 0;
    for (int round = 0; round < bench->rounds; round++) {
        struct run_cost cost = RUN("cuobjdump", "-res-usage", library);
        samples_add(&dumped, cost.ms);
        samples_add(&dumped_peak, cost.peak_mb);
        cost = RUN(bench->ptxtrack, "parse", "--summary", library);
        samples_add(&summary, cost.ms);
        samples_add(&summary_peak, cost.peak_mb);
        cost = RUN(bench->ptxtrack, "parse", library);
        samples_add(&full, cost.ms);
        samples_add(&full_peak, cost.peak_mb);
    }
    double baseline = samples_median(&dumped);
    report_ratio("parse --summary", samples_median(&summary), "cuobjdump", baseline, "ms",
                 has_goals ? 0.5 : 0);
    report_ratio("parse, with names and occupancy", samples_median(&full), "cuobjdump", baseline,
                 "ms", has_goals ? 1 : 0);
    report_value("peak memory of parse --summary", samples_median(&summary_peak), "MB", 256);
    report_value("peak memory of parse", samples_median(&full_peak), "MB", 0);
    report_value("peak memory of cuobjdump", samples_median(&dumped_peak), "MB", 0);
}

/* Hard links would make tar store the library once, so it is named again and again instead. */
static void measure_large_package(const struct bench *bench, const char *library)
{
    GStatBuf file;
    g_stat(library, &file);
    g_autofree char *real = realpath(library, NULL);
    g_autofree char *copies = g_strdup_printf("%d", (int)(LARGE_BYTES / file.st_size + 1));
    report_heading("A stream of 2 GB: a tar archive with %s copies of libcurand", copies);
    const char *script = "yes \"$1\" | head -n \"$2\" | tar -cP --hard-dereference -T - | "
                         "\"$0\" parse --summary -";
    struct run_cost cost = RUN("sh", "-c", script, bench->ptxtrack, real, copies);
    report_value("parse --summary", cost.ms, "ms", 0);
    report_value("peak memory", cost.peak_mb, "MB", 256);
}

static void run(const struct bench *bench)
{
    g_autofree char *cuobjdump = g_find_program_in_path("cuobjdump");
    g_autofree char *sparse = find_library("libcusparse.so.");
    g_autofree char *blas = find_library("libcublas.so.");
    g_autofree char *random = find_library("libcurand.so.");
    if (!cuobjdump || !sparse || !blas || !random) {
        report_heading("Binaries: skipped, for want of cuobjdump or the toolkit's libraries");
        return;
    }
    report_heading("libcusparse");
    measure_library(bench, sparse, true);
    report_heading("libcublas");
    measure_library(bench, blas, false);
    measure_large_package(bench, random);
}

const struct suite binaries_suite = {"binaries", run};
