/* Records to and from rows of the tables `record` and `figures`. */
#pragma once
#include "lib/kernel/facts.h"
#include "lib/store/store.h"

/* A digest of all that is stored of a record. Part of the format: it must never change. */
uint64_t record_fingerprint(const struct record *record);

struct row {
    int64_t id;
    int64_t replaces_id;
    int64_t symbol_id;
    int64_t arch_id;
    int64_t source_id;
    int64_t shard_id;
    const struct record *record; /* NULL for a row that only removes */
};

void store_insert_row(struct session *session, const struct row *row);

/* Adds the records with these ascending ids to `facts`, named. */
void store_load_records(struct session *session, const GArray *ids, struct facts *facts);
/* The same for those that are wanted. The filter sees a record before its symbol and name are
 * loaded, which is most of the cost. */
typedef bool record_filter(const struct record *record, void *data);
void store_load_records_if(struct session *session, const GArray *ids, record_filter *wanted,
                           void *data, struct facts *facts);
/* One record, valid until `facts` gets another of its kind. NULL for id 0. */
const struct record *store_load_record(struct session *session, int64_t id, struct facts *facts);

/* The fingerprints of the records with these ascending ids. Free it. */
uint64_t *store_load_fingerprints(struct session *session, const GArray *ids);
int64_t store_record_symbol_id(struct session *session, int64_t record_id);
/* The ids of loaded records, ascending. */
GArray *store_ids_of(const struct facts *facts);
