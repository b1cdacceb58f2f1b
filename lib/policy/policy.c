/* What a policy says of a record. */
#include "lib/policy/policy.h"

#include "lib/base/error.h"
#include "lib/kernel/device_runtime.h"
#include "lib/kernel/name.h"
#include "lib/kernel/signature.h"
#include "lib/policy/policy_value.h"
#include "lib/policy/section_index.h"

#include <string.h>

bool policy_has_budgets(const struct policy *policy)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        if (policy->tightest_limits[metric] != UNKNOWN)
            return true;
    return false;
}

bool policy_needs_all_records(const struct policy *policy)
{
    return policy->targets[0] || policy->kernels->len || policy->waivers->len ||
           policy->aliases->len;
}

static void overlay(int32_t *values, const int32_t *others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (others[i] != UNKNOWN)
            values[i] = others[i];
}

/* The value of "256", "256ul" or "(int)256"; UNKNOWN for anything else. */
static int32_t template_argument(const struct record *record, int position)
{
    struct span list =
        record->name ? signature_split(record->name->signature).arguments : (struct span){0};
    struct span argument = {0};
    do {
        if (!list.at || !signature_next_argument(&list, &argument))
            return UNKNOWN;
    } while (--position > 0);
    const char *digits = argument.at + strspn(argument.at, " ");
    if (*digits == '(')
        digits = signature_group_end(digits, argument.end) + 1;
    if (digits >= argument.end || !g_ascii_isdigit(*digits))
        return UNKNOWN;
    return (int32_t)MIN(g_ascii_strtoull(digits, NULL, 10), INT32_MAX);
}

/* An argument that is no block size, such as 0 for "any", leaves the earlier setting. */
static void overlay_block_size(struct settings *settings, const struct settings *own,
                               const struct record *record)
{
    if (own->block_size == UNKNOWN)
        return;
    int64_t threads = own->block_size;
    if (own->block_size_argument)
        threads *= template_argument(record, own->block_size_argument);
    if (threads < 1 || threads > BLOCK_SIZE_MAX)
        return;
    settings->block_size = (int32_t)threads;
    settings->block_size_argument = own->block_size_argument;
}

struct settings policy_settings(const struct policy *policy, const struct record *record)
{
    struct settings settings = policy->defaults;
    settings.block_size = UNKNOWN;
    overlay_block_size(&settings, &policy->defaults, record);
    g_autoptr(GPtrArray) sections = section_index_find(policy->kernel_index, record);
    for (size_t i = 0; sections && i < sections->len; i++) {
        const struct settings *own = &((const struct section *)sections->pdata[i])->settings;
        overlay_block_size(&settings, own, record);
        overlay(&settings.dynamic_smem, &own->dynamic_smem, 1);
        overlay(&settings.ignore, &own->ignore, 1);
        overlay(&settings.min_time_share, &own->min_time_share, 1);
        overlay(&settings.time_threshold, &own->time_threshold, 1);
        overlay(settings.limits, own->limits, METRIC_COUNT);
        overlay(settings.thresholds, own->thresholds, METRIC_COUNT);
        overlay(settings.severities, own->severities, RULES_MAX);
        overlay(&settings.minor_severity, &own->minor_severity, 1);
    }
    settings.ignore |= record_is_of_device_runtime(record);
    return settings;
}

bool policy_require_reasons(const struct policy *policy, GError **error)
{
    for (size_t i = 0; i < policy->waivers->len; i++) {
        const struct section *waiver = &g_array_index(policy->waivers, struct section, i);
        if (g_str_has_prefix(waiver->reason, REASON_PLACEHOLDER))
            return fail(error, ERROR_INVALID,
                        "%s:%d: the waiver's reason is still the placeholder: replace '%s' with "
                        "your own",
                        policy->label, waiver->line, REASON_PLACEHOLDER);
    }
    return true;
}

bool waiver_has_expired(const struct section *waiver, const char *today)
{
    return waiver->expires && today && strcmp(today, waiver->expires) > 0;
}
