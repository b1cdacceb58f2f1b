/* One pass over a project's symbols. */
#pragma once
#include "lib/kernel/name.h"
#include "lib/store/store.h"

/* `named` has only its symbol and name, which last for the call. */
typedef void symbol_visitor(int64_t symbol_id, const struct record *named, void *data);

/* Visits the newest first. */
void store_scan_symbols(struct session *session, int64_t project_id, symbol_visitor *visit,
                        void *data);
