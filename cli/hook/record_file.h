/* The file that the launcher leaves beside an output: a facts file whose header says what it
 * describes, so that it can be told when that is no longer so. docs/builds.md has the members. */
#pragma once
#include "cli/hook/compile_line.h"
#include "lib/input/binary/object.h"
#include "lib/kernel/link_file.h"

#define RECORD_FILE_SUFFIX ".ptxtrack"

/* `sources` are resolved paths. `object` is the output as read, or NULL. Also writes to the
 * folder of copies, if there is one. */
bool record_file_write(const char *output, const struct object *object, const GPtrArray *sources,
                       const struct compile_line *line, struct facts *facts, GError **error);
void record_file_remove(const char *output);

enum record_state {
    RECORD_FILE_CURRENT,
    RECORD_FILE_SOURCE_EDITED, /* true of the output, which is out of date */
    RECORD_FILE_SOURCE_GONE,
    RECORD_FILE_OUTPUT_GONE,
    RECORD_FILE_OUTPUT_REPLACED,
};

struct record_file {
    char *output;
    struct facts *facts;
    char *source_path; /* of the first source, if it has one and that is there */
    enum record_state state;
    enum record_state output_state; /* the same, with no regard to the sources */
    bool is_copy;
    struct link_file link;
};

/* `path` is resolved. A copy names its output itself. */
struct record_file *record_file_read(const char *path, bool is_copy, GError **error);
/* Stands in for the record of a device link that the launcher did not see. */
struct record_file *record_file_of_link(const char *output, struct object *object);
void record_file_free(struct record_file *file);
typedef struct record_file record_file_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(record_file_t, record_file_free)
