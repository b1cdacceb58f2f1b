/* Writes a set as its difference from a base. */
#include "lib/base/hash.h"
#include "lib/store/ids.h"
#include "lib/store/rows.h"
#include "lib/store/sets.h"
#include "lib/store/sql.h"
#include "lib/store/symbols.h"

/* Replay costs are counted in rows. A checkpoint is due when replaying costs half of what loading
 * the members does, which makes checkpoints about a fifteenth of the database. */
#define REPLAY_COST_PER_SET 8
#define REPLAY_COST_ALWAYS_FINE 256

/* The base's members by fingerprint: open addressing, with equal ones chained. */
struct member_index {
    const uint64_t *fingerprints;
    struct slot {
        uint32_t any;     /* a member with this fingerprint, plus 1; 0 for an empty slot */
        uint32_t untaken; /* the head of the chain of those not yet matched, plus 1 */
    } * slots;
    uint32_t *next;
    size_t mask;
    uint64_t multiplier; /* secret, so that an upload cannot aim at one slot */
};

static struct slot *find_slot(const struct member_index *index, uint64_t fingerprint)
{
    size_t at = (fingerprint * index->multiplier >> 32) & index->mask;
    while (index->slots[at].any && index->fingerprints[index->slots[at].any - 1] != fingerprint)
        at = (at + 1) & index->mask;
    return &index->slots[at];
}

/* Sorts the records into those the base has (`kept[i]` for its i-th member) and the rest. */
static GPtrArray *find_new_records(struct session *session, const GArray *members,
                                   const struct facts *facts, bool *kept)
{
    size_t size = (size_t)2 << g_bit_storage(members->len);
    g_autofree uint64_t *fingerprints = store_load_fingerprints(session, members);
    g_autofree struct slot *slots = g_new0(struct slot, size);
    g_autofree uint32_t *next = g_new(uint32_t, members->len + 1);
    struct member_index index = {fingerprints, slots, next, size - 1, hash_text("", 0) | 1};
    for (uint32_t i = 0; i < members->len; i++) {
        struct slot *slot = find_slot(&index, fingerprints[i]);
        next[i] = slot->untaken;
        slot->any = slot->untaken = i + 1;
    }

    GPtrArray *fresh = g_ptr_array_new();
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        for (size_t i = 0; i < facts_count(facts, kind); i++) {
            struct record *record = facts_at(facts, kind, i);
            struct slot *slot = find_slot(&index, record_fingerprint(record));
            if (slot->untaken) {
                kept[slot->untaken - 1] = true;
                slot->untaken = next[slot->untaken - 1];
            } else {
                g_ptr_array_add(fresh, record);
            }
        }
    return fresh;
}

struct writer {
    struct session *session;
    int64_t project_id;
    int64_t next_id;
    GHashTable *symbol_ids;
    GHashTable
        *gone;       /* symbol id to a GArray of the base's records that are not kept, last first */
    GArray *members; /* of the new set */
    GHashTable *label_ids[3];
};

static int64_t label_id(struct writer *writer, int kind, const char *text)
{
    static const char *const kinds[] = {"arch", "source", "shard"};
    int64_t id =
        text ? (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(writer->label_ids[kind], text)) : 0;
    if (text && !id) {
        id = store_intern_label(writer->session, writer->project_id, kinds[kind], text);
        g_hash_table_insert(writer->label_ids[kind], (char *)text, ID_KEY(id));
    }
    return id;
}

static void note_gone(struct writer *writer, int64_t record_id)
{
    void *key = ID_KEY(store_record_symbol_id(writer->session, record_id));
    GArray *ids = g_hash_table_lookup(writer->gone, key);
    if (!ids)
        g_hash_table_insert(writer->gone, key, ids = ids_new());
    ids_add(ids, record_id);
}

/* A row replaces one of the same symbol, so a symbol's rows tell its whole history. Which one does
 * not matter, but the first is the likeliest to have figures to share: both come in one order. */
