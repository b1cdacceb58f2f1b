#include "lib/history/lineage.h"

#include "lib/base/error.h"
#include "lib/history/regression_rules.h"
#include "lib/history/stored_verdict.h"
#include "lib/store/ids.h"
#include "lib/store/rows.h"
#include "lib/store/symbols.h"
#include "lib/store/uploads.h"
#include "lib/verdict/gap_rules.h"
#include "lib/verdict/loaded_code.h"

#include <string.h>

#define SYMBOLS_MAX 20000

struct node {
    struct run run;
    GPtrArray *namesakes; /* the nodes of its symbol, itself too, in order of first position */
    bool linked;          /* `run.before` is settled */
    bool followed;        /* its successors were looked for */
    bool has_successor;
    GArray *findings; /* NULL until it is judged */
    const struct record *judged_against;
    struct facts *beside; /* the records of its symbol in its first build; NULL until needed */
};

/* What the judge made of one build against the one before it, by record id. */
struct step_links {
    GHashTable *by_after;  /* to struct link */
    GHashTable *by_before; /* to a GArray of ids */
    GHashTable *judgments; /* from the id of a later record to struct judgment */
};

struct judgment {
    GArray *findings;
    int64_t before_id; /* 0 for a new kernel */
};

struct link {
    int64_t before_id;
    enum match_tier tier;
    bool doubtful;
};

struct tracer {
    struct session *session;
    const struct timeline *timeline;
    bool is_whole; /* the timeline was not cut to a number of builds */
    const struct policy *policy;
    const struct launch_overrides *overrides;
    struct facts *memory;
    GHashTable *symbols;  /* id to its nodes */
    GHashTable *steps;    /* position to struct step_links */
    GHashTable *profiles; /* position to struct profile */
};

static int compare_first_positions(const void *left, const void *right)
{
    return (*(struct node *const *)left)->run.first - (*(struct node *const *)right)->run.first;
}

static void free_node(void *node)
{
    g_clear_pointer(&((struct node *)node)->findings, g_array_unref);
    facts_free(((struct node *)node)->beside);
    g_free(node);
}

static GPtrArray *nodes_of_symbol(struct tracer *tracer, int64_t symbol_id)
{
    GPtrArray *nodes = g_hash_table_lookup(tracer->symbols, ID_KEY(symbol_id));
    if (nodes)
        return nodes;
    nodes = g_ptr_array_new_with_free_func(free_node);
    g_hash_table_insert(tracer->symbols, ID_KEY(symbol_id), nodes);
    g_autoptr(GArray) presences =
        store_load_presences(tracer->session, tracer->timeline, symbol_id);
    g_autoptr(GArray) ids = ids_new();
    for (size_t i = 0; i < presences->len; i++) {
        int64_t id = g_array_index(presences, struct presence, i).record_id;
        if (!ids->len || ids_at(ids, ids->len - 1) != id)
            ids_add(ids, id);
    }
    size_t at = facts_count(tracer->memory, RECORD_KERNEL);
    store_load_records(tracer->session, ids, tracer->memory);
    for (size_t i = 0; i < presences->len; i++) {
        const struct presence *presence = &g_array_index(presences, struct presence, i);
        size_t count = facts_count(tracer->memory, RECORD_KERNEL);
        while (at < count && facts_at(tracer->memory, RECORD_KERNEL, at)->id < presence->record_id)
            at++;
        if (at == count || facts_at(tracer->memory, RECORD_KERNEL, at)->id != presence->record_id)
            continue;
        /* The array that holds the record will move as it grows. */
        struct owning_node {
            struct node node;
            struct record record;
        } *owner = g_new(struct owning_node, 1);
        owner->record = *facts_at(tracer->memory, RECORD_KERNEL, at);
        owner->node = (struct node){{&owner->record, presence->first, presence->last}, nodes};
        g_ptr_array_add(nodes, owner);
    }
    g_ptr_array_sort(nodes, compare_first_positions);
    return nodes;
}

