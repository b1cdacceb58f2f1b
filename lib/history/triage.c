#include "lib/history/triage.h"

#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/limits.h"
#include "lib/base/system.h"
#include "lib/history/regression_index.h"
#include "lib/history/regression_rules.h"
#include "lib/store/ids.h"
#include "lib/store/triage.h"

#include <string.h>

static bool check_note(const struct triage_request *request, GError **error)
{
    const char *note = request->note;
    if (request->action == TRIAGE_ACCEPT && (!note || !note[strspn(note, " \t\r\n")]))
        return fail(error, ERROR_INVALID, "accepting a regression needs a note that says why");
    return !note || strlen(note) <= LIMIT_NOTE_BYTES ||
           fail(error, ERROR_TOO_LARGE, "a note may have at most %d bytes", LIMIT_NOTE_BYTES);
}

/* Finds the index of a branch that has the build: the one that was named, else the default branch,
 * else the build's own. Sets 0 if there is none. */
static bool find_index_with(struct store *store, struct session *session, const char *named_branch,
                            const struct build *build, int64_t *index_id, GError **error)
{
    const char *branches[] = {named_branch, NULL, build->branch};
    *index_id = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(branches) && !*index_id; i++) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(regression_index_t) index = regression_index_open(
            store, session, build->project_id, branches[i], build->variant, &failure);
        if (failure && failure->code != ERROR_NOT_FOUND) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        if (index && store_step_position(session, index->id, build->id) > 1)
            *index_id = index->id;
    }
    return true;
}

static void add_culprits_of_build(struct session *session, int64_t index_id, int64_t build_id,
                                  GHashTable *wanted, struct facts *memory)
{
    struct regression_filter filter = regression_filter_for(index_id);
    filter.warnings_too = true;
    filter.first_position = filter.last_position = store_step_position(session, index_id, build_id);
    GArray *regressions = store_list_regressions(session, &filter, -1, 0);
    facts_own(memory, regressions, (GDestroyNotify)g_array_unref);
    for (size_t i = regressions->len; i-- > 0;) {
        struct culprit culprit =
            culprit_of_regression(session, index_id, regression_at(regressions, i), memory);
        g_autofree char *id = culprit.after ? culprit_id(&culprit) : NULL;
        struct culprit *slot = id ? g_hash_table_lookup(wanted, id) : NULL;
        if (slot)
            *slot = culprit;
    }
}

/* An array of struct culprit, one for each distinct id. */
static GArray *find_culprits(struct store *store, struct session *session,
                             const struct triage_request *request, struct facts *memory,
                             GError **error)
{
    g_autoptr(GArray) culprits = g_array_sized_new(false, true, sizeof(struct culprit),
                                                   g_strv_length((char **)request->ids));
    g_autoptr(GHashTable) wanted = hash_table_of_text(NULL, NULL);
    for (const char *const *id = request->ids; *id; id++)
        if (!g_hash_table_contains(wanted, *id)) {
            g_array_set_size(culprits, culprits->len + 1);
            g_hash_table_insert(wanted, (char *)*id,
                                &g_array_index(culprits, struct culprit, culprits->len - 1));
        }
    for (const char *const *id = request->ids; *id; id++) {
        const struct culprit *culprit = g_hash_table_lookup(wanted, *id);
        if (culprit->after)
            continue;
        g_autoptr(build_t) build = store_load_build(session, g_ascii_strtoll(*id, NULL, 10));
        int64_t index_id = 0;
        if (build && build->project_id == request->project_id &&
            !find_index_with(store, session, request->branch, build, &index_id, error))
            return NULL;
        if (index_id)
            add_culprits_of_build(session, index_id, build->id, wanted, memory);
        if (!culprit->after)
            return fail_null(
                error, ERROR_NOT_FOUND,
                "there is no regression '%.100s'; 'ptxtrack regressions' lists the ids", *id);
    }
    return g_steal_pointer(&culprits);
}

