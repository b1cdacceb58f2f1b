#include "lib/store/uploads.h"

#include "lib/kernel/gap.h"
#include "lib/store/sets.h"
#include "lib/store/source_versions.h"
#include "lib/store/sql.h"

#define CARRIED_NOTE "The build is partial: "

static char *encode_texts(const GPtrArray *texts)
{
    g_autoptr(json_t) array = texts_json(texts);
    return json_dumps(array, JSON_COMPACT);
}

static void decode_texts(const char *encoded, struct facts *facts, GPtrArray *texts)
{
    g_autoptr(json_t) array = json_loads(encoded, 0, NULL);
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            g_ptr_array_add(
                texts, (char *)facts_label(facts, json_string_value(json_array_get(array, i))));
}

static void decode_gaps(const char *encoded, struct facts *facts)
{
    g_autoptr(json_t) array = json_loads(encoded, 0, NULL);
    for (size_t i = 0; i < json_array_size(array); i++)
        facts_add_gap_json(facts, json_array_get(array, i));
}

void store_save_upload(struct session *session, int64_t build_id, const struct upload *upload,
                       const struct facts *facts)
{
    g_autofree char *notes = encode_texts(facts->notes);
    g_autofree char *unfinished = encode_texts(facts->incomplete);
    g_autoptr(json_t) gap_list = gaps_json(facts);
    g_autofree char *gaps = json_dumps(gap_list, JSON_COMPACT);
    sql_run(
        session,
        "REPLACE INTO upload (build_id, shard, digest, failed, partial, notes, unfinished, gaps)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        "itinnttt", build_id, upload->shard, upload->digest, (int32_t)upload->failed,
        (int32_t)upload->partial, notes, unfinished, gaps);
}

bool store_find_upload(struct session *session, int64_t build_id, struct upload *upload)
{
    g_auto(query_t) query = sql_query(
        session, "SELECT digest, failed, partial FROM upload WHERE build_id = ? AND shard = ?",
        "it", build_id, upload->shard);
    if (!sql_next(&query))
        return false;
    *upload =
        (struct upload){upload->shard, sql_int(&query, 0), sql_int(&query, 1), sql_int(&query, 2)};
    return true;
}

struct upload_totals store_total_uploads(struct session *session, int64_t build_id,
                                         const char *except_shard)
{
    g_auto(query_t) query = sql_query(session,
                                      "SELECT count(*), max(failed), max(partial) FROM upload"
                                      " WHERE build_id = ? AND shard IS NOT ?",
                                      "it", build_id, except_shard);
    if (!sql_next(&query))
        return (struct upload_totals){0};
    return (struct upload_totals){sql_int(&query, 0), sql_int(&query, 1), sql_int(&query, 2)};
}

GPtrArray *store_list_shards(struct session *session, int64_t build_id)
{
    return sql_texts(session,
                     "SELECT shard FROM upload WHERE build_id = ? AND shard <> '' ORDER BY shard",
                     "i", build_id);
}

void store_delete_uploads(struct session *session, int64_t build_id)
{
    sql_run(session, "DELETE FROM upload WHERE build_id = ?", "i", build_id);
}

void store_load_uploaded(struct session *session, const struct build *build, const char *shard,
                         struct facts *facts)
{
    struct facts *all = facts_new();
    facts_own(facts, all, (GDestroyNotify)facts_free);
    store_load_set(session, build->set_id, all);
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        for (size_t i = 0; i < facts_count(all, kind); i++) {
            const struct record *record = facts_at(all, kind, i);
            if (!record->carried &&
                (!shard || g_str_equal(record->shard ? record->shard : "", shard)))
                facts_add(facts, record);
        }
}

void store_load_circumstances(struct session *session, const struct build *build,
                              struct facts *facts)
{
    facts->toolkit = facts_label(facts, build->toolkit);
    facts->failed = build->status == BUILD_FAILED;
    g_auto(query_t) query = sql_query(
        session, "SELECT notes, unfinished, gaps FROM upload WHERE build_id = ? ORDER BY shard",
        "i", build->id);
    while (sql_next(&query)) {
        decode_texts(sql_text(&query, 0), facts, facts->notes);
        decode_texts(sql_text(&query, 1), facts, facts->incomplete);
        decode_gaps(sql_text(&query, 2), facts);
    }
    store_load_outdated(session, build, facts);
    store_note_carried(build, facts);
}

void store_note_carried(const struct build *build, struct facts *facts)
{
    /* Format 1 did store it. */
    for (size_t i = 0; i < facts->notes->len; i++)
        if (g_str_has_prefix(facts->notes->pdata[i], CARRIED_NOTE))
            return;
    if (build->carried_count)
        facts_note(facts,
                   CARRIED_NOTE "%" G_GINT64_FORMAT " of its %" G_GINT64_FORMAT
                                " records were carried forward from earlier builds.",
                   build->carried_count, build->kernel_count);
}
