#include "lib/store/builds.h"

#include "lib/base/system.h"
#include "lib/store/commits.h"
#include "lib/store/sets.h"
#include "lib/store/sql.h"

#include <string.h>

#define GIT_HASH_LEAST 40
#define GIT_ABBREVIATION_LEAST 7

static const char *const status_names[] = {"complete", "incomplete", "failed"};

const char *build_status_name(enum build_status status)
{
    return status_names[status];
}

#define SELECT_BUILD                                                                               \
    "SELECT c.sha, variant, branch, ancestor.sha, target_branch, toolkit, subject, pull_request,"  \
    " job_url, commit_url, inputs,"                                                                \
    " (SELECT group_concat(name, char(10)) FROM tag WHERE commit_id = c.id),"                      \
    " b.id, b.project_id, time, set_id, policy_id, previous_id,"                                   \
    " kernel_count, ambiguous_count, carried_count, code_count, shards_received,"                  \
    " shards_expected, status"                                                                     \
    " FROM git_commit c JOIN build b ON b.commit_id = c.id"                                        \
    " LEFT JOIN git_commit ancestor ON ancestor.id = b.known_ancestor_id"
#define TEXT_COLUMNS 12

static struct build *read_build(struct query *query)
{
    if (!sql_next(query))
        return NULL;
    size_t size = sizeof(struct build);
    for (int column = 0; column < TEXT_COLUMNS; column++)
        size += sql_text(query, column) ? strlen(sql_text(query, column)) + 1 : 0;
    struct build *build = g_malloc0(size);

    const char **texts[TEXT_COLUMNS] = {
        &build->commit,        &build->variant,    &build->branch,  &build->known_ancestor,
        &build->target_branch, &build->toolkit,    &build->subject, &build->pull_request,
        &build->job_url,       &build->commit_url, &build->inputs,  &build->tags};
    int64_t *numbers[] = {&build->id,           &build->project_id,      &build->time,
                          &build->set_id,       &build->policy_id,       &build->previous_id,
                          &build->kernel_count, &build->ambiguous_count, &build->carried_count,
                          &build->code_count,   &build->shards_received, &build->shards_expected};
    char *room = (char *)(build + 1);
    int column = 0;
    for (; column < TEXT_COLUMNS; column++)
        if (sql_text(query, column)) {
            *texts[column] = room;
            room = g_stpcpy(room, sql_text(query, column)) + 1;
        }
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        *numbers[i] = sql_int(query, column++);
    for (size_t status = 0; status < G_N_ELEMENTS(status_names); status++)
        if (strcmp(sql_text(query, column), status_names[status]) == 0)
            build->status = status;
    return build;
}

struct build *store_load_build(struct session *session, int64_t build_id)
{
    g_auto(query_t) query = sql_query(session, SELECT_BUILD " WHERE b.id = ?", "i", build_id);
    return read_build(&query);
}

struct build *store_find_build(struct session *session, int64_t project_id, const char *commit,
                               const char *variant)
{
    g_auto(query_t) query =
        sql_query(session, SELECT_BUILD " WHERE c.project_id = ? AND c.sha = ? AND variant = ?",
                  "itt", project_id, commit, variant);
    return read_build(&query);
}

GPtrArray *store_commit_builds(struct session *session, int64_t project_id, const char *commit)
{
    g_auto(query_t) query =
        sql_query(session, SELECT_BUILD " WHERE c.project_id = ? AND c.sha = ? ORDER BY variant",
                  "it", project_id, commit);
    GPtrArray *builds = g_ptr_array_new_with_free_func(g_free);
    for (struct build *build; (build = read_build(&query));)
        g_ptr_array_add(builds, build);
    return builds;
}

GArray *store_find_builds_by_prefix(struct session *session, int64_t project_id, const char *commit)
{
    static const char sql[] = "SELECT b.id FROM git_commit c JOIN build b ON b.commit_id = c.id"
                              " WHERE c.project_id = ? AND c.sha BETWEEN ? AND ? LIMIT 1000";
    g_autoptr(GArray) exact = sql_ints(session, sql, "itt", project_id, commit, commit);
    size_t length = strlen(commit);
    if (exact->len || length < 4 || strspn(commit, "0123456789abcdef") < length)
        return g_steal_pointer(&exact);
    g_autofree char *last = g_strconcat(commit, "g", NULL);
    GArray *found = sql_ints(session, sql, "itt", project_id, commit, last);
    /* Given a whole hash, the upload may have been the one to abbreviate. */
    bool is_whole = length >= GIT_HASH_LEAST;
    while (is_whole && !found->len && --length >= GIT_ABBREVIATION_LEAST) {
        last[length] = '\0';
        g_array_unref(found);
        found = sql_ints(session, sql, "itt", project_id, last, last);
    }
    return found;
}

#define BUILDS_OF_PROJECT " FROM build WHERE project_id = ?1 AND (?3 IS NULL OR variant = ?3)"
#define BUILDS_OF_BRANCH                                                                           \
    " FROM build_branch WHERE project_id = ?1 AND branch = ?2 AND (?3 IS NULL OR variant = ?3)"

