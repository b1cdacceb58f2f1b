/* What `explain` found. */
#pragma once
#include "lib/advice/explanation.h"

/* How the caller finds the files that a line table names. */
struct source_access {
    char *(*name)(const char *path);   /* as it is to be shown; the caller frees it */
    GBytes *(*read)(const char *path); /* NULL if it is not there */
};

json_t *explanation_json(const struct explanation *explanation, struct source_access sources);

/* With excerpts of the source, as a compiler shows them. With `all`, no line is left out. */
void explanation_append_text(GString *out, const struct explanation *explanation,
                             struct source_access sources, bool all);
