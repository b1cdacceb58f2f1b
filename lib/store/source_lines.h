/* The source lines of a build's records. They are kept apart from the records, which an edit that
 * only moves code leaves as they are. */
#pragma once
#include "lib/store/builds.h"

/* Adds the lines of `facts` to those that the saved build has. Records that are marked as carried
 * take theirs from the build `carried_from_id`, unless that is 0. */
void store_save_lines(struct session *session, const struct build *build, int64_t carried_from_id,
                      const struct facts *facts);

/* Gives the records of `facts` the lines that they have in the build. */
void store_attach_lines(struct session *session, const struct build *build, struct facts *facts);

void store_delete_unused_lines(struct session *session, int64_t project_id);
