#include "cli/hook/symptom.h"

#include "lib/kernel/name.h"

static bool is_wanted(const struct symptom_request *request, const struct record *record)
{
    return record && (!request->arch || g_strcmp0(record->arch, request->arch) == 0) &&
           kernel_name_matches(record, request->pattern);
}

bool symptom_names_any(const struct symptom_request *request, const struct facts *facts)
{
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++)
        if (is_wanted(request, facts_at(facts, RECORD_KERNEL, i)))
            return true;
    return false;
}

static struct comparison *judge(const struct symptom_request *request, const struct facts *facts)
{
    g_autofree char *today = judge_today();
    return judge_builds(
        &(struct judge_request){.before = request->good,
                                .after = facts,
                                .before_kernel_count = facts_count(request->good, RECORD_KERNEL),
                                .after_kernel_count = facts_count(facts, RECORD_KERNEL),
                                .policy = request->policy,
                                .overrides = request->overrides,
                                .today = today});
}

/* A budget that the good build breaks as well would make every commit look bad. */
static bool was_already_so(const struct comparison *of_good, const struct record *earlier,
                           const struct finding *finding)
{
    for (guint i = 0; i < of_good->changes->len; i++) {
        const struct change *change = &g_array_index(of_good->changes, struct change, i);
        for (guint j = 0; change->match.after == earlier && j < change->findings->len; j++) {
            const struct finding *known = finding_at(change->findings, j);
            if (g_str_equal(known->rule, finding->rule) && known->metric == finding->metric &&
                known->severity == finding->severity)
                return true;
        }
    }
    return false;
}

static void symptom_clear(void *data)
{
    struct symptom *symptom = data;
    g_free(symptom->name);
    g_free(symptom->arch);
    g_free(symptom->message);
}

/* Keeps only the symptoms of the worst severity so far. */
static void add_symptom(GArray *found, const GArray *like, const struct record *kernel,
                        const struct finding *finding)
{
    bool alike = !like;
    for (guint i = 0; !alike && i < like->len; i++) {
        const struct symptom *other = &g_array_index(like, struct symptom, i);
        alike = g_str_equal(other->rule, finding->rule) && other->severity == finding->severity &&
                g_strcmp0(other->arch, kernel->arch) == 0;
    }
    enum verdict worst =
        found->len ? g_array_index(found, struct symptom, 0).severity : VERDICT_PASS;
    if (!alike || finding->severity < worst)
        return;
    if (finding->severity > worst)
        g_array_set_size(found, 0);
    struct symptom symptom = {g_strdup(kernel->name ? kernel->name->short_name : UNNAMED),
                              g_strdup(kernel->arch), finding->rule, finding->severity,
                              g_strdup(finding->message)};
    g_array_append_val(found, symptom);
}

static void add_change(GArray *found, const GArray *like, const struct change *change,
                       const struct comparison *of_good)
{
    const struct match *match = &change->match;
    for (guint i = 0; i < change->findings->len; i++) {
        const struct finding *finding = finding_at(change->findings, i);
        if (finding->severity != VERDICT_PASS && !was_already_so(of_good, match->before, finding))
            add_symptom(found, like, match->after, finding);
    }
    int32_t before = match->before ? match->before->metrics[METRIC_REGISTERS] : UNKNOWN;
    int32_t after = match->after->metrics[METRIC_REGISTERS];
    if (before != UNKNOWN && after > before) {
        g_autofree char *message = g_strdup_printf("%d -> %d registers", before, after);
        struct finding growth = {.rule = "registers", .severity = VERDICT_PASS, .message = message};
        add_symptom(found, like, match->after, &growth);
    }
}

GArray *symptoms_find(const struct symptom_request *request, const struct facts *facts,
                      const GArray *like)
{
    g_autoptr(comparison_t) of_good = judge(request, request->good);
    g_autoptr(comparison_t) comparison = judge(request, facts);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct symptom));
    g_array_set_clear_func(found, symptom_clear);
    bool present = symptom_names_any(request, facts);
    for (guint i = 0; i < comparison->changes->len; i++) {
        const struct change *change = &g_array_index(comparison->changes, struct change, i);
        if (change->match.after &&
            (is_wanted(request, change->match.after) || is_wanted(request, change->match.before))) {
            present = true;
            add_change(found, like, change, of_good);
        }
    }
    for (guint i = 0; i < comparison->findings->len; i++) {
        const struct finding *finding = finding_at(comparison->findings, i);
        if (finding->severity != VERDICT_PASS && is_wanted(request, finding->diagnostic))
            add_symptom(found, like, finding->diagnostic, finding);
    }
    return present ? g_steal_pointer(&found) : NULL;
}
