#include "lib/report/comparison_json.h"

#include "lib/report/kernel_json.h"
#include "lib/report/record_json.h"
#include "lib/verdict/waiver.h"

static json_t *findings_json(const GArray *findings)
{
    json_t *array = json_array();
    for (size_t i = 0; i < findings->len; i++) {
        const struct finding *finding = finding_at(findings, i);
        json_t *object = json_object();
        json_put_text(object, "rule", finding->rule);
        json_put_text(object, "severity", verdict_name(finding->severity));
        json_put_text(object, "message", finding->message);
        if (finding->waived)
            json_put_bool(object, "waived", true);
        if (finding->waiver)
            json_put_text(object, "waiver", finding->waiver);
        json_array_append_new(array, object);
    }
    return array;
}

static const char *status_of(const struct match *match)
{
    return !match->before ? "added" : !match->after ? "removed" : "changed";
}

static json_t *change_json(struct assessor *assessor, const struct change *change)
{
    static const char *const identity[] = {"name",   "family", "key",   "signature",
                                           "symbol", "arch",   "source"};
    const struct match *match = &change->match;
    json_t *before = kernel_json(match->before, assessor),
           *after = kernel_json(match->after, assessor);
    json_t *object = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(identity); i++)
        json_put(object, identity[i],
                 json_incref(json_object_get(match->after ? after : before, identity[i])));
    json_put_text(object, "kind", record_kind_name(change_subject(change)->kind));
    json_put_text(object, "status", status_of(match));
    json_put_text(object, "severity", verdict_name(change->severity));
    json_put_text(object, "match", match_tier_name(match->tier));
    json_put_bool(object, "doubtful", match->doubtful);
    const struct finding *worst = change->findings->len ? finding_at(change->findings, 0) : NULL;
    json_put_text(object, "rule", worst ? worst->rule : NULL);
    json_put_text(object, "message", worst ? worst->message : NULL);
    json_put(object, "before", before);
    json_put(object, "after", after);
    json_put(object, "findings", findings_json(change->findings));
    g_autofree char *waiver = waiver_text(match->after, change->findings);
    json_put_text(object, "waiver", waiver);
    return object;
}

json_t *comparison_json_limited(const struct comparison *comparison, size_t limit)
{
    json_int_t added = 0, removed = 0;
    size_t counts[VERDICT_FAIL + 1] = {0}, quotas[VERDICT_FAIL + 1];
    for (size_t i = 0; i < comparison->changes->len; i++) {
        const struct change *change = &g_array_index(comparison->changes, struct change, i);
        added += !change->match.before;
        removed += !change->match.after;
        counts[change->severity]++;
    }
    /* A failing template's passing members must not crowd out the next template's failures. */
    for (int severity = VERDICT_FAIL; severity >= VERDICT_PASS; severity--) {
        quotas[severity] = MIN(counts[severity], limit);
        limit -= quotas[severity];
    }
    json_t *changes = json_array();
    for (size_t i = 0; i < comparison->changes->len; i++) {
        const struct change *change = &g_array_index(comparison->changes, struct change, i);
        if (quotas[change->severity] == 0)
            continue;
        quotas[change->severity]--;
        json_array_append_new(changes, change_json(comparison->assessor, change));
    }

    json_t *summary = json_object();
    json_put_int(summary, "changed", comparison->changes->len - added - removed);
    json_put_int(summary, "added", added);
    json_put_int(summary, "removed", removed);
    json_put_int(summary, "unchanged", comparison->unchanged_count);
    json_put_int(summary, "failing", counts[VERDICT_FAIL]);
    json_put_int(summary, "warning", counts[VERDICT_WARN]);

    json_t *object = json_object();
    json_put_text(object, "verdict", verdict_name(comparison->verdict));
    json_put(object, "summary", summary);
    json_put(object, "findings", findings_json(comparison->findings));
    json_put(object, "changes", changes);
    json_put(object, "notes", texts_json(comparison->notes));
    return object;
}

json_t *comparison_json(const struct comparison *comparison)
{
    return comparison_json_limited(comparison, SIZE_MAX);
}
