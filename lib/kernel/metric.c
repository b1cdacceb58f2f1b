#include "lib/kernel/metric.h"

static int32_t read_cmem(const struct record *record)
{
    return cmem_total(&record->cmem);
}

static int32_t read_larger_spill_count(const struct record *record)
{
    return MAX(record_spill_bytes(record, METRIC_SPILL_STORES),
               record_spill_bytes(record, METRIC_SPILL_LOADS));
}

struct figures metric_figures(int32_t before, int32_t after)
{
    return before == UNKNOWN || after == UNKNOWN ? (struct figures){UNKNOWN, UNKNOWN}
                                                 : (struct figures){before, after};
}

/* A frame without a cumulative size means that callees went uncounted: recursion, or an old ptxas.
 */
static bool omits_callees(const struct record *record)
{
    return record->metrics[METRIC_STACK_FRAME] > 0 && record->metrics[METRIC_CUMULATIVE_STACK] <= 0;
}

static int32_t own_local_memory(const struct record *record)
{
    struct record alone = *record;
    alone.metrics[METRIC_CUMULATIVE_STACK] = UNKNOWN;
    return record_local_memory(&alone);
}

static struct figures compare_local_memory(const struct record *before, const struct record *after)
{
    if (omits_callees(before) && after->metrics[METRIC_STACK_FRAME] != UNKNOWN)
        return metric_figures(own_local_memory(before), own_local_memory(after));
    struct figures bytes = {record_local_memory(before), record_local_memory(after)};
    /* Before there were stack frames, ptxas left lmem out when it was zero. */
    if (bytes.before == UNKNOWN && before->tool == TOOL_PTXAS &&
        after->metrics[METRIC_LMEM] != UNKNOWN && after->metrics[METRIC_STACK_FRAME] == UNKNOWN)
        bytes.before = 0;
    return metric_figures(bytes.before, bytes.after);
}

/* Each tool lists other banks. */
static struct figures compare_cmem(const struct record *before, const struct record *after)
{
    if (before->tool == after->tool)
        return metric_figures(cmem_total(&before->cmem), cmem_total(&after->cmem));
    return metric_figures(cmem_get(&before->cmem, 0), cmem_get(&after->cmem, 0));
}

// clang-format off
static const struct metric_info metrics[METRIC_COUNT] = {
    [METRIC_REGISTERS] = {"registers", "Registers", "registers", SCALE_COUNT,
        .change = CHANGE_NOTABLE, .changes_often = true,
        .rank = 1, .key = "registers", .heading = "REGS", .limit_key = "max_registers",
        .has_threshold = true, .threshold = UNKNOWN, .per_thread = true},
    [METRIC_LOCAL_MEMORY] = {"local_memory", "Local memory", "bytes of local memory", SCALE_BYTES,
        .read = record_local_memory, .compare = compare_local_memory, .change = CHANGE_NOTABLE,
        .rank = 2, .key = "local_memory", .heading = "LOCAL", .limit_key = "max_local_memory",
        .has_threshold = true, .threshold = 64, .per_thread = true},
    [METRIC_SPILLS] = {"spills", "Spills (stores + loads)", "bytes of spills", SCALE_BYTES,
        .read = record_spills,
        .rank = 3, .key = "spills", .heading = "SPILLS", .limit_key = "max_spills",
        .read_limited = read_larger_spill_count, .has_threshold = true, .threshold = 0},
    [METRIC_STATIC_SMEM] = {"static_smem", "Static shared memory", "bytes of smem", SCALE_BYTES,
        .read = record_static_smem, .change = CHANGE_NOTABLE,
        .rank = 4, .key = "smem", .heading = "SMEM", .limit_key = "max_smem"},
    [METRIC_CMEM] = {"cmem_total", "Constant memory", "bytes of cmem", SCALE_BYTES,
        .read = read_cmem, .compare = compare_cmem, .change = CHANGE_MINOR,
        .rank = 5, .key = "cmem", .heading = "CMEM", .drop_order = 5, .limit_key = "max_cmem"},
    [METRIC_CODE_SIZE] = {"code_size", "Code size", "bytes of code", SCALE_BYTES,
        .change = CHANGE_MINOR, .changes_often = true,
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
    /* Stores and loads are told apart, since they can move while their sum stands. */
    [METRIC_SPILL_STORES] = {"spill_stores", "Spill stores", "bytes of spill stores", SCALE_BYTES,
        .change = CHANGE_NOTABLE},
    [METRIC_SPILL_LOADS] = {"spill_loads", "Spill loads", "bytes of spill loads", SCALE_BYTES,
        .change = CHANGE_NOTABLE},
    [METRIC_LMEM] = {"lmem", "Local memory outside the stack", "bytes of lmem", SCALE_BYTES},
    [METRIC_SMEM] = {"smem", "Shared memory as stated", "bytes of smem", SCALE_BYTES},
    [METRIC_BARRIERS] = {"barriers", "Barriers", "barriers", SCALE_COUNT, .change = CHANGE_MINOR},
    [METRIC_MAX_THREADS] = {"max_threads", "Launch bounds", "threads of launch bounds",
        SCALE_COUNT, .change = CHANGE_MINOR},
    [METRIC_REQUIRED_THREADS] = {"required_threads", "Required block size", "threads per block",
        SCALE_COUNT, .change = CHANGE_MINOR},
    [METRIC_DYNAMIC_SMEM] = {"dynamic_smem", "Dynamic shared memory", "bytes of dynamic smem",
        SCALE_BYTES, .change = CHANGE_NOTABLE},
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
