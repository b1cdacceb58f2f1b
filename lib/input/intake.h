/* Takes one file into a build, whether it lies on disk or comes out of a stream. */
#pragma once
#include "lib/input/binary/binary_reader.h"
#include "lib/input/binary/spool_file.h"
#include "lib/input/content.h"

/* What input_require_kernels says of an input that is no log, kept in the header until then. */
#define HEADER_CAUSE "without_kernels"
#define NO_KERNEL_IN_CODE "it is compiled code, and holds no CUDA kernel with machine code"
#define NOT_TEXT "it is neither a compiler's log, nor a CUDA binary, nor an archive of them"

#define FOR_WINDOWS                                                                                \
    "is compiled for Windows (COFF), which ptxtrack does not read. Give it the log of a build "    \
    "with -Xptxas=-v, or the cubins"

struct input {
    struct facts *facts;
    const struct read_options *options;
    struct binary_reader *binaries;
    struct spool_file spool;
};

bool intake_add_code(struct input *input, enum content content, struct file_part file,
                     const struct origin *origin, GError **error);
/* For any other file that lies beside device code. Returns whether it leaves a gap. */
bool intake_add_neighbour(struct input *input, enum content content, struct span head,
                          const struct origin *origin);
/* Leaves a gap for the file. */
void intake_add_damaged(struct input *input, const struct origin *origin, const GError *damage);
/* Takes over `damage`, and fails with it unless the file was found in a folder: that holds all
 * kinds of files, so one of them must not stop the reading. */
bool intake_take_damage(struct input *input, const struct origin *origin, bool loses_code,
                        GError *damage, GError **error);
