#include "lib/verdict/waiver_text.h"

#include "lib/base/hash.h"
#include "lib/kernel/diagnostic.h"
#include "lib/kernel/name.h"
#include "lib/verdict/code_rules.h"
#include "lib/verdict/waiver.h"

#include <string.h>

#define REASON_LINE "reason = " REASON_PLACEHOLDER "\n"
#define BLANKET_WAIVER_DAYS 30

/* How much one waiver covers. */
enum reach {
    REACH_RECORD,
    REACH_KERNEL,
    REACH_TEMPLATE,
    REACH_ALL,
};

/* With more waivers than this, the next reach is tried. */
static const guint most_waivers[] = {
    [REACH_RECORD] = 8, [REACH_KERNEL] = 8, [REACH_TEMPLATE] = 24, [REACH_ALL] = G_MAXUINT};

struct draft {
    char *pattern;
    GPtrArray *archs; /* NULL for any */
    int32_t ceilings[METRIC_COUNT];
    int32_t code_ceilings[RULE_NAMED_COUNT];
    size_t record_count;
};

/* Whether a name comes through a terminal, a web page and the policy reader as it is. */
static bool is_fit_for_heading(const char *name)
{
    if (!g_ascii_isalpha(*name) && *name != '_' && *name != '$')
        return false;
    for (const char *at = name; *at; at++)
        if (!g_ascii_isprint(*at) || (at[0] == ' ' && (at[1] == '#' || at[1] == ';')))
            return false;
    return strlen(name) < POLICY_PATTERN_BYTES_MAX / 2;
}

static char *pattern_of(const struct record *record, enum reach reach)
{
    if (reach == REACH_ALL || !record->name)
        return g_strdup(reach == REACH_ALL ? "*" : UNNAMED);
    const char *name = reach == REACH_TEMPLATE ? record->name->family : record->name->short_name;
    if (!is_fit_for_heading(name))
        return g_strdup(record->name->key);
    GString *pattern = g_string_new(NULL);
    kernel_pattern_append_literal(pattern, name);
    return g_string_free(pattern, false);
}

static struct draft *draft_new(const struct record *record, enum reach reach)
{
    struct draft *draft = g_new0(struct draft, 1);
    draft->pattern = pattern_of(record, reach);
    draft->archs = g_ptr_array_new();
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        draft->ceilings[metric] = UNKNOWN;
    for (int rule = 0; rule < RULE_NAMED_COUNT; rule++)
        draft->code_ceilings[rule] = UNKNOWN;
    return draft;
}

static void draft_free(struct draft *draft)
{
    g_free(draft->pattern);
    g_clear_pointer(&draft->archs, g_ptr_array_unref);
    g_free(draft);
}
typedef struct draft draft_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(draft_t, draft_free)

static void draft_add_arch(struct draft *draft, const char *arch)
{
    if (!arch_number(arch) || arch[strspn(arch, "_0123456789abcdefghijklmnopqrstuvwxyz")])
        g_clear_pointer(&draft->archs, g_ptr_array_unref);
    if (draft->archs && !g_ptr_array_find_with_equal_func(draft->archs, arch, g_str_equal, NULL))
        g_ptr_array_add(draft->archs, (void *)arch);
}

static void draft_add(struct draft *draft, const struct record *record, const GArray *findings)
{
    draft->record_count++;
    draft_add_arch(draft, record->arch);
    for (size_t i = 0; i < findings->len; i++) {
        const struct finding *finding = finding_at(findings, i);
        if (finding->severity == VERDICT_PASS || !finding_has_ceiling(finding))
            continue;
        int32_t *ceiling = finding->metric == METRIC_COUNT
                               ? &draft->code_ceilings[code_rule_of(finding)]
                               : &draft->ceilings[finding->metric];
        if (*ceiling == UNKNOWN || !finding_is_within(finding, *ceiling))
            *ceiling = finding->value;
    }
}

/* All but the reason. */
static GString *draft_write(const struct draft *draft)
{
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "[waiver %s]\n", draft->pattern);
    if (draft->archs) {
        archs_sort(draft->archs);
        for (size_t i = 0; i < draft->archs->len; i++)
            g_string_append_printf(text, "%s%s",
                                   i ? ", " : "arch = ", (const char *)draft->archs->pdata[i]);
        g_string_append_c(text, '\n');
    }
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (draft->ceilings[metric] == UNKNOWN)
            continue;
        g_string_append_printf(text, "%s = ", metric_info(metric)->limit_key);
        metric_append(text, metric, draft->ceilings[metric]);
        g_string_append_c(text, '\n');
    }
    for (int rule = FIRST_CODE_RULE; rule < RULE_NAMED_COUNT; rule++)
        if (draft->code_ceilings[rule] != UNKNOWN)
            g_string_append_printf(text, CODE_CEILING_PREFIX "%s = %d\n", rule_info(rule)->name,
                                   draft->code_ceilings[rule]);
    return text;
}

