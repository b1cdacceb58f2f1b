/* Some build folders, and all that is known of them. */
#pragma once
#include "cli/folder/piece.h"

struct survey {
    const GPtrArray *roots;
    GPtrArray *files; /* the paths of all but record files */
    GPtrArray *pieces;
    GStringChunk *texts;
    struct plan *plan;
    struct edits *edits;       /* NULL unless the pieces were held against the work tree */
    struct checkout *checkout; /* NULL outside git */
    const char *makefiles;     /* their text, read on first use */
    const char *former_makefiles;
    char *here;
    char **command; /* that has just built them and succeeded, or NULL */
};

/* Borrows `roots`, and takes `files`. `here` is NULL for the current folder. */
struct survey *survey_new(const GPtrArray *roots, GPtrArray *files, const char *here,
                          char **command);
void survey_free(struct survey *survey);

/* The path from the current folder, if it lies there. */
const char *survey_label(const struct survey *survey, const char *path);
/* A tracked file's name in the repository; for any other, its label. */
const char *survey_name(const struct survey *survey, const char *path);
/* The path below its build folder, or NULL if it is in none. */
const char *survey_below_root(const struct survey *survey, const char *path);

/* Copies the piece and its texts. */
struct piece *survey_add(struct survey *survey, const struct piece *piece);
void survey_set_standing(struct survey *survey, struct piece *piece, enum standing standing,
                         const char *reason_format, ...) G_GNUC_PRINTF(4, 5);

/* From each source's name to an array of its pieces. */
GHashTable *survey_by_source(const struct survey *survey);
