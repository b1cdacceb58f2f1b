/* Lists the files of build folders. */
#pragma once
#include "cli/path.h"

struct walk {
    GPtrArray *roots;      /* resolved */
    GPtrArray *files;      /* resolved paths, each once */
    GPtrArray *unreadable; /* folders */
    GHashTable *linked;    /* what links have led to outside the roots */
};

struct walk *walk_new(void);
void walk_free(struct walk *walk);

/* Adds a folder, unless it lies in one that is there already. Follows links. Passes over other
 * checkouts, Python environments, and where build systems try the compiler. */
bool walk_add_root(struct walk *walk, const char *folder, GError **error);
