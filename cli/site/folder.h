/* The files of a static site: the dashboard, and the answers that it would get from a server. Each
 * answer is a script, since a page that is opened from a folder may load nothing else. */
#pragma once
#include "lib/base/json.h"

#define SITE_BADGE "badge.svg"
#define SITE_FEED "regressions.atom"

struct site_folder;

/* Refuses a folder where the site would replace a file that is not this project's site's own.
 * Writes nothing yet. */
struct site_folder *site_folder_open(const char *path, const char *project, GError **error);
void site_folder_close(struct site_folder *site);
typedef struct site_folder site_folder_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(site_folder_t, site_folder_close)

/* The dashboard finds an answer by `operation` and the parameters in `key`. Unless `rows` is NULL,
 * it names an array of the answer, of which rows that an earlier answer had are not written again.
 */
bool site_folder_add_answer(struct site_folder *site, const char *operation, json_t *key,
                            json_t *answer, const char *rows, GError **error);
/* What a server would say in place of an answer. */
void site_folder_add_refusal(struct site_folder *site, const char *operation, json_t *key,
                             const char *reason);
/* A badge or feed, which others link to by `name`. Takes over `contents`. */
void site_folder_add_file(struct site_folder *site, const char *operation, json_t *key,
                          const char *name, GString *contents);
bool site_folder_has(const struct site_folder *site, const char *operation, const json_t *key);

/* Writes the index of answers, the dashboard, badges and feeds, and removes what only an earlier
 * run wrote. */
bool site_folder_finish(struct site_folder *site, GError **error);