static bool needs_waiver(const GArray *findings)
{
    for (size_t i = 0; i < findings->len; i++)
        if (finding_at(findings, i)->severity == VERDICT_FAIL &&
            finding_has_ceiling(finding_at(findings, i)))
            return true;
    return false;
}

char *waiver_text(const struct record *record, const GArray *findings)
{
    if (!needs_waiver(findings))
        return NULL;
    g_autoptr(draft_t) draft = draft_new(record, REACH_RECORD);
    draft_add(draft, record, findings);
    return g_string_free(g_string_append(draft_write(draft), REASON_LINE), false);
}

char *waiver_text_for_diagnostic(const struct record *diagnostic, const char *kind)
{
    g_autoptr(draft_t) draft = draft_new(diagnostic, REACH_RECORD);
    draft_add_arch(draft, diagnostic->arch);
    GString *text = draft_write(draft);
    g_string_append_printf(text, "diagnostics = %s\n" REASON_LINE, kind);
    return g_string_free(text, false);
}

/* NULL if they would be too many. */
static GPtrArray *draft_all(const GArray *changes, enum reach reach)
{
    g_autoptr(GPtrArray) drafts = g_ptr_array_new_with_free_func((GDestroyNotify)draft_free);
    g_autoptr(GHashTable) by_subject = hash_table_of_text(g_free, NULL);
    for (size_t i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        const struct record *record = change->match.after;
        if (!needs_waiver(change->findings))
            continue;
        g_autofree char *pattern = pattern_of(record, reach);
        g_autofree char *subject =
            g_strjoin("\n", pattern, reach == REACH_RECORD ? record->arch : NULL, NULL);
        struct draft *draft = g_hash_table_lookup(by_subject, subject);
        if (!draft) {
            if (drafts->len == most_waivers[reach])
                return NULL;
            draft = draft_new(record, reach);
            g_ptr_array_add(drafts, draft);
            g_hash_table_insert(by_subject, g_steal_pointer(&subject), draft);
        }
        draft_add(draft, record, change->findings);
    }
    return g_steal_pointer(&drafts);
}

/* Left in place, a waiver for every kernel would hide later regressions for good. */
static void append_expiry(GString *text)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autoptr(GDateTime) end = g_date_time_add_days(now, BLANKET_WAIVER_DAYS);
    g_autofree char *day = g_date_time_format(end, "%Y-%m-%d");
    g_string_append_printf(text, "expires = %s\n", day);
}

static void add_diagnostic_waivers(GPtrArray *texts, const GArray *findings)
{
    g_autoptr(GHashTable) exact = hash_table_of_text(NULL, NULL);
    g_autoptr(GPtrArray) kinds = g_ptr_array_new();
    guint first = texts->len;
    for (size_t i = 0; i < findings->len; i++) {
        const struct finding *finding = finding_at(findings, i);
        if (!finding->waiver || !g_hash_table_add(exact, finding->waiver))
            continue;
        g_ptr_array_add(texts, g_strdup(finding->waiver));
        const char *kind = diagnostic_kind_id(finding->diagnostic);
        if (!g_ptr_array_find(kinds, kind, NULL))
            g_ptr_array_add(kinds, (void *)kind);
    }
    if (texts->len - first <= most_waivers[REACH_TEMPLATE])
        return;
    g_ptr_array_set_size(texts, (int)first);
    g_ptr_array_add(kinds, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)kinds->pdata);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "[waiver *]\ndiagnostics = %s\n", list);
    append_expiry(text);
    g_ptr_array_add(texts, g_string_free(g_string_append(text, REASON_LINE), false));
}

GPtrArray *waiver_texts_folded(const struct comparison *comparison)
{
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    add_diagnostic_waivers(texts, comparison->findings);
    enum reach reach = REACH_RECORD;
    g_autoptr(GPtrArray) drafts = NULL;
    while (!(drafts = draft_all(comparison->changes, reach)))
        reach++;
    for (size_t i = 0; i < drafts->len; i++) {
        const struct draft *draft = drafts->pdata[i];
        GString *text = draft_write(draft);
        if (reach >= REACH_TEMPLATE && draft->record_count > 1)
            g_string_append_printf(text, "# These are the worst figures of %zu records.\n",
                                   draft->record_count);
        if (reach == REACH_ALL)
            append_expiry(text);
        g_ptr_array_add(texts, g_string_free(g_string_append(text, REASON_LINE), false));
    }
    return texts;
}
