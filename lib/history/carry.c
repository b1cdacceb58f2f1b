#include "lib/history/carry.h"

#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/limits.h"
#include "lib/history/branch_history.h"
#include "lib/kernel/gap.h"
#include "lib/kernel/name.h"
#include "lib/kernel/packed_code.h"
#include "lib/match/match.h"
#include "lib/store/ids.h"
#include "lib/store/index_steps.h"
#include "lib/store/order.h"
#include "lib/store/sets.h"
#include "lib/store/source_lines.h"
#include "lib/store/source_versions.h"
#include "lib/store/uploads.h"

#include <string.h>

/* The files that a build compiled. */
struct compiled {
    /* A file to the set of its architectures. */
    GHashTable *files;
    /* Shards may split a file by architecture, and one of them may have had nothing to do. */
    bool by_arch;
};

/* A failed compile reports errors and may announce a module, yet leaves no object. So in a failed
 * build only a kernel shows that its file was compiled. */
static struct compiled list_compiled(const struct facts *facts, bool by_arch)
{
    GHashTable *files = hash_table_of_text(NULL, (GDestroyNotify)g_hash_table_unref);
    for (int kind = 0; kind < (facts->failed ? RECORD_KERNEL + 1 : RECORD_KIND_COUNT); kind++)
        for (size_t i = 0; i < facts_count(facts, kind); i++) {
            const struct record *record = facts_at(facts, kind, i);
            GHashTable *archs = record->source ? g_hash_table_lookup(files, record->source) : NULL;
            if (record->source && !archs)
                g_hash_table_insert(files, (char *)record->source,
                                    archs = hash_table_of_text(NULL, NULL));
            if (archs && record->arch)
                g_hash_table_add(archs, (char *)record->arch);
        }
    return (struct compiled){files, by_arch};
}

static void compiled_clear(struct compiled *compiled)
{
    g_hash_table_unref(compiled->files);
}

typedef struct compiled compiled_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(compiled_t, compiled_clear)

static bool was_compiled(const struct compiled *compiled, const struct record *record)
{
    GHashTable *archs =
        record->source ? g_hash_table_lookup(compiled->files, record->source) : NULL;
    return archs &&
           (!compiled->by_arch || !record->arch || g_hash_table_contains(archs, record->arch));
}

static GPtrArray *records_outside(const struct facts *facts, enum record_kind kind,
                                  const struct compiled *compiled)
{
    GPtrArray *records = g_ptr_array_new();
    for (size_t i = 0; i < facts_count(facts, kind); i++)
        if (!was_compiled(compiled, facts_at(facts, kind, i)))
            g_ptr_array_add(records, facts_at(facts, kind, i));
    return records;
}

/* A log and the launcher may spell one file's folder differently. */
static bool may_share_a_file(const struct record *left, const struct record *right)
{
    return !left->source || !right->source ||
           strcmp(basename(left->source), basename(right->source)) == 0;
}

struct carrier {
    struct facts *facts;
    const struct facts *earlier;
    const struct policy *policy;
    bool by_arch;
    /* Both NULL between attempts of one job, whose records are all the build's own. */
    const struct source_versions *versions_earlier, *versions_now;
    const struct compiled *compiled_now;
    const struct compiled *compiled_earlier;
    GHashTable *superseded;         /* records of `earlier` */
    GHashTable *superseded_symbols; /* their symbols */
};

/* Where the input does not name a kernel's file, matching a fresh kernel is the only sign that an
 * earlier one was compiled again. */
static void find_superseded(struct carrier *carrier, enum record_kind kind,
                            const GPtrArray *earlier)
{
    g_autoptr(GPtrArray) fresh = records_outside(carrier->facts, kind, carrier->compiled_earlier);
    g_autoptr(GArray) matches = match_records(earlier, fresh, carrier->policy);
    for (size_t i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        if (!match->before || !match->after || match->tier == MATCH_CODE ||
            !may_share_a_file(match->before, match->after))
            continue;
        g_hash_table_add(carrier->superseded, (void *)match->before);
        if (match->before->symbol)
            g_hash_table_add(carrier->superseded_symbols, (char *)match->before->symbol);
    }
}

static bool still_holds(const struct carrier *carrier, const struct record *record)
{
    if (record->kind == RECORD_DIAGNOSTIC && record->detail->severity == SEVERITY_ERROR)
        return false;
    if (record->source && !was_compiled(carrier->compiled_earlier, record))
        return false;
    if (record->kind == RECORD_MODULE)
        return record->source != NULL;
    if (record->kind == RECORD_DIAGNOSTIC)
        return !record->symbol ||
               !g_hash_table_contains(carrier->superseded_symbols, record->symbol);
    return !g_hash_table_contains(carrier->superseded, record);
}

static bool have_inputs_changed(const struct carrier *carrier, const char *source)
{
    g_autofree char *inputs = g_strconcat(source, CARRY_INPUTS_SUFFIX, NULL);
    return source_versions_compare(carrier->versions_earlier, carrier->versions_now, inputs) ==
           SOURCE_CHANGED;
}

/* The objects that a build found out of date are older than its commit's files. */
static void load_outdated(struct session *session, const struct build *build, struct facts *facts)
{
    store_load_circumstances(session, build, facts);
    for (size_t i = 0; i < facts->gaps->len; i++)
        if (facts_gap_at(facts, i)->kind == GAP_OUT_OF_DATE && facts_gap_at(facts, i)->source)
            g_hash_table_add(facts->outdated_sources, (char *)facts_gap_at(facts, i)->source);
}

