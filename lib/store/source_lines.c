#include "lib/store/source_lines.h"

#include "lib/base/hash.h"
#include "lib/base/span.h"
#include "lib/kernel/source_lines.h"
#include "lib/store/sql.h"

#define KEY_BYTES 8

/* Eight printable characters that stand for a record within its build. */
static gsize record_key(const struct record *record)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint64_t digest = digest_text(record->source, digest_text(record_configuration(record), 0));
    digest = digest_text(record->symbol, digest_text(record->arch, digest));
    /* Keyed on the spills' size, so that stale lines never match. */
    digest = digest_bytes(&(gint32){GINT32_TO_LE(record_spills(record))}, sizeof(gint32), digest);
    gsize key = 0;
    for (int i = 0; i < KEY_BYTES; i++, digest >>= 6)
        key = key << 8 | (gsize)digits[digest & 63];
    return key;
}

/* From keys to places as source_lines_append writes them. */
struct places {
    GHashTable *by_key;
    GStringChunk *texts;
};

static struct places places_new(void)
{
    return (struct places){g_hash_table_new(NULL, NULL), g_string_chunk_new(4096)};
}

static void places_clear(struct places *places)
{
    g_hash_table_unref(places->by_key);
    g_string_chunk_free(places->texts);
}

typedef struct places places_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(places_t, places_clear)

static const char *places_find(const struct places *places, const struct record *record)
{
    return g_hash_table_lookup(places->by_key, GSIZE_TO_POINTER(record_key(record)));
}

static struct places load_places(struct session *session, int64_t build_id)
{
    struct places places = places_new();
    g_auto(query_t) query = sql_query(session,
                                      "SELECT text FROM build_lines, json_each(group_ids) member"
                                      " JOIN line_group ON line_group.id = member.value"
                                      " WHERE build_id = ?",
                                      "i", build_id);
    while (sql_next(&query)) {
        for (struct span rows = span_of(sql_text(&query, 0)); !span_empty(rows);) {
            struct span row = span_take_field(&rows, '\n');
            struct span keys = span_take_field(&row, ' ');
            char *text = g_string_chunk_insert_len(places.texts, row.at, (gssize)span_length(row));
            for (; span_length(keys) >= KEY_BYTES; keys.at += KEY_BYTES) {
                guint64 key;
                memcpy(&key, keys.at, KEY_BYTES);
                g_hash_table_insert(places.by_key, GSIZE_TO_POINTER(GUINT64_FROM_BE(key)), text);
            }
        }
    }
    return places;
}

struct entry {
    gsize key;
    const char *text;
};

static int compare_entries(const void *left_entry, const void *right_entry)
{
    const struct entry *left = left_entry, *right = right_entry;
    int order = strcmp(left->text, right->text);
    return order ? order : (left->key > right->key) - (left->key < right->key);
}

static int64_t intern_group(struct session *session, int64_t project_id, const GString *text)
{
    int64_t digest = (int64_t)digest_bytes(text->str, text->len, 0);
    int64_t id = sql_run(
        session, "SELECT id FROM line_group WHERE project_id = ? AND digest = ? AND text = ?",
        "iit", project_id, digest, text->str);
    return id ? id
              : sql_run(session,
                        "INSERT INTO line_group (project_id, digest, text) VALUES (?, ?, ?)"
                        " RETURNING id",
                        "iit", project_id, digest, text->str);
}

static void write_places(struct session *session, const struct build *build,
                         const struct places *places)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));
    GHashTableIter each;
    g_hash_table_iter_init(&each, places->by_key);
    for (void *key, *text; g_hash_table_iter_next(&each, &key, &text);)
        g_array_append_vals(entries, &(struct entry){GPOINTER_TO_SIZE(key), text}, 1);
    g_array_sort(entries, compare_entries);

    g_autoptr(GString) group = g_string_new(NULL);
    g_autoptr(GString) ids = g_string_new(NULL);
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        const char *next = i + 1 < entries->len ? entry[1].text : "";
        guint64 key = GUINT64_TO_BE(entry->key);
        g_string_append_len(group, (const char *)&key, KEY_BYTES);
        if (!g_str_equal(entry->text, next))
            g_string_append_printf(group, " %s\n", entry->text);
        bool file_ends = strncmp(entry->text, next, strcspn(entry->text, ":") + 1) != 0;
        if (file_ends) {
            g_string_append_printf(ids, "%c%" G_GINT64_FORMAT, ids->len ? ',' : '[',
                                   intern_group(session, build->project_id, group));
            g_string_truncate(group, 0);
        }
    }
    if (entries->len > 0)
        sql_run(session, "REPLACE INTO build_lines (build_id, group_ids) VALUES (?, ?)", "it",
                build->id, g_string_append_c(ids, ']')->str);
}

void store_save_lines(struct session *session, const struct build *build, int64_t carried_from_id,
                      const struct facts *facts)
{
    g_auto(places_t) places = load_places(session, build->id);
    g_auto(places_t) earlier = load_places(session, build->carried_count ? carried_from_id : 0);
    bool can_carry = g_hash_table_size(earlier.by_key) > 0;
    g_autoptr(GString) fresh = g_string_new(NULL);
    for (int kind = RECORD_KERNEL; kind <= RECORD_FUNCTION; kind++) {
        for (size_t i = 0; i < facts_count(facts, kind); i++) {
            const struct record *record = facts_at(facts, kind, i);
            const char *text = record->carried && can_carry ? places_find(&earlier, record) : NULL;
            if (record->lines) {
                source_lines_append(g_string_truncate(fresh, 0), record->lines);
                text = g_string_chunk_insert_const(places.texts, fresh->str);
            }
            if (text)
                g_hash_table_insert(places.by_key, GSIZE_TO_POINTER(record_key(record)),
                                    (char *)text);
        }
    }
    write_places(session, build, &places);
}

void store_attach_lines(struct session *session, const struct build *build, struct facts *facts)
{
    if (facts_count(facts, RECORD_KERNEL) + facts_count(facts, RECORD_FUNCTION) == 0)
        return;
    g_auto(places_t) places = load_places(session, build->id);
    if (g_hash_table_size(places.by_key) == 0)
        return;
    g_autoptr(GHashTable) parsed = g_hash_table_new(NULL, NULL);
    for (int kind = RECORD_KERNEL; kind <= RECORD_FUNCTION; kind++) {
        for (size_t i = 0; i < facts_count(facts, kind); i++) {
            struct record *record = facts_at(facts, kind, i);
            const char *text = places_find(&places, record);
            struct source_lines *lines = g_hash_table_lookup(parsed, text);
            if (text && !lines && (lines = source_lines_parse(facts, text))) {
                lines->commit_url = facts_label(facts, build->commit_url);
                g_hash_table_insert(parsed, (char *)text, lines);
            }
            record->lines = lines;
        }
    }
}

void store_delete_unused_lines(struct session *session, int64_t project_id)
{
    sql_run(session,
            "DELETE FROM line_group WHERE project_id = ?1 AND id NOT IN ("
            " SELECT member.value FROM build JOIN build_lines ON build_id = build.id,"
            " json_each(group_ids) member WHERE project_id = ?1)",
            "i", project_id);
}
