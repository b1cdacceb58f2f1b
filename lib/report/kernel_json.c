#include "lib/report/kernel_json.h"

#include "lib/report/occupancy_json.h"
#include "lib/report/record_json.h"

const char *block_size_source_name(enum block_size_source source)
{
    static const char *const sources[] = {[BLOCK_SIZE_FLAG] = "flag",
                                          [BLOCK_SIZE_REQUIRED] = "required",
                                          [BLOCK_SIZE_POLICY] = "policy",
                                          [BLOCK_SIZE_PROFILE] = "profile",
                                          [BLOCK_SIZE_LAUNCH_BOUNDS] = "launch_bounds",
                                          [BLOCK_SIZE_BEST] = "best"};
    return sources[source];
}

json_t *assessment_json(const struct assessment *assessment)
{
    if (!assessment->gpu)
        return json_null();
    const struct occupancy *occupancy = &assessment->occupancy;
    json_t *object = json_object();
    json_put_text(object, "gpu", assessment->gpu->name);
    if (assessment->unusable_gpu)
        json_put_text(object, "unusable_gpu", assessment->unusable_gpu->name);
    json_put_int(object, "block_size", occupancy->block_size);
    json_put_text(object, "block_size_source",
                  block_size_source_name(assessment->block_size_source));
    json_put_int(object, "dynamic_smem", MAX(assessment->input.dynamic_smem, 0));
    json_put_int(object, "blocks_per_sm", occupancy->blocks_per_sm);
    json_put_int(object, "warps_per_sm", occupancy->warps_per_sm);
    json_put(object, "occupancy", json_real(occupancy->fraction));
    json_put(object, "limiters", limiters_json(occupancy->limiters));
    json_put(object, "headroom", headroom_json(&assessment->headroom));
    return object;
}

json_t *kernel_json(const struct record *record, struct assessor *assessor)
{
    return kernel_json_at(record, assessor, assessor_runs(assessor, record));
}

json_t *kernel_json_at(const struct record *record, struct assessor *assessor,
                       const struct kernel_runs *runs)
{
    if (!record)
        return json_null();
    json_t *object = record_json(record, UNKNOWN_AS_NULL);
    struct assessment assessment = assessor_assess_at(assessor, record, runs);
    json_put(object, "occupancy", assessment_json(&assessment));
    if (assessor_profile(assessor))
        json_put(object, "time_share", runs ? json_real(runs->time_share) : NULL);
    return object;
}
