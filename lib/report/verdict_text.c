/* A comparison for a terminal or a CI log. No line starts with a user's text, which a CI service
 * could take for a command. */
#include "lib/policy/policy.h"
#include "lib/report/table.h"
#include "lib/report/verdict.h"
#include "lib/report/verdict_parts.h"

#define GROUP_MEMBERS_SHOWN 10
#define FINDINGS_SHOWN 100
#define PASSES_SHOWN 10
#define WAIVERS_SHOWN 100

struct page {
    GString *out;
    struct text_style style;
};

static void append_line(struct page page, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void append_line(struct page page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    text_append_printable(page.out, text);
    g_string_append_c(page.out, '\n');
}

static void append_label(struct page page, int indent, const char *severity, bool capitals)
{
    static const struct {
        const char *severity, *capitals, *colour;
    } labels[] = {{"pass", "PASS", "32"}, {"warn", "WARN", "33"}, {"fail", "FAIL", "31"}};
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(labels) && !g_str_equal(labels[i].severity, severity))
        i++;
    const char *word = capitals ? labels[i].capitals : labels[i].severity;
    if (page.style.colour)
        g_string_append_printf(page.out, "%*s\033[%s%sm%s\033[0m  ", indent, "",
                               capitals ? "1;" : "", labels[i].colour, word);
    else
        g_string_append_printf(page.out, "%*s%s  ", indent, "", word);
}

static size_t shown_of(struct page page, size_t count, size_t most)
{
    return page.style.all ? count : MIN(count, most);
}

static void append_rest(struct page page, size_t count)
{
    if (count)
        append_line(page, "  ... and %zu more; --all lists them", count);
}

static void append_change(struct page page, const json_t *change)
{
    g_autofree char *origin = change_origin(change);
    append_label(page, 2, text_of(change, "severity"), false);
    append_line(page, *origin ? "%s  (%s)" : "%s%s", text_of(change, "name"), origin);
    const json_t *findings = json_object_get(change, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        append_line(page, "        %s", text_of(json_array_get(findings, i), "message"));
}

static void append_groups(struct page page, const json_t *changes)
{
    size_t shown = 0, left_out = 0;
    for (size_t start = 0, end; start < json_array_size(changes); start = MAX(end, start + 1)) {
        end = changes_group_end(changes, start);
        if (end == start || (shown >= FINDINGS_SHOWN && !page.style.all)) {
            left_out += end - start;
            continue;
        }
        const json_t *first = json_array_get(changes, start);
        const char *family = json_get_text(first, "family"), *arch = text_of(first, "arch");
        append_label(page, 0, text_of(first, "severity"), true);
        append_line(page, "%.200s%s%s", family ? family : UNNAMED, *arch ? " on " : "", arch);
        size_t count = shown_of(page, end - start, GROUP_MEMBERS_SHOWN);
        for (size_t i = 0; i < count; i++)
            append_change(page, json_array_get(changes, start + i));
        append_rest(page, end - start - count);
        g_string_append_c(page.out, '\n');
        shown += count;
    }
    append_rest(page, left_out);
}

static void append_build_findings(struct page page, const json_t *findings)
{
    size_t count = shown_of(page, json_array_size(findings), FINDINGS_SHOWN);
    for (size_t i = 0; i < count; i++) {
        append_label(page, 0, text_of(json_array_get(findings, i), "severity"), true);
        append_line(page, "%s", text_of(json_array_get(findings, i), "message"));
    }
    append_rest(page, json_array_size(findings) - count);
    g_string_append(page.out, count ? "\n" : "");
}

static void append_passes(struct page page, const json_t *changes)
{
    g_autoptr(GPtrArray) passes = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(changes); i++)
        if (has_severity(json_array_get(changes, i), "pass"))
            g_ptr_array_add(passes, json_array_get(changes, i));
    changes_sort_by_interest(passes);
    size_t count = shown_of(page, passes->len, PASSES_SHOWN);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *title = change_title(passes->pdata[i]);
        g_autofree char *outcome = change_outcome(passes->pdata[i]);
        g_autofree char *origin = change_origin(passes->pdata[i]);
        append_label(page, 0, "pass", false);
        append_line(page, *origin ? "%s: %s  (%s)" : "%s: %s%s", title, outcome, origin);
    }
    append_rest(page, passes->len - count);
    g_string_append(page.out, count ? "\n" : "");
}

static void append_waivers(struct page page, const json_t *comparison)
{
    g_autoptr(GPtrArray) waivers = verdict_waivers(comparison);
    size_t count = shown_of(page, waivers->len, WAIVERS_SHOWN);
    if (count)
        g_string_append(page.out, "If this is meant, add to " POLICY_FILE_NAME ":\n\n");
    for (size_t i = 0; i < count; i++) {
        waiver_append_printable(page.out, waivers->pdata[i]);
        g_string_append_c(page.out, '\n');
    }
    append_rest(page, waivers->len - count);
}

void verdict_append_text(GString *out, const json_t *comparison, struct text_style style)
{
    struct page page = {out, style};
    g_autofree char *basis = verdict_basis(comparison);
    if (basis) {
        append_line(page, "%s", basis);
        g_string_append_c(out, '\n');
    }
    append_build_findings(page, json_object_get(comparison, "findings"));
    append_groups(page, json_object_get(comparison, "changes"));
    append_passes(page, json_object_get(comparison, "changes"));
    append_waivers(page, comparison);

    g_autofree char *headline = verdict_headline(comparison);
    g_autofree char *counts = verdict_counts(comparison);
    g_autofree char *link = verdict_link(comparison);
    append_label(page, 0, text_of(comparison, "verdict"), true);
    append_line(page, "%s (%s)", headline, counts);
    if (link)
        append_line(page, "      see %s", link);
}