static void add_as_carried(struct carrier *carrier, const struct record *record)
{
    enum source_change change =
        source_versions_compare(carrier->versions_earlier, carrier->versions_now, record->source);
    if (change == SOURCE_DELETED)
        return;
    if (record->kind == RECORD_KERNEL && record->source &&
        (change == SOURCE_CHANGED || have_inputs_changed(carrier, record->source) ||
         g_hash_table_contains(carrier->earlier->outdated_sources, record->source)))
        g_hash_table_add(carrier->facts->outdated_sources, (char *)record->source);
    struct record *copy = facts_add(carrier->facts, record);
    copy->carried = true;
    copy->shard = NULL;
    copy->id = 0;
}

static void carry_kind(struct carrier *carrier, enum record_kind kind)
{
    g_autoptr(GPtrArray) candidates =
        records_outside(carrier->earlier, kind, carrier->compiled_now);
    if (kind == RECORD_KERNEL || kind == RECORD_FUNCTION)
        find_superseded(carrier, kind, candidates);
    for (size_t i = 0; i < candidates->len; i++) {
        const struct record *record = candidates->pdata[i];
        if (!still_holds(carrier, record))
            continue;
        if (carrier->versions_now)
            add_as_carried(carrier, record);
        else
            facts_add(carrier->facts, record)->id = 0;
    }
}

/* The caller sets the members of `carrier` that come before `compiled_now`. */
static void carry(struct carrier carrier)
{
    g_auto(compiled_t) now = list_compiled(carrier.facts, carrier.by_arch);
    g_auto(compiled_t) before = list_compiled(carrier.earlier, carrier.by_arch);
    g_autoptr(GHashTable) superseded = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) superseded_symbols = hash_table_of_text(NULL, NULL);
    carrier.compiled_now = &now;
    carrier.compiled_earlier = &before;
    carrier.superseded = superseded;
    carrier.superseded_symbols = superseded_symbols;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        carry_kind(&carrier, kind);
}

bool carry_forward(struct session *session, const struct build *build, const struct build *from,
                   const struct source_versions *given, const struct policy *policy,
                   struct facts *facts, GError **error)
{
    if (!kernel_names_assign(facts, error))
        return false;
    g_autoptr(source_versions_t) stored =
        given && given->paths->len ? NULL : store_load_versions(session, build->id);
    bool by_arch = build->shards_expected > 1;
    for (int64_t id = from->id; id;) {
        g_autoptr(build_t) source = store_load_build(session, id);
        if (!source)
            break;
        struct facts *earlier = facts_new();
        facts_own(facts, earlier, (GDestroyNotify)facts_free);
        store_load_set(session, source->set_id, earlier);
        load_outdated(session, source, earlier);
        g_autoptr(source_versions_t) versions = store_load_versions(session, id);
        carry((struct carrier){facts, earlier, policy, by_arch, versions, stored ? stored : given});
        /* What an unfinished build left may be only some of a file's architectures. */
        by_arch = true;
        if (!facts->toolkit)
            facts->toolkit = facts_label(facts, source->toolkit);
        id = source->status == BUILD_COMPLETE ? 0 : source->previous_id;
    }
    return true;
}

bool carry_from_attempt(struct facts *attempt, const struct policy *policy, struct facts *facts,
                        GError **error)
{
    if (!kernel_names_assign(facts, error) || !kernel_names_assign(attempt, error))
        return false;
    carry((struct carrier){facts, attempt, policy});
    return true;
}

bool carry_count_records(struct build *build, const struct facts *facts, GError **error)
{
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        if (facts_count(facts, kind) > LIMIT_RECORDS)
            return fail(error, ERROR_TOO_LARGE, "a build may have at most %d records",
                        LIMIT_RECORDS);
    build->kernel_count = (int64_t)facts_count(facts, RECORD_KERNEL);
    build->ambiguous_count = (int64_t)facts_count_ambiguous(facts);
    build->code_count = (int64_t)facts_count_with_code(facts);
    build->carried_count = 0;
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++)
        build->carried_count += facts_at(facts, RECORD_KERNEL, i)->carried;
    return true;
}

static bool complete_again(struct session *session, struct build *build, bool *changed,
                           GError **error)
{
    g_autoptr(build_t) full = store_nearest_complete(session, build->previous_id, NULL);
    if (!full)
        return true;
    g_autoptr(build_t) previous = store_load_build(session, build->previous_id);
    g_autoptr(policy_t) policy = policy_load(session, build->policy_id, error);
    g_autoptr(facts_t) facts = facts_new();
    store_load_uploaded(session, build, NULL, facts);
    if (!policy || !previous ||
        !carry_forward(session, build, previous, NULL, policy, facts, error) ||
        !carry_count_records(build, facts, error))
        return false;
    int64_t old_set_id = build->set_id;
    build->set_id = store_write_set(session, build->project_id, old_set_id, facts, error);
    if (!build->set_id)
        return false;
    *changed = store_save_outdated(session, build->id, facts) || build->set_id != old_set_id;
    if (*changed) {
        store_rewind_indexes(session, build->id);
        store_save_build(session, build);
        store_save_lines(session, build, full->id, facts);
    }
    return true;
}

bool carry_refresh(struct session *session, GArray *build_ids, GError **error)
{
    for (size_t i = 0; i < build_ids->len; i++) {
        g_autoptr(build_t) build = store_load_build(session, ids_at(build_ids, i));
        if (!build)
            continue;
        bool changed = false;
        if (build->status == BUILD_COMPLETE &&
            store_total_uploads(session, build->id, NULL).partial &&
            !complete_again(session, build, &changed, error))
            return false;
        /* The builds after an unfinished one carry from beyond it. */
        if (build->status != BUILD_COMPLETE || changed) {
            g_autoptr(GArray) next = store_list_next(session, build->id);
            g_array_append_vals(build_ids, next->data, next->len);
        }
    }
    return true;
}
