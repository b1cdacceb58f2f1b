/* Everything known of one build, or of part of one. Owns the memory its records point to. */
#pragma once
#include "lib/base/json.h"
#include "lib/kernel/metric.h"

enum gap_kind {
    GAP_UNREAD,      /* device code that could not be read, and so is not judged */
    GAP_OUT_OF_DATE, /* a file older than what it is made from: the build is unfinished */
    GAP_LEFT_OVER,   /* a file of some earlier build, which was left out */
    GAP_KIND_COUNT,
};

/* All but `file` and `reason` may be NULL or UNKNOWN. */
struct gap {
    enum gap_kind kind;
    const char *file;   /* as the user would name it: "build/k.o" */
    const char *reason; /* follows the file's name in a sentence: "holds only LTO IR" */
    const char *source; /* of its kernels, as their records would have it */
    const char *arch;
    const char *symbol; /* where it is about one kernel */
    int32_t kernel_count;
};

struct facts {
    GArray *records[RECORD_KIND_COUNT]; /* struct record, in order of first mention */
    GPtrArray *incomplete;              /* symbols announced but never given numbers */
    GPtrArray *notes;                   /* sentences on what is doubtful, each with its remedy */
    GArray *gaps;                       /* struct gap */
    GHashTable *outdated_sources; /* files that changed since their carried records were seen */
    const char *toolkit;          /* "13.0.88", or NULL */
    bool failed;                  /* the build did not finish */
    json_t *header;               /* an object: what a facts file says besides records */

    GStringChunk *strings;
    GPtrArray *cleanups;
};

struct facts *facts_new(void);
void facts_free(struct facts *facts);
typedef struct facts facts_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(facts_t, facts_free)

/* Copies that live as long as `facts`. A negative length means up to the NUL; NULL stays NULL. */
const char *facts_text(struct facts *facts, const char *text, gssize length);
/* For short texts that recur, such as an architecture: one copy each. */
const char *facts_label(struct facts *facts, const char *text);
struct record_detail *facts_detail(struct facts *facts, const struct record_detail *detail);
struct source_lines *source_lines_copy(struct facts *facts, const struct source_lines *lines);
/* Has `destroy(pointer)` called when `facts` is freed. */
void facts_own(struct facts *facts, void *pointer, GDestroyNotify destroy);

/* Appends a record whose pointers already live long enough. The result is valid until the next
 * record of that kind is added. */
struct record *facts_add(struct facts *facts, const struct record *record);
/* Appends a record from elsewhere, copying what it points to, except its name. */
struct record *facts_add_copy(struct facts *facts, const struct record *record);
/* Adds a note unless the same one is there. */
void facts_note(struct facts *facts, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline size_t facts_count(const struct facts *facts, enum record_kind kind)
{
    return facts->records[kind]->len;
}

static inline struct record *facts_at(const struct facts *facts, enum record_kind kind,
                                      size_t index)
{
    return &g_array_index(facts->records[kind], struct record, index);
}

/* The addresses of all records of a kind. */
GPtrArray *facts_list(const struct facts *facts, enum record_kind kind);
size_t facts_count_ambiguous(const struct facts *facts);
/* Whether a record of `facts` was carried from before its file changed. */
bool facts_is_outdated(const struct facts *facts, const struct record *record);

/* Keeps one of each function, module and diagnostic: ptxas repeats them for every caller or
 * target. Equal kernels stay, as they may be static kernels of different files. So do diagnostics
 * that name no kernel, as each is about another. */
void facts_drop_repeats(struct facts *facts);
