#include "lib/report/comparison_json.h"

#include "lib/base/hash.h"
#include "lib/report/kernel_json.h"
#include "lib/report/profile_json.h"
#include "lib/report/record_json.h"
#include "lib/report/templates_json.h"
#include "lib/verdict/architectures.h"
#include "lib/verdict/release_summary.h"
#include "lib/verdict/waiver_text.h"

#define FINDINGS_LISTED_MAX 10000

static json_t *findings_json(const GArray *findings)
{
    json_t *array = json_array();
    for (size_t i = 0; i < MIN(findings->len, FINDINGS_LISTED_MAX); i++) {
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

static bool is_dropped(const struct comparison *comparison, const struct match *match)
{
    return !match->after && archs_contain(comparison->dropped_archs, match->before->arch);
}

json_t *change_json(const struct comparison *comparison, const struct change *change)
{
    static const char *const identity[] = {"name",   "family", "key",   "signature",
                                           "symbol", "arch",   "source"};
    const struct match *match = &change->match;
    json_t *before = kernel_json_at(
               match->before, comparison->assessor,
               assessor_earlier_runs(comparison->assessor, match->before, change->runs)),
           *after = kernel_json_at(match->after, comparison->assessor, change->runs);
    json_t *object = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(identity); i++)
        json_put(object, identity[i],
                 json_incref(json_object_get(match->after ? after : before, identity[i])));
    record_json_put_labels(object, change_subject(change));
    json_put_text(object, "kind", record_kind_name(change_subject(change)->kind));
    json_put_text(object, "status", status_of(match));
    if (change->is_lost)
        json_put_bool(object, "lost", true);
    if (is_dropped(comparison, match))
        json_put_bool(object, "dropped", true);
    json_put_text(object, "code", code_change_name(change->code));
    json_put_text(object, "severity", verdict_name(change->severity));
    json_put_text(object, "match", match_tier_name(match->tier));
    json_put_bool(object, "doubtful", match->doubtful);
    const struct finding *worst = change->findings->len ? finding_at(change->findings, 0) : NULL;
    json_put_text(object, "rule", worst ? worst->rule : NULL);
    json_put_text(object, "message", worst ? worst->message : NULL);
    if (assessor_profile(comparison->assessor))
        json_put(object, "time_share",
                 json_incref(json_object_get(match->after ? after : before, "time_share")));
    if (change->time.launches)
        json_put(object, "time", time_change_json(&change->time));
    json_put(object, "before", before);
    json_put(object, "after", after);
    json_put(object, "findings", findings_json(change->findings));
    g_autofree char *waiver = waiver_text(match->after, change->findings);
    json_put_text(object, "waiver", waiver);
    return object;
}

static json_t *summary_json(const struct comparison *comparison)
{
    size_t counts[CLASS_COUNT] = {0}, dropped = 0;
    for (size_t i = 0; i < comparison->changes->len; i++) {
        const struct change *change = &g_array_index(comparison->changes, struct change, i);
        change_count(change, counts);
        dropped += !change->is_lost && is_dropped(comparison, &change->match);
    }
    json_t *summary = json_object();
    json_put_int(summary, "changed", counts[CLASS_CHANGED]);
    json_put_int(summary, "added", counts[CLASS_ADDED]);
    json_put_int(summary, "removed", counts[CLASS_REMOVED] + counts[CLASS_LOST]);
    json_put_int(summary, "unchanged", comparison->unchanged_count);
    json_put_int(summary, "failing", counts[CLASS_FAIL]);
    json_put_int(summary, "warning", counts[CLASS_WARN]);
    if (counts[CLASS_LOST])
        json_put_int(summary, "lost", counts[CLASS_LOST]);
    if (dropped)
        json_put_int(summary, "dropped", dropped);
    json_put_int(summary, "same_code", comparison->same_code_count);
    json_put_int(summary, "changed_code", comparison->changed_code_count);
    json_put_int(summary, "unknown_code", comparison->unknown_code_count);
    json_put_int(summary, "measured", comparison->measured_count);
    return summary;
}

static json_t *summary_rows_json(const GArray *rows, const char *name_key)
{
    json_t *array = json_array();
    for (size_t i = 0; i < rows->len; i++) {
        const struct summary_row *row = &g_array_index(rows, struct summary_row, i);
        const int64_t *bytes = row->code_bytes;
        json_t *object = json_object();
        json_put_text(object, name_key, row->name);
        json_put_int(object, "better", row->better);
        json_put_int(object, "worse", row->worse);
        json_put_int(object, "same", row->same);
        json_put_int(object, "added", row->added);
        json_put_int(object, "removed", row->removed);
        json_put_int(object, "same_code", row->same_code);
        json_put(object, "code_size_before", bytes[0] < 0 ? NULL : json_integer(bytes[0]));
        json_put(object, "code_size_after", bytes[1] < 0 ? NULL : json_integer(bytes[1]));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *counts_json(const size_t counts[CLASS_COUNT])
{
    g_auto(GStrv) names = g_strsplit(CHANGE_CLASS_NAMES, " ", -1);
    json_t *object = json_object();
    for (enum change_class class = 0; class < CLASS_COUNT; class ++)
        json_put_int(object, names[class], counts[class]);
    return object;
}

/* Those of all changes, so that a filter can offer the others. */
static json_t *archs_json(const struct comparison *comparison)
{
    g_autoptr(GHashTable) seen = hash_table_of_text(NULL, NULL);
    g_autoptr(GPtrArray) archs = g_ptr_array_new();
    for (size_t i = 0; i < comparison->changes->len; i++) {
        const char *arch =
            change_subject(&g_array_index(comparison->changes, struct change, i))->arch;
        if (arch && g_hash_table_add(seen, (void *)arch))
            g_ptr_array_add(archs, (void *)arch);
    }
    archs_sort(archs);
    return texts_json(archs);
}

json_t *comparison_head_json(const struct comparison *comparison,
                             const struct change_selection *selection)
{
    g_autoptr(GPtrArray) waivers = waiver_texts_folded(comparison);
    json_t *object = json_object();
    json_put_text(object, "verdict", verdict_name(comparison->verdict));
    json_put(object, "summary", summary_json(comparison));
    json_put(object, "architectures",
             json_pack("{so so}", "added", texts_json(comparison->added_archs), "dropped",
                       texts_json(comparison->dropped_archs)));
    json_put(object, "findings", findings_json(comparison->findings));
    json_put(object, "causes", texts_json(comparison->causes));
    if (comparison->summary) {
        json_put(object, "by_architecture",
                 summary_rows_json(comparison->summary->architectures, "arch"));
        json_put(object, "moved_templates",
                 summary_rows_json(comparison->summary->templates, "family"));
    }
    json_put(object, "notes", texts_json(comparison->notes));
    json_put(object, "profile", profile_use_json(assessor_profile(comparison->assessor)));
    json_put(object, "waivers", texts_json(waivers));
    json_put(object, "archs", archs_json(comparison));
    json_put(object, "counts", counts_json(selection->counts));
    json_put_int(object, "total", selection->matching->len);
    json_put(object, "templates", templates_json(comparison, selection->matching));
    return object;
}

json_t *comparison_json_limited(const struct comparison *comparison, size_t limit)
{
    g_auto(change_selection_t) selection =
        change_select(comparison, &(struct change_filter){.limit = limit});
    json_t *object = comparison_head_json(comparison, &selection), *changes = json_array();
    for (size_t i = 0; i < selection.page->len; i++)
        json_array_append_new(changes, change_json(comparison, selection.page->pdata[i]));
    json_put(object, "changes", changes);
    return object;
}
