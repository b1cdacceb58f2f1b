#include "lib/store/order.h"

#include "lib/base/limits.h"
#include "lib/store/commits.h"
#include "lib/store/ids.h"
#include "lib/store/index_steps.h"
#include "lib/store/projects.h"
#include "lib/store/sql.h"

static int64_t build_of_commit(struct session *session, int64_t commit_id, const char *variant)
{
    return sql_run(session, "SELECT id FROM build WHERE commit_id = ? AND variant = ?", "it",
                   commit_id, variant);
}

static int64_t first_parent(struct session *session, int64_t commit_id)
{
    return sql_run(session,
                   "SELECT parent_id FROM commit_parent WHERE commit_id = ? AND position = 0", "i",
                   commit_id);
}

static int64_t first_build_from(struct session *session, int64_t commit_id, const char *variant)
{
    for (int step = 0; commit_id && step < LIMIT_ANCESTRY_COMMITS; step++) {
        int64_t id = build_of_commit(session, commit_id, variant);
        if (id)
            return id;
        commit_id = first_parent(session, commit_id);
    }
    return 0;
}

static int64_t previous_by_ancestry(struct session *session, const struct build *build)
{
    int64_t commit_id = store_find_commit(session, build->project_id, build->commit);
    int64_t id = first_build_from(session, first_parent(session, commit_id), build->variant);
    if (!id && build->known_ancestor)
        id = first_build_from(session,
                              store_find_commit(session, build->project_id, build->known_ancestor),
                              build->variant);
    return id == build->id ? 0 : id;
}

/* `forest` is a union-find table of the links made so far. It keeps wrong ancestry from making a
 * cycle, which a link within one tree would close. */
static int64_t tree_of(GHashTable *forest, int64_t id)
{
    int64_t root = id;
    for (void *up; (up = g_hash_table_lookup(forest, ID_KEY(root)));)
        root = (int64_t)GPOINTER_TO_SIZE(up);
    while (id != root) {
        int64_t up = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(forest, ID_KEY(id)));
        g_hash_table_insert(forest, ID_KEY(id), ID_KEY(root));
        id = up;
    }
    return root;
}

static bool join(GHashTable *forest, int64_t id, int64_t previous_id)
{
    if (!forest)
        return true;
    int64_t own = tree_of(forest, id), other = tree_of(forest, previous_id);
    if (own != other)
        g_hash_table_insert(forest, ID_KEY(own), ID_KEY(other));
    return own != other;
}

static int64_t previous_on_branch(struct session *session, const struct build *build,
                                  const char *branch, GHashTable *forest)
{
    g_auto(query_t) query = sql_query(
        session,
        "SELECT build_id FROM build_branch"
        " WHERE project_id = ? AND branch = ? AND variant = ? AND (time, build_id) < (?, ?)"
        " ORDER BY time DESC, build_id DESC",
        "ittii", build->project_id, branch, build->variant, build->time,
        build->id ? build->id : INT64_MAX);
    while (sql_next(&query))
        if (join(forest, build->id, sql_int(&query, 0)))
            return sql_int(&query, 0);
    return 0;
}

int64_t store_before_on_branch(struct session *session, const struct build *build)
{
    return previous_on_branch(session, build, build->branch, NULL);
}

static int64_t previous_by_time(struct session *session, const struct build *build,
                                GHashTable *forest)
{
    int64_t id = previous_on_branch(session, build, build->branch, forest);
    if (id)
        return id;
    g_autofree char *default_branch = store_default_branch(session, build->project_id);
    return previous_on_branch(session, build,
                              build->target_branch ? build->target_branch : default_branch, forest);
}

int64_t store_find_previous(struct session *session, const struct build *build)
{
    int64_t id = previous_by_ancestry(session, build);
    return id ? id : previous_by_time(session, build, NULL);
}

static void set_previous(struct session *session, const struct build *build, int64_t previous_id,
                         bool assumed, GArray *moved_ids)
{
    sql_run(session,
            "UPDATE build SET previous_id = ?1, previous_assumed = ?2"
            " WHERE id = ?3 AND (previous_id, previous_assumed) IS NOT (?1, ?2)",
            "rni", previous_id, (int32_t)assumed, build->id);
    if (previous_id == build->previous_id)
        return;
    if (moved_ids)
        ids_add(moved_ids, build->id);
    store_rewind_indexes(session, build->id);
}

