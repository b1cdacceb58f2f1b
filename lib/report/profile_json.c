#include "lib/report/profile_json.h"

#include "lib/base/hash.h"
#include "lib/input/profile/profile_file.h"
#include "lib/report/build_json.h"

static json_t *share_json(const struct profile *profile, int64_t nanoseconds)
{
    return json_real((double)nanoseconds / (double)MAX(profile->total_ns, 1));
}

json_t *profile_use_json(const struct profile *profile)
{
    if (!profile)
        return json_null();
    json_t *use = json_object();
    json_put_text(use, "commit", profile->commit);
    json_put(use, "time", profile->stored_at ? time_json(profile->stored_at) : json_null());
    json_put_int(use, "builds_behind", profile->builds_behind);
    json_put_text(use, "gpu", profile->gpu);
    json_put_text(use, "tool", profile->tool);
    json_put_int(use, "total_ns", profile->total_ns);
    json_put(use, "matched_share", share_json(profile, profile->matched_ns));
    json_put(use, "ambiguous_share", share_json(profile, profile->unsure_ns));
    return use;
}

static void add_launch(struct profile *profile, const char *name, struct launch launch)
{
    profile_add(profile, &(struct observation){name, launch, UNKNOWN, UNKNOWN, UNKNOWN}, NULL);
}

static void add_runs(struct profile *profile, GHashTable *added, const struct record *kernel,
                     const struct kernel_runs *runs)
{
    if (!runs || !kernel || !kernel->symbol || !g_hash_table_add(added, (char *)kernel->symbol))
        return;
    for (size_t i = 0; i < runs->launch_count; i++)
        add_launch(profile, kernel->symbol, runs->launches[i]);
}

json_t *profile_as_judged_json(const struct comparison *comparison, const struct facts *after)
{
    const struct profile *used = assessor_profile(comparison->assessor);
    if (!used)
        return json_null();
    g_autoptr(profile_t) renamed = profile_new();
    profile_add_tool(renamed, used->tool);
    profile_add_gpu(renamed, used->gpu, used->arch, used->sm_count);
    g_autoptr(GHashTable) added = hash_table_of_text(NULL, NULL);
    for (size_t i = 0; i < comparison->changes->len; i++) {
        const struct change *change = &g_array_index(comparison->changes, struct change, i);
        add_runs(renamed, added, change->match.after, change->runs);
    }
    for (size_t i = 0; i < facts_count(after, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(after, RECORD_KERNEL, i);
        add_runs(renamed, added, kernel, profile_find(used, kernel));
    }
    /* The time of other code keeps each kernel's share what it was. */
    add_launch(renamed, "(other code)",
               (struct launch){1, 0, 1, 1, MAX(used->total_ns - renamed->total_ns, 0)});
    g_autofree char *text = profile_format(renamed);
    return json_text(text);
}
