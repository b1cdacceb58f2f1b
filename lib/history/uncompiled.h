/* A compile that fails in a clean folder leaves no file to find, and its kernels look removed. */
#pragma once
#include "lib/kernel/source_versions.h"
#include "lib/store/builds.h"

/* Adds a gap for each source that has changed since `earlier` was read from its object, and of
 * which `facts` hold nothing. `earlier` and `versions`, those of the new build, may be NULL. */
void uncompiled_add_gaps(struct session *session, const struct build *earlier,
                         const struct source_versions *versions, struct facts *facts);
/* Whether `facts` have such a gap. */
bool uncompiled_is_suspected(const struct facts *facts);
