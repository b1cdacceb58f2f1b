/* The policy file: a team's targets, launch shapes, budgets, severities, aliases and waivers. */
#pragma once
#include "lib/kernel/facts.h"
#include "lib/occupancy/gpu.h"
#include "lib/policy/section.h"

#define POLICY_FILE_NAME ".ptxtrack"
#define POLICY_TARGETS_MAX 16
#define POLICY_PATTERN_BYTES_MAX 4096
/* The reason in a waiver that a report offers. */
#define REASON_PLACEHOLDER "TODO: say why this is acceptable"
/* With a rule's name, the key of a waiver's ceiling for a rule on instructions. */
#define CODE_CEILING_PREFIX "ceiling."

struct alias {
    int line;
    char *old_pattern;
    char *new_pattern;
};

struct policy {
    char *label;
    const struct gpu *targets[POLICY_TARGETS_MAX + 1]; /* ended by NULL */
    struct settings defaults;
    GArray *kernels; /* struct section */
    GArray *waivers; /* struct section */
    GArray *aliases; /* struct alias */
    struct section_index *kernel_index;
    struct section_index *waiver_index;
    /* The strictest budget for each metric, whichever kernels it is for. */
    int32_t tightest_limits[METRIC_COUNT];
    /* Every block size that it can give a kernel, as int32_t, with UNKNOWN for none; NULL if
     * sizes come from template arguments. */
    GArray *block_sizes;
    int32_t most_dynamic_smem;
};

/* NULL text gives the defaults. A mistake is reported as "LABEL:LINE: ...". The result is
 * immutable and may be shared between threads. */
struct policy *policy_parse(const char *text, const char *label, GError **error);
void policy_free(struct policy *policy);
typedef struct policy policy_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(policy_t, policy_free)

/* Refuses a waiver whose reason is still the placeholder. For a policy that a user gives now:
 * stored ones may have such waivers, and must open. */
bool policy_require_reasons(const struct policy *policy, GError **error);

/* Whether it has patterns or targets, whose use policy_audit looks for in unchanged records too. */
bool policy_needs_all_records(const struct policy *policy);
bool policy_has_budgets(const struct policy *policy);

/* The defaults, overlaid by each section that applies, in the order of the file. The device
 * runtime is always ignored. */
struct settings policy_settings(const struct policy *policy, const struct record *record);

/* Appends to `notes` (which frees them) a sentence for each expired waiver, and for each pattern
 * or target that applies to nothing in the named `facts`, unless that is NULL. */
void policy_audit(const struct policy *policy, const struct facts *facts, const char *today,
                  GPtrArray *notes);
/* The same for each budget whose figure no kernel states. */
void policy_audit_budgets(const struct policy *policy, const struct facts *facts, GPtrArray *notes);

bool gpu_runs_any(const struct gpu *gpu, const struct facts *facts);

bool waiver_has_expired(const struct section *waiver, const char *today);
