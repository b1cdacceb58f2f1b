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
