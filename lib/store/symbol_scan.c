#include "lib/store/symbol_scan.h"

#include "lib/store/sql.h"

void store_scan_symbols(struct session *session, int64_t project_id, symbol_visitor *visit,
                        void *data)
{
    g_auto(query_t) row = sql_query(session,
                                    "SELECT id, signature, key, short_name, family, symbol FROM "
                                    "symbol NOT INDEXED WHERE project_id = ? ORDER BY id DESC",
                                    "i", project_id);
    while (sql_next(&row)) {
        struct kernel_name name = {sql_text(&row, 1), sql_text(&row, 2), sql_text(&row, 3),
                                   sql_text(&row, 4)};
        visit(sql_int(&row, 0), &(struct record){.symbol = sql_text(&row, 5), .name = &name}, data);
    }
}
