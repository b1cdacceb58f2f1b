#include "lib/verdict/diagnostic_rules.h"

#include "lib/base/hash.h"
#include "lib/kernel/diagnostic.h"
#include "lib/kernel/name.h"
#include "lib/verdict/input_state.h"
#include "lib/verdict/kernel_rules.h"
#include "lib/verdict/waiver.h"
#include "lib/verdict/waiver_text.h"

#include <string.h>

#define QUOTED_BYTES_MAX 60

static const char *key_of(const struct record *record)
{
    return record->name ? record->name->key : "";
}

/* A message without the mangled name, or anything else that is quoted at length. */
static char *abridge_message(const char *message)
{
    g_auto(GStrv) pieces = g_strsplit(message, "'", -1);
    for (size_t i = 1; pieces[0] && pieces[i] && pieces[i + 1]; i++)
        if (!strchr(pieces[i], ' ') &&
            (strlen(pieces[i]) > QUOTED_BYTES_MAX || strstr(pieces[i], "_Z")) &&
            strlen(pieces[i]) > 3)
            g_strlcpy(pieces[i], "...", sizeof "...");
    return g_strjoinv("'", pieces);
}

char *diagnostic_identity(const struct record *diagnostic, const char *kernel_key)
{
    const struct diagnostic_kind *kind = diagnostic_classify(diagnostic->detail->message);
    g_autofree char *message = kind ? NULL : abridge_message(diagnostic->detail->message);
    return g_strdup_printf("%d %s %s", diagnostic->detail->severity, kernel_key,
                           kind ? kind->id : message);
}

/* The figure that a warning states, where a record would state it too; else METRIC_COUNT. */
static enum metric metric_of(const struct record *diagnostic)
{
    const char *kind = diagnostic_kind_id(diagnostic);
    return g_str_equal(kind, "register-spill")      ? METRIC_SPILLS
           : g_str_equal(kind, "local-memory-used") ? METRIC_LOCAL_MEMORY
                                                    : METRIC_COUNT;
}

bool diagnostics_need_all_records(const struct judge_request *request)
{
    for (size_t i = 0; i < facts_count(request->after, RECORD_DIAGNOSTIC); i++)
        if (metric_of(facts_at(request->after, RECORD_DIAGNOSTIC, i)) != METRIC_COUNT)
            return true;
    return false;
}

/* The most spills that a build's records, or else its warnings, state for one function. */
struct spills {
    int32_t stores;
    int32_t loads;
    bool has_record;
};

struct diagnostic_context {
    struct comparison *comparison;
    const struct judge_request *request;
    bool baseline_is_silent;
    GHashTable *former_keys; /* of renamed kernels */
    GHashTable *spills[2];   /* before and after: a key to struct spills */
};

static void note_spills(GHashTable *table, const struct record *record, struct spills spills)
{
    struct spills *known = g_hash_table_lookup(table, key_of(record));
    if (!known)
        g_hash_table_insert(table, (void *)key_of(record), known = g_new0(struct spills, 1));
    known->stores = MAX(known->stores, spills.stores);
    known->loads = MAX(known->loads, spills.loads);
    known->has_record |= spills.has_record;
}

static void collect_spills(GHashTable *table, const struct facts *facts)
{
    for (enum record_kind kind = 0; facts && kind < RECORD_KIND_COUNT; kind++) {
        for (size_t i = 0; i < facts_count(facts, kind); i++) {
            const struct record *record = facts_at(facts, kind, i);
            struct spills spills = {record_spill_bytes(record, METRIC_SPILL_STORES),
                                    record_spill_bytes(record, METRIC_SPILL_LOADS),
                                    kind != RECORD_DIAGNOSTIC};
            if (spills.has_record ? record_spills(record) != UNKNOWN
                                  : diagnostic_read_spills(record->detail->message, &spills.stores,
                                                           &spills.loads))
                note_spills(table, record, spills);
        }
    }
}

