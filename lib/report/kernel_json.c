#include "lib/report/kernel_json.h"

#include "lib/report/occupancy_json.h"
#include "lib/report/record_json.h"

json_t *assessment_json(const struct assessment *assessment)
{
    static const char *const sources[] = {"flag", "policy", "launch_bounds", "best"};
    if (!assessment->gpu)
        return json_null();
    const struct occupancy *occupancy = &assessment->occupancy;
    json_t *object = json_object();
    json_put_text(object, "gpu", assessment->gpu->name);
    json_put_int(object, "block_size", occupancy->block_size);
    json_put_text(object, "block_size_source", sources[assessment->block_size_source]);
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
    if (!record)
        return json_null();
    json_t *object = record_json(record, UNKNOWN_AS_NULL);
    struct assessment assessment = assessor_assess(assessor, record);
    json_put(object, "occupancy", assessment_json(&assessment));
    return object;
}
