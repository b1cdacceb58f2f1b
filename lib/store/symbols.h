/* Symbols with their names, and the short labels that records share. */
#pragma once
#include "lib/kernel/name.h"
#include "lib/kernel/search.h"
#include "lib/store/store.h"

/* Finds or adds the symbol of each record in `records` (struct record *), naming new ones. Returns
 * a table from symbol to id that borrows the records' symbols. */
GHashTable *store_intern_symbols(struct session *session, int64_t project_id,
                                 const GPtrArray *records, GError **error);

/* `kind` is "arch", "source" or "shard". NULL text gives 0. */
int64_t store_intern_label(struct session *session, int64_t project_id, const char *kind,
                           const char *text);
GPtrArray *store_list_archs(struct session *session, int64_t project_id);

/* The ids of the symbols that a user's pattern names: by key or family if it is one, else as
 * kernel_name_matches has it, else as a search for words. */
GArray *store_find_symbols(struct session *session, int64_t project_id, const char *pattern);

/* The ids of all that a search finds, oldest first, except those with one of the keys. */
GArray *store_search_symbols(struct session *session, int64_t project_id,
                             const struct search *search, GHashTable *skipped_keys);

/* Names every symbol again if an older naming was used. */
bool store_refresh_names(struct store *store, GError **error);

void store_delete_unused_symbols(struct session *session, int64_t project_id);
