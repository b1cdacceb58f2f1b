#include "lib/report/profile_json.h"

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
