/* What a build system says of its outputs. All paths are resolved, and belong to the table. */
#pragma once
#include "cli/path.h"

struct step {
    const char *output;
    const char *source; /* if it compiles one that may hold device code */
    const char *folder; /* in which it runs */
    const char *target; /* the same for objects that are built together; or NULL */
    GPtrArray *inputs;
    bool lists_headers;     /* `inputs` has all that the compiler read */
    bool command_changed;   /* since the output was made */
    bool was_tried;         /* a compiler left a dependency file, and no output */
    const char *flags_file; /* rewritten whenever its flags change; or NULL */
};

struct steps {
    GHashTable *by_output;
    GHashTable *former_outputs; /* that a build system made once, and has no step for now */
    GHashTable *linked;         /* the libraries and programs of CMake's Makefiles */
    GHashTable *folders;        /* from each spelling to the resolved one */
    GStringChunk *paths;
};

struct steps *steps_new(void);
void steps_free(struct steps *steps);

/* Equal paths give the same pointer. */
const char *steps_path(struct steps *steps, const char *folder, const char *path);
/* The step of an output from steps_path, which is added if there is none. */
struct step *steps_get(struct steps *steps, const char *output, const char *folder);
struct step *steps_find(const struct steps *steps, const char *output);
