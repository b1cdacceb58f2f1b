/* The files of a static site: the dashboard, and the answers that it would get from a server. Each
 * answer is a script, since a page that is opened from a folder may load nothing else. */
#pragma once
#include "lib/base/json.h"

struct site_folder;

/* Refuses a folder that holds another site. Writes nothing yet. */
struct site_folder *site_folder_open(const char *path, GError **error);
void site_folder_close(struct site_folder *site);
typedef struct site_folder site_folder_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(site_folder_t, site_folder_close)

/* The dashboard finds an answer by `operation` and the parameters in `key`. */
bool site_folder_add_answer(struct site_folder *site, const char *operation, json_t *key,
                            const json_t *answer, GError **error);
/* The same for a badge or feed, which others link to by `name`. */
bool site_folder_add_file(struct site_folder *site, const char *operation, json_t *key,
                          const char *name, const GString *contents, GError **error);

/* Writes the dashboard and the index of answers, and removes the answers of an earlier run. */
bool site_folder_finish(struct site_folder *site, const char *project, GError **error);
