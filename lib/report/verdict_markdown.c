/* A comparison for a pull request. */
#include "lib/policy/policy.h"
#include "lib/report/source_lines_json.h"
#include "lib/report/table.h"
#include "lib/report/verdict.h"
#include "lib/report/verdict_parts.h"

#include <string.h>

/* Each part stops growing where the report reaches its mark; the gaps hold the closing lines. */
#define BUILD_FINDINGS_MARK 16000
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

static void append_name(GString *out, const json_t *comparison, const json_t *change, bool in_table)
{
    g_autofree char *link = change_link(comparison, change);
    append_linked_code(out, text_of(change, "name"), link, in_table);
}

static const char *label_of(const char *severity)
{
    return g_str_equal(severity, "pass")   ? "pass"
           : g_str_equal(severity, "warn") ? "warn"
                                           : "**fail**";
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

static void append_summary(GString *out, const json_t *comparison)
{
    const char *verdict = text_of(comparison, "verdict");
    bool passes = g_str_equal(verdict, "pass"), warns = g_str_equal(verdict, "warn");
    g_autofree char *headline = verdict_headline(comparison);
    g_autofree char *counts = verdict_counts(comparison);
    g_string_append_printf(out, "### %s (%s)\n\n",
                           passes  ? "\u2705 ptxtrack: pass"
                           : warns ? "\u26a0\ufe0f ptxtrack: warn"
                                   : "\u274c ptxtrack: fail",
                           headline);
    g_autoptr(GPtrArray) opening = verdict_opening(comparison);
    for (size_t i = 0; i < opening->len; i++) {
        append_text(out, opening->pdata[i]);
        g_string_append(out, ". ");
    }
    g_string_append_printf(out, "Kernels: %s.", counts);
    g_autofree char *link = verdict_link(comparison);
    g_autofree char *target = link_target(link);
    if (target)
        g_string_append_printf(out, " [Open in the dashboard](%s)", target);
    g_string_append_c(out, '\n');
}

static void append_build_findings(GString *out, const json_t *findings)
{
    size_t shown = 0;
    for (; shown < MIN(json_array_size(findings), FINDINGS_SHOWN); shown++) {
        const json_t *finding = json_array_get(findings, shown);
        size_t start = out->len;
        g_string_append_printf(out, "%s- %s: ", shown ? "" : "\n",
                               label_of(text_of(finding, "severity")));
        append_text(out, text_of(finding, "message"));
        if (!fits(g_string_append_c(out, '\n'), start, BUILD_FINDINGS_MARK))
            break;
    }
    append_rest(out, json_array_size(findings) - shown);
}

static void append_member(GString *out, const json_t *comparison, const json_t *change)
{
    append_name(g_string_append(out, "- "), comparison, change, false);
    g_autofree char *origin = change_origin(change);
    if (*origin) {
        append_text(g_string_append(out, " ("), origin);
        g_string_append_c(out, ')');
    }
    const json_t *findings = json_object_get(change, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        g_string_append_printf(out, "\n  - %s: ", label_of(text_of(finding, "severity")));
        append_text(out, text_of(finding, "message"));
    }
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
static size_t changes_group_end(const json_t *changes, size_t start)
{
    size_t end = start;
    while (end < json_array_size(changes) &&
           change_is_in_group(json_array_get(changes, end), json_array_get(changes, start)))
        end++;
    return end;
}

/* Shows the worst of the worst groups, and adds every other change to `others`. */
static void append_groups(GString *out, const json_t *comparison, GPtrArray *others)
{
    const json_t *changes = json_object_get(comparison, "changes");
    size_t shown = 0, group_start = 0, group_end = 0;
    bool has_room = true;
    for (size_t i = 0; i < json_array_size(changes); i++) {
        json_t *change = json_array_get(changes, i);
        if (i >= group_end)
            group_end = changes_group_end(changes, group_start = i);
        bool is_shown = has_room && i < MIN(group_end, group_start + GROUP_MEMBERS_SHOWN);
        size_t start = out->len;
        if (is_shown && i == group_start) {
            append_code(g_string_append(out, "\n#### "), text_of(change, "family"), false);
            g_string_append(out, *text_of(change, "arch") ? " on " : "");
            append_text(out, text_of(change, "arch"));
            if (group_end - i > GROUP_MEMBERS_SHOWN)
                g_string_append_printf(out, ": %zu kernels", group_end - i);
            g_string_append(out, "\n\n");
        }
        if (is_shown) {
            append_member(out, comparison, change);
            is_shown = fits(out, start, GROUPS_MARK);
            has_room = is_shown && ++shown < FINDINGS_SHOWN;
        }
        if (!is_shown)
            g_ptr_array_add(others, change);
    }
}

static void append_commands(GString *out, const json_t *commands)
{
    if (!json_array_size(commands))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(commands); i++) {
        text_append_printable(text, json_string_value(json_array_get(commands, i)));
        g_string_append_c(text, '\n');
    }
    size_t start = out->len;
    g_autofree char *fence = fence_for(text->str, 3);
    g_string_append_printf(out, "\n" COMMANDS_HEADING "\n\n%ssh\n%s%s\n", fence, text->str, fence);
    fits(out, start, COMMANDS_MARK);
}

static void append_waivers(GString *out, const json_t *comparison)
{
    const json_t *waivers = json_object_get(comparison, "waivers");
    g_autoptr(GString) text = g_string_new(NULL);
    size_t shown = 0, room = WAIVERS_MARK - MIN(out->len, WAIVERS_MARK);
    for (; shown < json_array_size(waivers); shown++) {
        size_t start = text->len;
        waiver_append_printable(g_string_append(text, shown ? "\n" : ""),
                                json_string_value(json_array_get(waivers, shown)));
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
    append_rest(out, json_array_size(waivers) - shown);
    fits(g_string_append(out, "\n</details>\n"), start, OTHERS_MARK);
}

static int compare_interest(const void *left, const void *right)
{
    return (int)change_interest(*(json_t *const *)left) -
           (int)change_interest(*(json_t *const *)right);
}

static void append_others(GString *out, const json_t *comparison, GPtrArray *others)
{
    if (others->len == 0)
        return;
    size_t total = others->len + verdict_change_count(comparison) -
                   json_array_size(json_object_get(comparison, "changes"));
    g_ptr_array_sort(others, compare_interest);
    g_string_append_printf(out,
                           "\n<details><summary>%zu other change%s</summary>\n\n"
                           "| Verdict | Kernel | Arch | Change | Where |\n|---|---|---|---|---|\n",
                           total, total == 1 ? "" : "s");
    size_t shown = 0;
    for (; shown < others->len; shown++) {
        const json_t *change = others->pdata[shown];
        g_autofree char *outcome = change_outcome(change);
        g_autofree char *origin = change_origin(change);
        size_t start = out->len;
        g_string_append_printf(out, "| %s | ", label_of(text_of(change, "severity")));
        append_name(out, comparison, change, true);
        append_text(g_string_append(out, " | "), text_of(change, "arch"));
        append_text(g_string_append(out, " | "), outcome);
        append_text(g_string_append(out, " | "), origin);
        if (!fits(g_string_append(out, " |\n"), start, OTHERS_MARK))
            break;
    }
    append_rest(out, total - shown);
    g_string_append(out, "\n</details>\n");
}

static void append_notes(GString *out, const json_t *notes)
{
    size_t shown = 0;
    for (; shown < json_array_size(notes); shown++) {
        const char *note = json_string_value(json_array_get(notes, shown));
        size_t start = out->len;
        append_text(g_string_append(out, shown ? "- Note: " : "\n- Note: "), note ? note : "");
        if (!fits(g_string_append_c(out, '\n'), start, NOTES_MARK))
            break;
    }
    append_rest(out, json_array_size(notes) - shown);
}

void verdict_append_markdown(GString *out, const json_t *comparison)
{
    g_autoptr(GString) report = g_string_new(NULL);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    append_summary(report, comparison);
    append_build_findings(report, json_object_get(comparison, "findings"));
    append_groups(report, comparison, others);
    append_commands(report, json_object_get(comparison, "commands"));
    append_waivers(report, comparison);
    append_others(report, comparison, others);
    append_notes(report, json_object_get(comparison, "notes"));
    g_string_append_len(out, report->str, report->len);
}
