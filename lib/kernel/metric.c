#include "lib/kernel/metric.h"

#include "lib/kernel/record.h"

static int32_t read_cmem(const struct record *record)
{
    return cmem_total(&record->cmem);
}

static int32_t read_larger_spill_count(const struct record *record)
{
    return MAX(record_spill_bytes(record, METRIC_SPILL_STORES),
               record_spill_bytes(record, METRIC_SPILL_LOADS));
}

// clang-format off
static const struct metric_info metrics[METRIC_COUNT] = {
    [METRIC_REGISTERS] = {"registers", "Registers", "registers", SCALE_COUNT,
        .rank = 1, .key = "registers", .heading = "REGS", .limit_key = "max_registers",
        .has_threshold = true, .threshold = UNKNOWN, .per_thread = true},
    [METRIC_LOCAL_MEMORY] = {"local_memory", "Local memory", "bytes of local memory", SCALE_BYTES,
        .read = record_local_memory,
        .rank = 2, .key = "local_memory", .heading = "LOCAL", .limit_key = "max_local_memory",
        .has_threshold = true, .threshold = 64, .per_thread = true},
    [METRIC_SPILLS] = {"spills", "Spills (stores + loads)", "bytes of spills", SCALE_BYTES,
        .read = record_spills,
        .rank = 3, .key = "spills", .heading = "SPILLS", .limit_key = "max_spills",
        .read_limited = read_larger_spill_count, .has_threshold = true, .threshold = 0},
    [METRIC_STATIC_SMEM] = {"static_smem", "Static shared memory", "bytes of smem", SCALE_BYTES,
        .read = record_static_smem,
        .rank = 4, .key = "smem", .heading = "SMEM", .limit_key = "max_smem"},
    [METRIC_CMEM] = {"cmem_total", "Constant memory", "bytes of cmem", SCALE_BYTES,
        .read = read_cmem,
        .rank = 5, .key = "cmem", .heading = "CMEM", .drop_order = 5, .limit_key = "max_cmem"},
    [METRIC_CODE_SIZE] = {"code_size", "Code size", "bytes of code", SCALE_BYTES,
        .rank = 6, .key = "code_size", .heading = "CODE", .drop_order = 4,
        .limit_key = "max_code_size", .has_threshold = true, .threshold = UNKNOWN,
        .has_total = true},
    [METRIC_OCCUPANCY] = {"occupancy", "Occupancy", "occupancy", SCALE_FRACTION,
        .lower_is_worse = true,
        .rank = 7, .key = "occupancy", .heading = "OCCUPANCY", .limit_key = "min_occupancy",
        .has_threshold = true, .threshold = 0},

    [METRIC_STACK_FRAME] = {"stack_frame", "Stack frame", "bytes of stack frame", SCALE_BYTES},
    [METRIC_CUMULATIVE_STACK] = {"cumulative_stack", "Stack with callees", "bytes of stack",
        SCALE_BYTES},
    [METRIC_SPILL_STORES] = {"spill_stores", "Spill stores", "bytes of spill stores", SCALE_BYTES},
    [METRIC_SPILL_LOADS] = {"spill_loads", "Spill loads", "bytes of spill loads", SCALE_BYTES},
    [METRIC_LMEM] = {"lmem", "Local memory outside the stack", "bytes of lmem", SCALE_BYTES},
    [METRIC_SMEM] = {"smem", "Shared memory as stated", "bytes of smem", SCALE_BYTES},
    [METRIC_BARRIERS] = {"barriers", "Barriers", "barriers", SCALE_COUNT},
    [METRIC_MAX_THREADS] = {"max_threads", "Launch bounds", "threads of launch bounds",
        SCALE_COUNT},
    [METRIC_REQUIRED_THREADS] = {"required_threads", "Required block size", "threads per block",
        SCALE_COUNT},
    [METRIC_DYNAMIC_SMEM] = {"dynamic_smem", "Dynamic shared memory", "bytes of dynamic smem",
        SCALE_BYTES},
};
// clang-format on

const struct metric_info *metric_info(enum metric metric)
{
    return &metrics[metric];
}

const enum metric *metric_headlines(void)
{
    static enum metric ranked[METRIC_COUNT + 1];
    static gsize is_ranked;
    if (g_once_init_enter(&is_ranked)) {
        size_t count = 0;
        for (int rank = 1; rank <= METRIC_COUNT; rank++)
            for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
                if (metrics[metric].rank == rank)
                    ranked[count++] = metric;
        ranked[count] = METRIC_COUNT;
        g_once_init_leave(&is_ranked, true);
    }
    return ranked;
}

enum metric metric_find(const char *key)
{
    const enum metric *metric = metric_headlines();
    while (*metric != METRIC_COUNT && !g_str_equal(metrics[*metric].key, key))
        metric++;
    return *metric;
}

int32_t metric_read(const struct record *record, enum metric metric)
{
    if (metric < METRIC_STORED_COUNT)
        return record->metrics[metric];
    return metrics[metric].read ? metrics[metric].read(record) : UNKNOWN;
}

int32_t metric_read_limited(const struct record *record, enum metric metric)
{
    return metrics[metric].read_limited ? metrics[metric].read_limited(record)
                                        : metric_read(record, metric);
}

bool metric_is_within(enum metric metric, int32_t value, int32_t limit)
{
    return metrics[metric].lower_is_worse ? value >= limit : value <= limit;
}

void metric_append(GString *out, enum metric metric, int32_t value)
{
    if (metrics[metric].scale != SCALE_FRACTION)
        g_string_append_printf(out, "%d", value);
    else if (value % 100 == 0)
        g_string_append_printf(out, "%d%%", value / 100);
    else
        g_string_append_printf(out, "%d.%d%.0d%%", value / 100, value / 10 % 10, value % 10);
}
