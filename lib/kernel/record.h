/* What a compiler said of one kernel, device function or module, or one of its diagnostics. */
#pragma once
#include "lib/kernel/metric_id.h"

/* The numbers of these enums are stored. */
enum record_kind {
    RECORD_KERNEL = 0,
    RECORD_FUNCTION = 1,
    RECORD_MODULE = 2,
    RECORD_DIAGNOSTIC = 3,
    RECORD_KIND_COUNT,
};

enum record_tool {
    TOOL_PTXAS = 0,
    TOOL_LINKER = 1, /* nvlink, nvJitLink or the driver */
    TOOL_CUOBJDUMP = 2,
    TOOL_BINARY = 3, /* ptxtrack read them from a cubin, and states smem as ptxas does */
    TOOL_COUNT,
};

enum severity {
    SEVERITY_INFO = 0,
    SEVERITY_WARNING = 1,
    SEVERITY_ERROR = 2,
};

#define CMEM_BANKS_PER_RECORD 7

/* Constant memory, in order of bank. */
struct cmem {
    uint8_t count;
    uint8_t bank[CMEM_BANKS_PER_RECORD];
    int32_t bytes[CMEM_BANKS_PER_RECORD];
};

/* What few records have. */
struct record_detail {
    /* The old "a+b bytes" notation as printed, or UNKNOWN. */
    int32_t smem_parts[2];
    int32_t lmem_parts[2];
    /* A module's global memory; negative if not stated. */
    int64_t gmem_bytes;
    /* A diagnostic's text (without the tool and severity) and place. The record's symbol is the
     * kernel it names. */
    enum severity severity;
    const char *message;
    const char *file;
    int32_t line;
    /* What tells a JIT kernel from others of its name: "num_warps=4 num_stages=3". */
    const char *configuration;
    /* For a kernel that ptxtrack assembled from PTX, as the driver would: "compute_80". */
    const char *assembled_from;
};

#define SPILL_LINES_KEPT 3

struct source_line {
    const char *file; /* relative if it lies in the project */
    int32_t line;
};

struct spill_line {
    struct source_line place;
    int32_t store_bytes;
    int32_t load_bytes;
    int32_t loop_bytes; /* how many of those lie in a loop */
};

struct source_lines {
    struct source_line own;
    const char *commit_url; /* of the stored build that they were loaded from, or NULL */
    int spill_count;
    struct spill_line spills[SPILL_LINES_KEPT]; /* worst first */
};

/* As packed_code.h describes it. */
struct packed_code {
    uint8_t length;
    uint8_t bytes[];
};

struct kernel_name;

/* Pointers are borrowed from the `struct facts` that holds the record. NULL means unknown. */
struct record {
    const char *symbol;
    const char *arch;
    const char *source;
    const char *shard;              /* the CI job that sent it */
    const struct kernel_name *name; /* derived from the symbol; NULL until named */
    const struct record_detail *detail;
    const struct source_lines *lines;
    const struct packed_code *code; /* NULL where the input has no machine code */
    int64_t id;                     /* the store's row; 0 for a record that is not from the store */
    int32_t metrics[METRIC_STORED_COUNT];
    struct cmem cmem;
    uint8_t kind;     /* enum record_kind */
    uint8_t tool;     /* enum record_tool: who printed the registers and smem */
    bool ambiguous;   /* the input does not prove that the numbers are this kernel's */
    bool carried;     /* copied from an earlier build into a partial one */
    bool object_read; /* its compiled code was read, so launch bounds that are absent are none */
    bool linked;      /* a compiled kernel that already has the linker's numbers; not stored */
    bool from_linked_code; /* read from a binary that holds the result of a device link */
};

/* A record or detail in which everything is unknown. */
struct record record_blank(enum record_kind kind);
struct record_detail record_detail_blank(void);

/* NULL for most records. */
const char *record_configuration(const struct record *record);
const char *record_assembled_from(const struct record *record);

/* As JSON and facts files spell them: "kernel", "ptxas", "warning". */
const char *record_kind_name(enum record_kind kind);
const char *record_tool_name(enum record_tool tool);
const char *severity_name(enum severity severity);

/* False if the record has no room for another bank, or the bank is above 255. */
bool cmem_set(struct cmem *cmem, unsigned bank, int32_t bytes);
int32_t cmem_get(const struct cmem *cmem, unsigned bank);
/* The sum over banks; UNKNOWN if none is stated. */
int32_t cmem_total(const struct cmem *cmem);

/* 90 for "sm_90a"; 0 for NULL or anything else. */
int arch_number(const char *arch);

/* METRIC_SPILL_STORES or METRIC_SPILL_LOADS. With spilling to shared memory, ptxas prints negative
 * counts for a kernel whose callees spill: those are 0 here. */
int32_t record_spill_bytes(const struct record *record, enum metric metric);
/* Spill stores plus spill loads. */
int32_t record_spills(const struct record *record);

/* lmem plus the cumulative stack, or plus the stack frame where that is all there is. */
int32_t record_local_memory(const struct record *record);

/* The kernel's own shared memory, comparable between tools: 0 where ptxas left it out, and
 * without the reserved kilobyte that the linker and cuobjdump count. */
int32_t record_static_smem(const struct record *record);

/* A total order, with NULL first. */
int code_compare(const struct packed_code *left, const struct packed_code *right);
/* A total order on what the compiler said. It ignores id, name, lines, shard, carried, linked and
 * from_linked_code. */
int record_compare(const struct record *left, const struct record *right);
/* Equal for records that compare equal. Differs between processes. */
uint64_t record_hash(const struct record *record);
/* A GHashTable whose keys are records, equal where record_compare says so. */
GHashTable *record_table_new(void);
