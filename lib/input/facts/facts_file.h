/* `struct facts` as a file, without loss: what the launcher leaves beside an object, what the CLI
 * uploads and what it spools. input_read reads it back. docs/formats.md describes the format. */
#pragma once
#include "lib/input/text/lines.h"
#include "lib/kernel/facts.h"

#define FACTS_FILE_MAGIC "ptxtrack-facts "
#define FACTS_FILE_VERSION 3
/* The header carries a policy and git ancestry. */
#define FACTS_FILE_LINE_BYTES (8 * 1024 * 1024)

enum facts_file_compression {
    FACTS_FILE_PLAIN,
    FACTS_FILE_ZSTD,
};

bool facts_file_write(int fd, const struct facts *facts, enum facts_file_compression compression,
                      GError **error);
/* The plain text that would be written. */
GBytes *facts_file_bytes(const struct facts *facts, GError **error);

/* Adds a file's lines, from its first, to `facts`. Files may be concatenated. */
struct facts_reader *facts_reader_new(struct facts *facts);
void facts_reader_free(struct facts_reader *reader);
bool facts_reader_read(struct facts_reader *reader, const struct line *line, GError **error);
/* Fails if the end marker has not been read. */
bool facts_reader_finish(const struct facts_reader *reader, GError **error);