static const char *former_key_of(const struct diagnostic_context *context,
                                 const struct record *diagnostic)
{
    const char *former = g_hash_table_lookup(context->former_keys, key_of(diagnostic));
    return former ? former : key_of(diagnostic);
}

static void conclude(const struct diagnostic_context *context, struct finding *finding)
{
    const struct judge_request *request = context->request;
    const struct record *diagnostic = finding->diagnostic;
    if (finding->severity == VERDICT_PASS)
        return;
    if (context->baseline_is_silent)
        finding_soften(finding, "the earlier input cannot show whether it was there");
    if (!diagnostic->symbol && !diagnostic->arch && context->comparison->added_archs->len)
        finding_soften(finding, "it may only be repeated for the new architecture");
    waivers_apply_to_diagnostic(request->policy, request->today, diagnostic,
                                diagnostic_kind_id(diagnostic), finding);
}

/* With -warn-spills and no -v, the warning is all that is known of a function. */
static void judge_spill_warning(const struct diagnostic_context *context,
                                const struct record *diagnostic, const struct spills *now)
{
    const struct spills *was =
        g_hash_table_lookup(context->spills[0], former_key_of(context, diagnostic));
    struct record before = record_blank(RECORD_KERNEL), after = *diagnostic;
    before.metrics[METRIC_SPILL_STORES] = was ? was->stores : 0;
    before.metrics[METRIC_SPILL_LOADS] = was ? was->loads : 0;
    after.metrics[METRIC_SPILL_STORES] = now->stores;
    after.metrics[METRIC_SPILL_LOADS] = now->loads;
    g_autoptr(GArray) findings = findings_new();
    struct kernel_check check =
        check_open(context->comparison->assessor, &before, &after, findings);
    judge_growth(&check);
    if (findings->len == 0)
        return;
    waivers_apply(context->request->policy, context->request->today,
                  &(struct match){&before, &after}, findings);
    const struct finding *growth = finding_at(findings, 0);
    struct finding *finding =
        findings_add(context->comparison->findings, RULE_SPILLS, growth->severity, "%s: %s",
                     diagnostic->name ? diagnostic->name->short_name : UNNAMED, growth->message);
    finding->diagnostic = diagnostic;
    finding->waived = growth->waived;
    conclude(context, finding);
    if (finding->severity == VERDICT_FAIL)
        finding->waiver = waiver_text(&after, findings);
}

/* `more` is how many times more often the complaint is made than in the baseline. */
static void report_diagnostic(const struct diagnostic_context *context,
                              const struct record *diagnostic, int more)
{
    const struct record_detail *detail = diagnostic->detail;
    const struct diagnostic_kind *kind = diagnostic_classify(detail->message);
    bool is_error = detail->severity == SEVERITY_ERROR;
    bool is_serious = is_error || (kind && kind->loses_performance);
    bool is_new_warning = detail->severity == SEVERITY_WARNING && !context->baseline_is_silent;
    struct settings settings = policy_settings(context->request->policy, diagnostic);
    if (!is_error &&
        (!context->request->before || settings.ignore || (!is_serious && !is_new_warning)))
        return;

    g_autoptr(GString) message = g_string_new(is_error     ? "new error"
                                              : is_serious ? "new diagnostic"
                                                           : "new warning");
    if (diagnostic->name || diagnostic->source)
        g_string_append_printf(message, " in %s",
                               diagnostic->name ? diagnostic->name->short_name
                                                : diagnostic->source);
    if (more > 1)
        g_string_append_printf(message, ", %d times", more);
    g_autofree char *text = abridge_message(detail->message);
    enum verdict severity = settings.severities[RULE_DIAGNOSTIC];
    if (!is_serious)
        severity = MIN(severity, (enum verdict)settings.minor_severity);
    struct finding *finding = findings_add(context->comparison->findings, RULE_DIAGNOSTIC, severity,
                                           "%s: %s", message->str, text);
    finding->diagnostic = diagnostic;
    finding->cost = is_error + is_serious;
    if (kind)
        finding_remark(finding, "%s", kind->explanation);
    if (is_error)
        return;
    conclude(context, finding);
    if (finding->severity == VERDICT_FAIL)
        finding->waiver = waiver_text_for_diagnostic(diagnostic, diagnostic_kind_id(diagnostic));
}

