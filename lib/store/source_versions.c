#include "lib/store/source_versions.h"

#include "lib/store/sql.h"

#include <string.h>

void store_save_versions(struct session *session, const struct build *build,
                         const struct source_versions *files)
{
    if (!files || !files->paths->len)
        return;
    g_autoptr(GString) paths = g_string_new(NULL);
    for (size_t i = 0; i < files->paths->len; i++)
        g_string_append_printf(paths, "%s%s", i ? "\n" : "", (char *)files->paths->pdata[i]);
    int64_t list_id =
        sql_run(session, "SELECT id FROM path_list WHERE project_id = ? AND paths = ?", "it",
                build->project_id, paths->str);
    if (!list_id)
        list_id =
            sql_run(session, "INSERT INTO path_list (project_id, paths) VALUES (?, ?) RETURNING id",
                    "it", build->project_id, paths->str);
    sql_run(session, "REPLACE INTO build_versions VALUES (?, ?, ?)", "iit", build->id, list_id,
            files->versions->str);
}

struct source_versions *store_load_versions(struct session *session, int64_t build_id)
{
    struct source_versions *files = source_versions_new();
    g_auto(query_t) query = sql_query(session,
                                      "SELECT paths, versions FROM build_versions JOIN path_list "
                                      "ON id = list_id WHERE build_id = ?",
                                      "i", build_id);
    if (!sql_next(&query))
        return files;
    g_auto(GStrv) paths = g_strsplit(sql_text(&query, 0), "\n", -1);
    const char *versions = sql_text(&query, 1);
    if (strlen(versions) != (size_t)g_strv_length(paths) * SOURCE_VERSION_LENGTH) {
        session_fail_damaged(session, "the versions of a build's source files");
        return files;
    }
    for (size_t i = 0; paths[i]; i++)
        source_versions_add(files, versions + i * SOURCE_VERSION_LENGTH, paths[i]);
    return files;
}

void store_delete_unused_paths(struct session *session, int64_t project_id)
{
    sql_run(session,
            "DELETE FROM path_list WHERE project_id = ? AND id NOT IN"
            " (SELECT list_id FROM build_versions)",
            "i", project_id);
}

bool store_save_outdated(struct session *session, int64_t build_id, const struct facts *facts)
{
    g_autoptr(GPtrArray) stored = sql_texts(
        session, "DELETE FROM outdated_source WHERE build_id = ? RETURNING source", "i", build_id);
    bool changed = stored->len != g_hash_table_size(facts->outdated_sources);
    for (size_t i = 0; i < stored->len; i++)
        changed |= !g_hash_table_contains(facts->outdated_sources, stored->pdata[i]);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, facts->outdated_sources);
    for (void *source; g_hash_table_iter_next(&iterator, &source, NULL);)
        sql_run(session, "INSERT INTO outdated_source VALUES (?, ?)", "it", build_id, source);
    return changed;
}

void store_load_outdated(struct session *session, const struct build *build, struct facts *facts)
{
    if (!build->carried_count)
        return;
    g_auto(query_t) query =
        sql_query(session, "SELECT source FROM outdated_source WHERE build_id = ?", "i", build->id);
    while (sql_next(&query))
        g_hash_table_add(facts->outdated_sources, (char *)facts_label(facts, sql_text(&query, 0)));
}
