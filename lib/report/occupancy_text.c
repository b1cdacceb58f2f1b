#include "lib/report/occupancy_text.h"

#include "lib/report/table.h"

#include <math.h>

static int number(const json_t *object, const char *key)
{
    return (int)json_get_int(object, key, 0);
}

static int percent(const json_t *object, const char *key)
{
    return (int)round(100 * json_number_value(json_object_get(object, key)));
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

static void append_title(GString *out, const json_t *answer)
{
    static const char *const parts[] = {"name", "configuration", "compiled_for", "source"};
    size_t start = out->len;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const char *part = json_get_text(answer, parts[i]);
        g_string_append(out, part && out->len > start ? "  " : "");
        text_append_printable(out, part ? part : "");
    }
    g_string_append(out, out->len > start ? "\n" : "");
}

static void append_result(GString *out, const json_t *answer)
{
    const char *gpu = json_get_text(answer, "gpu"), *arch = json_get_text(answer, "arch");
    const char *source = json_get_text(answer, "block_size_source");
    int blocks = number(answer, "blocks_per_sm");
    g_string_append_printf(out, "GPU         %s", gpu);
    if (!g_str_equal(gpu, arch))
        g_string_append_printf(out, " (%s)", arch);
    if (g_str_equal(json_get_text(answer, "method"), "published_rules"))
        g_string_append(out, ", by NVIDIA's published rules");
    g_string_append_printf(out, "\nBlock size  %d%s\n", number(answer, "block_size"),
                           g_str_equal(source, "best")            ? ", the best attainable"
                           : g_str_equal(source, "required")      ? ", as compiled"
                           : g_str_equal(source, "policy")        ? ", from the policy"
                           : g_str_equal(source, "launch_bounds") ? ", from the launch bounds"
                                                                  : "");
    g_string_append_printf(out, "Occupancy   %d%%: %d block%s and %d of %d warps per SM%s\n",
                           percent(answer, "occupancy"), blocks, plural(blocks),
                           number(answer, "warps_per_sm"), number(answer, "max_warps_per_sm"),
                           blocks ? "" : "; the kernel cannot launch");
    const json_t *limiters = json_object_get(answer, "limiters");
    for (size_t i = 0; i < json_array_size(limiters); i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "Limited by  ",
                               json_string_value(json_array_get(limiters, i)));
    g_string_append_c(out, '\n');
    if (percent(answer, "best_occupancy") > percent(answer, "occupancy"))
        g_string_append_printf(out, "Best        %d%%, with %d threads per block\n",
                               percent(answer, "best_occupancy"),
                               number(answer, "best_block_size"));
}

/* "3 registers more loses a block; 5 fewer gains one" */
static void append_headroom(GString *out, const json_t *answer, const char *heading,
                            const char *unit, int lose, int gain)
{
    bool best = g_str_equal(json_get_text(answer, "block_size_source"), "best");
    const char *stake = best ? "warps" : "a block";
    if (!lose && !gain)
        return;
    g_string_append_printf(out, "%-12s%d %s%s ", heading, lose ? lose : gain, unit,
                           plural(lose ? lose : gain));
    g_string_append_printf(out, "%s %s", lose ? "more loses" : "fewer gains", stake);
    if (lose && gain)
        g_string_append_printf(out, "; %d fewer gains %s", gain, best ? "some" : "one");
    g_string_append_c(out, '\n');
}

static void append_resources(GString *out, const json_t *resources)
{
    static const struct column columns[] = {
        {"resource", "RESOURCE", COLUMN_TEXT},
        {"used", "USED", COLUMN_NUMBER},
        {"limit", "LIMIT", COLUMN_NUMBER},
        {"share", "SHARE", COLUMN_PERCENT},
        {0},
    };
    g_autoptr(json_t) rows = json_deep_copy(resources);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        double share = (double)json_get_int(row, "used", -1) / number(row, "limit");
        /* Far over the limit, a percentage says nothing more. */
        if (share >= 0 && share < 100)
            json_put(row, "share", json_real(share));
    }
    g_string_append_c(out, '\n');
    table_append_text(out, rows, columns, 0);
}

/* Each run of equal occupancy is one row, at its last point. */
static void append_curve(GString *out, const json_t *curves, const char *key, const char *heading)
{
    const struct column columns[] = {
        {"value", heading, COLUMN_NUMBER},
        {"blocks_per_sm", "BLOCKS", COLUMN_NUMBER},
        {"warps_per_sm", "WARPS", COLUMN_NUMBER},
        {"occupancy", "OCCUPANCY", COLUMN_PERCENT},
        {0},
    };
    const json_t *points = json_object_get(curves, key);
    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < json_array_size(points); i++) {
        json_t *point = json_array_get(points, i), *next = json_array_get(points, i + 1);
        if (g_str_equal(key, "block_size") || !next ||
            number(next, "warps_per_sm") != number(point, "warps_per_sm"))
            json_array_append(rows, point);
    }
    g_string_append_c(out, '\n');
    table_append_text(out, rows, columns, 0);
}

void occupancy_append_text(GString *out, const json_t *answer)
{
    const json_t *room = json_object_get(answer, "headroom");
    const json_t *curves = json_object_get(answer, "curves");
    append_title(out, answer);
    append_result(out, answer);
    append_headroom(out, answer, "Registers", "register", number(room, "registers_to_lose"),
                    number(room, "registers_to_gain"));
    append_headroom(out, answer, "Smem", "byte", number(room, "smem_to_lose"),
                    number(room, "smem_to_gain"));
    append_resources(out, json_object_get(answer, "resources"));
    if (curves) {
        append_curve(out, curves, "block_size", "BLOCK SIZE");
        append_curve(out, curves, "registers", "REGISTERS UP TO");
        append_curve(out, curves, "smem", "SMEM UP TO");
    }
}
