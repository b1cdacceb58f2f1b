#include "lib/verdict/diagnostic_rules.h"

#include "lib/base/hash.h"
#include "lib/kernel/diagnostic.h"
#include "lib/kernel/name.h"
#include "lib/verdict/build_rules.h"
#include "lib/verdict/waiver.h"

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

static void report_diagnostic(GArray *findings, const struct judge_request *request,
                              const struct record *diagnostic, bool baseline_is_silent)
{
    const struct record_detail *detail = diagnostic->detail;
    const struct diagnostic_kind *kind = diagnostic_classify(detail->message);
    bool is_error = detail->severity == SEVERITY_ERROR;
    struct settings settings = policy_settings(request->policy, diagnostic);
    if (!is_error && (!request->before || !kind || !kind->loses_performance || settings.ignore))
        return;

    g_autoptr(GString) message = g_string_new(is_error ? "new error" : "new diagnostic");
    if (diagnostic->name)
        g_string_append_printf(message, " in %s", diagnostic->name->short_name);
    else if (diagnostic->source)
        g_string_append_printf(message, " in %s", diagnostic->source);
    g_autofree char *text = abridge_message(detail->message);
    struct finding *finding =
        findings_add(findings, RULE_DIAGNOSTIC, settings.severities[RULE_DIAGNOSTIC], "%s: %s",
                     message->str, text);
    finding->diagnostic = diagnostic;
    finding->cost = is_error ? 2 : 1;
    if (kind)
        finding_remark(finding, "%s", kind->explanation);
    if (is_error || finding->severity == VERDICT_PASS)
        return;
    if (baseline_is_silent)
        finding_soften(finding, "the earlier input cannot show whether it was there");
    waivers_apply_to_diagnostic(request->policy, request->today, diagnostic, kind->id, finding);
    if (finding->severity == VERDICT_FAIL)
        finding->waiver = waiver_text_for_diagnostic(diagnostic, kind->id);
}

void judge_diagnostics(GArray *findings, const struct judge_request *request, const GArray *matches)
{
    g_autoptr(GPtrArray) before =
        request->before ? facts_list(request->before, RECORD_DIAGNOSTIC) : g_ptr_array_new();
    g_autoptr(GPtrArray) after = facts_list(request->after, RECORD_DIAGNOSTIC);
    g_autoptr(GPtrArray) gone = g_ptr_array_new();
    g_autoptr(GPtrArray) come = g_ptr_array_new();
    match_equal_records(before, after, NULL, (GPtrArray *[]){gone, come});
    if (come->len == 0)
        return;

    g_autoptr(GHashTable) known = hash_table_of_text(g_free, NULL);
    for (size_t i = 0; i < gone->len; i++)
        g_hash_table_add(known, diagnostic_identity(gone->pdata[i], key_of(gone->pdata[i])));
    g_autoptr(GHashTable) former_keys = hash_table_of_text(NULL, NULL);
    bool baseline_is_silent = build_is_unfinished(request->before);
    for (size_t i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        if (!match->before || !match->after)
            continue;
        baseline_is_silent |= match->before->tool == TOOL_CUOBJDUMP;
        if (match->tier > MATCH_KEY)
            g_hash_table_insert(former_keys, (void *)key_of(match->after),
                                (void *)key_of(match->before));
    }

    for (size_t i = 0; i < come->len; i++) {
        const struct record *diagnostic = come->pdata[i];
        const char *former_key = g_hash_table_lookup(former_keys, key_of(diagnostic));
        g_autofree char *former = former_key ? diagnostic_identity(diagnostic, former_key) : NULL;
        if (!(former && g_hash_table_contains(known, former)) &&
            g_hash_table_add(known, diagnostic_identity(diagnostic, key_of(diagnostic))))
            report_diagnostic(findings, request, diagnostic, baseline_is_silent);
    }
}
