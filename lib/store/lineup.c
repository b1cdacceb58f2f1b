#include "lib/store/lineup.h"

#include "lib/kernel/name.h"
#include "lib/store/ids.h"
#include "lib/store/rows.h"
#include "lib/store/sql.h"

GArray *store_builds_up_to(struct session *session, int64_t build_id)
{
    return sql_ints(session,
                    "WITH RECURSIVE line (id) AS (SELECT ? UNION"
                    " SELECT previous_id FROM line JOIN build USING (id))"
                    " SELECT id FROM line WHERE id ORDER BY id",
                    "i", build_id);
}

GArray *store_builds_after(struct session *session, int64_t build_id, int64_t limit)
{
    return sql_ints(session,
                    "WITH RECURSIVE line AS (SELECT id, branch FROM build WHERE id = ?1 UNION"
                    " SELECT b.id, b.branch FROM line"
                    " JOIN build b ON (b.previous_id, b.branch) = (line.id, line.branch))"
                    " SELECT id FROM line WHERE id <> ?1 ORDER BY id DESC LIMIT ?2",
                    "ii", build_id, limit);
}

GArray *store_builds_beside(struct session *session, int64_t build_id, int64_t limit)
{
    return sql_ints(
        session,
        "WITH RECURSIVE line AS (SELECT id, branch FROM build WHERE id = ?1 UNION"
        " SELECT b.id, b.branch FROM line"
        " JOIN build b ON (b.previous_id, b.branch) = (line.id, line.branch))"
        " SELECT id FROM (SELECT b.id FROM build own JOIN build b"
        " USING (project_id, variant, branch) WHERE own.id = ?1 AND b.id > ?1"
        " AND b.id NOT IN (SELECT id FROM line) ORDER BY b.id DESC LIMIT ?2) ORDER BY id",
        "ii", build_id, limit);
}

void store_load_namesakes(struct session *session, int64_t project_id, const GArray *members,
                          const struct record *record, struct facts *facts)
{
    g_auto(query_t) query =
        sql_query(session,
                  "SELECT r.id FROM symbol s CROSS JOIN record r ON r.symbol_id = s.id"
                  " WHERE (project_id, key, kind) = (?, ?, ?)"
                  " AND (SELECT text FROM label WHERE id = source_id) IS ?",
                  "itnt", project_id, record->name ? record->name->key : NULL,
                  (int32_t)record->kind, record->source);
    g_autoptr(GArray) ids = ids_new();
    while (sql_next(&query))
        if (ids_contain(members, sql_int(&query, 0)))
            ids_add(ids, sql_int(&query, 0));
    ids_sort(ids);
    store_load_records(session, ids, facts);
}

const struct record *store_load_counterpart(struct session *session, int64_t project_id,
                                            const GArray *members, const struct record *record,
                                            struct facts *memory)
{
    struct facts *namesakes = facts_new();
    facts_own(memory, namesakes, (GDestroyNotify)facts_free);
    store_load_namesakes(session, project_id, members, record, namesakes);
    for (size_t i = 0; i < facts_count(namesakes, record->kind); i++) {
        const struct record *other = facts_at(namesakes, record->kind, i);
        if (g_strcmp0(other->arch, record->arch) == 0 &&
            g_strcmp0(record_configuration(other), record_configuration(record)) == 0)
            return other;
    }
    return NULL;
}

bool store_has_namesake_elsewhere(struct session *session, int64_t record_id)
{
    return sql_run(session,
                   "SELECT 1 FROM record own CROSS JOIN symbol s ON s.id = own.symbol_id"
                   " CROSS JOIN symbol same ON (same.project_id, same.key) = (s.project_id, s.key)"
                   " CROSS JOIN record r ON r.symbol_id = same.id"
                   " WHERE own.id = ? AND r.source_id <> own.source_id LIMIT 1",
                   "i", record_id);
}
