/* The records of a build, stored as what changed from another's. A set never changes once written,
 * and its id is never used again. Id 0 is the empty set. */
#pragma once
#include "lib/store/rows.h"

/* The ids of its records, ascending. */
GArray *store_set_members(struct session *session, int64_t set_id);
void store_load_set(struct session *session, int64_t set_id, struct facts *facts);
bool store_set_exists(struct session *session, int64_t set_id);
/* Whether it has another record with the symbol, architecture and source of this one. */
bool store_set_has_twin(struct session *session, int64_t set_id, int64_t record_id);

/* The ascending ids that only the one set has, and that only the other has. */
void store_diff_sets(struct session *session, int64_t before_id, int64_t after_id, GArray **removed,
                     GArray **added);
/* The same as records. Sets that branched apart may each hold a copy of an equal record. */
void store_load_difference(struct session *session, int64_t before_id, int64_t after_id,
                           struct facts *removed, struct facts *added);

/* Completes such a difference: loads the records that both sets have once, into both sides. If
 * `wanted` is not NULL, it chooses among them. */
void store_load_shared(struct session *session, int64_t after_id, struct facts *before,
                       struct facts *after, record_filter *wanted, void *data);

/* Stores `facts` as its difference from a base, or returns the base if there is none. 0 on error.
 */
int64_t store_write_set(struct session *session, int64_t project_id, int64_t base_id,
                        const struct facts *facts, GError **error);
/* Deletes the set, and its bases in turn, as far as no build and no other set needs them. */
void store_release_set(struct session *session, int64_t set_id);
