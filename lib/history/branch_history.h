/* The builds of one branch and variant. */
#pragma once
#include "lib/policy/policy.h"
#include "lib/store/builds.h"

struct branch_history {
    int64_t project_id;
    char *branch;
    char *variant;
    bool is_default_branch;
    struct build *head;
    struct build *complete_head; /* NULL if no build is complete */
};

/* A NULL branch or variant is the default one. */
struct branch_history *branch_history_load(struct session *session, int64_t project_id,
                                           const char *branch, const char *variant, GError **error);
/* The newest policy, which holds for the branch's past too. */
int64_t branch_history_policy_id(const struct branch_history *history);
/* Whether this build, reached by going back from the head, is where the branch left the default
 * branch or its target. The name that a build was first uploaded under does not settle that. */
bool branch_history_is_fork(struct session *session, const struct branch_history *history,
                            const struct build *build);
void branch_history_free(struct branch_history *history);
typedef struct branch_history branch_history_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(branch_history_t, branch_history_free)

struct policy *policy_load(struct session *session, int64_t policy_id, GError **error);
