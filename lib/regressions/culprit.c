#include "lib/regressions/culprit.h"

#include "lib/base/hash.h"
#include "lib/history/regression_rules.h"
#include "lib/kernel/usage.h"
#include "lib/store/rows.h"

struct suspect {
    const struct run *run;
    const struct finding *cause; /* NULL if the kernel only grew */
    int end_position;            /* 0 while it lasts */
    bool removed;
};

/* Returns the position at which a worsening of `runs[index]` ends, or 0. Adds the budgets that it
 * breaks in each run to that run's place in `budgets`, unless that is NULL. */
static int find_end(struct lineage *lineage, const GPtrArray *runs, size_t index,
                    const struct worsening *worsening, struct assessor *assessor, uint32_t *budgets)
{
    while (++index < runs->len) {
        const struct run *run = runs->pdata[index];
        lineage_set_scene(lineage, run, assessor);
        if (!worsening_persists(worsening, run->record, assessor, budgets ? &budgets[index] : NULL))
            return run->first;
    }
    return lineage_removal(lineage, runs->pdata[runs->len - 1]);
}

static bool has_grown(const struct run *run)
{
    for (const enum metric *metric = metric_headlines(); run->before && *metric != METRIC_COUNT;
         metric++) {
        struct figures figures = usage_compare(run->before->record, run->record, *metric);
        if (figures.after > figures.before)
            return true;
    }
    return false;
}

/* A kernel that never broke a rule still has an answer: where it last grew. */
static void add_suspects(GArray *suspects, struct lineage *lineage, const struct run *end)
{
    g_autoptr(GPtrArray) runs = run_list_to(end);
    g_autofree uint32_t *listed_budgets = g_new0(uint32_t, runs->len);
    size_t count_before = suspects->len;
    struct suspect last_growth = {0};
    for (size_t i = 0; i < runs->len; i++) {
        const struct run *run = runs->pdata[i];
        struct suspect suspect = {run, lineage_cause(lineage, run, listed_budgets[i])};
        /* Only an index follows measurements. */
        if (suspect.cause && finding_is_of(suspect.cause, RULE_TIME))
            continue;
        if (suspect.cause) {
            struct worsening worsening = {lineage_judged_against(lineage, run), run->record,
                                          suspect.cause->severity};
            suspect.end_position =
                find_end(lineage, runs, i, &worsening, lineage->judge, listed_budgets);
            suspect.removed = suspect.end_position > end->last;
            g_array_append_val(suspects, suspect);
        } else if (has_grown(run)) {
            last_growth = suspect;
        }
    }
    if (suspects->len == count_before && last_growth.run)
        g_array_append_val(suspects, last_growth);
}

/* A broken rule comes before mere growth, then the lasting, then the failing. */
static int compare_gravity(const struct culprit *left, const struct culprit *right)
{
    int order = (left->severity != VERDICT_PASS) - (right->severity != VERDICT_PASS);
    if (!order)
        order = !left->ended_id - !right->ended_id;
    return order ? order : (int)left->severity - (int)right->severity;
}

int culprit_compare_harm(const struct culprit *left, const struct culprit *right)
{
    int order = compare_gravity(left, right);
    return order ? order : (left->cost > right->cost) - (left->cost < right->cost);
}

static int compare_for_blame(const void *left_culprit, const void *right_culprit)
{
    const struct culprit *left = left_culprit, *right = right_culprit;
    int order = compare_gravity(right, left);
    if (!order)
        order = right->position - left->position;
    return order ? order : culprit_compare_harm(right, left);
}

/* Growth is an answer only where no rule was broken. */
static void order_for_blame(GArray *culprits)
{
    g_array_sort(culprits, compare_for_blame);
    size_t count = 0;
    while (count < culprits->len &&
           g_array_index(culprits, struct culprit, count).severity != VERDICT_PASS)
        count++;
    if (count)
        g_array_set_size(culprits, count);
}

static struct culprit culprit_of_suspect(struct lineage *lineage, const struct suspect *suspect)
{
    const struct moment *moments = lineage->timeline->moments;
    const struct run *run = suspect->run;
    const GArray *findings = lineage_findings(lineage, run);
    const struct finding *finding =
        suspect->cause || !findings->len ? suspect->cause : finding_at(findings, 0);
    return (struct culprit){
        .last_good_id = moments[run->before ? run->before->last : run->first - 1].build_id,
        .introduced_id = moments[run->first].build_id,
        .ended_id = suspect->end_position ? moments[suspect->end_position].build_id : 0,
        .removed = suspect->removed,
        .before = lineage_judged_against(lineage, run),
        .after = run->record,
        .severity = suspect->cause ? suspect->cause->severity : VERDICT_PASS,
        .position = run->first,
        .cost = finding ? finding->cost : 0,
        .message = finding ? finding->message : NULL};
}

