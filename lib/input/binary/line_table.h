/* A cubin's table from instructions to source lines, which `-lineinfo` or `-G` adds. */
#pragma once
#include "lib/input/binary/elf_file.h"
#include "lib/kernel/source_lines.h"

#define INLINE_DEPTH_MAX 32

/* An instruction's line, then the line that inlined that one, and so on out to its function's. */
struct inline_chain {
    int depth; /* 0 if the table does not cover the instruction */
    struct source_line frames[INLINE_DEPTH_MAX];
};

/* NULL if the cubin has none, or one that is damaged or of absurd size. The paths that the table
 * gives out live as long as it does. */
struct line_table *line_table_read(const struct elf_file *cubin);
void line_table_free(struct line_table *table);
typedef struct line_table line_table_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(line_table_t, line_table_free)

/* `offset` counts from the start of the code section with the index `section`. Here and in the next
 * function, `table` may be NULL. */
struct inline_chain line_table_find(struct line_table *table, size_t section, uint32_t offset);

/* The line that declares the function which starts there. Its file is NULL if that is unknown. */
struct source_line line_table_find_function(struct line_table *table, size_t section,
                                            uint32_t offset);

/* The size that a file which the table has given out had when it was compiled; 0 if unknown. */
uint64_t line_table_file_bytes(const struct line_table *table, const char *file);

/* The innermost line that is the user's own, or else the outermost. */
struct source_line inline_chain_users_line(const struct inline_chain *chain);
