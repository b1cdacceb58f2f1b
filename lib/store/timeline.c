#include "lib/store/timeline.h"

#include "lib/base/hash.h"
#include "lib/store/ids.h"
#include "lib/store/sql.h"

#include <stdlib.h>

#define STRING_BLOCK_BYTES (64 * 1024)
#define NONE (-1)

struct set_node {
    int64_t id;
    int64_t base_id;
    int64_t first_record_id;
    int last_turn; /* heads a list through `turns` */
};

/* From `position` on, a set's rows count (+1) or no longer count (-1). */
struct turn {
    int position;
    int sign;
    int earlier;
};

struct timeline_sets {
    GArray *nodes; /* in order of id, and so of first record */
    GArray *turns;
};

struct linked_moment {
    struct moment moment;
    int64_t previous_id;
    bool complete;
};

static void *find_by_id(GArray *array, int64_t id)
{
    return array->len
               ? bsearch(&id, array->data, array->len, g_array_get_element_size(array), ids_compare)
               : NULL;
}

static const char *keep(struct timeline *timeline, const struct query *query, int column)
{
    const char *text = sql_text(query, column);
    return text ? g_string_chunk_insert(timeline->strings, text) : NULL;
}

static void load_moments(struct session *session, struct timeline *timeline,
                         const struct build *head, int limit)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct linked_moment));
    g_auto(query_t) query =
        sql_query(session,
                  "SELECT b.id, set_id, time, sha, branch, subject, toolkit, commit_url,"
                  " previous_id, status = 'complete'"
                  " FROM build b CROSS JOIN git_commit c ON c.id = b.commit_id"
                  " WHERE b.project_id = ? AND variant = ? ORDER BY b.id",
                  "it", head->project_id, head->variant);
    while (sql_next(&query)) {
        struct linked_moment linked = {{sql_int(&query, 0), sql_int(&query, 1), sql_int(&query, 2),
                                        keep(timeline, &query, 3), keep(timeline, &query, 4),
                                        keep(timeline, &query, 5), keep(timeline, &query, 6),
                                        keep(timeline, &query, 7)},
                                       sql_int(&query, 8),
                                       sql_int(&query, 9)};
        g_array_append_val(all, linked);
    }

    g_auto(query_t) tagged = sql_query(session,
                                       "SELECT b.id, group_concat(name, char(10)) FROM tag"
                                       " CROSS JOIN build b USING (commit_id)"
                                       " WHERE tag.project_id = ? AND variant = ? GROUP BY b.id",
                                       "it", head->project_id, head->variant);
    while (sql_next(&tagged)) {
        struct linked_moment *linked = find_by_id(all, sql_int(&tagged, 0));
        if (linked)
            linked->moment.tags = keep(timeline, &tagged, 1);
    }

    g_autoptr(GArray) profiled = sql_ints(session, "SELECT DISTINCT build_id FROM profile", "");
    for (size_t i = 0; i < profiled->len; i++) {
        struct linked_moment *linked = find_by_id(all, ids_at(profiled, i));
        if (linked)
            linked->moment.has_profile = true;
    }

    int room = limit ? MIN(limit, (int)all->len) : (int)all->len;
    struct moment *moments = timeline->moments = g_new(struct moment, room + 1);
    int start = room;
    for (const struct linked_moment *at = find_by_id(all, head->id); at && start > 0;
         at = find_by_id(all, at->previous_id))
        if (at->complete)
            moments[--start] = at->moment;
    timeline->length = room - start;
    memmove(moments, moments + start, timeline->length * sizeof *moments);
}

static GArray *load_set_nodes(struct session *session, int64_t project_id)
{
    GArray *nodes = g_array_new(false, false, sizeof(struct set_node));
    g_auto(query_t) query =
        sql_query(session,
                  "SELECT id, base_id, first_record_id FROM record_set WHERE project_id = ?"
                  " AND last_record_id >= first_record_id ORDER BY id",
                  "i", project_id);
    while (sql_next(&query)) {
        struct set_node node = {sql_int(&query, 0), sql_int(&query, 1), sql_int(&query, 2), NONE};
        g_array_append_val(nodes, node);
    }
    return nodes;
}

/* Climbs from both sets to their common base. */
static void add_turns(struct timeline_sets *sets, int position, int64_t before_id, int64_t after_id)
{
    while (before_id != after_id) {
        int64_t *climber = after_id > before_id ? &after_id : &before_id;
        struct set_node *node = find_by_id(sets->nodes, *climber);
        if (!node) { /* it has no rows, and then no base */
            *climber = 0;
            continue;
        }
        struct turn turn = {position, climber == &after_id ? 1 : -1, node->last_turn};
        node->last_turn = (int)sets->turns->len;
        g_array_append_val(sets->turns, turn);
        *climber = node->base_id;
    }
}