GArray *culprits_of_lineage(struct lineage *lineage)
{
    g_autoptr(GArray) suspects = g_array_new(false, false, sizeof(struct suspect));
    for (size_t i = 0; i < lineage->ends->len; i++)
        add_suspects(suspects, lineage, lineage->ends->pdata[i]);

    /* Kernels that came from one share its past, which is listed once: as lasting, if it does in
     * any of them. */
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    GArray *culprits = g_array_new(false, false, sizeof(struct culprit));
    for (size_t i = 0; i < suspects->len; i++) {
        const struct suspect *suspect = &g_array_index(suspects, struct suspect, i);
        struct culprit culprit = culprit_of_suspect(lineage, suspect);
        size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, suspect->run));
        if (!place)
            g_hash_table_insert(places, (void *)suspect->run,
                                GSIZE_TO_POINTER(g_array_append_val(culprits, culprit)->len));
        else if (!culprit.ended_id)
            g_array_index(culprits, struct culprit, place - 1) = culprit;
    }
    order_for_blame(culprits);
    return culprits;
}

/* In facts of its own, so that it stays where it is when `memory` gets more. */
static const struct record *load_record(struct session *session, int64_t id, struct facts *memory)
{
    struct facts *facts = facts_new();
    facts_own(memory, facts, (GDestroyNotify)facts_free);
    return store_load_record(session, id, facts);
}

struct culprit culprit_of_regression(struct session *session, int64_t index_id,
                                     const struct regression *regression, struct facts *memory)
{
    bool has_ended = regression->state >= REGRESSION_REMOVED;
    return (struct culprit){
        .last_good_id = store_step_build(session, index_id, regression->introduced - 1),
        .introduced_id = store_step_build(session, index_id, regression->introduced),
        .ended_id = has_ended ? store_step_build(session, index_id, regression->since) : 0,
        .removed = regression->state == REGRESSION_REMOVED,
        .before = load_record(session, regression->before_record_id, memory),
        .after = load_record(session, regression->after_record_id, memory),
        .severity = regression->failing ? VERDICT_FAIL : VERDICT_WARN,
        .message = regression->message,
        .regression = regression};
}

static GArray *keep(struct facts *memory, GArray *regressions)
{
    facts_own(memory, regressions, (GDestroyNotify)g_array_unref);
    return regressions;
}

/* The regressions that a record brought with a build, in the index that has that build. */
static const GArray *find_regressions(struct session *session, const struct series_context *context,
                                      int64_t build_id, const struct record *record,
                                      int64_t *index_id, struct facts *memory)
{
    int64_t position = store_step_position(session, *index_id = context->index_id, build_id);
    if (position <= 1)
        position = store_step_position(session, *index_id = context->inherited_index_id, build_id);
    return keep(memory, store_regressions_from(session, *index_id, position, record->id));
}

static struct culprit culprit_in_context(struct session *session,
                                         const struct series_context *context, int64_t index_id,
                                         const struct regression *regression, struct facts *memory)
{
    struct culprit culprit = culprit_of_regression(session, index_id, regression, memory);
    culprit.inherited_from = index_id == context->index_id ? NULL : context->inherited_branch;
    return culprit;
}

/* Time can get worse in any build of a run, since the record need not change with it. */
static void add_slowdowns_of_run(GArray *culprits, struct session *session,
                                 const struct series_context *context, const struct run *run,
                                 struct facts *memory)
{
    const struct timeline *timeline = context->lineage->timeline;
    const int64_t index_ids[] = {context->index_id, context->inherited_index_id};
    for (size_t i = 0; i < G_N_ELEMENTS(index_ids) && index_ids[i]; i++) {
        g_autoptr(GArray) found = store_time_regressions(session, index_ids[i], run->record->id);
        for (size_t k = 0; k < found->len; k++) {
            struct culprit culprit =
                culprit_in_context(session, context, index_ids[i], regression_at(found, k), memory);
            culprit.position = timeline_position(timeline, culprit.introduced_id);
            if (timeline_position(timeline, culprit.ended_id) < 0)
                culprit.ended_id = culprit.removed = 0;
            if (culprit.after && run->first <= culprit.position && culprit.position <= run->last)
                g_array_append_val(culprits, culprit);
        }
        if (found->len)
            keep(memory, g_steal_pointer(&found));
    }
}

