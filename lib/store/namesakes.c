#include "lib/store/namesakes.h"

#include "lib/store/ids.h"
#include "lib/store/sets.h"
#include "lib/store/sql.h"

bool store_set_has_namesake(struct session *session, int64_t set_id, const GPtrArray *records,
                            const struct facts *loaded)
{
    if (records->len == 0)
        return false;
    g_autoptr(GArray) loaded_ids = store_ids_of(loaded);
    g_autoptr(GArray) members = NULL;
    for (guint i = 0; i < records->len; i++) {
        g_auto(query_t) query = sql_query(
            session, "SELECT r.id FROM record own JOIN record r USING (symbol_id) WHERE own.id = ?",
            "i", ((const struct record *)records->pdata[i])->id);
        while (sql_next(&query)) {
            if (ids_contain(loaded_ids, sql_int(&query, 0)))
                continue;
            if (!members)
                members = store_set_members(session, set_id);
            if (ids_contain(members, sql_int(&query, 0)))
                return true;
        }
    }
    return false;
}