bool store_link_newest(struct session *session, const struct build *build)
{
    int64_t commit_id = store_find_commit(session, build->project_id, build->commit);
    if (store_commit_has_descendants(session, commit_id) ||
        sql_run(session,
                "SELECT 1 FROM build INDEXED BY build_by_time"
                " WHERE project_id = ? AND time > ? AND variant = ? AND previous_assumed LIMIT 1",
                "iit", build->project_id, build->time, build->variant))
        return false;
    int64_t id = previous_by_ancestry(session, build);
    set_previous(session, build, id ? id : previous_by_time(session, build, NULL), !id, NULL);
    return true;
}

void store_link_all(struct session *session, int64_t project_id, GArray *moved_ids)
{
    g_autoptr(GArray) ids = store_list_builds(session, project_id, NULL, NULL, -1, 0);
    g_autoptr(GHashTable) forest = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) unlinked = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = ids->len; i-- > 0;) {
        g_autoptr(build_t) build = store_load_build(session, ids_at(ids, i));
        if (!build)
            return;
        int64_t id = previous_by_ancestry(session, build);
        if (id && join(forest, build->id, id))
            set_previous(session, build, id, false, moved_ids);
        else
            g_ptr_array_add(unlinked, g_steal_pointer(&build));
    }
    for (size_t i = 0; i < unlinked->len; i++)
        set_previous(session, unlinked->pdata[i],
                     previous_by_time(session, unlinked->pdata[i], forest), true, moved_ids);
}

GArray *store_list_next(struct session *session, int64_t build_id)
{
    return sql_ints(session, "SELECT id FROM build WHERE previous_id = ?", "i", build_id);
}

char *store_branch_pointer(struct session *session, int64_t project_id, const char *branch)
{
    g_auto(query_t) query =
        sql_query(session,
                  "SELECT sha FROM branch_head JOIN git_commit ON id = commit_id"
                  " WHERE branch_head.project_id = ? AND branch = ?",
                  "it", project_id, branch);
    return sql_next(&query) ? g_strdup(sql_text(&query, 0)) : NULL;
}

void store_set_branch_pointer(struct session *session, int64_t project_id, const char *branch,
                              const char *commit, int64_t time)
{
    sql_run(session,
            "INSERT INTO branch_head VALUES (?1, ?2, ?3, ?4)"
            " ON CONFLICT DO UPDATE SET commit_id = ?3, seen = ?4 WHERE seen <= ?4",
            "itii", project_id, branch, store_intern_commit(session, project_id, commit), time);
}

void store_forget_branch_pointer(struct session *session, int64_t project_id, const char *branch)
{
    sql_run(session, "DELETE FROM branch_head WHERE project_id = ? AND branch = ?", "it",
            project_id, branch);
}

int64_t store_branch_head(struct session *session, int64_t project_id, const char *branch,
                          const char *variant)
{
    int64_t head = sql_run(session,
                           "SELECT build_id FROM build_branch"
                           " WHERE project_id = ? AND branch = ? AND variant = ?"
                           " ORDER BY time DESC, build_id DESC LIMIT 1",
                           "itt", project_id, branch, variant);
    /* What was seen before the newest commit was made says nothing against that commit. */
    int64_t pointer = sql_run(session,
                              "SELECT h.commit_id FROM branch_head h, build b"
                              " WHERE h.project_id = ? AND h.branch = ? AND b.id = ?"
                              " AND seen >= min(time, received)",
                              "iti", project_id, branch, head);
    int64_t pointed_at = first_build_from(session, pointer, variant);
    if (pointed_at)
        return pointed_at;
    /* A commit can carry an earlier time than its ancestors. */
    for (int64_t next = head; next;) {
        head = next;
        next = sql_run(session,
                       "WITH RECURSIVE later (id, depth) AS (SELECT ?1, 0 UNION ALL"
                       " SELECT b.id, depth + 1 FROM later JOIN build b ON b.previous_id = later.id"
                       " LIMIT 100) SELECT id FROM later CROSS JOIN build_branch"
                       " ON build_id = id AND branch = ?2 WHERE depth > 0"
                       " ORDER BY time DESC, depth DESC, id DESC LIMIT 1",
                       "it", head, branch);
    }
    return head;
}

struct build *store_nearest_complete(struct session *session, int64_t build_id, int *skipped)
{
    while (build_id) {
        g_autoptr(build_t) build = store_load_build(session, build_id);
        if (!build || build->status == BUILD_COMPLETE)
            return g_steal_pointer(&build);
        build_id = build->previous_id;
        if (skipped)
            ++*skipped;
    }
    return NULL;
}
