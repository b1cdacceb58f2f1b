#include "cli/vcs/ci_job.h"

#include "lib/base/system.h"

#include <glib.h>

bool ci_job_is_running(void)
{
    /* Most services set the first. */
    static const char *const signs[] = {"CI",
                                        "GITHUB_ACTIONS",
                                        "GITLAB_CI",
                                        "BUILDKITE",
                                        "JENKINS_URL",
                                        "JENKINS_NODE_COOKIE",
                                        "TF_BUILD",
                                        "TEAMCITY_VERSION",
                                        "CODEBUILD_BUILD_ID",
                                        "bamboo_buildKey"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        const char *value = environment_get(signs[i]);
        if (value && g_ascii_strcasecmp(value, "false") != 0 && !g_str_equal(value, "0"))
            return true;
    }
    return false;
}
