/* A comparison for a pull request. */
#include "lib/kernel/name.h"
#include "lib/policy/policy.h"
#include "lib/report/change_parts.h"
#include "lib/report/summary_table.h"
#include "lib/report/table.h"
#include "lib/report/verdict.h"
#include "lib/report/verdict_parts.h"

#include <string.h>

/* Each part stops growing where the report reaches its mark; the gaps hold the closing lines. */
#define BUILD_FINDINGS_MARK 16000
#define TABLES_MARK 22000
#define GROUPS_MARK 34000
#define COMMANDS_MARK 38000
#define WAIVERS_MARK 46000
#define OTHERS_MARK 60000
#define NOTES_MARK (MARKDOWN_BYTES_MAX - 500)

#define TEXT_CHARACTERS_MAX 600
#define LINK_BYTES_MAX 2000
#define GROUP_MEMBERS_SHOWN 5
#define FINDINGS_SHOWN 20
#define WORD_JOINER "\u2060"

static char *bounded_printable(const char *text)
{
    GString *out = g_string_new(NULL);
    text_append_printable(out, text);
    if (g_utf8_strlen(out->str, -1) > TEXT_CHARACTERS_MAX) {
        g_string_truncate(out, g_utf8_offset_to_pointer(out->str, TEXT_CHARACTERS_MAX) - out->str);
        g_string_append(out, "...");
    }
    return g_string_free(out, false);
}

static void append_text(GString *out, const char *text)
{
    g_autofree char *printable = bounded_printable(text);
    for (const char *at = printable; *at; at++) {
        bool in_word = at > printable && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        if (*at == '<' || *at == '&') {
            g_string_append(out, *at == '<' ? "&lt;" : "&amp;");
            continue;
        }
        if (strchr("\\`*[]|~$", *at) || (*at == '_' && !in_word))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
        /* No escape stops a mention, or a reference to issue 2 in "lambda#2". */
        if (*at == '@' || *at == '#')
            g_string_append(out, WORD_JOINER);
    }
}

static char *fence_for(const char *text, size_t least)
{
    size_t length = least;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        length = MAX(length, strspn(at, "`") + 1);
    return g_strnfill(length, '`');
}

static void append_code(GString *out, const char *text, bool in_table)
{
    g_autofree char *printable = bounded_printable(*text ? text : UNNAMED);
    /* Renderers disagree on a backslash before a bar in a table. */
    if (in_table && strchr(printable, '|')) {
        append_text(out, printable);
        return;
    }
    g_autofree char *fence = fence_for(printable, 1);
    const char *padding = fence[1] ? " " : "";
    g_string_append_printf(out, "%s%s%s%s%s", fence, padding, printable, padding, fence);
}

/* NULL if there is no link that can be trusted to be one. */
static char *link_target(const char *link)
{
    if (!link || !(g_str_has_prefix(link, "http://") || g_str_has_prefix(link, "https://")))
        return NULL;
    g_autofree char *escaped = g_uri_escape_string(link, ":/?#@&=+,;%", false);
    return strlen(escaped) <= LINK_BYTES_MAX ? g_steal_pointer(&escaped) : NULL;
}

/* `link` may be NULL. */
static void append_linked_code(GString *out, const char *text, const char *link, bool in_table)
{
    g_autofree char *target = link_target(link);
    g_string_append(out, target ? "[" : "");
    append_code(out, text, in_table);
    if (target)
        g_string_append_printf(out, "](%s)", target);
}

static void append_name(GString *out, const struct verdict_view *view,
                        const struct change_view *change, bool in_table)
{
    g_autofree char *link = change_link(view, change);
    append_linked_code(out, change->name, link, in_table);
}

static const char *label_of(enum verdict severity)
{
    return severity == VERDICT_FAIL ? "**fail**" : verdict_name(severity);
}

/* Takes back what was appended from `start` on if it passed `mark`. */
static bool fits(GString *out, size_t start, size_t mark)
{
    if (out->len <= mark)
        return true;
    g_string_truncate(out, start);
    return false;
}

static void append_rest(GString *out, size_t count)
{
    if (count)
        g_string_append_printf(out, "\n%zu more are left out for lack of room.\n", count);
}

