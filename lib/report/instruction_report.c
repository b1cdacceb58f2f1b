#include "lib/report/instruction_report.h"

#include "lib/report/table.h"

#include <stdlib.h>

#define NAMES_SHOWN 6

/* `sign` is 1 for those that were gained, and -1 for the lost. */
static json_t *signed_json(const GArray *tallies, int sign)
{
    json_t *object = json_object();
    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = &g_array_index(tallies, struct tally, i);
        if (tally->count * sign > 0)
            json_put_int(object, tally->label, abs(tally->count));
    }
    return object;
}

json_t *tallies_json(const GArray *tallies)
{
    return signed_json(tallies, 1);
}

void tallies_put_change(json_t *object, const GArray *tallies)
{
    json_put(object, "gained", signed_json(tallies, 1));
    json_put(object, "lost", signed_json(tallies, -1));
}

static int compare_importance(const void *left_tally, const void *right_tally)
{
    const struct tally *left = left_tally, *right = right_tally;
    int order = tally_weight(right) - tally_weight(left);
    return order ? order : abs(right->count) - abs(left->count);
}

/* Appends nothing, not even `lead`, if there are none of that sign. */
static bool append_signed(GString *out, const char *lead, const GArray *tallies, int sign, bool all)
{
    g_autoptr(GArray) sorted = g_array_copy((GArray *)tallies);
    g_array_sort(sorted, compare_importance);
    int shown = 0, others = 0;
    for (guint i = 0; i < sorted->len; i++) {
        const struct tally *tally = &g_array_index(sorted, struct tally, i);
        if (tally->count * sign <= 0)
            continue;
        if (all || shown < NAMES_SHOWN)
            g_string_append_printf(out, "%s%d %s", shown++ ? ", " : lead, abs(tally->count),
                                   tally->label);
        else
            others += abs(tally->count);
    }
    if (others)
        g_string_append_printf(out, " and %d more", others);
    return shown > 0;
}

void line_change_append_text(GString *out, const struct line_change *change, bool all)
{
    if (change->kind == LINE_GONE)
        g_string_append(out, "of the earlier source, ");
    if (change->line->depth > 0 || !change->line->is_hot)
        g_string_append(out, change->line->is_hot ? "in a loop, " : "seldom run, ");
    bool has_gained = append_signed(out, change->kind >= LINE_HOLDS_GAINED ? "has " : "gained ",
                                    change->tallies, 1, all);
    append_signed(out, has_gained ? "; lost " : "lost ", change->tallies, -1, all);
}

static void append_count(GString *out, int32_t before, int32_t after)
{
    if (before != after)
        g_string_append_printf(out, "%d -> ", before);
    g_string_append_printf(out, "%d", after);
}

void instructions_append_text(GString *out, const struct explanation *explanation, bool all)
{
    const struct census *census = explanation->census;
    const struct census_change *change = explanation->change;
    if (explanation_has_same_code(explanation))
        g_string_append(out, "  Its code is the same as in the earlier build.\n\n");
    if (!census || (explanation_has_same_code(explanation) && explanation->own.file))
        return;
    const struct census *before = change ? change->before : census;
    append_count(g_string_append(out, "  "), before->total, census->total);
    append_count(g_string_append(out, " instructions, "), before->in_loops, census->in_loops);
    g_string_append(out, " of them in loops");
    if (!change) {
        append_signed(out, "\n    has ", census->tallies, 1, all);
    } else if (change->tallies->len == 0) {
        g_string_append(out, "\n    none gained or lost; --code compares their operands and order");
    } else {
        append_signed(out, "\n    gained ", change->tallies, 1, all);
        append_signed(out, "\n    lost ", change->tallies, -1, all);
    }
    g_string_append(out, "\n\n");
}

void disassembly_append_text(GString *out, const struct explanation *explanation)
{
    if (!explanation->disassembly || explanation_has_same_code(explanation))
        return;
    if (!*explanation->disassembly)
        g_string_append(
            out, "  The disassembly differs at most in registers and addresses. The "
                 "rest of the change is in scheduling, constant data or launch attributes.\n");
    for (struct span rest = span_of(explanation->disassembly); !span_empty(rest);) {
        g_autofree char *line = span_dup(span_take_field(&rest, '\n'));
        text_append_printable(out, line);
        g_string_append_c(out, '\n');
    }
    g_string_append_c(out, '\n');
}