/* Returns whether the warning states a figure, and has so been dealt with. */
static bool judge_figure(const struct diagnostic_context *context, const struct record *diagnostic,
                         GHashTable *judged)
{
    enum metric metric = metric_of(diagnostic);
    const struct spills *now = g_hash_table_lookup(context->spills[1], key_of(diagnostic));
    if (metric == METRIC_COUNT || !now || diagnostic->detail->severity == SEVERITY_ERROR)
        return false;
    if (metric == METRIC_SPILLS && !now->has_record && context->request->before &&
        !policy_settings(context->request->policy, diagnostic).ignore &&
        g_hash_table_add(judged, (void *)now))
        judge_spill_warning(context, diagnostic, now);
    return true;
}

/* How many more there are of one complaint. */
struct surplus {
    const struct record *first; /* of the later build; NULL if it has none */
    int count;
};

static void judge_new_diagnostics(const struct diagnostic_context *context, const GPtrArray *gone,
                                  const GPtrArray *come)
{
    g_autoptr(GHashTable) complaints = hash_table_of_text(g_free, g_free);
    g_autoptr(GHashTable) judged_spills = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < gone->len + come->len; i++) {
        bool is_gone = i < gone->len;
        const struct record *diagnostic = is_gone ? gone->pdata[i] : come->pdata[i - gone->len];
        if (!is_gone && judge_figure(context, diagnostic, judged_spills))
            continue;
        g_autofree char *identity = diagnostic_identity(
            diagnostic, is_gone ? key_of(diagnostic) : former_key_of(context, diagnostic));
        struct surplus *surplus = g_hash_table_lookup(complaints, identity);
        if (!surplus)
            g_hash_table_insert(complaints, g_steal_pointer(&identity),
                                surplus = g_new0(struct surplus, 1));
        /* A named kernel's complaint is the same one however often it is made. */
        if (is_gone)
            surplus->count = diagnostic->symbol ? INT_MIN : surplus->count - 1;
        else if (++surplus->count == 1)
            surplus->first = diagnostic;
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, complaints);
    for (struct surplus *surplus; g_hash_table_iter_next(&iterator, NULL, (void **)&surplus);)
        if (surplus->first)
            report_diagnostic(context, surplus->first, surplus->count);
}

void judge_diagnostics(struct comparison *comparison, const struct judge_request *request,
                       const GArray *matches)
{
    g_autoptr(GPtrArray) before =
        request->before ? facts_list(request->before, RECORD_DIAGNOSTIC) : g_ptr_array_new();
    g_autoptr(GPtrArray) after = facts_list(request->after, RECORD_DIAGNOSTIC);
    g_autoptr(GPtrArray) gone = g_ptr_array_new();
    g_autoptr(GPtrArray) come = g_ptr_array_new();
    match_equal_records(before, after, NULL, (GPtrArray *[]){gone, come});
    if (come->len == 0)
        return;

    g_autoptr(GHashTable) former_keys = hash_table_of_text(NULL, NULL);
    g_autoptr(GHashTable) spills_before = hash_table_of_text(NULL, g_free);
    g_autoptr(GHashTable) spills_after = hash_table_of_text(NULL, g_free);
    struct diagnostic_context context = {comparison,
                                         request,
                                         build_is_unfinished(request->before),
                                         former_keys,
                                         {spills_before, spills_after}};
    for (size_t i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        if (!match->before || !match->after)
            continue;
        context.baseline_is_silent |=
            is_from_binary(match->before) && !is_from_binary(match->after);
        if (match->tier > MATCH_KEY)
            g_hash_table_insert(former_keys, (void *)key_of(match->after),
                                (void *)key_of(match->before));
    }
    if (diagnostics_need_all_records(request)) {
        collect_spills(spills_before, request->before);
        collect_spills(spills_after, request->after);
    }
    judge_new_diagnostics(&context, gone, come);
}
