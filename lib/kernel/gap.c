#include "lib/kernel/gap.h"

const char *gap_kind_name(enum gap_kind kind)
{
    static const char *const names[] = {"unread", "out_of_date", "left_over"};
    return names[kind];
}

const char *gap_heading(enum gap_kind kind)
{
    static const char *const headings[] = {"not judged", "out of date", "left out"};
    return headings[kind];
}

char *gap_describe(const struct gap *gap)
{
    GString *text = g_string_new(gap_heading(gap->kind));
    if (gap->kernel_count > 0)
        g_string_append_printf(text, " (%d kernel%s)", gap->kernel_count,
                               gap->kernel_count == 1 ? "" : "s");
    g_string_append_printf(text, ": %s %s", gap->file, gap->reason);
    return g_string_free(text, false);
}

void facts_add_gap(struct facts *facts, const struct gap *gap)
{
    struct gap copy = {
        .kind = gap->kind,
        .file = facts_label(facts, gap->file),
        .reason = facts_label(facts, gap->reason),
        .source = facts_label(facts, gap->source),
        .arch = facts_label(facts, gap->arch),
        .symbol = facts_text(facts, gap->symbol, -1),
        .kernel_count = gap->kernel_count,
    };
    g_array_append_val(facts->gaps, copy);
}

void facts_copy_gaps(struct facts *facts, const struct facts *from)
{
    for (size_t i = 0; i < from->gaps->len; i++)
        facts_add_gap(facts, facts_gap_at(from, i));
}

size_t facts_count_gaps(const struct facts *facts, enum gap_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < facts->gaps->len; i++)
        count += facts_gap_at(facts, i)->kind == kind;
    return count;
}

static void put_if_known(json_t *object, const char *key, const char *text)
{
    if (text)
        json_put_text(object, key, text);
}

json_t *gap_json(const struct gap *gap)
{
    json_t *object = json_object();
    json_put_text(object, "kind", gap_kind_name(gap->kind));
    json_put_text(object, "file", gap->file);
    json_put_text(object, "reason", gap->reason);
    put_if_known(object, "source", gap->source);
    put_if_known(object, "arch", gap->arch);
    put_if_known(object, "symbol", gap->symbol);
    if (gap->kernel_count != UNKNOWN)
        json_put_int(object, "kernel_count", gap->kernel_count);
    return object;
}

json_t *gaps_json(const struct facts *facts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < facts->gaps->len; i++)
        json_array_append_new(array, gap_json(facts_gap_at(facts, i)));
    return array;
}

bool facts_add_gap_json(struct facts *facts, const json_t *object)
{
    json_int_t kernel_count = json_get_int(object, "kernel_count", -1);
    struct gap gap = {
        .file = json_get_text(object, "file"),
        .reason = json_get_text(object, "reason"),
        .source = json_get_text(object, "source"),
        .arch = json_get_text(object, "arch"),
        .symbol = json_get_text(object, "symbol"),
        .kernel_count = kernel_count < 0 ? UNKNOWN : (int32_t)MIN(kernel_count, INT32_MAX),
    };
    while (gap.kind < GAP_KIND_COUNT &&
           g_strcmp0(json_get_text(object, "kind"), gap_kind_name(gap.kind)) != 0)
        gap.kind++;
    if (gap.kind == GAP_KIND_COUNT || !gap.file || !gap.reason)
        return false;
    facts_add_gap(facts, &gap);
    return true;
}