/* The latest run of the record that has begun by `position`. */
static struct node *node_of_record(struct tracer *tracer, int64_t record_id, int position)
{
    int64_t symbol_id = store_record_symbol_id(tracer->session, record_id);
    const GPtrArray *nodes = nodes_of_symbol(tracer, symbol_id);
    for (size_t i = nodes->len; i-- > 0;) {
        struct node *node = nodes->pdata[i];
        if (node->run.record->id == record_id && node->run.first <= position)
            return node;
    }
    return NULL;
}

static void free_judgment(void *judgment)
{
    g_array_unref(((struct judgment *)judgment)->findings);
    g_free(judgment);
}

static void free_step_links(void *data)
{
    struct step_links *links = data;
    g_hash_table_unref(links->by_after);
    g_hash_table_unref(links->by_before);
    g_hash_table_unref(links->judgments);
    g_free(links);
}

static const struct step_links *links_into(struct tracer *tracer, int position)
{
    struct step_links *links = g_hash_table_lookup(tracer->steps, GINT_TO_POINTER(position));
    if (links)
        return links;
    links = g_new(struct step_links, 1);
    links->by_after = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    links->by_before = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    links->judgments = g_hash_table_new_full(NULL, NULL, NULL, free_judgment);
    g_hash_table_insert(tracer->steps, GINT_TO_POINTER(position), links);

    const struct moment *moments = tracer->timeline->moments;
    g_autoptr(build_t) previous = store_load_build(tracer->session, moments[position - 1].build_id);
    g_autoptr(build_t) build = store_load_build(tracer->session, moments[position].build_id);
    if (!previous || !build)
        return links;
    g_autoptr(stored_verdict_t) verdict = stored_verdict_new(&(struct stored_request){
        tracer->session, build, previous, tracer->policy, tracer->overrides, EXTENT_CHANGES,
        .timeline = tracer->is_whole ? tracer->timeline : NULL});
    const GArray *changes = verdict->comparison->changes;
    for (size_t i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        const struct match *match = &change->match;
        if (!match->after)
            continue;
        struct judgment judgment = {g_array_ref(change->findings),
                                    match->before ? match->before->id : 0};
        g_hash_table_insert(links->judgments, ID_KEY(match->after->id),
                            g_memdup2(&judgment, sizeof judgment));
    }
    g_autoptr(GPtrArray) before = facts_list(verdict->before, RECORD_KERNEL);
    g_autoptr(GPtrArray) after = facts_list(verdict->after, RECORD_KERNEL);
    g_autoptr(GArray) matches = match_records(before, after, tracer->policy);
    for (size_t i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        if (!match->before || !match->after ||
            (match->before->id == match->after->id &&
             !ids_contain(verdict->sighting_ids, match->before->id)))
            continue;
        struct link link = {match->before->id, match->tier, match->doubtful};
        g_hash_table_insert(links->by_after, ID_KEY(match->after->id),
                            g_memdup2(&link, sizeof link));
        GArray *successors = g_hash_table_lookup(links->by_before, ID_KEY(link.before_id));
        if (!successors)
            g_hash_table_insert(links->by_before, ID_KEY(link.before_id), successors = ids_new());
        ids_add(successors, match->after->id);
    }
    return links;
}

static bool same_place(const struct record *left, const struct record *right)
{
    /* Labels of one `struct facts` are equal only if they are the same. */
    return left->arch == right->arch && left->source == right->source;
}

/* The common case needs no matcher: one record of a symbol gives way to one other at `position`.
 * Not so for a lambda, whose symbol can come to mean another kernel. */
static bool find_plain_step(const struct node *node, int position, struct node *pair[2])
{
    int counts[2] = {0, 0};
    for (size_t i = 0; i < node->namesakes->len; i++) {
        struct node *other = node->namesakes->pdata[i];
        int side = other->run.last == position - 1 ? 0 : other->run.first == position ? 1 : -1;
        if (side >= 0 && same_place(other->run.record, node->run.record)) {
            pair[side] = other;
            counts[side]++;
        }
    }
    return counts[0] == 1 && counts[1] == 1 &&
           !strstr(node->run.record->name->signature, "{lambda");
}

