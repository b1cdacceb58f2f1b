#include "lib/report/regression_json.h"

#include "lib/report/build_json.h"
#include "lib/report/culprit_json.h"
#include "lib/report/kernel_json.h"
#include "lib/store/rows.h"
#include "lib/store/source_lines.h"
#include "lib/store/triage.h"

static void put_trail(json_t *object, struct session *session, int64_t triage_id)
{
    g_autoptr(GArray) trail = store_triage_trail(session, triage_id);
    json_t *entries = json_array();
    const char *note = NULL;
    for (size_t i = 0; i < trail->len; i++) {
        const struct triage_entry *entry = &g_array_index(trail, struct triage_entry, i);
        json_t *item = json_pack("{soss}", "time", time_json(entry->time), "status",
                                 entry->accepted ? "accepted" : "open");
        json_put_text(item, "note", entry->note);
        json_put_text(item, "author", entry->author);
        json_array_append_new(entries, item);
        note = entry->accepted ? entry->note : NULL;
    }
    json_put_text(object, "note", note);
    json_put(object, "trail", entries);
    json_put_int(object, "revision", trail->len);
}

json_t *regression_json(struct session *session, const struct culprit *culprit,
                        struct assessor *assessor)
{
    if (!culprit->after)
        return json_null();
    const struct regression *regression = culprit->regression;
    g_autofree char *id = culprit_id(culprit);
    json_t *object = json_pack("{ss}", "id", id);
    json_object_update_new(object, culprit_json(session, culprit, assessor));
    json_put_text(object, "rule", regression->rule);
    json_put(object, "now", kernel_json(culprit->now, assessor));
    json_put_text(object, "advice", culprit->advice);
    json_put_bool(object, "arch_dropped", culprit->arch_dropped);
    json_put_text(object, "inherited_from", culprit->inherited_from);
    put_trail(object, session, regression->triage_id);
    return object;
}

static json_t *finding_json(const char *rule, enum verdict severity, const char *message)
{
    return json_pack("{ssssso}", "rule", rule, "severity", verdict_name(severity), "message",
                     json_text(message));
}

/* The index keeps the worst finding. The others are found again, on the figures of today. */
static json_t *findings_json(const struct culprit *culprit, struct assessor *assessor)
{
    const char *rule = culprit->regression->rule;
    const char *message = culprit->advice ? culprit->advice : culprit->message;
    json_t *array = json_pack("[o]", finding_json(rule, culprit->severity, message));
    if (culprit->after->kind == RECORD_DIAGNOSTIC)
        return array;
    g_autoptr(GArray) findings = culprit_findings(culprit, assessor);
    for (size_t i = 0; i < findings->len; i++) {
        const struct finding *finding = finding_at(findings, i);
        if (!g_str_equal(finding->rule, rule) && !g_str_equal(finding->message, message))
            json_array_append_new(array, finding_json(finding->rule,
                                                      MIN(finding->severity, culprit->severity),
                                                      finding->message));
    }
    return array;
}

/* Gives the rows that last the source lines that their kernels have in the newest build. */
static void put_lines(json_t *rows, struct session *session, int64_t index_id,
                      const GArray *regressions)
{
    g_autoptr(facts_t) kernels = facts_new();
    g_autoptr(GPtrArray) their_rows = g_ptr_array_new();
    for (size_t i = 0; i < regressions->len; i++) {
        const struct regression *regression = regression_at(regressions, i);
        const struct record *record =
            regression->state == REGRESSION_LASTING
                ? store_load_record(session, regression->tracked_record_id, kernels)
                : NULL;
        if (record && record->kind == RECORD_KERNEL)
            g_ptr_array_add(their_rows, json_array_get(rows, i));
    }
    g_auto(step_t) last = store_load_step(session, index_id, INT64_MAX);
    g_autoptr(build_t) head = their_rows->len ? store_load_build(session, last.build_id) : NULL;
    if (!head)
        return;
    store_attach_lines(session, head, kernels);
    for (size_t i = 0; i < their_rows->len; i++)
        json_put_lines(their_rows->pdata[i], facts_at(kernels, RECORD_KERNEL, i), head->commit_url);
}

static json_t *row_json(struct session *session, const struct culprit *culprit,
                        struct assessor *assessor)
{
    json_t *row = regression_json(session, culprit, assessor);
    if (culprit->after && !culprit->ended_id)
        json_put(row, "findings", findings_json(culprit, assessor));
    return row;
}

json_t *regressions_json(struct session *session, const struct regression_index *index,
                         const GArray *regressions, struct assessor *assessor)
{
    g_autoptr(standings_t) standings = standings_open(session, index);
    json_t *rows = json_array();
    for (size_t i = 0; i < regressions->len; i++) {
        g_autoptr(facts_t) memory = facts_new();
        struct culprit culprit = standing_of(standings, regression_at(regressions, i), memory);
        json_array_append_new(rows, row_json(session, &culprit, assessor));
    }
    put_lines(rows, session, index->id, regressions);
    return rows;
}

/* Times are UTC in one layout, so they sort as text. */
static int compare_ages(const void *left, const void *right)
{
    return g_strcmp0(json_get_text(json_object_get(*(json_t *const *)right, "introduced"), "time"),
                     json_get_text(json_object_get(*(json_t *const *)left, "introduced"), "time"));
}

json_t *regressions_json_newest(const json_t *rows, size_t offset, size_t limit)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(rows); i++)
        g_ptr_array_add(sorted, json_array_get(rows, i));
    g_ptr_array_sort(sorted, compare_ages); /* stable */
    json_t *page = json_array();
    for (size_t i = offset; i < sorted->len && i - offset < limit; i++)
        json_array_append(page, sorted->pdata[i]);
    return page;
}

void json_put_inherited(json_t *object, struct session *session, struct inheritance inheritance,
                        struct assessor *assessor)
{
    g_autoptr(standings_t) standings = standings_open(session, inheritance.index);
    g_autoptr(facts_t) memory = facts_new();
    g_autoptr(GArray) culprits =
        inheritance.trunk
            ? standings_inherited(standings, inheritance.trunk, inheritance.arch, memory)
            : g_array_new(false, false, sizeof(struct culprit));
    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(culprits->len, inheritance.limit); i++)
        json_array_append_new(
            rows, row_json(session, &g_array_index(culprits, struct culprit, i), assessor));
    json_put(object, "inherited", rows);
    json_put_int(object, "inherited_count", culprits->len);
}
