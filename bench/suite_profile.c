/* Reading a PyTorch trace of 1 GB. */
#include "bench/suites.h"
#include "lib/base/disk.h"

#include <unistd.h>

#define TRACE_BYTES 1000000000
#define KERNELS 300
#define GRIDS 16
/* In a real trace each launch comes with an operator, a runtime call and two flow events. */
#define CPU_EVENTS_PER_KERNEL 4

static void write_trace(const char *path, const char *log_path, long bytes)
{
    g_autoptr(FILE) trace = fopen(path, "we");
    g_autoptr(FILE) log = fopen(log_path, "we");
    for (int i = 0; i < KERNELS; i++)
        fprintf(log,
                "ptxas info    : Compiling entry function '_ZN3app4tileILi%dEEEvPf' for 'sm_90'\n"
                "ptxas info    : Used 32 registers, used 0 barriers\n",
                i);
    fputs("{\"traceEvents\": [", trace);
    for (int i = 0; ftell(trace) < bytes; i++) {
        for (int j = 0; j < CPU_EVENTS_PER_KERNEL; j++)
            fprintf(trace,
                    "\n  {\n    \"ph\": \"X\", \"cat\": \"cpu_op\", \"name\": \"aten::mm\", "
                    "\"pid\": 7, "
                    "\"tid\": 7,\n    \"ts\": %d.5, \"dur\": 12.25,\n    \"args\": {\n      "
                    "\"External id\": %d, \"Input Dims\": [[4096, 4096], [4096, 128]]\n    }\n  },",
                    i, i);
        fprintf(
            trace,
            "\n  {\n    \"ph\": \"X\", \"cat\": \"kernel\", \"name\": \"void "
            "app::tile<%d>(float*)\", "
            "\"pid\": 0, \"tid\": 7,\n    \"ts\": %d.5, \"dur\": 18.75,\n    \"args\": {\n      "
            "\"device\": 0, \"stream\": 7, \"correlation\": %d, \"registers per thread\": 32, "
            "\"shared memory\": 128, \"grid\": [%d, 1, 1], \"block\": [256, 1, 1]\n    }\n  },",
            i % KERNELS, i, i, 1 + i / KERNELS % GRIDS);
    }
    fputs("{}]}\n", trace);
}

static void bench_trace(const struct bench *bench)
{
    const char *trace = bench_path(bench, "trace.json"), *log = bench_path(bench, "trace.log");
    write_trace(trace, log, TRACE_BYTES / 100);
    struct run_cost small = RUN(bench->ptxtrack, "parse", "--profile", trace, log);
    write_trace(trace, log, TRACE_BYTES);
    struct run_cost large = RUN(bench->ptxtrack, "parse", "--profile", trace, log);
    unlink(trace);
    report_heading("A PyTorch trace of 1 GB (once)");
    report_value("parse --profile", large.ms, "ms", 0);
    report_ratio("its peak memory", large.peak_mb, "a trace of 10 MB", small.peak_mb, "MB", 1.2);
}

const struct suite profile_suite = {"profile", bench_trace};