static void write_record(struct writer *writer, const struct record *record)
{
    void *symbol_key =
        record->symbol ? g_hash_table_lookup(writer->symbol_ids, record->symbol) : NULL;
    struct row row = {.id = writer->next_id++,
                      .symbol_id = (int64_t)GPOINTER_TO_SIZE(symbol_key),
                      .arch_id = label_id(writer, 0, record->arch),
                      .source_id = label_id(writer, 1, record->source),
                      .shard_id = label_id(writer, 2, record->shard),
                      .record = record};
    GArray *gone = g_hash_table_lookup(writer->gone, symbol_key);
    if (gone && gone->len) {
        row.replaces_id = ids_at(gone, gone->len - 1);
        g_array_set_size(gone, gone->len - 1);
    }
    store_insert_row(writer->session, &row);
    ids_add(writer->members, row.id);
}

static void write_removals(void *symbol_key, void *gone, void *data)
{
    struct writer *writer = data;
    for (size_t i = 0; i < ((GArray *)gone)->len; i++)
        store_insert_row(writer->session,
                         &(struct row){.id = writer->next_id++,
                                       .replaces_id = ids_at(gone, i),
                                       .symbol_id = (int64_t)GPOINTER_TO_SIZE(symbol_key)});
}

static void write_checkpoint(struct session *session, int64_t set_id, const GArray *members)
{
    g_autoptr(GString) text = g_string_new("[");
    for (size_t i = 0; i < members->len; i++) {
        char number[24];
        g_snprintf(number, sizeof number, "%s%" G_GINT64_FORMAT, i ? "," : "",
                   ids_at(members, i) - (i ? ids_at(members, i - 1) : 0));
        g_string_append(text, number);
    }
    g_string_append_c(text, ']');
    sql_run(session, "INSERT INTO checkpoint VALUES (?, ?)", "it", set_id, text->str);
}

static int64_t write_set(struct writer *writer, int64_t base_id, const GPtrArray *fresh)
{
    struct session *session = writer->session;
    int64_t first_id = writer->next_id = sql_run(session, "SELECT max(id) FROM record", "") + 1;
    for (size_t i = 0; i < G_N_ELEMENTS(writer->label_ids); i++)
        writer->label_ids[i] = hash_table_of_text(NULL, NULL);
    for (size_t i = 0; i < fresh->len; i++)
        write_record(writer, fresh->pdata[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(writer->label_ids); i++)
        g_hash_table_unref(writer->label_ids[i]);
    g_hash_table_foreach(writer->gone, write_removals, writer);

    int64_t cost =
        sql_run(session, "SELECT replay_cost FROM record_set WHERE id = ?", "i", base_id) +
        writer->next_id - first_id + REPLAY_COST_PER_SET;
    bool checkpoint = cost > writer->members->len / 2 + REPLAY_COST_ALWAYS_FINE;
    int64_t set_id = sql_run(session,
                             "INSERT INTO record_set (project_id, base_id, first_record_id,"
                             " last_record_id, replay_cost) VALUES (?, ?, ?, ?, ?) RETURNING id",
                             "iriii", writer->project_id, base_id, first_id, writer->next_id - 1,
                             checkpoint ? 0 : cost);
    if (checkpoint)
        write_checkpoint(session, set_id, writer->members);
    return set_id;
}

int64_t store_write_set(struct session *session, int64_t project_id, int64_t base_id,
                        const struct facts *facts, GError **error)
{
    g_autoptr(GArray) base = store_set_members(session, base_id);
    g_autofree bool *kept = g_new0(bool, base->len + 1);
    g_autoptr(GPtrArray) fresh = find_new_records(session, base, facts, kept);
    g_autoptr(GHashTable) symbol_ids = store_intern_symbols(session, project_id, fresh, error);
    if (!symbol_ids)
        return 0;

    g_autoptr(GArray) members = ids_new();
    g_autoptr(GHashTable) gone =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    struct writer writer = {.session = session,
                            .project_id = project_id,
                            .symbol_ids = symbol_ids,
                            .gone = gone,
                            .members = members};
    for (size_t i = 0; i < base->len; i++)
        if (kept[i])
            ids_add(members, ids_at(base, i));
    for (size_t i = base->len; i-- > 0;)
        if (!kept[i])
            note_gone(&writer, ids_at(base, i));
    bool same = base_id && !fresh->len && members->len == base->len;
    int64_t set_id = same ? base_id : write_set(&writer, base_id, fresh);
    return session_check(session, error) ? set_id : 0;
}
