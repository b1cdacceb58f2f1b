/* Regressions as an Atom feed. */
#pragma once
#include "lib/base/json.h"

#define FEED_ENTRIES_MAX 50

struct feed_place {
    const json_t *view; /* the project, and whichever of branch, variant and arch are named */
    const char *dashboard_url; /* NULL where the dashboard lies beside the feed */
    const char *self_url;      /* the feed's own address, which may be relative */
};

/* `regressions` are rows of that operation, of any variants and in any order. The newest are
 * listed. No id depends on an address. */
GString *feed_write(const json_t *regressions, const struct feed_place *place);

/* The feed of a daemon at `base_url`. */
GString *feed_render(const json_t *regressions, const char *base_url, const json_t *view);
