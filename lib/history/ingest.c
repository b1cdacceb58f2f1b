#include "lib/history/ingest.h"

#include "lib/base/commit.h"
#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/history/carry.h"
#include "lib/store/index_steps.h"
#include "lib/store/order.h"
#include "lib/store/projects.h"
#include "lib/store/rows.h"
#include "lib/store/sets.h"
#include "lib/store/uploads.h"

#include <string.h>

struct ingest {
    const struct ingest_request *request;
    struct session *session;
    struct facts *facts;
    struct upload upload;
    struct build build;         /* as it is to be stored */
    const struct build *stored; /* of the same commit and variant, or NULL */
    bool reordered;             /* stored builds may now be in another order */
};

static void prepare_records(struct ingest *ingest)
{
    struct facts *facts = ingest->facts;
    facts_drop_repeats(facts);
    uint64_t digest = facts->failed + 2 * ingest->upload.partial + 4 * facts->incomplete->len;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        for (size_t i = 0; i < facts_count(facts, kind); i++) {
            struct record *record = facts_at(facts, kind, i);
            record->shard = *ingest->upload.shard ? ingest->upload.shard : NULL;
            record->carried = false;
            digest += record_fingerprint(record);
        }
    ingest->upload.digest = (int64_t)digest;
}

/* A later upload need not repeat the description: the stored one fills its blanks. */
static void keep_description(struct ingest *ingest)
{
    struct build *build = &ingest->build;
    const struct build *stored = ingest->stored;
    build->id = stored->id;
    build->previous_id = stored->previous_id;
    if (!ingest->request->replace || !ingest->request->time_is_given)
        build->time = stored->time;
#define KEEP(field) build->field = build->field ? build->field : stored->field
    KEEP(policy_id);
    KEEP(known_ancestor);
    KEEP(target_branch);
    KEEP(toolkit);
    KEEP(subject);
    KEEP(pull_request);
    KEEP(job_url);
    KEEP(commit_url);
#undef KEEP
}

/* Says how the stored build differs from the upload, or returns NULL if the upload can join it.
 * Sets `*same` if this very upload is stored already. */
static const char *find_conflict(const struct ingest *ingest, bool *same)
{
    const struct build *stored = ingest->stored;
    int64_t digest;
    bool found = store_find_upload(ingest->session, stored->id, ingest->upload.shard, &digest);
    if (stored->shards_expected != ingest->build.shards_expected)
        return "another number of shards";
    if (!found && stored->shards_received == stored->shards_expected)
        return "all its shards already";
    if (found && digest != ingest->upload.digest)
        return stored->status == BUILD_FAILED ? "a failure in it" : "other contents";
    if (ingest->build.policy_id != stored->policy_id && (found || stored->policy_id))
        return "another policy";
    if (stored->toolkit && strcmp(ingest->build.toolkit, stored->toolkit) != 0 && found)
        return "another toolkit";
    *same = found;
    return NULL;
}

static void add_other_shards(struct ingest *ingest)
{
    struct facts *stored = facts_new();
    facts_own(ingest->facts, stored, (GDestroyNotify)facts_free);
    store_load_set(ingest->session, ingest->stored->set_id, stored);
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        for (size_t i = 0; i < facts_count(stored, kind); i++) {
            const struct record *record = facts_at(stored, kind, i);
            if (record->shard && strcmp(record->shard, ingest->upload.shard) != 0)
                facts_add(ingest->facts, record);
        }
}

static bool count_records(struct ingest *ingest, GError **error)
{
    const struct facts *facts = ingest->facts;
    struct build *build = &ingest->build;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        if (facts_count(facts, kind) > LIMIT_RECORDS)
            return fail(error, ERROR_TOO_LARGE, "a build may have at most %d records",
                        LIMIT_RECORDS);
    build->kernel_count = (int64_t)facts_count(facts, RECORD_KERNEL);
    build->ambiguous_count = (int64_t)facts_count_ambiguous(facts);
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++)
        build->carried_count += facts_at(facts, RECORD_KERNEL, i)->carried;
    return true;
}

/* Records are stored as their difference from a base set. Any base gives the right records; a
 * similar one keeps the difference small. */
static int64_t choose_base(const struct ingest *ingest, const struct build *previous)
{
    const struct build *build = &ingest->build;
    if (build->shards_received < build->shards_expected)
        return ingest->stored ? ingest->stored->set_id : 0;
    if (!previous)
        return store_last_received_set(ingest->session, build->project_id, build->variant);
    bool stopped_early =
        build->status == BUILD_FAILED && build->kernel_count < previous->kernel_count / 2;
    return stopped_early ? 0 : previous->set_id;
}

