/* The commits at which a kernel got worse. */
#include "lib/api/traced.h"
#include "lib/history/regression_step.h"
#include "lib/kernel/usage.h"
#include "lib/report/culprit_json.h"

#define CULPRITS_MAX 500

struct suspect {
    const struct run *run;
    enum verdict severity;
    int fixed_position; /* 0 while it lasts */
};

static int find_fix(const GPtrArray *runs, size_t index, enum verdict severity,
                    const struct traced *traced)
{
    const struct run *run = runs->pdata[index];
    for (size_t later = index + 1; later < runs->len; later++) {
        const struct run *next = runs->pdata[later];
        if (!next->record->ambiguous &&
            ledger_judge_pair(traced->assessor, run->before ? run->before->record : NULL,
                              next->record, NULL) < severity)
            return next->first;
    }
    int after_end = ((const struct run *)runs->pdata[runs->len - 1])->last + 1;
    return after_end < traced->lineage->timeline->length ? after_end : 0;
}

static bool has_grown(const struct run *run)
{
    static const enum metric watched[] = {METRIC_REGISTERS, METRIC_STATIC_SMEM,
                                          METRIC_LOCAL_MEMORY};
    for (size_t i = 0; run->before && i < G_N_ELEMENTS(watched); i++) {
        struct figures figures = usage_compare(run->before->record, run->record, watched[i]);
        if (figures.after > figures.before)
            return true;
    }
    return false;
}

/* A kernel that never broke a rule still has an answer: where it last grew. */
static void add_suspects(GArray *suspects, const struct run *end, const struct traced *traced)
{
    g_autoptr(GPtrArray) runs = run_list_to(end);
    size_t count_before = suspects->len;
    struct suspect last_growth = {0};
    for (size_t i = 0; i < runs->len; i++) {
        const struct run *run = runs->pdata[i];
        struct suspect suspect = {run, run->first ? run_judge(run, traced->assessor, NULL)
                                                  : VERDICT_PASS};
        if (suspect.severity != VERDICT_PASS) {
            suspect.fixed_position = find_fix(runs, i, suspect.severity, traced);
            g_array_append_val(suspects, suspect);
        } else if (has_grown(run)) {
            last_growth = suspect;
        }
    }
    if (suspects->len == count_before && last_growth.run)
        g_array_append_val(suspects, last_growth);
}

/* What still hurts comes first: the lasting, the failing, then the newest. */
static int compare_suspects(const void *left_suspect, const void *right_suspect)
{
    const struct suspect *left = left_suspect, *right = right_suspect;
    int order = (left->severity == VERDICT_PASS) - (right->severity == VERDICT_PASS);
    if (!order)
        order = !!left->fixed_position - !!right->fixed_position;
    if (!order)
        order = (int)right->severity - (int)left->severity;
    return order ? order : right->run->first - left->run->first;
}

static json_t *suspect_json(struct session *session, const struct suspect *suspect,
                            const struct traced *traced)
{
    const struct moment *moments = traced->lineage->timeline->moments;
    const struct run *run = suspect->run;
    g_autofree char *message = NULL;
    run_judge(run, traced->assessor, &message);
    struct culprit culprit = {
        .last_good_id = moments[run->before ? run->before->last : run->first - 1].build_id,
        .introduced_id = moments[run->first].build_id,
        .fixed_id = suspect->fixed_position ? moments[suspect->fixed_position].build_id : 0,
        .before = run->before ? run->before->record : NULL,
        .after = run->record,
        .severity = suspect->severity,
        .message = message};
    return culprit_json(session, &culprit, traced->assessor);
}

static json_t *run(const struct api_request *request, GError **error)
{
    g_auto(traced_t) traced = {0};
    if (!traced_load(&traced, request, error))
        return NULL;
    const GPtrArray *ends = traced.lineage->ends;
    g_autoptr(GArray) suspects = g_array_new(false, false, sizeof(struct suspect));
    for (size_t i = 0; i < ends->len; i++)
        add_suspects(suspects, ends->pdata[i], &traced);
    g_array_sort(suspects, compare_suspects);

    /* Kernels that came from one share its past. */
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    json_t *culprits = json_array();
    for (size_t i = 0; i < suspects->len; i++) {
        const struct suspect *suspect = &g_array_index(suspects, struct suspect, i);
        bool only_growth = g_array_index(suspects, struct suspect, 0).severity == VERDICT_PASS;
        if ((suspect->severity != VERDICT_PASS || only_growth) &&
            g_hash_table_add(listed, (void *)suspect->run) &&
            json_array_size(culprits) < CULPRITS_MAX)
            json_array_append_new(culprits, suspect_json(request->session, suspect, &traced));
    }
    return json_pack("{sssssosisisi}", "branch", traced.line->branch, "variant",
                     traced.line->variant, "culprits", culprits, "total",
                     (int)g_hash_table_size(listed), "kernel_count", (int)ends->len, "build_count",
                     traced.lineage->timeline->length);
}

const struct operation blame_operation = {
    .name = "blame",
    .method = "GET",
    .path = "/api/v1/projects/{project}/blame",
    .summary = "The commits, or ranges of commits, at which a kernel got worse",
    .transaction = TRANSACTION_READ,
    .parameters = (const struct parameter[]){LINEAGE_PARAMETERS, {0}},
    .run = run,
    .rows = "culprits",
    .columns = (const struct column[]){{"name"},
                                       {"arch"},
                                       {"severity"},
                                       {"message"},
                                       {"introduced.commit"},
                                       CULPRIT_CSV_COLUMNS,
                                       {0}},
};
