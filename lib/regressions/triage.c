#include "lib/regressions/triage.h"

#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/limits.h"
#include "lib/base/system.h"
#include "lib/history/regression_index.h"
#include "lib/kernel/name.h"
#include "lib/store/ids.h"
#include "lib/store/source_versions.h"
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

/* `last` is the entry that stands in the way. */
static bool fail_conflict(const struct culprit *culprit, const struct triage_entry *last,
                          GError **error)
{
    const struct record *record = culprit->after;
    g_autofree char *id = culprit_id(culprit);
    g_autofree char *subject =
        g_strdup_printf("%s (%s%s%s)", record->name ? record->name->short_name : UNNAMED,
                        record->arch ? record->arch : "", record->arch ? ", " : "", id);
    if (!last->time)
        return fail(error, ERROR_CONFLICT, "nothing was changed: %s was never accepted", subject);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(last->time);
    g_autofree char *when = g_date_time_format(time, "%F %R UTC");
    return fail(error, ERROR_CONFLICT, "nothing was changed: %s was already %s%s%s at %s%s%s",
                subject, last->accepted ? "accepted" : "reopened", last->author ? " by " : "",
                last->author ? last->author : "", when, last->note ? ", with the note: " : "",
                last->note ? last->note : "");
}

/* What one request writes. */
struct triage_writer {
    struct session *session;
    const struct triage_request *request;
    GHashTable *revisions; /* from a regression's id to its text in the request */
    GHashTable *versions;  /* from a build's id to its struct source_versions */
    GArray *begun_ids;     /* of new trails */
};

static char *find_source_version(struct triage_writer *writer, int64_t build_id, const char *source)
{
    struct source_versions *files = g_hash_table_lookup(writer->versions, ID_KEY(build_id));
    if (!files)
        g_hash_table_insert(writer->versions, ID_KEY(build_id),
                            files = store_load_versions(writer->session, build_id));
    return g_strndup(source_versions_find(files, source), SOURCE_VERSION_LENGTH);
}

static int64_t begin_trail(struct triage_writer *writer, const struct culprit *culprit)
{
    const char *source = culprit->after->source;
    g_autofree char *version_before = find_source_version(writer, culprit->last_good_id, source);
    g_autofree char *version = find_source_version(writer, culprit->introduced_id, source);
    g_autofree char *sum_before =
        find_source_version(writer, culprit->last_good_id, SOURCE_LINE_SUM);
    g_autofree char *sum = find_source_version(writer, culprit->introduced_id, SOURCE_LINE_SUM);
    g_autoptr(GArray) ratios = store_time_ratios(writer->session, culprit->regression->id);
    struct triage change = {.build_id = culprit->introduced_id,
                            .before = {culprit->before, version_before, sum_before},
                            .after = {culprit->after, version, sum},
                            .time_ratio = ratios->len ? (int32_t)ids_at(ratios, 0) : UNKNOWN,
                            .failing = culprit->regression->failing};
    int64_t triage_id = store_begin_triage(writer->session, &change);
    ids_add(writer->begun_ids, triage_id);
    return triage_id;
}

/* Whether the trail ends in a decision that the caller cannot have meant to overrule. */
static bool was_decided_since(const struct triage_writer *writer, const struct culprit *culprit,
                              const GArray *trail)
{
    const struct triage_request *request = writer->request;
    struct triage_entry last = entry_from_end(trail, 0);
    if (request->expected != EXPECT_ANY && last.accepted != (request->expected == EXPECT_ACCEPTED))
        return true;
    g_autofree char *id = culprit_id(culprit);
    const char *revision = g_hash_table_lookup(writer->revisions, id);
    if (revision)
        return g_ascii_strtoull(revision, NULL, 10) != trail->len;
    return request->action == TRIAGE_UNDO && trail->len &&
           g_strcmp0(last.author, request->author) != 0;
}

/* Updates the culprit's regression too. */
static bool add_entry(struct triage_writer *writer, const struct culprit *culprit, GError **error)
{
    struct session *session = writer->session;
    const struct triage_request *request = writer->request;
    struct regression *regression = (struct regression *)culprit->regression;
    if (!store_reload_triage(session, regression))
        return session_check(session, error) &&
               fail(error, ERROR_BUSY, "the regressions were just derived again; try again");
    g_autoptr(GArray) trail = store_triage_trail(session, regression->triage_id);
    struct triage_entry last = entry_from_end(trail, 0);
    if (was_decided_since(writer, culprit, trail))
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
    if (!regression->triage_id)
        regression->triage_id = begin_trail(writer, culprit);
    store_add_triage_entry(session, regression->triage_id, &entry);
    regression->accepted = entry.accepted;
    return true;
}

static bool check_revisions(const struct triage_request *request, GError **error)
{
    if (!request->revisions)
        return true;
    for (const char *const *revision = request->revisions; *revision; revision++)
        if (!g_ascii_string_to_unsigned(*revision, 10, 0, G_MAXUINT, NULL, NULL))
            return fail(error, ERROR_INVALID, "a revision must be a number, not '%.100s'",
                        *revision);
    return g_strv_length((char **)request->revisions) == g_strv_length((char **)request->ids) ||
           fail(error, ERROR_INVALID, "revisions must have one number for each of the ids");
}

GArray *triage_apply(struct store *store, struct session *session,
                     const struct triage_request *request, struct facts *memory, GError **error)
{
    g_autoptr(GArray) culprits = check_note(request, error) && check_revisions(request, error)
                                     ? find_culprits(store, session, request, memory, error)
                                     : NULL;
    if (!culprits)
        return NULL;
    g_autoptr(session_t) writing = store_write(store);
    g_autoptr(GArray) begun = ids_new();
    g_autoptr(GHashTable) revisions = hash_table_of_text(NULL, NULL);
    g_autoptr(GHashTable) versions =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)source_versions_free);
    for (size_t i = 0; request->revisions && request->ids[i]; i++)
        g_hash_table_insert(revisions, (char *)request->ids[i], (char *)request->revisions[i]);
    struct triage_writer writer = {writing, request, revisions, versions, begun};
    for (size_t i = 0; i < culprits->len; i++)
        if (!add_entry(&writer, &g_array_index(culprits, struct culprit, i), error))
            return NULL;
    for (size_t i = 0; i < begun->len; i++)
        store_offer_triage(writing, ids_at(begun, i));
    if (!session_commit(writing, error))
        return NULL;
    session_refresh(session);
    return g_steal_pointer(&culprits);
}