static void add_successors(struct tracer *tracer, struct node *node, GPtrArray *reached)
{
    int position = node->run.last + 1;
    struct node *pair[2];
    if (position == tracer->timeline->length)
        return;
    if (find_plain_step(node, position, pair)) {
        g_ptr_array_add(reached, pair[1]);
        node->has_successor = true;
        return;
    }
    const GArray *successors =
        g_hash_table_lookup(links_into(tracer, position)->by_before, ID_KEY(node->run.record->id));
    for (size_t i = 0; successors && i < successors->len; i++) {
        struct node *next = node_of_record(tracer, ids_at(successors, i), position);
        if (next)
            g_ptr_array_add(reached, next);
        node->has_successor |= next != NULL;
    }
}

static struct node *find_predecessor(struct tracer *tracer, struct node *node)
{
    int position = node->run.first;
    struct node *pair[2];
    node->run.tier = MATCH_SYMBOL;
    if (position == 0)
        return NULL;
    if (find_plain_step(node, position, pair))
        return pair[0];
    const struct link *link =
        g_hash_table_lookup(links_into(tracer, position)->by_after, ID_KEY(node->run.record->id));
    if (!link)
        return NULL;
    node->run.tier = link->tier;
    node->run.doubtful = link->doubtful;
    return node_of_record(tracer, link->before_id, position - 1);
}

static void link_backward(struct tracer *tracer, struct node *node)
{
    while (node && !node->linked) {
        struct node *before = find_predecessor(tracer, node);
        node->linked = true;
        node->run.before = (struct run *)before;
        if (before)
            before->has_successor = true;
        node = before;
    }
}

static bool is_wanted(const struct record *record, const struct lineage_query *query)
{
    return (!query->arch || g_strcmp0(record->arch, query->arch) == 0) &&
           (!query->source || strcmp(record->source ? record->source : "", query->source) == 0);
}

static int compare_ends(const void *left_end, const void *right_end)
{
    const struct run *left = *(struct run *const *)left_end,
                     *right = *(struct run *const *)right_end;
    int order = right->last - left->last;
    if (!order)
        order = strverscmp(left->record->name->short_name, right->record->name->short_name);
    if (!order)
        order = arch_number(left->record->arch) - arch_number(right->record->arch);
    return order ? order : record_compare(left->record, right->record);
}

/* Forward from every run that the query names to where those kernels end, then back from there.
 * So a kernel that became nine leads to all nine, and one of the nine to none of the others. */
static GPtrArray *find_ends(struct tracer *tracer, const GArray *symbol_ids,
                            const struct lineage_query *query)
{
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    for (size_t i = 0; i < symbol_ids->len; i++) {
        const GPtrArray *nodes = nodes_of_symbol(tracer, ids_at(symbol_ids, i));
        for (size_t k = 0; k < nodes->len; k++)
            if (is_wanted(((struct node *)nodes->pdata[k])->run.record, query))
                g_ptr_array_add(reached, nodes->pdata[k]);
    }
    GPtrArray *ends = g_ptr_array_new();
    for (size_t i = 0; i < reached->len; i++) {
        struct node *node = reached->pdata[i];
        if (node->followed)
            continue;
        node->followed = true;
        add_successors(tracer, node, reached);
        if (!node->has_successor)
            g_ptr_array_add(ends, node);
    }
    for (size_t i = 0; i < ends->len; i++)
        link_backward(tracer, ends->pdata[i]);
    for (size_t i = ends->len; i-- > 0;)
        if (((struct node *)ends->pdata[i])->has_successor)
            g_ptr_array_remove_index_fast(ends, i);
    g_ptr_array_sort(ends, compare_ends);
    return ends;
}

