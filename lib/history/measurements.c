#include "lib/history/measurements.h"

#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/input/profile/profile_file.h"
#include "lib/profile/measurement.h"
#include "lib/store/ids.h"
#include "lib/store/index_steps.h"
#include "lib/store/profiles.h"
#include "lib/store/sets.h"

/* How far from its own build a new measurement is looked for in the regression indexes. */
#define BUILDS_REWOUND_MAX 1000

static GPtrArray *list_changed(const struct profile *profile)
{
    GPtrArray *changed = g_ptr_array_new();
    for (guint m = 0; m < profile->measurements->len; m++) {
        GArray *timings = ((struct measurement *)profile->measurements->pdata[m])->timings;
        for (guint i = 0; i < timings->len; i++)
            if (!timing_is_control(&g_array_index(timings, struct timing, i)))
                g_ptr_array_add(changed, &g_array_index(timings, struct timing, i));
    }
    return changed;
}

bool measurements_require_code(const struct profile *profile, const struct build *build,
                               GError **error)
{
    return !profile_measurement(profile) || !profile->other_code_ns || profile->has_timed_change ||
           fail(error, ERROR_UNUSABLE,
                "the new command ran other code than the build of %.12s has. Check the order of "
                "the commands, and --commit",
                build->commit);
}

/* Only a measurement of the same workload and code, on the same GPU, replaces another. A workload
 * is known by its kernels and shapes: a timed loop varies the counts. */
char *measurements_row_name(const struct profile *profile, const char *shard)
{
    uint64_t digest = digest_text(profile->gpu, digest_text(shard, 0));
    for (guint i = 0; i < profile->observations->len; i++) {
        const struct observation *seen = profile->observations->pdata[i];
        int64_t shape[] = {seen->launch.grid_blocks, seen->launch.block_size,
                           (int64_t)seen->fingerprint};
        digest += digest_bytes(shape, sizeof shape, digest_text(seen->name, 0));
    }
    g_autoptr(GPtrArray) changed = list_changed(profile);
    for (guint i = 0; i < changed->len; i++)
        digest += ((const struct timing *)changed->pdata[i])->before_code.fingerprint;
    return g_strdup_printf("measurement %016" G_GINT64_MODIFIER "x", digest);
}

static void *code_key(const struct facts *facts, size_t index)
{
    return ID_KEY(timed_code_of(facts_at(facts, RECORD_KERNEL, index)).fingerprint);
}

/* Empties `timed` of the code that each build brought, on the way back. */
static void rewind_to_origins(struct session *session, const struct build *build, GHashTable *timed)
{
    g_autoptr(build_t) later = store_load_build(session, build->id);
    for (int steps = 0;
         later && later->code_count && g_hash_table_size(timed) && steps < BUILDS_REWOUND_MAX;
         steps++) {
        g_autoptr(build_t) earlier = store_load_build(session, later->previous_id);
        g_autoptr(facts_t) removed = facts_new();
        g_autoptr(facts_t) added = facts_new();
        if (earlier)
            store_load_difference(session, earlier->set_id, later->set_id, removed, added);
        bool is_origin = false;
        for (size_t i = 0; i < facts_count(added, RECORD_KERNEL); i++)
            is_origin |= g_hash_table_remove(timed, code_key(added, i));
        if (is_origin)
            store_rewind_indexes(session, later->id);
        g_free(later);
        later = g_steal_pointer(&earlier);
    }
}

void measurements_publish(struct session *session, const struct build *build, const char *row,
                          const struct profile *profile)
{
    g_autoptr(GPtrArray) changed = list_changed(profile);
    g_autoptr(GHashTable) timed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < changed->len; i++) {
        uint64_t fingerprint = ((const struct timing *)changed->pdata[i])->after_code.fingerprint;
        if (fingerprint && g_hash_table_add(timed, ID_KEY(fingerprint)))
            store_add_timed_change(session, build->id, row, fingerprint);
    }
    if (!g_hash_table_size(timed))
        return;
    rewind_to_origins(session, build, timed);
    /* Its merge may be stored already. */
    g_autoptr(GArray) later = store_builds_stored_after(session, build, BUILDS_REWOUND_MAX);
    for (guint i = 0; i < later->len; i++)
        store_rewind_indexes(session, ids_at(later, i));
}

const struct profile *measurements_of_change(struct session *session, const struct build *build,
                                             struct facts *before, const struct facts *after)
{
    if (!store_has_timed_changes(session))
        return NULL;
    g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
    g_hash_table_add(passed, NULL);
    for (size_t i = 0; i < facts_count(before, RECORD_KERNEL); i++)
        g_hash_table_add(passed, code_key(before, i));
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    struct profile *profile = profile_new();
    facts_own(before, profile, (GDestroyNotify)profile_free);
    for (size_t i = 0; i < facts_count(after, RECORD_KERNEL); i++) {
        if (!g_hash_table_add(passed, code_key(after, i)))
            continue;
        g_autoptr(GArray) ids =
            store_profiles_timing(session, build, GPOINTER_TO_SIZE(code_key(after, i)));
        for (guint k = 0; k < ids->len; k++)
            if (g_hash_table_add(rows, ID_KEY(ids_at(ids, k)))) {
                g_autofree char *text = store_load_profile_row(session, ids_at(ids, k));
                profile_add_text(profile, text ? text : "", "a stored measurement", NULL);
            }
    }
    return profile_measurement(profile) ? profile : NULL;
}
