/* What a store branch holds: a file for each operation that changed the history, in order, and a
 * database that saves replaying the older ones. docs/ci.md describes the layout. */
#pragma once
#include "cli/vcs/mirror.h"
#include "lib/api/api.h"

#define JOURNAL_MANIFEST "ptxtrack-store.json"

/* One call of an operation. */
struct journal_entry {
    const struct operation *operation;
    json_t *params;
    struct facts *facts; /* for an operation that takes them */
    json_t *result;      /* for any other: what it answered */
    bool is_of_format_2; /* an upload or a triage that release 0.2 wrote */
};

void journal_entry_clear(struct journal_entry *entry);
typedef struct journal_entry journal_entry_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(journal_entry_t, journal_entry_clear)

/* The entry as a file: a facts file if it has facts, else JSON. */
GBytes *journal_entry_encode(const struct journal_entry *entry, GError **error);
bool journal_entry_decode(GBytes *text, struct journal_entry *entry, GError **error);

/* Calls an operation on some database or server. */
typedef json_t *journal_target(void *data, const struct operation *operation, const json_t *params,
                               struct facts *facts, GError **error);
/* Does again what the entry did. */
bool journal_entry_replay(const struct journal_entry *entry, journal_target *target, void *data,
                          GError **error);

struct journal;

/* As of a commit; NULL gives an empty one. Refuses a branch that ptxtrack did not make. */
struct journal *journal_open(struct mirror *mirror, const char *commit, GError **error);
void journal_close(struct journal *journal);
typedef struct journal journal_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(journal_t, journal_close)

size_t journal_length(const struct journal *journal);
/* How many entries both start with. */
size_t journal_count_common(const struct journal *left, const struct journal *right);
/* How many entries of `earlier` are nowhere in the commit of `later`. */
size_t journal_count_lost(const struct journal *earlier, const struct journal *later);
/* Equal for two journals whose first `count` entries are. Free it. */
char *journal_digest(const struct journal *journal, size_t count);
/* Quickest in order. */
bool journal_read(struct journal *journal, size_t index, struct journal_entry *entry,
                  GError **error);

/* How many entries the checkpoint holds; 0 if there is none. */
size_t journal_checkpoint_length(const struct journal *journal);
GBytes *journal_read_checkpoint(struct journal *journal, GError **error);

/* Commits an entry to the mirror, unless it only repeats the last one. `text` is its
 * encoding, and `database` the closed database that has it applied. Open the journal again
 * afterwards. */
bool journal_append(struct journal *journal, const struct journal_entry *entry, GBytes *text,
                    const char *database, GError **error);
