#include "cli/profiler/launch_sequence.h"

#include "cli/profiler/variables.h"
#include "lib/base/disk.h"

#include <stdlib.h>

struct launch_sequence *launch_sequence_new(void)
{
    struct launch_sequence sequence = {g_array_new(false, false, sizeof(struct observation)),
                                       g_array_new(false, false, sizeof(struct timed_launch)),
                                       g_string_chunk_new(0)};
    return g_memdup2(&sequence, sizeof sequence);
}

void launch_sequence_free(struct launch_sequence *sequence)
{
    g_array_unref(sequence->shapes);
    g_array_unref(sequence->launches);
    g_string_chunk_free(sequence->names);
    g_free(sequence);
}

static uint64_t take_number(char **text)
{
    return strtoull(*text, text, 10);
}

static void add_shape(struct launch_sequence *sequence, char *text)
{
    struct observation shape = {.total_smem = UNKNOWN};
    shape.launch.grid_blocks = (int64_t)take_number(&text);
    shape.launch.block_size = (int32_t)take_number(&text);
    shape.launch.dynamic_smem = (int32_t)take_number(&text);
    shape.static_smem = (int32_t)take_number(&text);
    shape.registers = (int32_t)take_number(&text);
    shape.name = g_string_chunk_insert_const(sequence->names, g_strstrip(text));
    g_array_append_val(sequence->shapes, shape);
}

static int compare_starts(const void *left, const void *right)
{
    uint64_t first = ((const struct timed_launch *)left)->start_ns,
             second = ((const struct timed_launch *)right)->start_ns;
    return (first > second) - (first < second);
}

void launch_sequence_add_file(struct launch_sequence *sequence, const char *path)
{
    g_autoptr(FILE) file = fopen(path, "re");
    uint32_t first_shape = sequence->shapes->len;
    char *line = NULL;
    size_t room = 0;
    for (ssize_t length;
         file && (length = getline(&line, &room, file)) > 0 && line[length - 1] == '\n';) {
        char *text = line;
        if (g_str_has_prefix(text, SEQUENCE_SHAPE)) {
            add_shape(sequence, text + strlen(SEQUENCE_SHAPE));
            continue;
        }
        struct timed_launch launch = {.shape = first_shape + (uint32_t)take_number(&text)};
        launch.start_ns = take_number(&text);
        launch.duration_ns = (float)take_number(&text);
        if (launch.shape < sequence->shapes->len)
            g_array_append_val(sequence->launches, launch);
    }
    free(line);
    g_array_sort(sequence->launches, compare_starts);
}

static uint64_t end_of(const struct timed_launch *launch)
{
    return launch->start_ns + (uint64_t)launch->duration_ns;
}

static int compare_ends(const void *left, const void *right)
{
    uint64_t first = end_of(*(struct timed_launch *const *)left),
             second = end_of(*(struct timed_launch *const *)right);
    return (first > second) - (first < second);
}

/* Follows a clock that runs n times slower while n launches do. */
void launch_sequence_share_overlaps(struct launch_sequence *sequence)
{
    struct timed_launch *launches = (void *)sequence->launches->data;
    guint count = sequence->launches->len;
    g_autoptr(GPtrArray) by_end = g_ptr_array_sized_new(count);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(by_end, &launches[i]);
    g_ptr_array_sort(by_end, compare_ends);
    g_autofree double *clock_at_start = g_new0(double, count);
    double clock = 0;
    uint64_t last_ns = 0;
    for (guint started = 0, ended = 0; ended < count;) {
        struct timed_launch *ending = by_end->pdata[ended];
        bool starts = started < count && launches[started].start_ns <= end_of(ending);
        uint64_t now_ns = starts ? launches[started].start_ns : end_of(ending);
        clock += started > ended ? (double)(now_ns - last_ns) / (started - ended) : 0;
        last_ns = now_ns;
        if (starts) {
            clock_at_start[started++] = clock;
        } else {
            ending->own_ns = (float)(clock - clock_at_start[ending - launches]);
            ended++;
        }
    }
}
