/* A comparison for a terminal or a CI log. No line starts with a user's text, which a CI service
 * could take for a command. */
#include "lib/kernel/name.h"
#include "lib/policy/policy.h"
#include "lib/report/change_parts.h"
#include "lib/report/summary_table.h"
#include "lib/report/table.h"
#include "lib/report/verdict.h"
#include "lib/report/verdict_parts.h"

#define GROUP_MEMBERS_SHOWN 10
#define FINDINGS_SHOWN 100
/* Of kernels that are not the reader's to mend, a summary tells enough. */
#define FOREIGN_GROUP_MEMBERS_SHOWN 1
#define FOREIGN_FINDINGS_SHOWN 3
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

static void append_label(struct page page, int indent, enum verdict severity, bool capitals)
{
    static const struct {
        const char *capitals, *colour;
    } labels[] = {[VERDICT_PASS] = {"PASS", "32"},
                  [VERDICT_WARN] = {"WARN", "33"},
                  [VERDICT_FAIL] = {"FAIL", "31"}};
    const char *word = capitals ? labels[severity].capitals : verdict_name(severity);
    if (page.style.colour)
        g_string_append_printf(page.out, "%*s\033[%s%sm%s\033[0m  ", indent, "",
                               capitals ? "1;" : "", labels[severity].colour, word);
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

static void append_change(struct page page, const struct change_view *change)
{
    g_autofree char *origin = change_origin(change);
    append_label(page, 2, change->severity, false);
    append_line(page, *origin ? "%s  (%s)" : "%s%s", change->name, origin);
    for (size_t i = 0; i < change->findings->len; i++)
        append_line(page, "        %s", finding_view_at(change->findings, i)->message);
    g_autofree char *arrival = change_arrival(change);
    if (arrival)
        append_line(page, "        %s", arrival);
    g_autoptr(GArray) places = change_line_sentences(change);
    for (size_t i = 0; i < places->len; i++) {
        const struct line_sentence *place = &g_array_index(places, struct line_sentence, i);
        append_line(page, "        %s %s%s", place->opening, place->place, place->ending);
    }
}

static void append_build_findings(struct page page, const GArray *findings)
{
    size_t count = shown_of(page, findings->len, FINDINGS_SHOWN);
    for (size_t i = 0; i < count; i++) {
        append_label(page, 0, finding_view_at(findings, i)->severity, true);
        append_line(page, "%s", finding_view_at(findings, i)->message);
    }
    append_rest(page, findings->len - count);
    g_string_append(page.out, count ? "\n" : "");
}

/* Takes over `rows`. */
static void append_table(struct page page, GPtrArray *rows)
{
    int widths[SUMMARY_COLUMNS] = {0};
    for (size_t i = 0; i < rows->len; i++)
        for (int column = 0; column < SUMMARY_COLUMNS; column++)
            widths[column] = MAX(widths[column], (int)strlen(((char **)rows->pdata[i])[column]));
    for (size_t i = 0; i < rows->len; i++) {
        char **cells = rows->pdata[i];
        g_autoptr(GString) counts = g_string_new(NULL);
        for (int column = 1; column < SUMMARY_COLUMNS - 1; column++)
            g_string_append_printf(counts, "  %*s", widths[column], cells[column]);
        append_line(page, "| %-*s%s  %s", widths[0], cells[0], counts->str,
                    cells[SUMMARY_COLUMNS - 1]);
    }
    g_string_append(page.out, rows->len ? "\n" : "");
    g_ptr_array_unref(rows);
}

struct text_report {
    struct page page;
    const struct verdict_view *view;
    bool is_brief;
    struct change_view group; /* the template and architecture in hand, which it owns */
    size_t group_size;        /* 0 while there is none */
    size_t findings_shown;
    size_t findings_counted; /* changes that were shown, or counted under their group */
    /* Lines for the changes that pass, by interest. They follow all that do not. */
    GPtrArray *passes[INTEREST_COUNT];
};

struct text_report *text_report_begin(GString *out, const struct verdict_view *view,
                                      struct text_style style)
{
    struct text_report *report = g_new(struct text_report, 1);
    *report =
        (struct text_report){{out, style}, view, view->is_foreign && view->architectures->len};
    for (int rank = 0; rank < INTEREST_COUNT; rank++)
        report->passes[rank] = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) opening = verdict_opening(view);
    for (size_t i = 0; i < opening->len; i++)
        append_line(report->page, "%s", (const char *)opening->pdata[i]);
    g_string_append(out, opening->len ? "\n" : "");
    append_build_findings(report->page, view->findings);
    append_table(report->page, summary_architecture_rows(view));
    append_table(report->page, summary_template_rows(view));
    return report;
}

static size_t members_shown(const struct text_report *report)
{
    return shown_of(report->page, report->group_size,
                    report->is_brief ? FOREIGN_GROUP_MEMBERS_SHOWN : GROUP_MEMBERS_SHOWN);
}