static bool write_records(struct ingest *ingest, GError **error)
{
    struct session *session = ingest->session;
    struct build *build = &ingest->build;
    struct upload_totals others = store_total_uploads(session, build->id, ingest->upload.shard);
    if (ingest->stored && others.count)
        add_other_shards(ingest);
    build->shards_received = others.count + 1;
    build->status = others.failed || ingest->facts->failed            ? BUILD_FAILED
                    : build->shards_received < build->shards_expected ? BUILD_INCOMPLETE
                                                                      : BUILD_COMPLETE;
    g_autoptr(build_t) previous =
        store_nearest_complete(session, store_find_previous(session, build), NULL);
    if (build->status == BUILD_COMPLETE && (others.partial || ingest->upload.partial)) {
        if (!previous || previous->id == build->id)
            return fail(error, ERROR_UNUSABLE,
                        "a partial build takes its missing kernels from the build before it, and "
                        "there is none: ingest a full build first");
        if (!carry_forward(session, previous, ingest->request->policy, ingest->facts, error))
            return false;
        build->toolkit = build->toolkit ? build->toolkit : ingest->facts->toolkit;
    }
    if (!count_records(ingest, error))
        return false;
    int64_t base_id = choose_base(ingest, previous);
    build->set_id = store_write_set(session, build->project_id, base_id, ingest->facts, error);
    return build->set_id != 0;
}

static bool write_build(struct ingest *ingest, GError **error)
{
    struct session *session = ingest->session;
    struct build *build = &ingest->build;
    if (!write_records(ingest, error))
        return false;
    if (ingest->stored)
        store_rewind_indexes(session, build->id);
    build->id = store_save_build(session, build);
    store_save_upload(session, build->id, &ingest->upload, ingest->facts);
    if (ingest->stored)
        store_release_set(session, ingest->stored->set_id);
    return true;
}

static enum ingest_outcome store_upload(struct ingest *ingest, GError **error)
{
    const struct build *stored = ingest->stored;
    if (!stored)
        return write_build(ingest, error) ? INGEST_NEW : INGEST_REFUSED;

    keep_description(ingest);
    bool same = false;
    const char *conflict = find_conflict(ingest, &same);
    if (same && ingest->build.time == stored->time)
        return INGEST_SAME;
    bool retries = ingest->request->retry &&
                   store_upload_has_failed(ingest->session, stored->id, ingest->upload.shard) &&
                   stored->shards_expected == ingest->build.shards_expected;
    if (conflict && !ingest->request->replace && !retries) {
        fail(error, ERROR_CONFLICT,
             "commit %.*s has a build of variant '%s' with %s. Upload with %s to "
             "replace it, or name another variant or shard",
             SHOWN_COMMIT(stored->commit), stored->variant, conflict,
             stored->status == BUILD_FAILED ? "--retry (retry=true)" : "--replace (replace=true)");
        return INGEST_REFUSED;
    }
    int64_t digest;
    bool joins = stored->shards_expected == ingest->build.shards_expected &&
                 (stored->shards_received < stored->shards_expected ||
                  store_find_upload(ingest->session, stored->id, ingest->upload.shard, &digest));
    if (!joins)
        store_delete_uploads(ingest->session, stored->id);
    ingest->reordered |= ingest->build.time != stored->time ||
                         g_strcmp0(ingest->build.known_ancestor, stored->known_ancestor) != 0;
    if (!write_build(ingest, error))
        return INGEST_REFUSED;
    return conflict || same ? INGEST_REPLACED : INGEST_SHARD;
}

static void place_in_order(struct ingest *ingest)
{
    const struct build *build = &ingest->build;
    bool new_on_branch = store_add_build_branch(ingest->session, build->id, build->branch);
    if (ingest->reordered || (ingest->stored && new_on_branch) ||
        (!ingest->stored && !store_link_newest(ingest->session, build)))
        store_link_all(ingest->session, build->project_id);
}

enum ingest_outcome ingest_store(struct session *session, const struct ingest_request *request,
                                 GError **error)
{
    struct ingest ingest = {
        .request = request,
        .session = session,
        .facts = request->facts,
        .upload = {.shard = request->shard ? request->shard : "", .partial = request->partial},
        .build = request->build};
    struct build *build = &ingest.build;
    if (request->default_branch)
        store_declare_default_branch(session, build->project_id, request->default_branch);
    g_autofree char *default_branch = store_default_branch(session, build->project_id);
    build->branch = build->branch ? build->branch : default_branch;
    build->policy_id = store_intern_policy(session, build->project_id, request->policy_text);
    if (g_strcmp0(build->known_ancestor, build->commit) == 0)
        build->known_ancestor = NULL;
    g_autoptr(build_t) stored =
        store_find_build(session, build->project_id, build->commit, build->variant);
    ingest.stored = stored;
    if (!ancestry_store(request->ancestry, build->commit, request->replace, &ingest.reordered,
                        error))
        return INGEST_REFUSED;
    prepare_records(&ingest);
    enum ingest_outcome outcome = store_upload(&ingest, error);
    if (outcome != INGEST_REFUSED)
        place_in_order(&ingest);
    return outcome;
}