struct lineage *lineage_trace(struct session *session, const struct branch_history *history,
                              const struct policy *policy, const struct lineage_query *query,
                              GError **error)
{
    g_autoptr(GArray) symbol_ids = store_find_symbols(session, history->project_id, query->pattern);
    if (symbol_ids->len > SYMBOLS_MAX)
        return fail_null(error, ERROR_TOO_LARGE,
                         "'%s' matches %u symbols, and at most %d are followed; narrow it",
                         query->pattern, symbol_ids->len, SYMBOLS_MAX);
    g_autoptr(lineage_t) lineage = g_new(struct lineage, 1);
    lineage->timeline = store_load_timeline(session, history->head, query->builds_max);
    lineage->assessor = assessor_new(policy, query->overrides);
    lineage->judge = assessor_new(policy, query->overrides);
    lineage->tracer = g_new(struct tracer, 1);
    *lineage->tracer =
        (struct tracer){session,
                        lineage->timeline,
                        !query->builds_max,
                        policy,
                        query->overrides,
                        facts_new(),
                        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
                        g_hash_table_new_full(NULL, NULL, NULL, free_step_links),
                        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)profile_free)};
    lineage->ends = find_ends(lineage->tracer, symbol_ids, query);
    if (!lineage->ends->len)
        return fail_null(error, ERROR_NOT_FOUND,
                         "no kernel matches '%.200s'%s%s in the complete builds of %s; 'ptxtrack "
                         "show' lists the kernels",
                         query->pattern, query->arch ? " for " : "", query->arch ? query->arch : "",
                         history->branch);
    assessor_use_profile(lineage->assessor,
                         lineage_profile(lineage, lineage->timeline->length - 1));
    return g_steal_pointer(&lineage);
}

void lineage_free(struct lineage *lineage)
{
    if (!lineage)
        return;
    g_ptr_array_unref(lineage->ends);
    g_hash_table_unref(lineage->tracer->symbols);
    g_hash_table_unref(lineage->tracer->steps);
    facts_free(lineage->tracer->memory);
    assessor_free(lineage->judge);
    g_hash_table_unref(lineage->tracer->profiles);
    g_free(lineage->tracer);
    assessor_free(lineage->assessor);
    timeline_free(lineage->timeline);
    g_free(lineage);
}

static void use_code_beside(struct assessor *assessor, const struct run *run)
{
    struct node *node = (struct node *)run;
    if (!node->beside && assessor_targets_choose_code(assessor)) {
        node->beside = facts_new();
        for (size_t i = 0; i < node->namesakes->len; i++) {
            const struct run *other = node->namesakes->pdata[i];
            if (other->first <= run->first && run->first <= other->last)
                facts_add(node->beside, other->record);
        }
    }
    assessor_use_build(assessor, node->beside);
}

const struct profile *lineage_profile(const struct lineage *lineage, int position)
{
    struct tracer *tracer = lineage->tracer;
    struct profile *profile = NULL;
    if (g_hash_table_lookup_extended(tracer->profiles, GINT_TO_POINTER(position), NULL,
                                     (void **)&profile))
        return profile;
    g_autoptr(build_t) build =
        store_load_build(tracer->session, lineage->timeline->moments[position].build_id);
    profile_for_build(tracer->session, build, tracer->policy, &profile, NULL);
    g_hash_table_insert(tracer->profiles, GINT_TO_POINTER(position), profile);
    return profile;
}

/* The earliest position whose profile says the same of the kernel as that of the run's first build:
 * where the nearest one was taken, or the kernel was last renamed. Most runs then share a few. */
static int profile_position(const struct timeline *timeline, const struct run *run)
{
    int position = run->first;
    for (; position > 0 && !timeline->moments[position].has_profile; position--) {
        if (position != run->first || !run->before)
            continue;
        if (run->tier > MATCH_KEY || run->doubtful)
            break;
        run = run->before;
    }
    return position;
}

void lineage_set_scene(struct lineage *lineage, const struct run *run, struct assessor *assessor)
{
    use_code_beside(assessor, run);
    assessor_use_profile(assessor,
                         assessor_profile(lineage->assessor)
                             ? lineage_profile(lineage, profile_position(lineage->timeline, run))
                             : NULL);
}

