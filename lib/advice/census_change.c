#include "lib/advice/census_change.h"

#include <stdlib.h>

/* Lines move with every edit, and the earlier source is seldom at hand. So each file's lines are
 * aligned, in order, by how much of their instructions they share. */

#define MOST_PAIRS_TRIED (4 * 1024 * 1024)
#define SAME_SHIFT_SCORE 0.3F /* for moving as far as the file's first or last line did */
#define LOOP_WEIGHT 8
#define DEEPEST_WEIGHED 3
#define COLD_WEIGHT 0.01
#define RARE_WEIGHT 64 /* of what few kernels need, beside the accesses that all have */

/* The lines of one file. */
struct file_lines {
    const struct census_line *all;
    guint count;
};

/* 0 for what no rule on instructions looks for. Local memory has lists of its own. */
static int cost_of(const struct tally *tally)
{
    switch (tally->kind) {
    case KIND_FP64:
    case KIND_FP64_CONVERSION:
    case KIND_CALL:
    case KIND_GLOBAL_ATOMIC:
    case KIND_GENERIC_ATOMIC:
    case KIND_SHARED_ATOMIC:
    case KIND_FENCE:
        return RARE_WEIGHT;
    case KIND_SPECIAL_FUNCTION:
    case KIND_CONVERSION:
    case KIND_GLOBAL_LOAD:
    case KIND_GLOBAL_STORE:
    case KIND_GENERIC_LOAD:
    case KIND_GENERIC_STORE:
        return 1;
    default:
        return 0;
    }
}

static void clear_line_change(void *change)
{
    g_array_unref(((struct line_change *)change)->tallies);
}

static GArray *line_changes_new(void)
{
    GArray *lines = g_array_new(false, false, sizeof(struct line_change));
    g_array_set_clear_func(lines, clear_line_change);
    return lines;
}

static void add_change(GArray *lines, enum line_change_kind kind, const struct census_line *line,
                       GArray *tallies)
{
    struct line_change added = {kind, line, tallies};
    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = &g_array_index(tallies, struct tally, i);
        added.weight += (double)abs(tally->count) *
                        (kind == LINE_HOLDS_COSTLY ? cost_of(tally) : tally_weight(tally));
    }
    for (int depth = 0; depth < MIN(line->depth, DEEPEST_WEIGHED); depth++)
        added.weight *= LOOP_WEIGHT;
    added.weight *= line->is_hot ? 1 : COLD_WEIGHT;
    if (tallies->len > 0)
        g_array_append_val(lines, added);
    else
        g_array_unref(tallies);
}

static void add_pair(struct census_change *change, const struct census_line *before,
                     const struct census_line *after)
{
    add_change(change->lines, LINE_CHANGED, after,
               tallies_subtract(after->tallies, before ? before->tallies : NULL));
}

static void add_gone(struct census_change *change, const struct census_line *before)
{
    add_change(change->lines, LINE_GONE, before, tallies_subtract(NULL, before->tallies));
}

/* From 0 to 1. */
static float likeness(const GArray *left, const GArray *right)
{
    int64_t shared = 0, all = 0;
    for (guint i = 0; i < right->len; i++)
        all += g_array_index(right, struct tally, i).count;
    for (guint i = 0; i < left->len; i++) {
        const struct tally *tally = &g_array_index(left, struct tally, i);
        all += tally->count;
        for (guint j = 0; j < right->len; j++)
            if (g_array_index(right, struct tally, j).label == tally->label)
                shared += MIN(tally->count, g_array_index(right, struct tally, j).count);
    }
    return 2 * (float)shared / (float)all;
}

static float score_pair(struct file_lines before, struct file_lines after, guint i, guint j)
{
    int shift = after.all[j].place.line - before.all[i].place.line;
    bool moved_along =
        shift == 0 || shift == after.all[0].place.line - before.all[0].place.line ||
        shift == after.all[after.count - 1].place.line - before.all[before.count - 1].place.line;
    return likeness(before.all[i].tallies, after.all[j].tallies) + moved_along * SAME_SHIFT_SCORE;
}

static void pair_by_number(struct census_change *change, struct file_lines before,
                           struct file_lines after)
{
    for (guint i = 0, j = 0; i < before.count || j < after.count;) {
        int order = i == before.count  ? 1
                    : j == after.count ? -1
                                       : before.all[i].place.line - after.all[j].place.line;
        if (order < 0)
            add_gone(change, &before.all[i++]);
        else
            add_pair(change, order == 0 ? &before.all[i++] : NULL, &after.all[j++]);
    }
}