static struct triage_entry entry_from_end(const GArray *trail, size_t distance)
{
    return distance < trail->len
               ? g_array_index(trail, struct triage_entry, trail->len - 1 - distance)
               : (struct triage_entry){0};
}

static bool fail_conflict(const struct culprit *culprit, const struct triage_entry *last,
                          GError **error)
{
    g_autofree char *id = culprit_id(culprit);
    if (!last->time)
        return fail(error, ERROR_CONFLICT, "nothing was changed: %s was never accepted", id);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(last->time);
    g_autofree char *when = g_date_time_format(time, "%F %R UTC");
    return fail(error, ERROR_CONFLICT, "nothing was changed: %s was already %s%s%s at %s%s%s", id,
                last->accepted ? "accepted" : "reopened", last->author ? " by " : "",
                last->author ? last->author : "", when, last->note ? ", with the note: " : "",
                last->note ? last->note : "");
}

/* Updates the culprit's regression too. Adds the id of a trail that it begins to `begun`. */
static bool add_entry(struct session *session, const struct triage_request *request,
                      const struct culprit *culprit, GArray *begun, GError **error)
{
    struct regression *regression = (struct regression *)culprit->regression;
    if (!store_reload_triage(session, regression))
        return session_check(session, error) &&
               fail(error, ERROR_BUSY, "the regressions were just derived again; try again");
    g_autoptr(GArray) trail = store_triage_trail(session, regression->triage_id);
    struct triage_entry last = entry_from_end(trail, 0);
    if (request->expected != EXPECT_ANY && last.accepted != (request->expected == EXPECT_ACCEPTED))
        return fail_conflict(culprit, &last, error);

    struct triage_entry entry = {.accepted = request->action == TRIAGE_ACCEPT,
                                 .note = (char *)request->note};
    if (request->action == TRIAGE_UNDO)
        entry = entry_from_end(trail, 1);
    if (entry.accepted == last.accepted &&
        (!entry.accepted || g_strcmp0(entry.note, last.note) == 0))
        return true;
    entry.time = time_now();
    entry.author = (char *)request->author;
    if (!regression->triage_id) {
        regression->triage_id = store_begin_triage(session, culprit->introduced_id, culprit->after);
        ids_add(begun, regression->triage_id);
    }
    store_add_triage_entry(session, regression->triage_id, &entry);
    regression->accepted = entry.accepted;
    return true;
}

GArray *triage_apply(struct store *store, struct session *session,
                     const struct triage_request *request, struct facts *memory, GError **error)
{
    g_autoptr(GArray) culprits =
        check_note(request, error) ? find_culprits(store, session, request, memory, error) : NULL;
    if (!culprits)
        return NULL;
    g_autoptr(session_t) writing = store_write(store);
    g_autoptr(GArray) begun = ids_new();
    for (size_t i = 0; i < culprits->len; i++)
        if (!add_entry(writing, request, &g_array_index(culprits, struct culprit, i), begun, error))
            return NULL;
    for (size_t i = 0; i < begun->len; i++)
        store_offer_triage(writing, ids_at(begun, i));
    if (!session_commit(writing, error))
        return NULL;
    session_refresh(session);
    return g_steal_pointer(&culprits);
}

void triage_inherit(struct session *session, int64_t regression_id, const struct record *record,
                    struct assessor *assessor)
{
    g_autoptr(GArray) triages = store_inheritable_triages(session, regression_id, record);
    for (size_t i = 0; i < triages->len; i++) {
        const struct inheritable_triage *triage =
            &g_array_index(triages, struct inheritable_triage, i);
        g_autofree char *today = judge_today();
        g_autoptr(GArray) findings = record->kind == RECORD_DIAGNOSTIC
                                         ? findings_new()
                                         : judge_pair(assessor, today, &triage->record, record);
        if (!regression_cause(findings, true)) {
            store_attach_triage(session, regression_id, triage->id);
            return;
        }
    }
}
