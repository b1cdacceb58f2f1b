#include "lib/history/ingest.h"

#include "lib/base/commit.h"
#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/system.h"
#include "lib/history/branch_history.h"
#include "lib/history/branch_name.h"
#include "lib/history/carry.h"
#include "lib/history/uncompiled.h"
#include "lib/kernel/gap.h"
#include "lib/store/ids.h"
#include "lib/store/index_steps.h"
#include "lib/store/order.h"
#include "lib/store/projects.h"
#include "lib/store/rows.h"
#include "lib/store/sets.h"
#include "lib/store/source_lines.h"
#include "lib/store/source_versions.h"
#include "lib/store/uploads.h"

#include <string.h>

struct ingest {
    const struct ingest_request *request;
    struct session *session;
    struct facts *facts;
    struct upload upload;
    int64_t plain_digest;       /* what release 0.2.0 made of the same files */
    struct build build;         /* as it is to be stored */
    const struct build *stored; /* of the same commit and variant, or NULL */
    int64_t carried_from_id;
    int64_t policy_from_id;   /* the build whose policy it inherits, or 0 */
    bool keeps_stored_upload; /* the upload only adds records to a better attempt */
    bool reordered;           /* stored builds may now be in another order */
};

/* Format 2 knew neither a kernel's code nor the configuration of its folder. `detail` is room. */
static struct record without_later_fields(const struct record *record, struct record_detail *detail)
{
    struct record plain = *record;
    plain.code = NULL;
    if (record->source && record_configuration(record)) {
        *detail = *record->detail;
        detail->configuration = NULL;
        plain.detail = detail->assembled_from ? detail : NULL;
    }
    return plain;
}

static void prepare_records(struct ingest *ingest)
{
    struct facts *facts = ingest->facts;
    facts_drop_repeats(facts);
    uint64_t digest = facts->failed + 2 * ingest->upload.partial + 4 * facts->incomplete->len;
    for (size_t i = 0; i < facts->gaps->len; i++)
        if (facts_gap_at(facts, i)->kind == GAP_OUT_OF_DATE)
            digest += digest_text(facts_gap_at(facts, i)->file, 0);
    uint64_t plain_digest = digest;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        for (size_t i = 0; i < facts_count(facts, kind); i++) {
            struct record *record = facts_at(facts, kind, i);
            record->shard = *ingest->upload.shard ? ingest->upload.shard : NULL;
            record->carried = false;
            digest += record_fingerprint(record);
            if (!ingest->stored)
                continue;
            struct record_detail detail;
            struct record plain = without_later_fields(record, &detail);
            plain_digest += record_fingerprint(&plain);
        }
    ingest->plain_digest = (int64_t)plain_digest;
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
    KEEP(inputs);
#undef KEEP
}

/* Says how the stored build differs from the upload, or returns NULL if the upload can join it.
 * Sets `*same` if this very upload is stored already. */
