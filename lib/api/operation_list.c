/* The operations of the API. */
#include "lib/api/api.h"

extern const struct operation blame_operation;
extern const struct operation build_operation;
extern const struct operation variants_operation;
extern const struct operation builds_operation;
extern const struct operation check_operation;
extern const struct operation check_log_operation;
extern const struct operation prune_operation;
extern const struct operation delete_build_operation;
extern const struct operation delete_project_operation;
extern const struct operation diff_operation;
extern const struct operation gpus_operation;
extern const struct operation history_operation;
extern const struct operation ingest_operation;
extern const struct operation integrity_operation;
extern const struct operation kernels_operation;
extern const struct operation metric_table_operation;
extern const struct operation occupancy_operation;
extern const struct operation overview_operation;
extern const struct operation parse_operation;
extern const struct operation upload_profile_operation;
extern const struct operation add_profile_operation;
extern const struct operation projects_operation;
extern const struct operation project_operation;
extern const struct operation regressions_operation;
extern const struct operation settings_operation;
extern const struct operation sizes_operation;
extern const struct operation tags_operation;
extern const struct operation tag_operation;
extern const struct operation delete_tag_operation;
extern const struct operation tokens_operation;
extern const struct operation create_token_operation;
extern const struct operation revoke_token_operation;
extern const struct operation triage_operation;

const struct operation *const *api_operations(void)
{
    // clang-format off
    static const struct operation *const all[] = {
        &blame_operation,
        &build_operation,
        &variants_operation,
        &builds_operation,
        &check_operation,
        &check_log_operation,
        &prune_operation,
        &delete_build_operation,
        &delete_project_operation,
        &diff_operation,
        &gpus_operation,
        &history_operation,
        &ingest_operation,
        &integrity_operation,
        &kernels_operation,
        &metric_table_operation,
        &occupancy_operation,
        &overview_operation,
        &parse_operation,
        &upload_profile_operation,
        &add_profile_operation,
        &projects_operation,
        &project_operation,
        &regressions_operation,
        &settings_operation,
        &sizes_operation,
        &tags_operation,
        &tag_operation,
        &delete_tag_operation,
        &tokens_operation,
        &create_token_operation,
        &revoke_token_operation,
        &triage_operation,
        NULL,
    };
    // clang-format on
    return all;
}