struct timeline *store_load_timeline(struct session *session, const struct build *head, int limit)
{
    struct timeline *timeline = g_new0(struct timeline, 1);
    timeline->strings = g_string_chunk_new(STRING_BLOCK_BYTES);
    load_moments(session, timeline, head, limit);
    timeline->sets = g_new(struct timeline_sets, 1);
    timeline->sets->nodes = load_set_nodes(session, head->project_id);
    timeline->sets->turns = g_array_new(false, false, sizeof(struct turn));
    for (int position = 0; position < timeline->length; position++)
        add_turns(timeline->sets, position, position ? timeline->moments[position - 1].set_id : 0,
                  timeline->moments[position].set_id);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    if (!timeline)
        return;
    g_array_unref(timeline->sets->nodes);
    g_array_unref(timeline->sets->turns);
    g_free(timeline->sets);
    g_string_chunk_free(timeline->strings);
    g_free(timeline->moments);
    g_free(timeline);
}

int timeline_position(const struct timeline *timeline, int64_t build_id)
{
    int position = timeline->length - 1;
    while (position >= 0 && timeline->moments[position].build_id != build_id)
        position--;
    return position;
}

static const struct set_node *set_of_record(const GArray *nodes, int64_t record_id)
{
    size_t low = 0, high = nodes->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (g_array_index(nodes, struct set_node, middle).first_record_id <= record_id)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &g_array_index(nodes, struct set_node, low - 1) : NULL;
}

struct event {
    int64_t record_id;
    int position;
    int sign;
};

static int compare_events(const void *left, const void *right)
{
    int order = ids_compare(left, right);
    return order ? order
                 : ((const struct event *)left)->position - ((const struct event *)right)->position;
}

static GArray *load_events(struct session *session, const struct timeline_sets *sets,
                           int64_t symbol_id)
{
    GArray *events = g_array_new(false, false, sizeof(struct event));
    g_auto(query_t) query = sql_query(
        session, "SELECT id, replaces_id, kind IS NOT NULL FROM record WHERE symbol_id = ?", "i",
        symbol_id);
    while (sql_next(&query)) {
        const struct set_node *node = set_of_record(sets->nodes, sql_int(&query, 0));
        for (int at = node ? node->last_turn : NONE; at != NONE;) {
            const struct turn *turn = &g_array_index(sets->turns, struct turn, at);
            struct event added = {sql_int(&query, 0), turn->position, turn->sign};
            struct event removed = {sql_int(&query, 1), turn->position, -turn->sign};
            if (sql_int(&query, 2))
                g_array_append_val(events, added);
            if (removed.record_id)
                g_array_append_val(events, removed);
            at = turn->earlier;
        }
    }
    g_array_sort(events, compare_events);
    return events;
}

GArray *store_load_presences(struct session *session, const struct timeline *timeline,
                             int64_t symbol_id)
{
    g_autoptr(GArray) events = load_events(session, timeline->sets, symbol_id);
    GArray *presences = g_array_new(false, false, sizeof(struct presence));
    for (size_t i = 0; i < events->len;) {
        const struct event *event = &g_array_index(events, struct event, i);
        int net = 0;
        for (; i < events->len && !compare_events(event, &g_array_index(events, struct event, i));
             i++)
            net += g_array_index(events, struct event, i).sign;
        struct presence presence = {event->record_id, event->position, timeline->length - 1};
        if (net > 0)
            g_array_append_val(presences, presence);
        else if (net < 0 && presences->len)
            g_array_index(presences, struct presence, presences->len - 1).last =
                event->position - 1;
    }
    return presences;
}

GHashTable *store_family_symbols(struct session *session, int64_t project_id, const char *family)
{
    GHashTable *by_name = hash_table_of_text(g_free, (GDestroyNotify)g_array_unref);
    g_auto(query_t) query =
        sql_query(session, "SELECT short_name, id FROM symbol WHERE project_id = ? AND family = ?",
                  "it", project_id, family);
    while (sql_next(&query)) {
        GArray *ids = g_hash_table_lookup(by_name, sql_text(&query, 0));
        if (!ids)
            g_hash_table_insert(by_name, g_strdup(sql_text(&query, 0)), ids = ids_new());
        ids_add(ids, sql_int(&query, 1));
    }
    return by_name;
}

int64_t store_count_kernel_rows(struct session *session, int64_t symbol_id, const char *arch)
{
    return sql_run(session,
                   "SELECT count(*) FROM record r LEFT JOIN label ON label.id = arch_id"
                   " WHERE symbol_id = ? AND r.kind = 0 AND text IS ?",
                   "it", symbol_id, arch);
}
