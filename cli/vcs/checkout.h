/* The files that git tracks in a work tree, and which of them include which. */
#pragma once
#include "cli/path.h"

#define SOURCE_SUFFIXES ".cu .ptx"
#define HEADER_SUFFIXES ".cuh .h .hh .hpp .hxx .inc .inl .ipp .tpp .def"

struct tracked_file {
    char *path;       /* absolute */
    const char *name; /* from the top of the repository */

    /* These are filled in on first use. */
    int64_t time;
    GArray *includes;
    unsigned last_visit;
};

struct checkout {
    char *top;
    GPtrArray *files; /* struct tracked_file, those of submodules too */

    GHashTable *by_path, *by_file_name;
    unsigned visits;
};

/* Of the repository around the resolved `path`. NULL if there is none. */
struct checkout *checkout_open(const char *path);
void checkout_free(struct checkout *checkout);
typedef struct checkout checkout_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(checkout_t, checkout_free)

/* These return NULL if git tracks no such file, and take a NULL checkout. */
struct tracked_file *checkout_find(const struct checkout *checkout, const char *path);
struct tracked_file *checkout_find_name(const struct checkout *checkout, const char *name);
/* The files with that last part. */
const GPtrArray *checkout_namesakes(const struct checkout *checkout, const char *file_name);

/* As path_time. */
int64_t checkout_time(struct tracked_file *file);

enum include_certainty {
    INCLUDES_CERTAIN, /* under no #if, and only one file fits the name */
    INCLUDES_POSSIBLE,
};

/* The tracked files that `file` includes, directly or not, going by their #include lines. */
GPtrArray *checkout_included(struct checkout *checkout, struct tracked_file *file,
                             enum include_certainty certainty);