static const char *find_conflict(const struct ingest *ingest, bool *same)
{
    const struct build *stored = ingest->stored;
    struct upload earlier = ingest->upload;
    bool found = store_find_upload(ingest->session, stored->id, &earlier);
    if (stored->shards_expected != ingest->build.shards_expected)
        return "another number of shards";
    if (!found && stored->shards_received == stored->shards_expected)
        return "all its shards already";
    if (found && earlier.digest != ingest->upload.digest && earlier.digest != ingest->plain_digest)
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

/* It waits for the last shard, since any of them may bring the build's own policy. */
static void inherit_policy(struct ingest *ingest, const struct build *earlier)
{
    struct build *build = &ingest->build;
    if (!ingest->request->inherit_policy || build->policy_id || !earlier || !earlier->policy_id ||
        build->shards_received < build->shards_expected)
        return;
    build->policy_id = earlier->policy_id;
    ingest->policy_from_id = earlier->id;
}

static bool write_records(struct ingest *ingest, GError **error)
{
    struct session *session = ingest->session;
    struct build *build = &ingest->build;
    struct upload_totals others = store_total_uploads(session, build->id, ingest->upload.shard);
    if (ingest->stored && others.count)
        add_other_shards(ingest);
    build->shards_received = others.count + 1;
    build->status = others.failed || ingest->upload.failed            ? BUILD_FAILED
                    : build->shards_received < build->shards_expected ? BUILD_INCOMPLETE
                                                                      : BUILD_COMPLETE;
    g_autoptr(build_t) previous = store_load_build(session, store_find_previous(session, build));
    g_autoptr(build_t) complete =
        store_nearest_complete(session, previous ? previous->id : 0, NULL);
    inherit_policy(ingest, complete);
    if (build->status == BUILD_COMPLETE && (others.partial || ingest->upload.partial)) {
        if (!complete || complete->id == build->id)
            return fail(error, ERROR_UNUSABLE,
                        "a partial build takes its missing kernels from the build before it, and "
                        "there is none: ingest a full build first");
        g_autoptr(policy_t) policy = policy_load(session, build->policy_id, error);
        if (!policy || !carry_forward(session, build, previous, ingest->request->source_versions,
                                      policy, ingest->facts, error))
            return false;
        ingest->carried_from_id = complete->id;
        build->toolkit = build->toolkit ? build->toolkit : ingest->facts->toolkit;
    }
    if (build->status == BUILD_COMPLETE && !ingest->carried_from_id)
        uncompiled_add_gaps(session, complete, ingest->request->source_versions, ingest->facts);
    if (!carry_count_records(build, ingest->facts, error))
        return false;
    int64_t base_id = choose_base(ingest, complete);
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
    store_save_versions(session, build, ingest->request->source_versions);
    store_save_outdated(session, build->id, ingest->facts);
    if (!ingest->keeps_stored_upload)
        store_save_upload(session, build->id, &ingest->upload, ingest->facts);
    if (ingest->stored)
        store_release_set(session, ingest->stored->set_id);
    return true;
}

static bool has_all_kernels(const struct facts *facts, const struct facts *others)
{
    g_autoptr(GHashTable) kernels = record_table_new();
    size_t count = facts_count(facts, RECORD_KERNEL);
    g_autofree struct record *plain = g_new(struct record, count);
    g_autofree struct record_detail *details = g_new(struct record_detail, count);
    for (size_t i = 0; i < count; i++) {
        plain[i] = without_later_fields(facts_at(facts, RECORD_KERNEL, i), &details[i]);
        g_hash_table_add(kernels, facts_at(facts, RECORD_KERNEL, i));
        g_hash_table_add(kernels, &plain[i]);
    }
    for (size_t i = 0; i < facts_count(others, RECORD_KERNEL); i++)
        if (!g_hash_table_contains(kernels, facts_at(others, RECORD_KERNEL, i)))
            return false;
    return true;
}

static enum ingest_outcome refuse(const struct ingest *ingest, const char *conflict, GError **error)
{
    const struct build *stored = ingest->stored;
    fail(error, ERROR_CONFLICT,
         "commit %.*s has a build of variant '%s' with %s. Upload with %s to replace it, or name "
         "another variant or shard",
         SHOWN_COMMIT(stored->commit), stored->variant, conflict,
         stored->status == BUILD_FAILED && !ingest->request->retry ? "--retry (retry=true)"
                                                                   : "--replace (replace=true)");
    return INGEST_REFUSED;
}

/* Two attempts of an incremental job share the work: the second skips what the first compiled.
 * Together they make one upload, the same whichever arrives first. An attempt that succeeded has
 * the say over one that failed, and no stored figure of one that succeeded is changed. */
static enum ingest_outcome join_attempts(struct ingest *ingest, const struct upload *earlier,
                                         const char *conflict, GError **error)
{
    struct facts *sent = ingest->facts, *stored = facts_new();
    facts_own(sent, stored, (GDestroyNotify)facts_free);
    store_load_uploaded(ingest->session, ingest->stored, earlier->shard, stored);
    stored->failed = earlier->failed;
    size_t stored_count = facts_count(stored, RECORD_KERNEL);
    g_autoptr(policy_t) policy = policy_load(ingest->session, ingest->build.policy_id, error);
    if (!policy)
        return INGEST_REFUSED;
    if (sent->failed && !earlier->failed) {
        ingest->facts = stored;
        ingest->upload = *earlier;
        ingest->keeps_stored_upload = true;
        if (earlier->partial && !carry_from_attempt(sent, policy, stored, error))
            return INGEST_REFUSED;
    } else if ((sent->failed || ingest->upload.partial) &&
               !carry_from_attempt(stored, policy, sent, error)) {
        return INGEST_REFUSED;
    }
    if (!earlier->failed) {
        ingest->upload.partial &= earlier->partial;
        if (!has_all_kernels(ingest->facts, stored) ||
            ingest->build.policy_id != ingest->stored->policy_id)
            return refuse(ingest, conflict, error);
        if (facts_count(ingest->facts, RECORD_KERNEL) == stored_count &&
            ingest->upload.partial == earlier->partial)
            return INGEST_SAME;
    }
    return write_build(ingest, error) ? INGEST_REPLACED : INGEST_REFUSED;
}

/* An upload of a folder that was out of date says nothing that its rebuild does not, and one of
 * uncommitted changes is no part of any history. */
static bool gives_way(const struct ingest *ingest, const struct upload *earlier)
{
    const struct build *stored = ingest->stored;
    if (g_str_has_prefix(stored->commit, UNCOMMITTED_PREFIX) &&
        g_str_equal(stored->branch, UNCOMMITTED_BRANCH))
        return true;
    g_autoptr(facts_t) circumstances = facts_new();
    store_load_circumstances(ingest->session, stored, circumstances);
    bool is_joined = ingest->request->retry && ingest->upload.partial;
    return !is_joined &&
           ((earlier->failed && facts_count_gaps(circumstances, GAP_OUT_OF_DATE) > 0) ||
            uncompiled_is_suspected(circumstances));
}

static enum ingest_outcome store_again(struct ingest *ingest, GError **error)
{
    const struct ingest_request *request = ingest->request;
    const struct build *stored = ingest->stored;
    keep_description(ingest);
    bool same = false;
    const char *conflict = find_conflict(ingest, &same);
    if (same && ingest->build.time == stored->time)
        return INGEST_SAME;
    ingest->reordered |= ingest->build.time != stored->time ||
                         g_strcmp0(ingest->build.known_ancestor, stored->known_ancestor) != 0;
    struct upload earlier = ingest->upload;
    bool same_shards = stored->shards_expected == ingest->build.shards_expected;
    bool same_job = same_shards && store_find_upload(ingest->session, stored->id, &earlier);
    if (conflict && !request->replace && !(same_job && gives_way(ingest, &earlier))) {
        if (!same_job || !request->retry ||
            !(earlier.failed || earlier.partial || request->partial))
            return refuse(ingest, conflict, error);
        return join_attempts(ingest, &earlier, conflict, error);
    }
    if (!same_job && !(same_shards && stored->shards_received < stored->shards_expected))
        store_delete_uploads(ingest->session, stored->id);
    if (!write_build(ingest, error))
        return INGEST_REFUSED;
    return conflict || same ? INGEST_REPLACED : INGEST_SHARD;
}

/* Returns whether the build is new to the branch. */
static bool join_branch(const struct ingest *ingest)
{
    struct session *session = ingest->session;
    const struct ingest_request *request = ingest->request;
    const struct build *build = &ingest->build;
    bool is_new = store_add_build_branch(session, build->id, build->branch);
    if (ingest->stored && is_new &&
        branch_name_is_stand_in(session, build->project_id, ingest->stored->branch) &&
        !branch_name_is_stand_in(session, build->project_id, build->branch))
        store_rename_build_branch(session, build->id, build->branch);

    g_autofree char *pointer = store_branch_pointer(session, build->project_id, build->branch);
    /* A clock that runs ahead must not shut out what others see later. */
    if (request->branch_head)
        store_set_branch_pointer(session, build->project_id, build->branch, request->branch_head,
                                 MIN(request->branch_head_time, time_now()));
    else if (pointer && is_new && !ancestry_reaches(request->ancestry, pointer, build->commit))
        store_forget_branch_pointer(session, build->project_id, build->branch);
    return is_new;
}

/* Links the build, and completes again the partial builds whose past has changed with it. */
static bool place_in_order(const struct ingest *ingest, bool records_changed, GError **error)
{
    struct session *session = ingest->session;
    const struct build *build = &ingest->build;
    bool new_on_branch = join_branch(ingest);
    g_autoptr(GArray) affected = ids_new();
    if (ingest->reordered || (ingest->stored ? new_on_branch : !store_link_newest(session, build)))
        store_link_all(session, build->project_id, affected);
    g_autoptr(GArray) next = store_list_next(session, records_changed ? build->id : 0);
    g_array_append_vals(affected, next->data, next->len);
    return carry_refresh(session, affected, error);
}

static void learn_default_branch(struct session *session, const struct ingest_request *request)
{
    int64_t project_id = request->build.project_id;
    const char *declared = branch_name_resolve(session, project_id, request->default_branch);
    /* Anyone can open a pull request, so it changes no setting. */
    if (declared && !request->build.pull_request)
        store_declare_default_branch(session, project_id, declared);
    else if (declared || request->default_branch_guess)
        store_guess_default_branch(session, project_id,
                                   declared ? declared : request->default_branch_guess);
}

static void add_notes(const struct ingest *ingest)
{
    const struct ingest_request *request = ingest->request;
    store_note_carried(&ingest->build, request->facts);
    g_autoptr(build_t) earlier = store_load_build(ingest->session, ingest->policy_from_id);
    if (earlier)
        facts_note(request->facts, "The upload has no policy, so the build takes that of %.*s.",
                   SHOWN_COMMIT(earlier->commit));
    g_autofree char *setting = store_default_branch(ingest->session, ingest->build.project_id);
    const char *guess = request->default_branch_guess;
    if (!request->default_branch && g_strcmp0(guess, ingest->build.branch) == 0 &&
        strcmp(guess, setting) != 0)
        facts_note(
            request->facts,
            "Git or the CI service calls '%s' the default branch, but the project's is '%s'. "
            "If it has changed, set it with `ptxtrack settings --default-branch`.",
            guess, setting);
}

enum ingest_outcome ingest_store(struct session *session, const struct ingest_request *request,
                                 GError **error)
{
    request->facts->failed |= facts_count_gaps(request->facts, GAP_OUT_OF_DATE) > 0;
    struct ingest ingest = {.request = request,
                            .session = session,
                            .facts = request->facts,
                            .upload = {.shard = request->shard ? request->shard : "",
                                       .failed = request->facts->failed,
                                       .partial = request->partial},
                            .build = request->build};
    struct build *build = &ingest.build;
    learn_default_branch(session, request);
    g_autofree char *branch = branch_name_of_upload(session, build);
    build->branch = branch;
    build->target_branch = branch_name_resolve(session, build->project_id, build->target_branch);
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
    enum ingest_outcome outcome = stored                        ? store_again(&ingest, error)
                                  : write_build(&ingest, error) ? INGEST_NEW
                                                                : INGEST_REFUSED;
    if (outcome == INGEST_REFUSED)
        return INGEST_REFUSED;
    /* Source lines are no part of a record, so even a repeated upload may bring new ones. */
    store_save_lines(session, build, ingest.carried_from_id, ingest.facts);
    if (!place_in_order(&ingest, outcome != INGEST_SAME, error))
        return INGEST_REFUSED;
    add_notes(&ingest);
    return outcome;
}
