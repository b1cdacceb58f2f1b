#include "lib/input/binary/embedded.h"

#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/input/binary/elf_file.h"
#include "lib/input/binary/fatbin.h"
#include "lib/input/binary/ptx.h"

#define BLOCK_BYTES (64 * 1024)
#define MARK_BYTES_MAX 16
#define PTX_MARK ".version "
#define PTX_HEAD_BYTES 512
#define TEXT_BLOCK_BYTES 4096

struct listing {
    GArray *entries;
    GStringChunk *texts;
};

/* Each lists what starts at the beginning of `rest`, and returns its length, or 0 if the mark was
 * there by chance. */
typedef uint64_t code_taker(struct file_part rest, struct listing *listing);

static uint64_t take_alone(struct code_entry entry, struct file_part rest, uint64_t length,
                           struct listing *listing)
{
    entry.stored = (struct file_part){rest.fd, rest.offset, length};
    entry.expanded_bytes = length;
    entry.fatbin = fatbin_next_number(listing->entries);
    g_array_append_val(listing->entries, entry);
    return length;
}

static uint64_t take_fatbin(struct file_part rest, struct listing *listing)
{
    uint64_t length = fatbin_measure(rest);
    guint count_before = listing->entries->len;
    if (fatbin_list((struct file_part){rest.fd, rest.offset, length}, listing->entries,
                    listing->texts, NULL))
        return length;
    bool began_well = listing->entries->len > count_before;
    return began_well ? take_alone((struct code_entry){CODE_FOREIGN}, rest, length, listing) : 0;
}