static void add_culprits_of_run(GArray *culprits, struct session *session,
                                const struct series_context *context, const GPtrArray *runs,
                                size_t index, struct facts *memory)
{
    const struct moment *moments = context->lineage->timeline->moments;
    const struct run *run = runs->pdata[index], *end = runs->pdata[runs->len - 1];
    add_slowdowns_of_run(culprits, session, context, run, memory);
    int64_t index_id;
    const GArray *regressions = find_regressions(session, context, moments[run->first].build_id,
                                                 run->record, &index_id, memory);
    for (size_t i = 0; i < regressions->len; i++) {
        if (regression_is_of_time(regression_at(regressions, i)))
            continue;
        struct culprit culprit =
            culprit_in_context(session, context, index_id, regression_at(regressions, i), memory);
        struct worsening worsening = {culprit.before, run->record, culprit.severity};
        int ended = find_end(context->lineage, runs, index, &worsening, context->assessor, NULL);
        culprit.ended_id = ended ? moments[ended].build_id : 0;
        culprit.removed = ended > end->last;
        g_array_append_val(culprits, culprit);
    }
}

GArray *culprits_to_blame(struct session *session, const struct series_context *context,
                          struct facts *memory)
{
    GArray *culprits = culprits_of_lineage(context->lineage);
    for (size_t i = 0; i < culprits->len; i++) {
        struct culprit *culprit = &g_array_index(culprits, struct culprit, i);
        int64_t index_id;
        const GArray *regressions = find_regressions(session, context, culprit->introduced_id,
                                                     culprit->after, &index_id, memory);
        culprit->regression = regressions->len ? regression_at(regressions, 0) : NULL;
    }
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    const GPtrArray *ends = context->lineage->ends;
    for (size_t i = 0; i < ends->len; i++)
        for (const struct run *run = ends->pdata[i]; run && g_hash_table_add(visited, (void *)run);
             run = run->before)
            add_slowdowns_of_run(culprits, session, context, run, memory);
    order_for_blame(culprits);
    return culprits;
}

/* Adds what no run shows: diagnostics, and what is older than the timeline. */
static void add_other_culprits(GArray *culprits, struct session *session,
                               const struct series_context *context, const struct run *end,
                               struct facts *memory)
{
    const GArray *regressions =
        keep(memory, store_regressions_of(session, context->index_id, end->record->id));
    for (size_t i = 0; i < regressions->len; i++) {
        struct culprit culprit = culprit_of_regression(session, context->index_id,
                                                       regression_at(regressions, i), memory);
        if (culprit.after &&
            (culprit.after->kind == RECORD_DIAGNOSTIC ||
             timeline_position(context->lineage->timeline, culprit.introduced_id) < 0))
            g_array_append_val(culprits, culprit);
    }
}

GArray *culprit_findings(const struct culprit *culprit, struct assessor *assessor)
{
    struct worsening worsening = {culprit->before, culprit->after, culprit->severity};
    return worsening_findings(&worsening, culprit->now ? culprit->now : culprit->after, assessor);
}

void culprit_set_now(struct culprit *culprit, const struct record *now, struct assessor *assessor,
                     struct facts *memory)
{
    if (culprit->ended_id || !culprit->after || !now || culprit->after->kind != now->kind)
        return;
    culprit->now = now;
    if (regression_is_of_time(culprit->regression))
        return;
    g_autoptr(GArray) findings = culprit_findings(culprit, assessor);
    const struct finding *cause = regression_cause(findings, 0);
    culprit->advice = cause ? facts_text(memory, cause->message, -1) : NULL;
}

static int urgency_of(const struct culprit *culprit)
{
    return culprit->ended_id ? 0 : culprit->regression->accepted ? 1 : 2;
}

static int compare_urgency(const void *left, const void *right)
{
    return urgency_of(right) - urgency_of(left);
}

GArray *culprits_of_series(struct session *session, const struct series_context *context,
                           const struct run *end, struct facts *memory)
{
    GArray *culprits = g_array_new(false, false, sizeof(struct culprit));
    g_autoptr(GPtrArray) runs = run_list_to(end);
    for (size_t i = runs->len; i-- > 0;)
        add_culprits_of_run(culprits, session, context, runs, i, memory);
    add_other_culprits(culprits, session, context, end, memory);
    lineage_set_scene(context->lineage, end, context->assessor);
    for (size_t i = 0; i < culprits->len; i++) {
        struct culprit *culprit = &g_array_index(culprits, struct culprit, i);
        culprit_set_now(culprit, end->record, context->assessor, memory);
        culprit->arch_dropped =
            culprit->removed && lineage_lives_on_elsewhere(context->lineage, end);
    }
    g_array_sort(culprits, compare_urgency); /* stable */
    return culprits;
}

char *culprit_id(const struct culprit *culprit)
{
    const struct record *record = culprit->after;
    uint64_t digest =
        digest_text(record->symbol, digest_text(record->arch, digest_text(record->source, 0)));
    if (record->kind == RECORD_DIAGNOSTIC)
        digest = digest_text(record->detail->message, digest);
    return g_strdup_printf("%" G_GINT64_FORMAT "-%08x", culprit->introduced_id, (unsigned)digest);
}
