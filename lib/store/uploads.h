/* The uploads that a build was made of. */
#pragma once
#include "lib/store/builds.h"

struct upload {
    const char *shard; /* "" for a build that is not sharded */
    int64_t digest;
    bool failed;
    bool partial;
};

struct upload_totals {
    int64_t count;
    bool failed;
    bool partial;
};

/* Keeps the notes and unfinished symbols of `facts`. */
void store_save_upload(struct session *session, int64_t build_id, const struct upload *upload,
                       const struct facts *facts);
/* Fills in the rest of `upload` by its shard. False if the build has no such upload. */
bool store_find_upload(struct session *session, int64_t build_id, struct upload *upload);
/* Of the uploads other than `except_shard`, which may be NULL. */
struct upload_totals store_total_uploads(struct session *session, int64_t build_id,
                                         const char *except_shard);
GPtrArray *store_list_shards(struct session *session, int64_t build_id);
void store_delete_uploads(struct session *session, int64_t build_id);
/* Adds the records that the build's own jobs compiled, which leaves out the carried ones. A NULL
 * shard is all of them. */
void store_load_uploaded(struct session *session, const struct build *build, const char *shard,
                         struct facts *facts);
/* Sets all of `facts` that is not a record. */
void store_load_circumstances(struct session *session, const struct build *build,
                              struct facts *facts);
/* Adds the note that says how much of a partial build was carried. It is not stored with the other
 * notes, as a late upload can change the count. */
void store_note_carried(const struct build *build, struct facts *facts);