/* A cubin ends with its tables of sections and segments. */
static uint64_t take_cubin(struct file_part rest, struct listing *listing)
{
    Elf64_Ehdr header;
    if (!file_part_read(rest, 0, &header, sizeof header, NULL) || header.e_machine != EM_CUDA ||
        header.e_shentsize != sizeof(Elf64_Shdr))
        return 0;
    /* Where there are too many sections for the header, the first has their number. */
    Elf64_Shdr first = {.sh_size = header.e_shnum};
    if (header.e_shnum == 0 && !file_part_read(rest, header.e_shoff, &first, sizeof first, NULL))
        return 0;
    uint64_t length = MAX(header.e_shoff + first.sh_size * sizeof first,
                          header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
    length = CLAMP(length, sizeof header, rest.length);
    return take_alone((struct code_entry){CODE_CUBIN}, rest, length, listing);
}

struct ptx_end_search {
    int depth;
    bool in_comment;
    char previous;
    uint64_t closed_at; /* the end of the last function, while nothing but comments has followed */
};

static bool starts_ptx(struct file_part rest, uint64_t offset)
{
    char word[sizeof PTX_MARK] = "";
    return file_part_read(rest, offset, word, strlen(PTX_MARK), NULL) &&
           g_str_equal(word, PTX_MARK);
}

/* Whether the character at `offset` is still part of the PTX. */
static bool continues_ptx(struct ptx_end_search *search, char c, struct file_part rest,
                          uint64_t offset)
{
    if (g_ascii_iscntrl(c) && !g_ascii_isspace(c))
        return false;
    search->in_comment = c != '\n' && (search->in_comment || (c == '/' && search->previous == '/'));
    search->previous = c;
    if (search->in_comment || g_ascii_isspace(c) || c == '/')
        return true;
    if (search->closed_at && (!strchr(".;*", c) || starts_ptx(rest, offset)))
        return false;
    search->depth += (c == '{') - (c == '}');
    search->closed_at = c == '}' && search->depth == 0 ? offset + 1 : 0;
    return true;
}

/* No NUL need end the text: other strings may follow its last function directly. */
static uint64_t measure_ptx(struct file_part rest)
{
    char block[TEXT_BLOCK_BYTES];
    struct ptx_end_search search = {0};
    uint64_t length = 0;
    for (; length < rest.length; length++) {
        size_t at = length % sizeof block;
        if ((at == 0 &&
             !file_part_read(rest, length, block, MIN(sizeof block, rest.length - length), NULL)) ||
            !continues_ptx(&search, block[at], rest, length))
            break;
    }
    return search.closed_at ? search.closed_at : length;
}

static uint64_t take_ptx(struct file_part rest, struct listing *listing)
{
    char buffer[PTX_HEAD_BYTES];
    struct span head = {buffer, buffer + MIN(sizeof buffer, rest.length)};
    struct code_entry entry = {CODE_PTX};
    if (!file_part_read(rest, 0, buffer, span_length(head), NULL) || !ptx_begins(head) ||
        !ptx_read_arch(head, entry.arch))
        return 0;
    return take_alone(entry, rest, measure_ptx(rest), listing);
}

/* The first has the fat binary's version and the length of its header, after the magic number. */
static const struct mark {
    const char *bytes;
    size_t length;
    code_taker *take;
} marks[] = {
    {FATBIN_MAGIC "\1\0\x10\0", 8, take_fatbin},
    {ELFMAG "\2\1\1", 7, take_cubin},
    {PTX_MARK, 9, take_ptx},
};

#define MARK_COUNT G_N_ELEMENTS(marks)

/* The block's length if the mark does not occur from that offset on. */
static size_t find_mark(struct span block, size_t from, const struct mark *mark)
{
    const char *found =
        from < span_length(block)
            ? memmem(block.at + from, span_length(block) - from, mark->bytes, mark->length)
            : NULL;
    return found ? (size_t)(found - block.at) : span_length(block);
}

/* `block` is the start of `rest`. Takes the code that begins in its first `stride` bytes, and
 * returns where to go on. */
static uint64_t search_block(struct span block, size_t stride, struct file_part rest,
                             struct listing *listing)
{
    size_t next[MARK_COUNT];
    for (size_t i = 0; i < MARK_COUNT; i++)
        next[i] = find_mark(block, 0, &marks[i]);
    uint64_t done = 0;
    while (done < stride) {
        size_t first = 0;
        for (size_t i = 0; i < MARK_COUNT; i++) {
            if (next[i] < done)
                next[i] = find_mark(block, done, &marks[i]);
            first = next[i] < next[first] ? i : first;
        }
        size_t at = next[first];
        if (at >= stride)
            return stride;
        uint64_t length = marks[first].take(
            (struct file_part){rest.fd, rest.offset + at, rest.length - at}, listing);
        done = at + MAX(length, 1);
    }
    return done;
}

bool embedded_list(struct file_part data, GArray *entries, GStringChunk *texts, GError **error)
{
    struct listing listing = {entries, texts};
    g_autofree char *buffer = g_malloc(MIN(data.length, BLOCK_BYTES + MARK_BYTES_MAX));
    while (data.length > 0) {
        size_t size = MIN(data.length, BLOCK_BYTES + MARK_BYTES_MAX);
        if (!file_part_read(data, 0, buffer, size, error))
            return false;
        uint64_t done = search_block((struct span){buffer, buffer + size}, MIN(size, BLOCK_BYTES),
                                     data, &listing);
        data.offset += done;
        data.length -= done;
        if (entries->len >= LIMIT_RECORDS)
            return fail(error, ERROR_TOO_LARGE, "it has over %d cubins", LIMIT_RECORDS);
    }
    return true;
}

bool embedded_has_trace(struct file_part file)
{
    g_autofree char *buffer = g_malloc(BLOCK_BYTES + MARK_BYTES_MAX);
    for (uint64_t at = 0; at < file.length; at += BLOCK_BYTES) {
        size_t size = MIN(file.length - at, BLOCK_BYTES + MARK_BYTES_MAX);
        if (file_part_read(file, at, buffer, size, NULL) &&
            find_mark((struct span){buffer, buffer + size}, 0, &marks[0]) < size)
            return true;
    }
    return false;
}