static void align(struct census_change *change, struct file_lines before, struct file_lines after)
{
    size_t width = after.count + 1;
    if ((before.count + 1) * width > MOST_PAIRS_TRIED) {
        pair_by_number(change, before, after);
        return;
    }
    /* The best score for the lines from each pair on. */
    g_autofree float *best = g_new0(float, (before.count + 1) * width);
    for (guint i = before.count; i-- > 0;) {
        for (guint j = after.count; j-- > 0;) {
            float *cell = &best[i * width + j];
            float paired = cell[width + 1] + score_pair(before, after, i, j);
            *cell = MAX(paired, MAX(cell[1], cell[width]));
        }
    }
    for (guint i = 0, j = 0; i < before.count || j < after.count;) {
        const float *cell = &best[i * width + j];
        if (i < before.count && *cell == cell[width])
            add_gone(change, &before.all[i++]);
        else if (i == before.count || *cell == cell[1])
            add_pair(change, NULL, &after.all[j++]);
        else
            add_pair(change, &before.all[i++], &after.all[j++]);
    }
}

static struct file_lines take_file(const GArray *lines, guint *next, const char *file)
{
    struct file_lines taken = {&g_array_index(lines, struct census_line, *next)};
    while (*next + taken.count < lines->len &&
           source_file_compare(taken.all[taken.count].place.file, file) == 0)
        taken.count++;
    *next += taken.count;
    return taken;
}

static void compare_files(struct census_change *change, const GArray *before, const GArray *after)
{
    for (guint i = 0, j = 0; i < before->len || j < after->len;) {
        const char *old =
            i < before->len ? g_array_index(before, struct census_line, i).place.file : NULL;
        const char *new =
            j < after->len ? g_array_index(after, struct census_line, j).place.file : NULL;
        bool takes_old = j == after->len || (i < before->len && source_file_compare(old, new) < 0);
        const char *file = takes_old ? old : new;
        align(change, take_file(before, &i, file), take_file(after, &j, file));
    }
}

static const char *first_file(const GArray *lines)
{
    const char *file = NULL;
    for (guint i = 0; !file && i < lines->len; i++)
        file = g_array_index(lines, struct census_line, i).place.file;
    return file;
}

static bool has_one_file(const GArray *lines)
{
    const char *last = g_array_index(lines, struct census_line, lines->len - 1).place.file;
    return source_file_compare(first_file(lines), last) == 0;
}

static void compare_lines(struct census_change *change, const GArray *before, const GArray *after)
{
    if (!has_one_file(before) || !has_one_file(after)) {
        compare_files(change, before, after);
        return;
    }
    /* It is the same file then, even under another name. */
    guint i = 0, j = 0;
    align(change, take_file(before, &i, NULL), take_file(after, &j, NULL));
    align(change, take_file(before, &i, first_file(before)),
          take_file(after, &j, first_file(after)));
}

static bool was_gained(const struct census_change *change, const struct tally *tally)
{
    for (guint i = 0; i < change->tallies->len; i++)
        if (g_array_index(change->tallies, struct tally, i).label == tally->label)
            return g_array_index(change->tallies, struct tally, i).count > 0;
    return false;
}

static void find_gained(struct census_change *change, const GArray *lines)
{
    for (guint i = 0; i < lines->len; i++) {
        const struct census_line *line = &g_array_index(lines, struct census_line, i);
        GArray *held = g_array_new(false, false, sizeof(struct tally));
        for (guint j = 0; j < line->tallies->len; j++) {
            const struct tally *tally = &g_array_index(line->tallies, struct tally, j);
            if (tally_weight(tally) > 1 && was_gained(change, tally))
                g_array_append_vals(held, tally, 1);
        }
        add_change(change->lines, LINE_HOLDS_GAINED, line, held);
    }
}

static int compare_weights(const void *left_change, const void *right_change)
{
    const struct line_change *left = left_change, *right = right_change;
    return (left->weight < right->weight) - (left->weight > right->weight);
}

struct census_change *census_compare(const struct census *before, const struct census *after)
{
    struct census_change change = {before, tallies_subtract(after->tallies, before->tallies),
                                   line_changes_new()};
    if (first_file(after->lines) && first_file(before->lines))
        compare_lines(&change, before->lines, after->lines);
    else if (first_file(after->lines))
        find_gained(&change, after->lines);
    g_array_sort(change.lines, compare_weights);
    return g_memdup2(&change, sizeof change);
}

GArray *census_costly_lines(const struct census *census)
{
    GArray *lines = line_changes_new();
    for (guint i = 0; i < census->lines->len; i++) {
        const struct census_line *line = &g_array_index(census->lines, struct census_line, i);
        if (!line->place.file)
            continue;
        GArray *held = g_array_new(false, false, sizeof(struct tally));
        for (guint j = 0; j < line->tallies->len; j++)
            if (cost_of(&g_array_index(line->tallies, struct tally, j)))
                g_array_append_vals(held, &g_array_index(line->tallies, struct tally, j), 1);
        add_change(lines, LINE_HOLDS_COSTLY, line, held);
    }
    g_array_sort(lines, compare_weights);
    return lines;
}

void census_change_free(struct census_change *change)
{
    if (!change)
        return;
    g_array_unref(change->lines);
    g_array_unref(change->tallies);
    g_free(change);
}
