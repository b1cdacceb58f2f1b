#include "lib/verdict/release_summary.h"

#include "lib/base/hash.h"
#include "lib/kernel/name.h"
#include "lib/verdict/architectures.h"
#include "lib/verdict/change_judge.h"
#include "lib/verdict/code_tally.h"

#include <stdlib.h>

#define TEMPLATES_KEPT 10

static bool is_wished(const struct judge_request *request, size_t change_count)
{
    return request->before && (request->wishes.summary == SUMMARY_ALWAYS ||
                               (request->wishes.summary == SUMMARY_IF_LARGE &&
                                change_count >= LARGE_COMPARISON_CHANGES));
}

bool release_summary_needs_all_records(const struct judge_request *request)
{
    return is_wished(request, facts_count(request->before, RECORD_KERNEL) +
                                  facts_count(request->after, RECORD_KERNEL));
}

/* Those that stay over a budget, or only took another time, are left out. */
static size_t count_moved(const GArray *changes)
{
    size_t count = 0;
    for (size_t i = 0; i < changes->len; i++) {
        const struct match *match = &g_array_index(changes, struct change, i).match;
        count += !match->before || !match->after || record_compare(match->before, match->after);
    }
    return count;
}

struct rows {
    GArray *all;
    GHashTable *places; /* a name to its index, plus one */
};

static struct rows rows_new(void)
{
    return (struct rows){g_array_new(false, false, sizeof(struct summary_row)),
                         hash_table_of_text(NULL, NULL)};
}

static struct summary_row *row_named(struct rows rows, const char *name)
{
    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(rows.places, name ? name : ""));
    if (!place) {
        place = g_array_append_val(rows.all, (struct summary_row){name})->len;
        g_hash_table_insert(rows.places, (void *)(name ? name : ""), GSIZE_TO_POINTER(place));
    }
    return &g_array_index(rows.all, struct summary_row, place - 1);
}

static int64_t add_bytes(int64_t sum, int64_t bytes)
{
    return sum < 0 || bytes < 0 ? -1 : sum + bytes;
}

static void add_row(struct summary_row *sum, const struct summary_row *kernel)
{
    sum->better += kernel->better;
    sum->worse += kernel->worse;
    sum->same += kernel->same;
    sum->added += kernel->added;
    sum->removed += kernel->removed;
    sum->same_code += kernel->same_code;
    for (int side = 0; side < 2; side++)
        sum->code_bytes[side] = add_bytes(sum->code_bytes[side], kernel->code_bytes[side]);
}

static bool objects_to_change(const GArray *findings)
{
    for (size_t i = 0; i < findings->len; i++)
        if (finding_objects_to_change(finding_at(findings, i)))
            return true;
    return false;
}

static bool is_better(struct assessor *assessor, const struct match *match)
{
    g_autoptr(GArray) undoing = judge_pair(assessor, NULL, match->after, match->before);
    return objects_to_change(undoing);
}

/* `change` is NULL for a kernel that is not listed. */
static struct summary_row row_of_pair(struct assessor *assessor, const struct match *match,
                                      const struct change *change)
{
    struct summary_row row = {.worse = change && objects_to_change(change->findings)};
    row.better = change && !row.worse && is_better(assessor, match);
    row.same = !row.worse && !row.better;
    return row;
}

static int compare_archs(const void *left_row, const void *right_row)
{
    const struct summary_row *left = left_row, *right = right_row;
    int order = arch_number(left->name) - arch_number(right->name);
    return order ? order : g_strcmp0(left->name, right->name);
}

static int64_t growth_of(const struct summary_row *row)
{
    return row->code_bytes[0] < 0 || row->code_bytes[1] < 0
               ? 0
               : llabs(row->code_bytes[1] - row->code_bytes[0]);
}

static int compare_movement(const void *left_row, const void *right_row)
{
    const struct summary_row *left = left_row, *right = right_row;
    int64_t order = (int64_t)(right->worse + right->better) - (int64_t)(left->worse + left->better);
    order = order ? order : growth_of(right) - growth_of(left);
    order = order
                ? order
                : (int64_t)(right->added + right->removed) - (int64_t)(left->added + left->removed);
    return order ? (order > 0) - (order < 0) : g_strcmp0(left->name, right->name);
}

static void keep_most_moved(GArray *templates)
{
    g_array_sort(templates, compare_movement);
    size_t kept = 0;
    for (; kept < MIN(templates->len, TEMPLATES_KEPT); kept++) {
        const struct summary_row *row = &g_array_index(templates, struct summary_row, kept);
        if (!(row->worse || row->better || row->added || row->removed || growth_of(row)))
            break;
    }
    g_array_set_size(templates, kept);
}

struct release_summary *release_summary_new(const struct comparison *comparison,
                                            const struct judge_request *request,
                                            const GArray *kernel_matches)
{
    if (!is_wished(request, count_moved(comparison->changes)))
        return NULL;
    g_autoptr(GHashTable) changes = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < comparison->changes->len; i++) {
        struct change *change = &g_array_index(comparison->changes, struct change, i);
        g_hash_table_insert(changes, (void *)change_subject(change), change);
    }
    /* A kernel that became several had its code once. */
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    struct rows archs = rows_new(), templates = rows_new();
    for (size_t i = 0; i < kernel_matches->len; i++) {
        const struct match *match = &g_array_index(kernel_matches, struct match, i);
        const struct record *before = match->before, *after = match->after;
        const struct record *kernel = change_subject(&(struct change){*match});
        struct summary_row row = {.added = !before, .removed = !after};
        if (before && after) {
            row = row_of_pair(comparison->assessor, match, g_hash_table_lookup(changes, after));
            row.same_code = code_change_of_match(request, match) == CODE_SAME;
        }
        row.code_bytes[1] = after ? after->metrics[METRIC_CODE_SIZE] : 0;
        add_row(row_named(archs, kernel->arch), &row);
        if (before && g_hash_table_add(counted, (void *)before)) {
            row.code_bytes[0] = before->metrics[METRIC_CODE_SIZE];
            add_row(row_named(archs, before->arch),
                    &(struct summary_row){.code_bytes[0] = row.code_bytes[0]});
        }
        if (!archs_contain(comparison->added_archs, kernel->arch) &&
            !archs_contain(comparison->dropped_archs, kernel->arch))
            add_row(row_named(templates, kernel->name ? kernel->name->family : NULL), &row);
    }
    g_hash_table_unref(archs.places);
    g_hash_table_unref(templates.places);
    g_array_sort(archs.all, compare_archs);
    keep_most_moved(templates.all);
    return g_memdup2(&(struct release_summary){archs.all, templates.all},
                     sizeof(struct release_summary));
}

void release_summary_free(struct release_summary *summary)
{
    if (!summary)
        return;
    g_array_unref(summary->architectures);
    g_array_unref(summary->templates);
    g_free(summary);
}