GArray *store_list_builds(struct session *session, int64_t project_id, const char *branch,
                          const char *variant, int64_t limit, int64_t offset)
{
    return sql_ints(session,
                    branch ? "SELECT build_id" BUILDS_OF_BRANCH
                             " ORDER BY time DESC, build_id DESC LIMIT ?4 OFFSET ?5"
                           : "SELECT id" BUILDS_OF_PROJECT
                             " ORDER BY time DESC, id DESC LIMIT ?4 OFFSET ?5",
                    "ittii", project_id, branch, variant, limit, offset);
}

int64_t store_count_builds(struct session *session, int64_t project_id, const char *branch,
                           const char *variant)
{
    return sql_run(
        session, branch ? "SELECT count(*)" BUILDS_OF_BRANCH : "SELECT count(*)" BUILDS_OF_PROJECT,
        "itt", project_id, branch, variant);
}

GArray *store_list_prunable_builds(struct session *session, int64_t project_id,
                                   const GPtrArray *kept_branches, int64_t time)
{
    g_autoptr(json_t) array = texts_json(kept_branches);
    g_autofree char *kept = json_dumps(array, JSON_COMPACT);
    /* A build that a kept branch fast-forwarded over is part of its history. */
    return sql_ints(session,
                    "WITH RECURSIVE kept (id) AS ("
                    " SELECT build_id FROM build_branch WHERE project_id = ?1"
                    " AND branch IN (SELECT value FROM json_each(?2))"
                    " UNION SELECT previous_id FROM kept JOIN build USING (id)"
                    "  WHERE previous_id IS NOT NULL)"
                    " SELECT id FROM build WHERE project_id = ?1 AND time < ?3 AND id NOT IN kept"
                    " AND commit_id NOT IN (SELECT commit_id FROM tag)"
                    " ORDER BY id DESC",
                    "iti", project_id, kept, time);
}

int64_t store_last_received_set(struct session *session, int64_t project_id, const char *variant)
{
    return sql_run(session,
                   "SELECT set_id FROM build WHERE project_id = ? AND variant = ?"
                   " AND status = 'complete' ORDER BY id DESC LIMIT 1",
                   "it", project_id, variant);
}

int64_t store_save_build(struct session *session, const struct build *build)
{
    int64_t commit_id = store_intern_commit(session, build->project_id, build->commit);
    int64_t ancestor_id = build->known_ancestor ? store_intern_commit(session, build->project_id,
                                                                      build->known_ancestor)
                                                : 0;
    int64_t id = sql_run(
        session,
        "INSERT INTO build (id, project_id, commit_id, variant, branch, time, received, status,"
        " set_id, policy_id, known_ancestor_id, kernel_count, ambiguous_count, carried_count,"
        " shards_received, shards_expected, target_branch, toolkit, subject, pull_request, job_url,"
        " commit_url, inputs, code_count) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11,"
        " ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21, ?22, ?23, ?24)"
        " ON CONFLICT DO UPDATE SET (time, status, set_id, policy_id, known_ancestor_id,"
        " kernel_count, ambiguous_count, carried_count, shards_received, shards_expected,"
        " target_branch, toolkit, subject, pull_request, job_url, commit_url, inputs, code_count)"
        " = (?6, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21, ?22, ?23, ?24)"
        " RETURNING id",
        "riittiitirriiiiittttttti", build->id, build->project_id, commit_id, build->variant,
        build->branch, build->time, time_now(), status_names[build->status], build->set_id,
        build->policy_id, ancestor_id, build->kernel_count, build->ambiguous_count,
        build->carried_count, build->shards_received, build->shards_expected, build->target_branch,
        build->toolkit, build->subject, build->pull_request, build->job_url, build->commit_url,
        build->inputs, build->code_count);
    sql_run(session, "UPDATE build_branch SET time = ? WHERE build_id = ?", "ii", build->time, id);
    return id;
}

bool store_add_build_branch(struct session *session, int64_t build_id, const char *branch)
{
    return sql_run(session,
                   "INSERT OR IGNORE INTO build_branch"
                   " SELECT project_id, ?, variant, time, id FROM build WHERE id = ? RETURNING 1",
                   "ti", branch, build_id);
}

void store_rename_build_branch(struct session *session, int64_t build_id, const char *branch)
{
    sql_run(session, "UPDATE build SET branch = ?, target_branch = NULL WHERE id = ?", "ti", branch,
            build_id);
}

bool store_build_is_on_branch(struct session *session, int64_t build_id, const char *branch)
{
    return sql_run(session, "SELECT 1 FROM build_branch WHERE build_id = ? AND branch = ?", "it",
                   build_id, branch);
}

void store_delete_build(struct session *session, const struct build *build)
{
    sql_run(session, "DELETE FROM build WHERE id = ?", "i", build->id);
    store_release_set(session, build->set_id);
}
