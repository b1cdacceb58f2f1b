#include "lib/profile/profile.h"

#include "lib/base/error.h"
#include "lib/base/hash.h"

#include <string.h>

#define SEVERAL_TOOLS "several"
#define SHAPES_MAX 500000
#define NAMES_MB_MAX 64
#define BLOCK_SIZE_MAX 1024
/* Thirty years, so that no sum of times or counts overflows. */
#define TOTAL_NS_MAX INT64_C(1000000000000000000)
#define COUNT_MAX INT64_C(1000000000000)

/* Everything but the count and the time. Equal names share an address. */
struct shape_key {
    int64_t fields[8];
};

static struct shape_key shape_key(const struct observation *each)
{
    return (struct shape_key){{(int64_t)(intptr_t)each->name, each->launch.block_size,
                               each->launch.dynamic_smem, each->launch.grid_blocks, each->registers,
                               each->static_smem, each->total_smem, (int64_t)each->fingerprint}};
}

static guint hash_shape(const void *observation)
{
    struct shape_key key = shape_key(observation);
    return (guint)hash_bytes(&key, sizeof key, 0);
}

static gboolean shapes_equal(const void *left, const void *right)
{
    struct shape_key first = shape_key(left), second = shape_key(right);
    return memcmp(&first, &second, sizeof first) == 0;
}

struct profile *profile_new(void)
{
    struct profile *profile = g_new0(struct profile, 1);
    profile->observations = g_ptr_array_new_with_free_func(g_free);
    profile->distinct = g_hash_table_new(hash_shape, shapes_equal);
    profile->texts = hash_table_of_text(g_free, NULL);
    profile->runs = hash_table_of_text(g_free, NULL);
    profile->measurements = g_ptr_array_new();
    profile->timings = hash_table_of_text(g_free, NULL);
    profile->owned = g_ptr_array_new_with_free_func(g_free);
    return profile;
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    g_hash_table_unref(profile->distinct);
    g_ptr_array_unref(profile->observations);
    g_hash_table_unref(profile->texts);
    g_hash_table_unref(profile->runs);
    g_hash_table_unref(profile->timings);
    g_ptr_array_unref(profile->measurements);
    g_ptr_array_unref(profile->owned);
    g_free(profile);
}

const char *profile_text(struct profile *profile, const char *text)
{
    char *kept = text ? g_hash_table_lookup(profile->texts, text) : NULL;
    if (text && !kept) {
        g_hash_table_add(profile->texts, kept = g_strdup(text));
        profile->text_bytes += strlen(kept);
    }
    return kept;
}

static bool is_size(int32_t figure)
{
    return figure == UNKNOWN || figure >= 0;
}

static const char *find_impossible(const struct profile *profile, const struct observation *each)
{
    const struct launch *launch = &each->launch;
    if (!each->name || !*each->name)
        return "kernel name";
    if (launch->block_size < 1 || launch->block_size > BLOCK_SIZE_MAX)
        return "block size";
    if (launch->grid_blocks < 1)
        return "grid size";
    if (launch->count < 1 || launch->count > COUNT_MAX)
        return "count";
    if (launch->total_ns < 0 || launch->total_ns > TOTAL_NS_MAX - profile->total_ns)
        return "duration";
    if (!is_size(launch->dynamic_smem) || !is_size(each->static_smem) || !is_size(each->total_smem))
        return "shared memory size";
    return is_size(each->registers) ? NULL : "register count";
}

bool profile_add(struct profile *profile, const struct observation *observation, GError **error)
{
    const char *impossible = find_impossible(profile, observation);
    if (impossible)
        return fail(error, ERROR_INVALID, "a launch has a missing or impossible %s", impossible);
    struct observation added = *observation;
    added.name = profile_text(profile, observation->name);
    profile->total_ns += added.launch.total_ns;
    struct observation *same = g_hash_table_lookup(profile->distinct, &added);
    if (same) {
        same->launch.count = MIN(same->launch.count + added.launch.count, COUNT_MAX);
        same->launch.total_ns += added.launch.total_ns;
        return true;
    }
    if (profile->observations->len == SHAPES_MAX || profile->text_bytes >> 20 >= NAMES_MB_MAX)
        return fail(error, ERROR_TOO_LARGE,
                    "too many different launches: the limits are %d shapes and %d MB of names",
                    SHAPES_MAX, NAMES_MB_MAX);
    same = g_memdup2(&added, sizeof added);
    g_ptr_array_add(profile->observations, same);
    g_hash_table_add(profile->distinct, same);
    return true;
}

void profile_add_tool(struct profile *profile, const char *tool)
{
    profile->tool = profile_text(
        profile, !profile->tool || g_str_equal(profile->tool, tool) ? tool : SEVERAL_TOOLS);
}

void profile_add_missing(struct profile *profile, const char *reason)
{
    if (!profile->missing)
        profile->missing = profile_text(profile, reason);
}

void profile_add_gpu(struct profile *profile, const char *name, int arch, int sm_count)
{
    bool is_first = !profile->has_gpu;
    name = name && *name ? profile_text(profile, name) : NULL;
    profile->gpu = is_first || profile->gpu == name ? name : NULL;
    profile->arch = is_first || profile->arch == arch ? MAX(arch, 0) : 0;
    profile->sm_count = MAX(is_first ? sm_count : MIN(profile->sm_count, sm_count), 0);
    profile->has_gpu = true;
}

bool profiles_compare(const struct profile *before, const struct profile *after)
{
    return before && after && before->gpu && g_strcmp0(before->gpu, after->gpu) == 0 &&
           g_strcmp0(before->tool, after->tool) == 0 && g_strcmp0(before->tool, SEVERAL_TOOLS) != 0;
}
