/* What a compiler's command line asks for. */
#pragma once
#include <glib.h>
#include <stdbool.h>

enum compiler_kind {
    COMPILER_OTHER, /* perhaps a wrapper script: watched, but given no flags */
    COMPILER_NVCC,
    COMPILER_CLANG,
};

struct compile_line {
    char **argv;        /* borrowed */
    int compiler_index; /* past ccache and the like */
    enum compiler_kind compiler;
    GPtrArray *sources; /* CUDA and PTX files */
    GPtrArray *outputs; /* one for each source, or one for all */
    GPtrArray *flags;   /* those that shape device code */
    /* The compiler and its options, but for those that choose inputs, outputs and architectures. */
    GPtrArray *device_words;
    GPtrArray *targets; /* "arch=compute_80,code=sm_90" */
    bool links;
    bool link_time_optimised;
    bool threaded; /* sources are then reported in any order */
    bool user_wants_ptxas_report;
    bool user_wants_nvlink_report;
};

/* Reads response files too. NULL for a command that makes no device machine code to keep. */
struct compile_line *compile_line_parse(char **argv);
void compile_line_free(struct compile_line *line);
typedef struct compile_line compile_line_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(compile_line_t, compile_line_free)

/* The command with the flags that make the tools report. Free with g_strfreev. */
char **compile_line_reporting(const struct compile_line *line);