static void append_summary(GString *out, const struct verdict_view *view)
{
    bool passes = view->verdict == VERDICT_PASS, warns = view->verdict == VERDICT_WARN;
    g_autofree char *headline = verdict_headline(view);
    g_autofree char *counts = verdict_counts(view);
    g_string_append_printf(out, "### %s (%s)\n\n",
                           passes  ? "\u2705 ptxtrack: pass"
                           : warns ? "\u26a0\ufe0f ptxtrack: warn"
                                   : "\u274c ptxtrack: fail",
                           headline);
    g_autoptr(GPtrArray) opening = verdict_opening(view);
    for (size_t i = 0; i < opening->len; i++) {
        append_text(out, opening->pdata[i]);
        g_string_append(out, ". ");
    }
    g_string_append_printf(out, "Kernels: %s.", counts);
    g_autofree char *link = verdict_link(view);
    g_autofree char *target = link_target(link);
    if (target)
        g_string_append_printf(out, " [Open in the dashboard](%s)", target);
    g_string_append_c(out, '\n');
}

static void append_build_findings(GString *out, const GArray *findings)
{
    size_t shown = 0;
    for (; shown < MIN(findings->len, FINDINGS_SHOWN); shown++) {
        const struct finding_view *finding = finding_view_at(findings, shown);
        size_t start = out->len;
        g_string_append_printf(out, "%s- %s: ", shown ? "" : "\n", label_of(finding->severity));
        append_text(out, finding->message);
        if (!fits(g_string_append_c(out, '\n'), start, BUILD_FINDINGS_MARK))
            break;
    }
    append_rest(out, findings->len - shown);
}

/* Takes over `rows`. */
static void append_table(GString *out, GPtrArray *rows)
{
    size_t start = out->len;
    for (size_t i = 0; i < rows->len; i++) {
        char **cells = rows->pdata[i];
        g_string_append(out, i ? "| " : "\n| ");
        append_text(out, cells[0]);
        for (int column = 1; column < SUMMARY_COLUMNS; column++)
            g_string_append_printf(out, " | %s", cells[column]);
        g_string_append(out, i ? " |\n" : " |\n|---|--:|--:|--:|--:|--:|---|\n");
    }
    fits(out, start, TABLES_MARK);
    g_ptr_array_unref(rows);
}

static void append_member(GString *out, const struct verdict_view *view,
                          const struct change_view *change)
{
    append_name(g_string_append(out, "- "), view, change, false);
    g_autofree char *origin = change_origin(change);
    if (*origin) {
        append_text(g_string_append(out, " ("), origin);
        g_string_append_c(out, ')');
    }
    const GArray *findings = change->findings;
    for (size_t i = 0; i < findings->len; i++) {
        const struct finding_view *finding = finding_view_at(findings, i);
        g_string_append_printf(out, "\n  - %s: ", label_of(finding->severity));
        append_text(out, finding->message);
    }
    g_autofree char *arrival = change_arrival(change);
    if (arrival)
        g_string_append_printf(out, "\n  - %s", arrival);
    g_autoptr(GArray) places = change_line_sentences(change);
    for (size_t i = 0; i < places->len; i++) {
        const struct line_sentence *place = &g_array_index(places, struct line_sentence, i);
        g_string_append_printf(out, "\n  - %s ", place->opening);
        append_linked_code(out, place->place, place->url, false);
        append_text(out, place->ending);
    }
    g_string_append_c(out, '\n');
}

/* The index after the last change of the group that begins at `start`; `start` if that passes. */
static size_t changes_group_end(const GPtrArray *changes, size_t start)
{
    size_t end = start;
    while (end < changes->len && change_is_in_group(changes->pdata[end], changes->pdata[start]))
        end++;
    return end;
}

/* Shows the worst of the worst groups, and adds every other change to `others`. */
static void append_groups(GString *out, const struct verdict_view *view, const GPtrArray *changes,
                          GPtrArray *others)
{
    size_t shown = 0, group_start = 0, group_end = 0;
    bool has_room = true;
    for (size_t i = 0; i < changes->len; i++) {
        struct change_view *change = changes->pdata[i];
        if (i >= group_end)
            group_end = changes_group_end(changes, group_start = i);
        bool is_shown = has_room && i < MIN(group_end, group_start + GROUP_MEMBERS_SHOWN);
        size_t start = out->len;
        if (is_shown && i == group_start) {
            append_code(g_string_append(out, "\n#### "), change->family, false);
            g_string_append(out, *change->arch ? " on " : "");
            append_text(out, change->arch);
            if (group_end - i > GROUP_MEMBERS_SHOWN)
                g_string_append_printf(out, ": %zu kernels", group_end - i);
            g_string_append(out, "\n\n");
        }
        if (is_shown) {
            append_member(out, view, change);
            is_shown = fits(out, start, GROUPS_MARK);
            has_room = is_shown && ++shown < FINDINGS_SHOWN;
        }
        if (!is_shown)
            g_ptr_array_add(others, change);
    }
}

