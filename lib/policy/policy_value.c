#include "lib/policy/policy_value.h"

#include "lib/base/error.h"

#include <stdlib.h>
#include <string.h>

/* Returns what follows the digits and any blanks, or NULL if there is no number that fits. */
static const char *read_digits(const char *text, int32_t *value)
{
    char *end = NULL;
    guint64 number = g_ascii_isdigit(*text) ? g_ascii_strtoull(text, &end, 10) : G_MAXUINT64;
    if (number > INT32_MAX)
        return NULL;
    *value = (int32_t)number;
    return end + strspn(end, " \t");
}

bool policy_read_count(const char *text, int32_t *value, GError **error)
{
    const char *rest = read_digits(text, value);
    return (rest && !*rest) || fail(error, ERROR_INVALID, "a whole number");
}

static const char *read_factor(const char *text, struct settings *settings)
{
    text += strspn(text, " \t");
    if (g_ascii_strncasecmp(text, "argument", strlen("argument")) != 0)
        return settings->block_size == 1 ? read_digits(text, &settings->block_size) : NULL;
    if (settings->block_size_argument)
        return NULL;
    text += strlen("argument");
    text = read_digits(text + strspn(text, " \t"), &settings->block_size_argument);
    return settings->block_size_argument ? text : NULL;
}

bool policy_read_block_size(const char *text, struct settings *settings, GError **error)
{
    settings->block_size = 1;
    const char *rest = read_factor(text, settings);
    if (rest && *rest == '*')
        rest = read_factor(rest + 1, settings);
    return (rest && !*rest && settings->block_size >= 1 &&
            settings->block_size <= BLOCK_SIZE_MAX) ||
           fail(error, ERROR_INVALID,
                "a number of threads from 1 to %d, or a template argument as "
                "in 'argument 1' or '32 * argument 2'",
                BLOCK_SIZE_MAX);
}

static bool is_one_of(const char *text, const char *const *words)
{
    for (; *words; words++)
        if (g_ascii_strcasecmp(text, *words) == 0)
            return true;
    return false;
}

bool policy_read_bytes(const char *text, int32_t *value, GError **error)
{
    const char *unit = read_digits(text, value);
    if (unit && is_one_of(unit, (const char *[]){"", "B", "bytes", NULL}))
        return true;
    if (!unit || !is_one_of(unit, (const char *[]){"K", "KB", "KiB", NULL}) ||
        *value > INT32_MAX / 1024)
        return fail(error, ERROR_INVALID, "a size such as 512 or 48 KB");
    *value *= 1024;
    return true;
}

bool policy_read_percent(const char *text, int32_t *value, GError **error)
{
    char *end = NULL;
    double percent = g_ascii_isdigit(*text) ? g_ascii_strtod(text, &end) : 0;
    if (!end || percent > 100 || !g_str_equal(end + strspn(end, " \t"), "%"))
        return fail(error, ERROR_INVALID, "a percentage such as 50%%");
    *value = (int32_t)(percent * OCCUPANCY_FULL / 100 + 1e-6);
    return true;
}

bool policy_read_switch(const char *text, int32_t *value, GError **error)
{
    *value = is_one_of(text, (const char *[]){"yes", "true", NULL});
    return *value || is_one_of(text, (const char *[]){"no", "false", NULL}) ||
           fail(error, ERROR_INVALID, "yes or no");
}

bool policy_read_severity(const char *text, int32_t *value, GError **error)
{
    for (*value = VERDICT_PASS; *value <= VERDICT_FAIL; ++*value)
        if (g_ascii_strcasecmp(text, verdict_name(*value)) == 0)
            return true;
    return fail(error, ERROR_INVALID, "fail, warn or pass");
}

char **policy_read_list(const char *text, GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item; item++)
        if (!*g_strstrip(*item))
            return fail_null(error, ERROR_INVALID, "a list with one comma between items");
    return g_steal_pointer(&items);
}

char **archs_parse(const char *text, GError **error)
{
    g_auto(GStrv) archs = policy_read_list(text, error);
    for (char **arch = archs; arch && *arch; arch++)
        if (!g_regex_match_simple("^(sm|compute|lto)_[0-9a-z*?]+$", *arch, 0, 0))
            return fail_null(error, ERROR_INVALID, "a list of architectures such as sm_80, sm_90");
    return g_steal_pointer(&archs);
}

bool policy_check_date(const char *text, GError **error)
{
    g_autofree char *midnight = g_strconcat(text, "T00:00:00Z", NULL);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(midnight, NULL);
    return (time && strlen(text) == 10 && text[4] == '-' && text[7] == '-') ||
           fail(error, ERROR_INVALID, "a date such as 2031-01-31");
}
