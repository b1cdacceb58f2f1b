/* A comparison for a terminal or a CI log. No line starts with a user's text, which a CI service
 * could take for a command. */
#include "lib/policy/policy.h"
#include "lib/report/source_lines_json.h"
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
    g_autoptr(GArray) places = change_line_sentences(change);
    for (size_t i = 0; i < places->len; i++) {
        const struct line_sentence *place = &g_array_index(places, struct line_sentence, i);
        append_line(page, "        %s %s%s", place->opening, place->place, place->ending);
    }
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

struct text_report {
    struct page page;
    json_t *head;
    json_t *group; /* the first change of the group in hand, or NULL */
    size_t group_size;
    size_t findings_shown;
    size_t findings_counted; /* changes that were shown, or counted under their group */
    /* Lines for the changes that pass, by interest. They follow all that do not. */
    GPtrArray *passes[INTEREST_COUNT];
};

struct text_report *text_report_begin(GString *out, const json_t *head, struct text_style style)
{
    struct text_report *report = g_new(struct text_report, 1);
    *report = (struct text_report){{out, style}, json_incref((json_t *)head)};
    for (int rank = 0; rank < INTEREST_COUNT; rank++)
        report->passes[rank] = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) opening = verdict_opening(head);
    for (size_t i = 0; i < opening->len; i++)
        append_line(report->page, "%s", (const char *)opening->pdata[i]);
    g_string_append(out, opening->len ? "\n" : "");
    append_build_findings(report->page, json_object_get(head, "findings"));
    return report;
}

static void end_group(struct text_report *report)
{
    if (!report->group)
        return;
    append_rest(report->page, report->group_size -
                                  shown_of(report->page, report->group_size, GROUP_MEMBERS_SHOWN));
    g_string_append_c(report->page.out, '\n');
    g_clear_pointer(&report->group, json_decref);
}

static void begin_group(struct text_report *report, const json_t *first)
{
    const char *family = json_get_text(first, "family"), *arch = text_of(first, "arch");
    append_label(report->page, 0, text_of(first, "severity"), true);
    append_line(report->page, "%.200s%s%s", family ? family : UNNAMED, *arch ? " on " : "", arch);
    report->group = json_incref((json_t *)first);
    report->group_size = 0;
}

static void keep_pass(struct text_report *report, const json_t *change)
{
    g_autofree char *title = change_title(change);
    g_autofree char *outcome = change_outcome(change);
    g_autofree char *origin = change_origin(change);
    g_ptr_array_add(report->passes[change_interest(change)],
                    g_strdup_printf(*origin ? "%s: %s  (%s)" : "%s: %s%s", title, outcome, origin));
}

void text_report_add(struct text_report *report, const json_t *change)
{
    bool all = report->page.style.all;
    if (!change_is_in_group(change, report->group))
        end_group(report);
    if (has_severity(change, "pass")) {
        keep_pass(report, change);
        return;
    }
    if (!report->group && report->findings_shown >= FINDINGS_SHOWN && !all)
        return;
    if (!report->group)
        begin_group(report, change);
    report->findings_counted++;
    if (report->group_size++ < GROUP_MEMBERS_SHOWN || all) {
        append_change(report->page, change);
        report->findings_shown++;
    }
}

static void append_passes(const struct text_report *report, size_t total)
{
    size_t shown = 0, count = shown_of(report->page, total, PASSES_SHOWN);
    for (int rank = 0; rank < INTEREST_COUNT; rank++)
        for (size_t i = 0; i < report->passes[rank]->len && shown < count; i++, shown++) {
            append_label(report->page, 0, "pass", false);
            append_line(report->page, "%s", (const char *)report->passes[rank]->pdata[i]);
        }
    append_rest(report->page, total - shown);
    g_string_append(report->page.out, total ? "\n" : "");
}

static void append_commands(struct page page, const json_t *commands)
{
    if (!json_array_size(commands))
        return;
    g_string_append(page.out, COMMANDS_HEADING "\n\n");
    for (size_t i = 0; i < json_array_size(commands); i++)
        append_line(page, "  %s", json_string_value(json_array_get(commands, i)));
    g_string_append_c(page.out, '\n');
}

static void append_waivers(struct page page, const json_t *waivers)
{
    size_t count = shown_of(page, json_array_size(waivers), WAIVERS_SHOWN);
    if (count)
        g_string_append(page.out, "If this is meant, add to " POLICY_FILE_NAME ":\n\n");
    for (size_t i = 0; i < count; i++) {
        waiver_append_printable(page.out, json_string_value(json_array_get(waivers, i)));
        g_string_append_c(page.out, '\n');
    }
    append_rest(page, json_array_size(waivers) - count);
}

static void append_conclusion(struct page page, const json_t *head)
{
    g_autofree char *headline = verdict_headline(head);
    g_autofree char *counts = verdict_counts(head);
    g_autofree char *link = verdict_link(head);
    append_label(page, 0, text_of(head, "verdict"), true);
    append_line(page, "%s (%s)", headline, counts);
    if (link)
        append_line(page, "      see %s", link);
}

void text_report_end(struct text_report *report)
{
    const json_t *head = report->head;
    size_t findings = verdict_count(head, "failing") + verdict_count(head, "warning");
    end_group(report);
    append_rest(report->page, findings - report->findings_counted);
    append_passes(report, verdict_change_count(head) - findings);
    append_commands(report->page, json_object_get(head, "commands"));
    append_waivers(report->page, json_object_get(head, "waivers"));
    append_conclusion(report->page, head);

    for (int rank = 0; rank < INTEREST_COUNT; rank++)
        g_ptr_array_unref(report->passes[rank]);
    json_decref(report->head);
    g_free(report);
}
