#include "lib/input/binary/line_table.h"

#include <elfutils/libdw.h>
#include <string.h>

/* A row may take one byte of the table, and takes about 100 of libdw's memory. */
#define TABLE_BYTES_MAX (8 * 1024 * 1024)
#define SEQUENCE_SHIFT 32

/* The rows of one function. Each sequence starts at address 0 until it is relocated, and libdw
 * sorts rows by address, although they name their callers by position. So the Nth sequence in the
 * table is given the address N << SEQUENCE_SHIFT, which keeps them apart and in their order. */
struct sequence {
    uint64_t field; /* where in the table its address is */
    size_t section;
    uint32_t start; /* within that section */
    Dwarf_Lines *rows;
    size_t first_row;
    size_t end_row;
};

struct line_table {
    char *image; /* a copy of the cubin, with those addresses filled in */
    Elf *elf;
    Dwarf *dwarf;
    GArray *sequences;
    GHashTable *files; /* from libdw's names to struct source_file */
};

struct source_file {
    uint64_t bytes;
    char path[]; /* without "." and ".." */
};

static struct sequence *sequence_at(const struct line_table *table, size_t index)
{
    return &g_array_index(table->sequences, struct sequence, index);
}

static void add_sequences(struct line_table *table, const struct elf_file *cubin,
                          struct span program, const char *relocations_name)
{
    const struct elf_section *relocations = elf_file_find(cubin, relocations_name);
    const struct elf_section *symbols =
        relocations ? elf_file_section(cubin, relocations->header.sh_link) : NULL;
    if (!symbols)
        return;
    const struct elf_section *large_indexes = elf_file_find(cubin, ".symtab_shndx");
    bool has_addends = relocations->header.sh_type == SHT_RELA;
    size_t size = has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    struct span entry, symbol, field;
    for (size_t at = 0; span_part(relocations->contents, at, size, &entry); at += size) {
        uint64_t place = span_number(entry, offsetof(Elf64_Rela, r_offset), 8);
        uint64_t number = ELF64_R_SYM(span_number(entry, offsetof(Elf64_Rela, r_info), 8));
        if (!span_part(program, place, 8, &field) ||
            !span_part(symbols->contents, number * sizeof(Elf64_Sym), sizeof(Elf64_Sym), &symbol) ||
            ELF64_ST_TYPE(span_number(symbol, offsetof(Elf64_Sym, st_info), 1)) != STT_FUNC)
            continue;
        uint64_t addend = has_addends ? span_number(entry, offsetof(Elf64_Rela, r_addend), 8)
                                      : span_number(field, 0, 8);
        struct sequence sequence = {
            .field = place,
            .section = span_number(symbol, offsetof(Elf64_Sym, st_shndx), 2),
            .start = (uint32_t)(span_number(symbol, offsetof(Elf64_Sym, st_value), 8) + addend)};
        if (sequence.section == SHN_XINDEX && large_indexes)
            sequence.section = span_number(large_indexes->contents, number * 4, 4);
        g_array_append_val(table->sequences, sequence);
    }
}

static int compare_fields(const void *left_sequence, const void *right_sequence)
{
    const struct sequence *left = left_sequence, *right = right_sequence;
    return (left->field > right->field) - (left->field < right->field);
}

static int compare_starts(const void *left_sequence, const void *right_sequence)
{
    const struct sequence *left = left_sequence, *right = right_sequence;
    if (left->section != right->section)
        return left->section < right->section ? -1 : 1;
    return (left->start > right->start) - (left->start < right->start);
}

static uint64_t row_address(Dwarf_Lines *rows, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
    return address;
}

/* A linked cubin has a list of rows for each of its objects. */
static void find_rows(struct line_table *table)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Lines *rows;
    size_t count;
    for (Dwarf_Off at = 0;
         dwarf_next_lines(table->dwarf, at, &at, &unit, NULL, NULL, &rows, &count) == 0;) {
        for (size_t i = 0; i < count; i++) {
            uint64_t number = row_address(rows, i) >> SEQUENCE_SHIFT;
            if (number == 0 || number > table->sequences->len)
                continue;
            struct sequence *sequence = sequence_at(table, number - 1);
            if (sequence->rows != rows)
                sequence->first_row = i;
            sequence->rows = rows;
            sequence->end_row = i + 1;
        }
    }
}

/* libdw would expand it to any size. */
static bool has_compressed_section(const struct elf_file *cubin)
{
    for (guint i = 0; i < cubin->sections->len; i++)
        if ((elf_file_section(cubin, i)->header.sh_flags & SHF_COMPRESSED) ||
            g_str_has_prefix(elf_file_section(cubin, i)->name, ".zdebug"))
            return true;
    return false;
}

struct line_table *line_table_read(const struct elf_file *cubin)
{
    const struct elf_section *program = elf_file_find(cubin, ".debug_line");
    if (!program || span_length(program->contents) == 0 || has_compressed_section(cubin) ||
        span_length(program->contents) > TABLE_BYTES_MAX)
        return NULL;
    g_autoptr(line_table_t) table = g_new0(struct line_table, 1);
    table->sequences = g_array_new(false, false, sizeof(struct sequence));
    table->files = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    add_sequences(table, cubin, program->contents, ".rel.debug_line");
    add_sequences(table, cubin, program->contents, ".rela.debug_line");
    g_array_sort(table->sequences, compare_fields);

