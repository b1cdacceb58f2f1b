#include "lib/verdict/gap_rules.h"

#include "lib/base/choices.h"
#include "lib/base/hash.h"
#include "lib/kernel/gap.h"
#include "lib/kernel/name.h"
#include "lib/kernel/source_name.h"
#include "lib/verdict/input_state.h"

/* Of each kind. The files of any further gaps are listed in one line. */
#define GAPS_DESCRIBED_MAX 8

/* "libdemo.so", if the gap's file is or lies in a library; or NULL. To be freed. */
static char *library_of(const struct gap *gap)
{
    g_auto(GStrv) levels = g_strsplit(gap->file, ": ", -1);
    char *library = NULL;
    for (guint i = g_strv_length(levels); !library && i-- > 0;)
        library = source_of_library(levels[i]);
    return library;
}

static const char *own_name_of(const struct gap *gap)
{
    const char *member = g_strrstr(gap->file, ": ");
    return gap->source ? gap->source : source_file_name(member ? member + 2 : gap->file);
}

static enum verdict severity_as(const struct policy *policy, const struct gap *gap,
                                const char *source)
{
    struct record stand_in = record_blank(RECORD_KERNEL);
    stand_in.source = source;
    stand_in.arch = gap->arch;
    struct settings settings = policy_settings(policy, &stand_in);
    return settings.ignore ? VERDICT_PASS : settings.severities[RULE_NOT_JUDGED];
}

static char *offer_exclusion(const char *source)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    kernel_pattern_append_literal(pattern, source);
    return g_strdup_printf("To leave it out, add to " POLICY_FILE_NAME
                           " the lines `[kernel *]`, `source = %s` and `ignore = yes`",
                           pattern->str);
}

static enum verdict severity_of(const struct policy *policy, const struct gap *gap)
{
    if (gap->kind != GAP_UNREAD)
        return gap->kind == GAP_OUT_OF_DATE ? VERDICT_FAIL : VERDICT_PASS;
    g_autofree char *library = library_of(gap);
    enum verdict own = severity_as(policy, gap, own_name_of(gap));
    enum verdict of_library = library ? severity_as(policy, gap, library) : own;
    enum verdict usual = policy->defaults.severities[RULE_NOT_JUDGED];
    return own == usual ? of_library : own;
}

static void report(struct comparison *comparison, enum gap_kind kind, enum verdict severity,
                   const char *text)
{
    if (severity == VERDICT_PASS)
        g_ptr_array_add(comparison->notes, g_strdup(text));
    else
        findings_add(comparison->findings, kind == GAP_UNREAD ? RULE_NOT_JUDGED : RULE_BUILD,
                     severity, "%s", text);
}

static void judge_kind(struct comparison *comparison, const struct judge_request *request,
                       enum gap_kind kind)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    enum verdict worst_other = VERDICT_PASS;
    for (size_t i = 0, described = 0; i < request->after->gaps->len; i++) {
        const struct gap *gap = facts_gap_at(request->after, i);
        if (gap->kind != kind)
            continue;
        enum verdict severity = severity_of(request->policy, gap);
        if (kind == GAP_UNREAD && severity == VERDICT_PASS)
            continue;
        if (described++ >= GAPS_DESCRIBED_MAX) {
            g_ptr_array_add(others, (char *)gap->file);
            worst_other = MAX(worst_other, severity);
            continue;
        }
        g_autofree char *sentence = gap_describe(gap);
        g_autofree char *library = library_of(gap);
        g_autofree char *offer =
            kind == GAP_UNREAD ? offer_exclusion(library ? library : own_name_of(gap)) : NULL;
        g_autofree char *text = g_strjoin(". ", sentence, offer, NULL);
        report(comparison, kind, severity, text);
    }
    guint count = others->len;
    if (count == 0)
        return;
    g_autofree char *files = list_choices(g_steal_pointer(&others));
    g_autofree char *text = g_strdup_printf("%s, %u more: %s", gap_heading(kind), count, files);
    report(comparison, kind, worst_other, text);
}

/* A folder may hold libraries that were only copied there. */
static void note_failing_libraries(struct comparison *comparison)
{
    g_autoptr(GHashTable) named = hash_table_of_text(NULL, NULL);
    for (guint i = 0; i < comparison->changes->len; i++) {
        const struct change *change = &g_array_index(comparison->changes, struct change, i);
        const char *source = change_subject(change)->source;
        if (change->severity != VERDICT_FAIL || !source_names_library(source) ||
            !g_hash_table_add(named, (char *)source))
            continue;
        g_autofree char *offer = offer_exclusion(source);
        g_ptr_array_add(comparison->notes,
                        g_strdup_printf("kernels of %s fail, and no object or source here shows "
                                        "that this project built them. %s",
                                        source, offer));
    }
}

void judge_gaps(struct comparison *comparison, const struct judge_request *request)
{
    for (enum gap_kind kind = 0; kind < GAP_KIND_COUNT; kind++)
        judge_kind(comparison, request, kind);
    note_failing_libraries(comparison);
}

/* Two builds may lie in different folders, and two releases word a reason differently. */
static size_t count_like_gaps(const struct facts *facts, const struct gap *gap)
{
    size_t count = 0;
    for (size_t i = 0; facts && i < facts->gaps->len; i++) {
        const struct gap *other = facts_gap_at(facts, i);
        count += other->kind == gap->kind && other->kernel_count == gap->kernel_count &&
                 g_strcmp0(other->source, gap->source) == 0 &&
                 g_strcmp0(other->arch, gap->arch) == 0 &&
                 g_strcmp0(other->symbol, gap->symbol) == 0;
    }
    return count;
}

static bool may_hold(const struct gap *gap, const struct record *kernel)
{
    if (gap->symbol && kernel->symbol)
        return g_str_equal(gap->symbol, kernel->symbol);
    return !gap->source || !kernel->source || source_names_library(gap->source) ||
           source_names_library(kernel->source) || source_stems_agree(gap->source, kernel->source);
}

/* Code that was just as unread in the build that lists the kernel is not where that kernel is. */
static bool is_behind_gap(const struct facts *lacking, const struct facts *listing,
                          const struct record *kernel)
{
    for (size_t i = 0; lacking && i < lacking->gaps->len; i++) {
        const struct gap *gap = facts_gap_at(lacking, i);
        if (gap->kind == GAP_UNREAD && may_hold(gap, kernel) &&
            count_like_gaps(lacking, gap) > count_like_gaps(listing, gap))
            return true;
    }
    return false;
}

bool kernel_is_unseen(const struct facts *before, const struct facts *after,
                      const struct record *kernel)
{
    return build_is_unfinished(after) || is_behind_gap(after, before, kernel);
}

bool kernel_was_unseen(const struct facts *before, const struct facts *after,
                       const struct record *kernel)
{
    return build_is_unfinished(before) || is_behind_gap(before, after, kernel);
}
