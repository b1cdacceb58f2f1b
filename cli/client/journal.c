#include "cli/client/journal.h"

#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/input/facts/facts_delta.h"
#include "lib/input/facts/facts_file.h"
#include "lib/input/input.h"
#include "lib/input/text_reader.h"

#include <string.h>

/* Layout 2 added files in pieces. */
#define LAYOUT_VERSION 2
#define CHECKPOINT "checkpoint.db"
#define ENTRIES "journal/"
#define WHOLE ".facts.zst"
#define DELTA ".facts.delta"
#define PLAIN ".json"
#define ENTRIES_IN_FOLDER 100
#define SERIES_DIGITS 8
/* Reading an entry decodes at most this many files. */
#define CHAIN_LENGTH_MAX 50
/* A fresh clone replays at most this many entries, or about this many records. */
#define REPLAY_ENTRIES_MAX 32
#define REPLAY_RECORDS_MAX 160000

static const char readme[] =
    "# Kernel history\n\n"
    "ptxtrack writes this branch. It holds the resource usage of this project's CUDA kernels in\n"
    "each build, and no code: do not merge, edit or rebase it. To read it, run a command such as\n"
    "`ptxtrack builds --store-branch NAME`, with this branch's name, in a clone of the project.\n";

/* An upload is compressed against the one before it in its series: those of one operation, project,
 * variant and shard. */
struct entry_file {
    const char *hash;
    const char *path;
    char series[SERIES_DIGITS + 1];
    gssize base; /* the index of the entry that it is compressed against, or -1 */
    int chain_length;
    GBytes *text; /* kept for the one of each series that was read last */
};

struct journal {
    struct mirror *mirror;
    char *commit;
    GArray *listing; /* struct listed_file */
    GArray *files;
    const char *checkpoint_hash;
    size_t checkpoint_length;
};

void journal_entry_clear(struct journal_entry *entry)
{
    json_decref(entry->params);
    json_decref(entry->result);
    if (entry->facts)
        facts_free(entry->facts);
}

GBytes *journal_entry_encode(const struct journal_entry *entry, GError **error)
{
    g_autoptr(json_t) header = entry->facts ? json_copy(entry->facts->header) : json_object();
    json_put_text(header, "operation", entry->operation->name);
    json_object_set(header, "params", entry->params);
    if (!entry->facts) {
        json_object_set(header, "result", entry->result);
        char *text = json_dumps(header, JSON_INDENT(1) | JSON_OUTPUT_FLAGS);
        return g_bytes_new_with_free_func(text, strlen(text), free, text);
    }
    struct facts written = *entry->facts;
    written.header = header;
    return facts_file_bytes(&written, error);
}

static json_t *decode_facts(const char *bytes, size_t length, struct facts *facts, GError **error)
{
    g_autoptr(text_reader_t) reader = text_reader_new(facts);
    if (!text_reader_feed(reader, (struct span){bytes, bytes + length}, error) ||
        !text_reader_finish(reader, error))
        return NULL;
    input_finish(facts);
    json_t *header = json_copy(facts->header);
    json_object_del(facts->header, "operation");
    json_object_del(facts->header, "params");
    return header;
}

bool journal_entry_decode(GBytes *text, struct journal_entry *entry, GError **error)
{
    size_t length;
    const char *bytes = g_bytes_get_data(text, &length);
    entry->facts = length && *bytes != '{' ? facts_new() : NULL;
    g_autoptr(json_t) header = entry->facts ? decode_facts(bytes, length, entry->facts, error)
                                            : json_loadb(bytes, length, 0, NULL);
    if (entry->facts && !header)
        return false;
    entry->operation = api_find(json_get_text_or(header, "operation", ""));
    entry->params = json_incref(json_object_get(header, "params"));
    entry->result = json_incref(json_object_get(header, "result"));
    const json_t *regression = json_array_get(json_object_get(entry->result, "regressions"), 0);
    entry->is_of_format_2 =
        span_starts((struct span){bytes, bytes + length}, FACTS_FILE_MAGIC "2\n") ||
        (regression && !json_object_get(regression, "revision"));
    return (entry->operation && json_is_object(entry->params) &&
            (entry->operation->body == BODY_FACTS) == (entry->facts != NULL)) ||
           fail(error, ERROR_INVALID, "it is damaged, or was written by a newer ptxtrack");
}

bool journal_entry_replay(const struct journal_entry *entry, journal_target *target, void *data,
                          GError **error)
{
    if (api_find_parameter(entry->operation, "past_policy"))
        json_put_bool(entry->params, "past_policy", true);
    if (!g_str_equal(entry->operation->name, "prune")) {
        g_autoptr(json_t) result =
            target(data, entry->operation, entry->params, entry->facts, error);
        return result != NULL;
    }
    /* Replay the deletions themselves, since the age cutoff of `prune` moves. */
    const json_t *builds = json_object_get(entry->result, "builds");
    for (size_t i = 0; i < json_array_size(builds); i++) {
        const json_t *build = json_array_get(builds, i);
        g_autoptr(json_t) params = json_object();
        json_put_text(params, "project", json_get_text(entry->params, "project"));
        json_put_text(params, "commit", json_get_text(build, "commit"));
        json_put_text(params, "variant", json_get_text(build, "variant"));
        g_autoptr(json_t) result = target(data, api_find("delete_build"), params, NULL, error);
        if (!result)
            return false;
    }
    return true;
}