static void append_commands(GString *out, const struct verdict_view *view)
{
    const GPtrArray *commands = view->commands;
    if (!commands->len)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < commands->len; i++) {
        text_append_printable(text, commands->pdata[i]);
        g_string_append_c(text, '\n');
    }
    size_t start = out->len;
    g_autofree char *fence = fence_for(text->str, 3);
    g_string_append_printf(out, "\n%s\n\n%ssh\n%s%s\n", verdict_commands_heading(view), fence,
                           text->str, fence);
    fits(out, start, COMMANDS_MARK);
}

static void append_measure(GString *out, const char *command)
{
    if (!command)
        return;
    append_code(g_string_append(out, "\n" MEASURE_HEADING " "), command, false);
    g_string_append_c(out, '\n');
}

static void append_waivers(GString *out, const struct verdict_view *view)
{
    const GPtrArray *waivers = view->waivers;
    g_autoptr(GString) text = g_string_new(NULL);
    size_t shown = 0, room = WAIVERS_MARK - MIN(out->len, WAIVERS_MARK);
    for (; shown < waivers->len; shown++) {
        size_t start = text->len;
        waiver_append_printable(g_string_append(text, shown ? "\n" : ""), waivers->pdata[shown]);
        if (!fits(text, start, room))
            break;
    }
    if (shown == 0)
        return;
    size_t start = out->len;
    g_autofree char *fence = fence_for(text->str, 3);
    g_string_append_printf(out,
                           "\n<details><summary>If this is meant, add to " POLICY_FILE_NAME
                           "</summary>\n\n%sini\n%s%s\n",
                           fence, text->str, fence);
    append_rest(out, waivers->len - shown);
    fits(g_string_append(out, "\n</details>\n"), start, OTHERS_MARK);
}

static int compare_interest(const void *left, const void *right)
{
    return (int)change_interest(*(struct change_view *const *)left) -
           (int)change_interest(*(struct change_view *const *)right);
}

/* `unlisted` counts the changes that the comparison left out. */
static void append_others(GString *out, const struct verdict_view *view, GPtrArray *others,
                          size_t unlisted)
{
    if (others->len == 0)
        return;
    size_t total = others->len + unlisted;
    g_ptr_array_sort(others, compare_interest);
    g_string_append_printf(out,
                           "\n<details><summary>%zu other change%s</summary>\n\n"
                           "| Verdict | Kernel | Arch | Change | Where |\n|---|---|---|---|---|\n",
                           total, total == 1 ? "" : "s");
    size_t shown = 0;
    for (; shown < others->len; shown++) {
        const struct change_view *change = others->pdata[shown];
        g_autofree char *outcome = change_outcome(change);
        g_autofree char *origin = change_origin(change);
        size_t start = out->len;
        g_string_append_printf(out, "| %s | ", label_of(change->severity));
        append_name(out, view, change, true);
        append_text(g_string_append(out, " | "), change->arch);
        append_text(g_string_append(out, " | "), outcome);
        append_text(g_string_append(out, " | "), origin);
        if (!fits(g_string_append(out, " |\n"), start, OTHERS_MARK))
            break;
    }
    append_rest(out, total - shown);
    g_string_append(out, "\n</details>\n");
}

static void append_notes(GString *out, const GPtrArray *notes)
{
    size_t shown = 0;
    for (; shown < notes->len; shown++) {
        const char *note = notes->pdata[shown];
        size_t start = out->len;
        append_text(g_string_append(out, shown ? "- Note: " : "\n- Note: "), note);
        if (!fits(g_string_append_c(out, '\n'), start, NOTES_MARK))
            break;
    }
    append_rest(out, notes->len - shown);
}

void verdict_append_markdown(GString *out, const struct verdict_view *view,
                             const GPtrArray *changes)
{
    g_autoptr(GString) report = g_string_new(NULL);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    append_summary(report, view);
    append_build_findings(report, view->findings);
    append_table(report, summary_architecture_rows(view));
    append_table(report, summary_template_rows(view));
    append_groups(report, view, changes, others);
    append_commands(report, view);
    append_measure(report, view->measure_command);
    append_waivers(report, view);
    append_others(report, view, others, verdict_change_count(view) - changes->len);
    append_notes(report, view->notes);
    g_string_append_len(out, report->str, report->len);
}