static void end_group(struct text_report *report)
{
    if (!report->group_size)
        return;
    append_rest(report->page, report->group_size - members_shown(report));
    g_string_append_c(report->page.out, '\n');
    g_string_chunk_free(report->group.texts);
    report->group_size = 0;
}

static void begin_group(struct text_report *report, const struct change_view *first)
{
    append_label(report->page, 0, first->severity, true);
    append_line(report->page, "%.200s%s%s", *first->family ? first->family : UNNAMED,
                *first->arch ? " on " : "", first->arch);
    GStringChunk *texts = g_string_chunk_new(64);
    report->group = (struct change_view){.family = g_string_chunk_insert(texts, first->family),
                                         .arch = g_string_chunk_insert(texts, first->arch),
                                         .texts = texts};
}

static void keep_pass(struct text_report *report, const struct change_view *change)
{
    g_autofree char *title = change_title(change);
    g_autofree char *outcome = change_outcome(change);
    g_autofree char *origin = change_origin(change);
    g_ptr_array_add(report->passes[change_interest(change)],
                    g_strdup_printf(*origin ? "%s: %s  (%s)" : "%s: %s%s", title, outcome, origin));
}

void text_report_add(struct text_report *report, const struct change_view *change)
{
    bool all = report->page.style.all;
    if (report->group_size && !change_is_in_group(change, &report->group))
        end_group(report);
    if (change->severity == VERDICT_PASS) {
        if (all || change->status != STATUS_DROPPED)
            keep_pass(report, change);
        return;
    }
    size_t most = report->is_brief ? FOREIGN_FINDINGS_SHOWN : FINDINGS_SHOWN;
    if (!report->group_size && report->findings_shown >= most && !all)
        return;
    if (!report->group_size++)
        begin_group(report, change);
    report->findings_counted++;
    if (members_shown(report) == report->group_size) {
        append_change(report->page, change);
        report->findings_shown++;
    }
}

static void append_passes(const struct text_report *report, size_t total)
{
    size_t shown = 0, count = shown_of(report->page, total, PASSES_SHOWN);
    for (int rank = 0; rank < INTEREST_COUNT; rank++)
        for (size_t i = 0; i < report->passes[rank]->len && shown < count; i++, shown++) {
            append_label(report->page, 0, VERDICT_PASS, false);
            append_line(report->page, "%s", (const char *)report->passes[rank]->pdata[i]);
        }
    append_rest(report->page, total - shown);
    g_string_append(report->page.out, total ? "\n" : "");
}

static void append_commands(struct page page, const struct verdict_view *view)
{
    const GPtrArray *commands = view->commands;
    if (!commands->len)
        return;
    g_string_append_printf(page.out, "%s\n\n", verdict_commands_heading(view));
    for (size_t i = 0; i < commands->len; i++)
        append_line(page, "  %s", (const char *)commands->pdata[i]);
    g_string_append_c(page.out, '\n');
}

static void append_waivers(struct page page, const GPtrArray *waivers)
{
    size_t count = shown_of(page, waivers->len, WAIVERS_SHOWN);
    if (count)
        g_string_append(page.out, "If this is meant, add to " POLICY_FILE_NAME ":\n\n");
    for (size_t i = 0; i < count; i++) {
        waiver_append_printable(page.out, waivers->pdata[i]);
        g_string_append_c(page.out, '\n');
    }
    append_rest(page, waivers->len - count);
}

static void append_conclusion(struct page page, const struct verdict_view *view)
{
    g_autofree char *headline = verdict_headline(view);
    g_autofree char *counts = verdict_counts(view);
    g_autofree char *link = verdict_link(view);
    append_label(page, 0, view->verdict, true);
    append_line(page, "%s (%s)", headline, counts);
    if (link)
        append_line(page, "      see %s", link);
}

void text_report_end(struct text_report *report)
{
    const struct verdict_view *view = report->view;
    struct page page = report->page;
    size_t findings = view->counts.failing + view->counts.warning;
    size_t passes =
        verdict_change_count(view) - findings - (page.style.all ? 0 : view->counts.dropped);
    end_group(report);
    if (report->is_brief && !page.style.all) {
        append_rest(page, findings + passes - report->findings_counted);
        g_string_append_c(page.out, '\n');
    } else {
        append_rest(page, findings - report->findings_counted);
        append_passes(report, passes);
    }
    append_commands(page, view);
    if (view->measure_command)
        append_line(page, MEASURE_HEADING " %s", view->measure_command);
    g_string_append(page.out, view->measure_command ? "\n" : "");
    append_waivers(page, view->waivers);
    append_conclusion(page, view);

    for (int rank = 0; rank < INTEREST_COUNT; rank++)
        g_ptr_array_unref(report->passes[rank]);
    g_free(report);
}