static struct entry_file *file_at(const struct journal *journal, size_t index)
{
    return &g_array_index(journal->files, struct entry_file, index);
}

static void clear_file(void *file)
{
    g_clear_pointer(&((struct entry_file *)file)->text, g_bytes_unref);
}

static gssize find_last(const struct journal *journal, const char *series)
{
    gssize index = (gssize)journal->files->len - 1;
    while (index >= 0 && strcmp(file_at(journal, index)->series, series) != 0)
        index--;
    return index;
}

/* An entry's path, up to the name of its series. */
static char *path_start(size_t index)
{
    return g_strdup_printf(ENTRIES "%05zu/%07zu-", index / ENTRIES_IN_FOLDER, index);
}

static bool add_file(struct journal *journal, const char *hash, const char *path, GError **error)
{
    g_autofree char *start = path_start(journal->files->len);
    if (!g_str_has_prefix(path, start))
        return fail(error, ERROR_INVALID, "%s* is missing; revert the commit that removed it",
                    start);
    struct entry_file file = {hash, path, .base = -1};
    g_strlcpy(file.series, path + strlen(start), sizeof file.series);
    if (g_str_has_suffix(path, DELTA))
        file.base = find_last(journal, file.series);
    file.chain_length = file.base < 0 ? 1 : file_at(journal, file.base)->chain_length + 1;
    g_array_append_val(journal->files, file);
    return true;
}

static bool read_manifest(struct journal *journal, const char *hash, GError **error)
{
    if (!hash)
        return fail(error, ERROR_CONFLICT,
                    "it holds something else, and is left alone. Name a branch that does not "
                    "exist yet, and the first upload creates it");
    g_autoptr(GBytes) text = mirror_read(journal->mirror, hash, error);
    if (!text)
        return false;
    g_autoptr(json_t) manifest =
        json_loadb(g_bytes_get_data(text, NULL), g_bytes_get_size(text), 0, NULL);
    size_t length = (size_t)json_get_int(manifest, "checkpoint", -1);
    json_int_t layout = json_get_int(manifest, "layout", 0);
    if (layout < 1 || layout > LAYOUT_VERSION || length > journal->files->len)
        return fail(error, ERROR_INVALID, JOURNAL_MANIFEST " is damaged, or from a newer ptxtrack");
    journal->checkpoint_length = journal->checkpoint_hash ? length : 0;
    return true;
}

static bool read_listing(struct journal *journal, GError **error)
{
    const char *manifest_hash = NULL;
    for (size_t i = 0; i < journal->listing->len; i++) {
        const struct listed_file *file = &g_array_index(journal->listing, struct listed_file, i);
        const char *path = file->path;
        if (g_str_equal(path, JOURNAL_MANIFEST))
            manifest_hash = file->id;
        else if (g_str_equal(path, CHECKPOINT))
            journal->checkpoint_hash = file->id;
        else if (g_str_has_prefix(path, ENTRIES) && !add_file(journal, file->id, path, error))
            return false;
    }
    return !journal->commit || read_manifest(journal, manifest_hash, error);
}

struct journal *journal_open(struct mirror *mirror, const char *commit, GError **error)
{
    g_autoptr(journal_t) journal = g_new0(struct journal, 1);
    journal->mirror = mirror;
    journal->files = g_array_new(false, false, sizeof(struct entry_file));
    g_array_set_clear_func(journal->files, clear_file);
    journal->commit = g_strdup(commit);
    journal->listing = mirror_list(mirror, commit, error);
    if (journal->listing && read_listing(journal, error))
        return g_steal_pointer(&journal);
    g_prefix_error(error, "%s: ", mirror_label(mirror));
    return NULL;
}

void journal_close(struct journal *journal)
{
    if (!journal)
        return;
    g_array_unref(journal->files);
    g_clear_pointer(&journal->listing, g_array_unref);
    g_free(journal->commit);
    g_free(journal);
}

size_t journal_length(const struct journal *journal)
{
    return journal->files->len;
}

size_t journal_count_common(const struct journal *left, const struct journal *right)
{
    size_t count = 0;
    while (count < MIN(left->files->len, right->files->len) &&
           g_str_equal(file_at(left, count)->hash, file_at(right, count)->hash))
        count++;
    return count;
}

size_t journal_count_lost(const struct journal *earlier, const struct journal *later)
{
    /* Any path counts, as restoring a branch sets aside the entries that it has repeated. */
    g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < later->listing->len; i++)
        g_hash_table_add(present, g_array_index(later->listing, struct listed_file, i).id);
    size_t lost = 0;
    for (size_t i = 0; i < earlier->files->len; i++)
        lost += !g_hash_table_contains(present, file_at(earlier, i)->hash);
    return lost;
}

