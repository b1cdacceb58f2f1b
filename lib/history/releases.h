/* Which release a build follows. A release is a tagged commit that has a build. */
#pragma once
#include "lib/history/ancestry.h"

/* The newest complete build of its variant among the nearest tagged ancestors, or NULL. A backport
 * is no ancestor of the release that came out before it. */
struct build *release_before(struct session *session, struct ancestry *ancestry,
                             const struct build *build);
