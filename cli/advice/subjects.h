/* The kernels that `explain` and `tune` are asked about, and what they were before. */
#pragma once
#include "cli/client/params.h"
#include "lib/policy/policy.h"
#include "lib/profile/profile.h"

/* --arch, --source, --against and --all. */
extern const struct option_spec subject_options[];

struct subjects {
    const char *const *inputs;
    struct policy *policy;
    struct facts *facts;
    GPtrArray *records;      /* those that KERNEL names; never empty */
    struct facts *older;     /* NULL without a build to compare with */
    GHashTable *earlier;     /* from any record of `facts` to its predecessor in `older` */
    struct profile *profile; /* the given one, or else the stored one of --base; or NULL */
};

/* For the arguments KERNEL INPUT... With `functions_too`, KERNEL may name a device function. */
struct subjects *subjects_read(const struct invocation *invocation, bool functions_too,
                               GError **error);
void subjects_free(struct subjects *subjects);
typedef struct subjects subjects_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(subjects_t, subjects_free)