char *journal_digest(const struct journal *journal, size_t count)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++)
        digest = digest_text(file_at(journal, i)->hash, digest);
    return g_strdup_printf("%016" G_GINT64_MODIFIER "x", digest);
}

/* The result belongs to the journal, until the next entry of its series is read. */
static GBytes *read_text(struct journal *journal, size_t index, GError **error)
{
    struct entry_file *file = file_at(journal, index);
    if (file->text)
        return file->text;
    if (file->chain_length > CHAIN_LENGTH_MAX)
        return fail_null(error, ERROR_INVALID, "it rests on too many earlier files");
    GBytes *base = file->base < 0 ? NULL : read_text(journal, file->base, error);
    g_autoptr(GBytes) stored =
        base || file->base < 0 ? mirror_read(journal->mirror, file->hash, error) : NULL;
    if (!stored)
        return NULL;
    file->text = g_str_has_suffix(file->path, PLAIN) ? g_steal_pointer(&stored)
                                                     : facts_delta_decode(stored, base, error);
    for (size_t i = 0; i < index; i++)
        if (file_at(journal, i)->text && g_str_equal(file_at(journal, i)->series, file->series))
            clear_file(file_at(journal, i));
    return file->text;
}

bool journal_read(struct journal *journal, size_t index, struct journal_entry *entry,
                  GError **error)
{
    GBytes *text = read_text(journal, index, error);
    if (text && journal_entry_decode(text, entry, error))
        return true;
    g_prefix_error(error, "%s in %s: ", file_at(journal, index)->path,
                   mirror_label(journal->mirror));
    return false;
}

size_t journal_checkpoint_length(const struct journal *journal)
{
    return journal->checkpoint_length;
}

GBytes *journal_read_checkpoint(struct journal *journal, GError **error)
{
    return mirror_read(journal->mirror, journal->checkpoint_hash, error);
}

/* Only an upload is sure to do the same at any later time, so a checkpoint follows all else. */
static bool wants_checkpoint(const struct journal *journal, const struct journal_entry *entry)
{
    size_t to_replay = journal->files->len + 1 - journal->checkpoint_length;
    return !entry->facts || !g_str_equal(entry->operation->name, "ingest") ||
           to_replay > REPLAY_ENTRIES_MAX ||
           to_replay * facts_count(entry->facts, RECORD_KERNEL) > REPLAY_RECORDS_MAX;
}

static char *series_of(const struct journal_entry *entry)
{
    static const char *const keys[] = {"project", "variant", "shard"};
    uint64_t digest = digest_text(entry->operation->name, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        digest = digest_text(json_get_text(entry->params, keys[i]), digest);
    return g_strdup_printf("%0*x", SERIES_DIGITS, (unsigned)digest);
}

static bool commit_entry(const struct journal *journal, const struct journal_entry *entry,
                         struct mirror_file file, const char *database, GError **error)
{
    bool with_checkpoint = wants_checkpoint(journal, entry);
    g_autoptr(GMappedFile) mapped =
        with_checkpoint ? g_mapped_file_new(database, false, error) : NULL;
    if (with_checkpoint && !mapped)
        return false;
    g_autoptr(GBytes) checkpoint = mapped ? g_mapped_file_get_bytes(mapped) : NULL;
    char *fields = g_strdup_printf("{\"layout\": %d, \"checkpoint\": %zu}\n", LAYOUT_VERSION,
                                   mapped ? journal->files->len + 1 : journal->checkpoint_length);
    g_autoptr(GBytes) manifest = g_bytes_new_take(fields, strlen(fields));
    g_autoptr(GBytes) explanation = g_bytes_new_static(readme, strlen(readme));
    const struct mirror_file files[] = {file,
                                        {JOURNAL_MANIFEST, manifest},
                                        {"README.md", explanation},
                                        {mapped ? CHECKPOINT : NULL, checkpoint},
                                        {0}};
    g_autofree char *message =
        g_strdup_printf("ptxtrack %s %.12s\n\n[skip ci]\n", entry->operation->name,
                        json_get_text_or(entry->params, "commit", ""));
    return mirror_commit(journal->mirror, files, message, error);
}

bool journal_append(struct journal *journal, const struct journal_entry *entry, GBytes *text,
                    const char *database, GError **error)
{
    g_autofree char *series = series_of(entry);
    gssize last = entry->facts ? find_last(journal, series) : -1;
    GBytes *base = last < 0 ? NULL : read_text(journal, last, error);
    if (last >= 0 && !base)
        return false;
    if (base && last + 1 == (gssize)journal->files->len && g_bytes_equal(base, text))
        return true;
    if (base && file_at(journal, last)->chain_length == CHAIN_LENGTH_MAX)
        base = NULL;
    g_autoptr(GBytes) stored =
        entry->facts ? facts_delta_encode(text, base, error) : g_bytes_ref(text);
    g_autofree char *start = path_start(journal->files->len);
    g_autofree char *path = g_strconcat(start, series,
                                        !entry->facts ? PLAIN
                                        : base        ? DELTA
                                                      : WHOLE,
                                        NULL);
    return stored &&
           commit_entry(journal, entry, (struct mirror_file){path, stored}, database, error);
}