struct assessment lineage_assess(struct lineage *lineage, const struct run *run,
                                 const struct run *end)
{
    use_code_beside(lineage->assessor, run);
    return assessor_assess_at(lineage->assessor, run->record,
                              assessor_runs(lineage->assessor, end->record));
}

/* A plain step is judged alone, which is quick. Any other needs the rest of its build, and so does
 * one that may have been timed. */
static GArray *judge_node(struct lineage *lineage, struct node *node)
{
    const struct run *run = &node->run;
    struct node *pair[2];
    node->judged_against = run->before ? run->before->record : NULL;
    if (run->first == 0)
        return findings_new();
    if (find_plain_step(node, run->first, pair) &&
        !assessor_targets_choose_code(lineage->assessor) &&
        !lineage->timeline->moments[run->first].has_profile) {
        if (record_compare(pair[0]->run.record, run->record) == 0)
            return findings_new();
        g_autofree char *today = judge_today();
        lineage_set_scene(lineage, run, lineage->judge);
        /* Only its build knows whether a carried record is out of date. */
        if (!run->record->carried)
            return judge_pair(lineage->judge, today, pair[0]->run.record, run->record);
    }
    const struct judgment *judgment = g_hash_table_lookup(
        links_into(lineage->tracer, run->first)->judgments, ID_KEY(run->record->id));
    if (!judgment)
        return findings_new();
    const struct node *earlier =
        judgment->before_id ? node_of_record(lineage->tracer, judgment->before_id, run->first - 1)
                            : NULL;
    node->judged_against = earlier ? earlier->run.record : NULL;
    return g_array_ref(judgment->findings);
}

const GArray *lineage_findings(struct lineage *lineage, const struct run *run)
{
    struct node *node = (struct node *)run;
    if (!node->findings)
        node->findings = judge_node(lineage, node);
    return node->findings;
}

const struct record *lineage_judged_against(struct lineage *lineage, const struct run *run)
{
    lineage_findings(lineage, run);
    return ((const struct node *)run)->judged_against;
}

const struct finding *lineage_cause(struct lineage *lineage, const struct run *run,
                                    uint32_t listed_budgets)
{
    struct change change = {.match = {lineage_judged_against(lineage, run), run->record},
                            .findings = (GArray *)lineage_findings(lineage, run)};
    return change_cause(&change, listed_budgets);
}

bool lineage_lives_on_elsewhere(const struct lineage *lineage, const struct run *end)
{
    const GPtrArray *namesakes = ((const struct node *)end)->namesakes;
    for (size_t i = 0; i < namesakes->len; i++) {
        const struct run *other = namesakes->pdata[i];
        if (other->last == lineage->timeline->length - 1 &&
            other->record->source == end->record->source &&
            other->record->arch != end->record->arch)
            return true;
    }
    return false;
}

static struct facts *load_circumstances(const struct lineage *lineage, int position)
{
    struct session *session = lineage->tracer->session;
    g_autoptr(build_t) build =
        store_load_build(session, lineage->timeline->moments[position].build_id);
    struct facts *facts = facts_new();
    if (build)
        store_load_circumstances(session, build, facts);
    return facts;
}

int lineage_removal(const struct lineage *lineage, const struct run *end)
{
    g_autoptr(facts_t) last_seen = NULL;
    for (int position = end->last + 1; position < lineage->timeline->length; position++) {
        if (!last_seen)
            last_seen = load_circumstances(lineage, end->last);
        g_autoptr(facts_t) facts = load_circumstances(lineage, position);
        if (!kernel_is_unseen(last_seen, facts, end->record))
            return position;
    }
    return 0;
}

GPtrArray *run_list_to(const struct run *end)
{
    int count = 0;
    for (const struct run *run = end; run; run = run->before)
        count++;
    GPtrArray *runs = g_ptr_array_new();
    g_ptr_array_set_size(runs, count);
    for (const struct run *run = end; run; run = run->before)
        runs->pdata[--count] = (void *)run;
    return runs;
}
