#include "lib/api/parameters.h"

#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/policy/policy_value.h"

#include <string.h>

bool parameter_check_label(const char *name, const char *text, GError **error)
{
    if (!*text)
        return fail(error, ERROR_INVALID, "%s is empty", name);
    if (strlen(text) > LIMIT_LABEL_BYTES)
        return fail(error, ERROR_INVALID, "%s is longer than %d bytes", name, LIMIT_LABEL_BYTES);
    for (const char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at))
            return fail(error, ERROR_INVALID, "%s holds a control character", name);
    return true;
}

static json_t *convert_number(const char *name, const json_t *value, GError **error)
{
    gint64 number = json_is_integer(value) ? json_integer_value(value) : -1;
    const char *text = json_string_value(value);
    if (text)
        g_ascii_string_to_signed(text, 10, 0, INT32_MAX, &number, NULL);
    if (number >= 0 && number <= INT32_MAX)
        return json_integer(number);
    g_autofree char *shown = json_dumps(value, JSON_ENCODE_ANY);
    return fail_null(error, ERROR_INVALID, "%s must be a whole number from 0 to %d, not %.40s",
                     name, INT32_MAX, shown);
}

static json_t *convert_flag(const char *name, const json_t *value, GError **error)
{
    static const char *const yes[] = {"", "1", "true", "yes", NULL};
    static const char *const no[] = {"0", "false", "no", NULL};
    const char *text = json_string_value(value);
    if (json_is_true(value) || (text && g_strv_contains(yes, text)))
        return json_true();
    if (json_is_false(value) || (text && g_strv_contains(no, text)))
        return json_false();
    return fail_null(error, ERROR_INVALID, "%s must be true or false", name);
}

static json_t *convert_list(const char *name, const json_t *value, GError **error)
{
    g_autoptr(json_t) list =
        json_is_array(value) ? json_copy((json_t *)value) : json_pack("[O]", value);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_string(json_array_get(list, i)))
            return fail_null(error, ERROR_INVALID, "%s must be a list of texts", name);
    return g_steal_pointer(&list);
}

json_t *parameter_convert(enum parameter_type type, const char *name, const json_t *value,
                          GError **error)
{
    if (type == PARAMETER_LIST)
        return convert_list(name, value, error);
    if (json_is_array(value))
        return fail_null(error, ERROR_INVALID, "%s is given more than once", name);
    if (type == PARAMETER_NUMBER)
        return convert_number(name, value, error);
    if (type == PARAMETER_FLAG)
        return convert_flag(name, value, error);
    if (!json_is_string(value))
        return fail_null(error, ERROR_INVALID, "%s must be text", name);
    if (type == PARAMETER_LABEL && !parameter_check_label(name, json_string_value(value), error))
        return NULL;
    return json_incref((json_t *)value);
}

static void fail_unknown(const struct operation *operation, const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (const struct parameter *each = operation->parameters; each && each->name; each++)
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", each->name);
    fail(error, ERROR_INVALID, "unknown parameter '%.80s'; %s takes: %s", name, operation->name,
         known->len ? known->str : "none");
}

json_t *parameters_check(const struct operation *operation, const json_t *given, GError **error)
{
    g_autoptr(json_t) checked = json_object();
    for (void *at = json_object_iter((json_t *)given); at;
         at = json_object_iter_next((json_t *)given, at)) {
        const char *name = json_object_iter_key(at);
        const json_t *value = json_object_iter_value(at);
        const struct parameter *parameter = api_find_parameter(operation, name);
        if (!parameter) {
            fail_unknown(operation, name, error);
            return NULL;
        }
        if (json_is_null(value))
            continue;
        json_t *converted = parameter_convert(parameter->type, name, value, error);
        if (!converted)
            return NULL;
        json_put(checked, parameter->name, converted);
    }
    for (const struct parameter *each = operation->parameters; each && each->name; each++)
        if (each->required && !json_object_get(checked, each->name))
            return fail_null(error, ERROR_INVALID, "%s is required: %c%s", each->name,
                             g_ascii_tolower(each->description[0]), each->description + 1);
    return g_steal_pointer(&checked);
}

bool parameters_get_time(const json_t *params, const char *name, int64_t *seconds, GError **error)
{
    const char *text = json_get_text(params, name);
    if (!text)
        return true;
    g_autofree char *full =
        g_strconcat(text, strlen(text) == strlen("2031-01-31") ? "T00:00:00" : "", NULL);
    /* An offset's "+" arrives as a blank from a query that was not escaped. */
    if (strlen(full) > strlen("2031-01-31 "))
        g_strdelimit(full + strlen("2031-01-31 "), " ", '+');
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(full, utc);
    g_autoptr(GDateTime) universal = time ? g_date_time_to_utc(time) : NULL;
    if (!universal)
        return fail(error, ERROR_INVALID,
                    "%s must look like 2031-01-31 or 2031-01-31T18:00:00+02:00, not '%.60s'", name,
                    text);
    *seconds = g_date_time_to_unix(universal);
    return true;
}

bool parameters_get_launch(const json_t *params, struct launch_overrides *overrides, GError **error)
{
    const char *gpu = json_get_text(params, "gpu");
    *overrides = (struct launch_overrides){
        .gpu = gpu ? gpu_find(gpu, error) : NULL,
        .block_size = (int32_t)json_get_int(params, "block_size", UNKNOWN),
        .dynamic_smem = (int32_t)json_get_int(params, "dynamic_smem", UNKNOWN)};
    if (gpu && !overrides->gpu)
        return false;
    if (overrides->block_size == 0 || overrides->block_size > BLOCK_SIZE_MAX)
        return fail(error, ERROR_INVALID, "block_size must be from 1 to %d, not %d", BLOCK_SIZE_MAX,
                    overrides->block_size);
    return true;
}

bool parameters_get_choice(const json_t *params, const char *name, const char *choices, int *index,
                           GError **error)
{
    const char *given = json_get_text(params, name);
    g_auto(GStrv) words = g_strsplit(choices, " ", -1);
    for (*index = 0; words[*index]; ++*index)
        if (!given || strcmp(given, words[*index]) == 0)
            return true;
    g_autofree char *listed = g_strjoinv(", ", words);
    return fail(error, ERROR_INVALID, "%s must be one of %s; not '%s'", name, listed, given);
}
