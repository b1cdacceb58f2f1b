/* Chooses the questions whose answers a static site holds, and asks them as the dashboard would. */
#pragma once
#include "cli/client/client.h"
#include "cli/site/folder.h"

struct site_options {
    const char *project;
    const char *url;        /* where the site will be, or NULL */
    json_int_t build_limit; /* for each variant of the default branch */
};

/* Sets `build_count` to the number of builds that have a page. */
bool site_add_contents(struct site_folder *folder, struct client *client,
                       const struct site_options *options, size_t *build_count, GError **error);
