/* What one file of a build folder holds of one source. An object is one piece, and a library has
 * one for each source. It is the unit that belongs to a build or does not. */
#pragma once
#include "cli/path.h"

enum standing {
    STANDING_CURRENT,
    STANDING_OUT_OF_DATE, /* the build should have made it again: it is unfinished */
    STANDING_LEFT_OVER,   /* some other build made it: it is left out */
};

/* What the launcher's digest says of the source. */
enum source_digest {
    DIGEST_UNKNOWN,
    DIGEST_SAME,
    DIGEST_DIFFERS,
    DIGEST_SOURCE_GONE,
};

/* The texts belong to the survey. */
struct piece {
    const char *path;        /* of the file on disk */
    const char *label;       /* as the user would name it; with the member, if in an archive */
    const char *source;      /* as records name it, or NULL */
    const char *source_path; /* or NULL if it was not found */
    int64_t made;            /* as from path_time */
    bool is_packed;          /* into an archive, library or program */
    bool was_just_built;     /* by the command that `run` ran */
    enum source_digest digest;

    enum standing standing;
    const char *reason;        /* unless it is current; follows the label in a sentence */
    bool build_system_agrees;  /* it too takes the piece for out of date */
    const char *configuration; /* or NULL */
};

/* Some build folders, and all that is known of them. */
struct survey {
    const GPtrArray *roots;
    GPtrArray *files; /* the paths of all but record files */
    GPtrArray *pieces;
    GStringChunk *texts;
    struct plan *plan;
    struct edits *edits;       /* NULL unless the pieces were held against the work tree */
    struct checkout *checkout; /* NULL outside git */
    const char *makefiles;     /* their text, read on first use */
    char *here;
    char **command; /* that has just built them and succeeded, or NULL */
};

/* Borrows `roots`, and takes `files`. `here` is NULL for the current folder. */
struct survey *survey_new(const GPtrArray *roots, GPtrArray *files, const char *here,
                          char **command);
void survey_free(struct survey *survey);

/* The path from the current folder, if it lies there. */
const char *survey_label(const struct survey *survey, const char *path);
/* The path below its build folder, or NULL if it is in none. */
const char *survey_below_root(const struct survey *survey, const char *path);

/* Copies the piece and its texts. */
struct piece *survey_add(struct survey *survey, const struct piece *piece);
void survey_set_standing(struct survey *survey, struct piece *piece, enum standing standing,
                         const char *reason_format, ...) G_GNUC_PRINTF(4, 5);

/* From each source's name to an array of its pieces. */
GHashTable *survey_by_source(const struct survey *survey);