    size_t length = span_length(cubin->bytes);
    table->image = g_memdup2(cubin->bytes.at, length);
    for (guint i = 0; i < table->sequences->len; i++) {
        uint64_t address = GUINT64_TO_LE((uint64_t)(i + 1) << SEQUENCE_SHIFT);
        memcpy(table->image + program->header.sh_offset + sequence_at(table, i)->field, &address,
               sizeof address);
    }
    table->elf = elf_memory(table->image, length);
    table->dwarf = table->elf ? dwarf_begin_elf(table->elf, DWARF_C_READ, NULL) : NULL;
    if (!table->dwarf || table->sequences->len == 0)
        return NULL;
    find_rows(table);
    g_array_sort(table->sequences, compare_starts);
    return g_steal_pointer(&table);
}

void line_table_free(struct line_table *table)
{
    if (!table)
        return;
    dwarf_end(table->dwarf);
    elf_end(table->elf);
    g_free(table->image);
    g_array_unref(table->sequences);
    g_hash_table_unref(table->files);
    g_free(table);
}

/* The last one in that section that starts no later, if it has rows. */
static const struct sequence *find_sequence(const struct line_table *table, size_t section,
                                            uint32_t offset)
{
    struct sequence wanted = {.section = section, .start = offset};
    size_t low = 0;
    for (size_t high = table->sequences->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_starts(sequence_at(table, middle), &wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    const struct sequence *found = low ? sequence_at(table, low - 1) : NULL;
    return found && found->section == section && found->rows ? found : NULL;
}

/* How many rows come before the first that lies at `offset` or after it. */
static size_t rows_before(const struct sequence *sequence, uint64_t offset)
{
    size_t low = sequence->first_row;
    for (size_t high = sequence->end_row; low < high;) {
        size_t middle = (low + high) / 2;
        if ((uint32_t)row_address(sequence->rows, middle) < offset - sequence->start)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* NULL if the row names no file. */
static const char *file_of_row(struct line_table *table, Dwarf_Line *row)
{
    Dwarf_Word bytes = 0;
    const char *name = dwarf_linesrc(row, NULL, &bytes);
    struct source_file *file = g_hash_table_lookup(table->files, name);
    if (!file && name && *name && strlen(name) <= SOURCE_PATH_BYTES_MAX) {
        g_autofree char *path =
            g_path_is_absolute(name) ? g_canonicalize_filename(name, NULL) : g_strdup(name);
        file = g_malloc(sizeof *file + strlen(path) + 1);
        file->bytes = bytes;
        memcpy(file->path, path, strlen(path) + 1);
        g_hash_table_insert(table->files, (char *)name, file);
    }
    return file ? file->path : NULL;
}

uint64_t line_table_file_bytes(const struct line_table *table, const char *file)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, table->files);
    for (void *known; g_hash_table_iter_next(&each, NULL, &known);)
        if (g_str_equal(((struct source_file *)known)->path, file))
            return ((struct source_file *)known)->bytes;
    return 0;
}

/* ptxas counts a caller's position from the start of its sequence, but libdw counts it from the
 * start of all rows. */
static Dwarf_Line *find_caller(const struct sequence *sequence, Dwarf_Line *row)
{
    const char *miscounted = (const char *)dwarf_linecontext(sequence->rows, row);
    const char *first = (const char *)dwarf_onesrcline(sequence->rows, 0);
    const char *second = (const char *)dwarf_onesrcline(sequence->rows, 1);
    if (!miscounted || !second)
        return NULL;
    size_t index = sequence->first_row + (size_t)((miscounted - first) / (second - first));
    return index < sequence->end_row ? dwarf_onesrcline(sequence->rows, index) : NULL;
}

static struct inline_chain follow_row(struct line_table *table, const struct sequence *sequence,
                                      size_t index)
{
    struct inline_chain chain = {0};
    Dwarf_Line *row = dwarf_onesrcline(sequence->rows, index);
    bool is_end = true;
    dwarf_lineendsequence(row, &is_end);
    for (int step = 0; !is_end && row && step < INLINE_DEPTH_MAX * 8; step++) {
        const char *file = file_of_row(table, row);
        int line = 0;
        dwarf_lineno(row, &line);
        if (file && line > 0) {
            /* A chain that is too deep loses its middle, not its function's own line. */
            chain.depth = MIN(chain.depth + 1, INLINE_DEPTH_MAX);
            chain.frames[chain.depth - 1] = (struct source_line){file, line};
        }
        row = find_caller(sequence, row);
    }
    return chain;
}

struct inline_chain line_table_find(struct line_table *table, size_t section, uint32_t offset)
{
    const struct sequence *sequence = table ? find_sequence(table, section, offset) : NULL;
    size_t after = sequence ? rows_before(sequence, (uint64_t)offset + 1) : 0;
    if (!sequence || after == sequence->first_row)
        return (struct inline_chain){0};
    struct inline_chain chain = follow_row(table, sequence, after - 1);
    /* Triton names no caller for a line of its library, so the kernel's own line must do. */
    if (chain.depth == 1 && source_is_library(chain.frames[0].file)) {
        struct source_line own = line_table_find_function(table, section, sequence->start);
        if (own.file && !source_is_library(own.file))
            chain.frames[chain.depth++] = own;
    }
    return chain;
}

struct source_line line_table_find_function(struct line_table *table, size_t section,
                                            uint32_t offset)
{
    const struct sequence *sequence = table ? find_sequence(table, section, offset) : NULL;
    size_t first = sequence ? rows_before(sequence, offset) : 0;
    struct inline_chain chain = sequence && first < sequence->end_row
                                    ? follow_row(table, sequence, first)
                                    : (struct inline_chain){0};
    return chain.depth ? chain.frames[chain.depth - 1] : (struct source_line){0};
}

struct source_line inline_chain_users_line(const struct inline_chain *chain)
{
    int frame = 0;
    while (frame + 1 < chain->depth && source_is_library(chain->frames[frame].file))
        frame++;
    return chain->frames[frame];
}
