/* Reads the policy file. */
#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/policy/policy.h"
#include "lib/policy/policy_value.h"
#include "lib/policy/section_index.h"

#include <string.h>

#define SECTIONS_MAX 2000

enum scope {
    SCOPE_TOP,
    SCOPE_KERNEL,
    SCOPE_WAIVER,
    SCOPE_ALIASES,
};

struct reader {
    struct policy *policy;
    int line;
    enum scope scope;
    struct section *section; /* in SCOPE_KERNEL and SCOPE_WAIVER */
    GPtrArray *keys_seen;    /* in this section */
};

struct number_key {
    int32_t *value; /* NULL if there is no such key */
    value_reader *read;
};

static struct settings settings_unset(void)
{
    struct settings settings = {.block_size = UNKNOWN,
                                .dynamic_smem = UNKNOWN,
                                .ignore = UNKNOWN,
                                .min_time_share = UNKNOWN,
                                .time_threshold = UNKNOWN,
                                .minor_severity = UNKNOWN};
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        settings.limits[metric] = settings.thresholds[metric] = UNKNOWN;
    for (int rule = 0; rule < RULES_MAX; rule++)
        settings.severities[rule] = UNKNOWN;
    return settings;
}

static struct settings settings_default(void)
{
    struct settings settings = settings_unset();
    settings.ignore = false;
    settings.minor_severity = VERDICT_WARN;
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_info(metric)->has_threshold)
            settings.thresholds[metric] = metric_info(metric)->threshold;
    for (int rule = 0; rule < rule_count(); rule++)
        settings.severities[rule] = rule_info(rule)->severity;
    return settings;
}

static value_reader *const readers_by_scale[] = {[SCALE_COUNT] = policy_read_count,
                                                 [SCALE_BYTES] = policy_read_bytes,
                                                 [SCALE_FRACTION] = policy_read_percent};

static struct number_key find_limit(struct settings *settings, const char *key)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        if (!g_strcmp0(key, metric_info(metric)->limit_key))
            return (struct number_key){&settings->limits[metric],
                                       readers_by_scale[metric_info(metric)->scale]};
    return (struct number_key){0};
}

static struct number_key find_ceiling(struct section *waiver, const char *key)
{
    for (int rule = FIRST_CODE_RULE; rule < RULE_NAMED_COUNT; rule++)
        if (g_str_has_prefix(key, CODE_CEILING_PREFIX) &&
            g_str_equal(key + strlen(CODE_CEILING_PREFIX), rule_info(rule)->name))
            return (struct number_key){&waiver->code_ceilings[rule], policy_read_count};
    return find_limit(&waiver->settings, key);
}

static struct number_key find_setting(struct settings *settings, const char *key)
{
    const struct {
        const char *name;
        struct number_key key;
    } keys[] = {
        {"dynamic_smem", {&settings->dynamic_smem, policy_read_bytes}},
        {"ignore", {&settings->ignore, policy_read_switch}},
        {"min_time_share", {&settings->min_time_share, policy_read_percent}},
        {"threshold.time", {&settings->time_threshold, policy_read_percent}},
        {"severity.minor", {&settings->minor_severity, policy_read_severity}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (g_str_equal(key, keys[i].name))
            return keys[i].key;
    enum metric metric =
        g_str_has_prefix(key, "threshold.") ? metric_find(strchr(key, '.') + 1) : METRIC_COUNT;
    if (metric != METRIC_COUNT && metric_info(metric)->has_threshold)
        return (struct number_key){&settings->thresholds[metric],
                                   readers_by_scale[metric_info(metric)->scale]};
    for (int rule = 0; g_str_has_prefix(key, "severity.") && rule < rule_count(); rule++)
        if (rule_info(rule)->configurable &&
            g_str_equal(strchr(key, '.') + 1, rule_info(rule)->name))
            return (struct number_key){&settings->severities[rule], policy_read_severity};
    return find_limit(settings, key);
}

static bool is_about_whole_build(const char *key)
{
    static const char *const keys[] = {"gpus", "severity.ambiguous", "severity.toolkit",
                                       "severity.coverage", NULL};
    return g_strv_contains(keys, key);
}

static bool refuse_key(const struct reader *reader, const char *key, GError **error)
{
    if (is_about_whole_build(key))
        return fail(error, ERROR_INVALID, "'%s' belongs above the first section", key);
    g_autoptr(GString) known = g_string_new(reader->scope == SCOPE_TOP ? "gpus" : "arch, source");
    if (g_str_has_prefix(key, "severity") && reader->scope != SCOPE_WAIVER) {
        g_string_assign(known, "severity.minor");
        for (int rule = 0; rule < rule_count(); rule++)
            if (rule_info(rule)->configurable)
                g_string_append_printf(known, ", severity.%s", rule_info(rule)->name);
    } else {
        for (const enum metric *metric = metric_headlines(); *metric != METRIC_COUNT; metric++) {
            const struct metric_info *info = metric_info(*metric);
            g_string_append_printf(known, ", %s", info->limit_key);
            if (info->has_threshold && reader->scope != SCOPE_WAIVER)
                g_string_append_printf(known, ", threshold.%s", info->key);
        }
        for (int rule = FIRST_CODE_RULE; reader->scope == SCOPE_WAIVER && rule < RULE_NAMED_COUNT;
             rule++)
            g_string_append_printf(known, ", " CODE_CEILING_PREFIX "%s", rule_info(rule)->name);
        g_string_append(known, reader->scope == SCOPE_WAIVER
                                   ? ", diagnostics, reason, expires"
                                   : ", threshold.time, min_time_share, block_size, dynamic_smem, "
                                     "ignore, severity.RULE");
    }
    return fail(error, ERROR_INVALID, "unknown key '%.100s'; here you can set %s", key, known->str);
}

static bool read_targets(struct policy *policy, const char *value, GError **error)
{
    g_auto(GStrv) names = policy_read_list(value, NULL);
    if (!names || g_strv_length(names) > POLICY_TARGETS_MAX)
        return fail(error, ERROR_INVALID, "gpus must list up to %d names, with commas between",
                    POLICY_TARGETS_MAX);
    for (size_t i = 0, count = 0; names[i]; i++) {
        g_autoptr(GError) unknown = NULL;
        const struct gpu *gpu = gpu_find(names[i], &unknown);
        if (!gpu)
            return fail(error, ERROR_INVALID, "%s", unknown->message);
        size_t at = 0;
        while (at < count && policy->targets[at] != gpu)
            at++;
        policy->targets[at] = gpu;
        count += at == count;
    }
    return true;
}

/* Returns whether the key is one of those that hold text, with `*expected` set for a bad value. */
static bool read_text_key(const struct reader *reader, const char *key, const char *value,
                          GError **expected)
{
    struct section *section = reader->section;
    bool in_waiver = reader->scope == SCOPE_WAIVER;
    if (section && g_str_equal(key, "arch"))
        section->archs = archs_parse(value, expected);
    else if (section && g_str_equal(key, "source"))
        section->sources = policy_read_list(value, expected);
    else if (section && g_str_equal(key, "reason"))
        section->reason = g_strdup(value);
    else if (section && in_waiver && g_str_equal(key, "diagnostics"))
        section->diagnostics = policy_read_list(value, expected);
    else if (section && in_waiver && g_str_equal(key, "expires"))
        section->expires = policy_check_date(value, expected) ? g_strdup(value) : NULL;
    else
        return false;
    return true;
}

/* A comment starts at a `#` or `;` that follows a blank: lambda#2 is part of a name. */
static char *strip_comment(char *text)
{
    for (char *at = text; *at; at++) {
        if ((*at == '#' || *at == ';') && (at == text || g_ascii_isspace(at[-1]))) {
            *at = '\0';
            break;
        }
    }
    return g_strstrip(text);
}

static char *unquote(char *text)
{
    size_t length = strlen(text);
    if (length < 2 || text[0] != '"' || strchr(text + 1, '"') != text + length - 1)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

static bool read_assignment(struct reader *reader, char *line, GError **error)
{
    char *equals = strchr(line, '=');
    if (!equals)
        return fail(error, ERROR_INVALID, "expected 'key = value' or a [section], not '%.100s'",
                    line);
    *equals = '\0';
    char *key = g_strdelimit(g_strstrip(line), "-", '_');
    for (char *at = key; *at; at++)
        *at = g_ascii_tolower(*at);
    /* A reason often cites a ticket: "see #12". */
    char *value = g_str_equal(key, "reason") ? g_strstrip(equals + 1) : strip_comment(equals + 1);
    value = unquote(value);
    if (g_ptr_array_find_with_equal_func(reader->keys_seen, key, g_str_equal, NULL))
        return fail(error, ERROR_INVALID, "'%s' is set twice", key);
    g_ptr_array_add(reader->keys_seen, key);
    if (!*value)
        return fail(error, ERROR_INVALID, "'%.100s' has no value", key);
    if (reader->section && is_about_whole_build(key))
        return refuse_key(reader, key, error);
    if (g_str_equal(key, "gpus"))
        return read_targets(reader->policy, value, error);

    struct settings *settings =
        reader->section ? &reader->section->settings : &reader->policy->defaults;
    struct number_key number = reader->section && reader->scope == SCOPE_WAIVER
                                   ? find_ceiling(reader->section, key)
                                   : find_setting(settings, key);
    g_autoptr(GError) expected = NULL;
    if (number.value)
        number.read(value, number.value, &expected);
    else if (reader->scope != SCOPE_WAIVER && g_str_equal(key, "block_size"))
        policy_read_block_size(value, settings, &expected);
    else if (!read_text_key(reader, key, value, &expected))
        return refuse_key(reader, key, error);
    return !expected ||
           fail(error, ERROR_INVALID, "%s must be %s, not '%.100s'", key, expected->message, value);
}

static char *read_pattern(char *text, GError **error)
{
    text = unquote(g_strstrip(text));
    size_t length = strlen(text);
    if (length == 0)
        return fail_null(error, ERROR_INVALID, "a kernel pattern is missing; * means every kernel");
    if (length > POLICY_PATTERN_BYTES_MAX)
        return fail_null(error, ERROR_INVALID,
                         "the pattern is longer than %d bytes; use the kernel's short name or key",
                         POLICY_PATTERN_BYTES_MAX);
    return g_strndup(text, length);
}

static bool read_alias(struct reader *reader, char *line, GError **error)
{
    char *arrow = strstr(strip_comment(line), "->");
    if (!arrow)
        return fail(error, ERROR_INVALID, "expected 'OLD -> NEW', not '%.100s'", line);
    *arrow = '\0';
    g_autofree char *old_pattern = read_pattern(line, error);
    char *new_pattern = old_pattern ? read_pattern(arrow + 2, error) : NULL;
    if (!new_pattern)
        return false;
    struct alias alias = {reader->line, g_steal_pointer(&old_pattern), new_pattern};
    g_array_append_val(reader->policy->aliases, alias);
    return true;
}

/* On failure, the line in hand becomes the section's heading. */
static bool close_section(struct reader *reader, GError **error)
{
    const struct section *section = g_steal_pointer(&reader->section);
    g_ptr_array_set_size(reader->keys_seen, 0);
    if (!section || reader->scope != SCOPE_WAIVER)
        return true;
    bool bounded = section->diagnostics;
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        bounded |= section->settings.limits[metric] != UNKNOWN;
    for (int rule = 0; rule < RULE_NAMED_COUNT; rule++)
        bounded |= section->code_ceilings[rule] != UNKNOWN;
    if (bounded && section->reason)
        return true;
    reader->line = section->line;
    return fail(error, ERROR_INVALID, "the waiver needs %s",
                bounded ? "a reason" : "a ceiling, such as max_spills or min_occupancy");
}

static bool open_section(struct reader *reader, char *line, GError **error)
{
    if (!close_section(reader, error))
        return false;
    if (!g_str_has_suffix(strip_comment(line), "]"))
        return fail(error, ERROR_INVALID, "the section heading does not end with ]");
    line[strlen(line) - 1] = '\0';
    char *heading = g_strstrip(line + 1);
    size_t length = strcspn(heading, " \t");
    g_autofree char *kind = g_strndup(heading, length);
    if (g_str_equal(heading, "aliases")) {
        reader->scope = SCOPE_ALIASES;
        return true;
    }
    if (!g_str_equal(kind, "kernel") && !g_str_equal(kind, "waiver"))
        return fail(error, ERROR_INVALID,
                    "unknown section [%.100s]; there are [kernel PATTERN], [waiver PATTERN] and "
                    "[aliases]",
                    heading);
    struct section section = {.line = reader->line,
                              .pattern = read_pattern(heading + length, error),
                              .settings = settings_unset()};
    if (!section.pattern)
        return false;
    for (int rule = 0; rule < RULE_NAMED_COUNT; rule++)
        section.code_ceilings[rule] = UNKNOWN;
    reader->scope = g_str_equal(kind, "kernel") ? SCOPE_KERNEL : SCOPE_WAIVER;
    GArray *sections =
        reader->scope == SCOPE_KERNEL ? reader->policy->kernels : reader->policy->waivers;
    g_array_append_val(sections, section);
    reader->section = &g_array_index(sections, struct section, sections->len - 1);
    return true;
}

static bool read_line(struct reader *reader, char *line, GError **error)
{
    const struct policy *policy = reader->policy;
    if (!*g_strstrip(line) || *line == '#' || *line == ';')
        return true;
    bool read = *line == '['                     ? open_section(reader, line, error)
                : reader->scope == SCOPE_ALIASES ? read_alias(reader, line, error)
                                                 : read_assignment(reader, line, error);
    if (read && policy->kernels->len + policy->waivers->len + policy->aliases->len > SECTIONS_MAX)
        return fail(error, ERROR_TOO_LARGE, "more than %d sections and aliases", SECTIONS_MAX);
    return read;
}

static bool read_lines(struct reader *reader, char *text, GError **error)
{
    if (g_str_has_prefix(text, "\xef\xbb\xbf"))
        text += 3;
    while (*text) {
        char *line = text, *end = text + strcspn(text, "\r\n");
        text = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
        *end = '\0';
        reader->line++;
        if (!read_line(reader, line, error))
            return false;
    }
    return close_section(reader, error);
}

static void section_clear(void *data)
{
    struct section *section = data;
    g_free(section->pattern);
    g_strfreev(section->archs);
    g_strfreev(section->sources);
    g_free(section->reason);
    g_free(section->expires);
    g_strfreev(section->diagnostics);
}

static GArray *sections_new(void)
{
    GArray *sections = g_array_new(false, false, sizeof(struct section));
    g_array_set_clear_func(sections, section_clear);
    return sections;
}

static void alias_clear(void *alias)
{
    g_free(((struct alias *)alias)->old_pattern);
    g_free(((struct alias *)alias)->new_pattern);
}

static int32_t tightest_limit(const struct policy *policy, enum metric metric)
{
    int32_t tightest = policy->defaults.limits[metric];
    for (size_t i = 0; i < policy->kernels->len; i++) {
        int32_t limit = g_array_index(policy->kernels, struct section, i).settings.limits[metric];
        if (limit != UNKNOWN && (tightest == UNKNOWN || metric_is_within(metric, limit, tightest)))
            tightest = limit;
    }
    return tightest;
}

static void add_launch_shape(struct policy *policy, const struct settings *settings)
{
    policy->most_dynamic_smem = MAX(policy->most_dynamic_smem, settings->dynamic_smem);
    if (settings->block_size_argument)
        g_clear_pointer(&policy->block_sizes, g_array_unref);
    GArray *sizes = policy->block_sizes;
    for (size_t i = 0; sizes && i < sizes->len; i++)
        if (g_array_index(sizes, int32_t, i) == settings->block_size)
            return;
    if (sizes && (settings->block_size != UNKNOWN || settings == &policy->defaults))
        g_array_append_val(sizes, settings->block_size);
}

/* What lets a record be looked up, or dismissed, without going through every section. */
static void summarize(struct policy *policy)
{
    policy->kernel_index = section_index_new(policy->kernels);
    policy->waiver_index = section_index_new(policy->waivers);
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        policy->tightest_limits[metric] = tightest_limit(policy, metric);
    policy->block_sizes = g_array_new(false, false, sizeof(int32_t));
    add_launch_shape(policy, &policy->defaults);
    for (size_t i = 0; i < policy->kernels->len; i++)
        add_launch_shape(policy, &g_array_index(policy->kernels, struct section, i).settings);
}

struct policy *policy_parse(const char *text, const char *label, GError **error)
{
    g_autoptr(policy_t) policy = g_new(struct policy, 1);
    *policy = (struct policy){.label = g_strdup(label ? label : POLICY_FILE_NAME),
                              .defaults = settings_default(),
                              .kernels = sections_new(),
                              .waivers = sections_new(),
                              .aliases = g_array_new(false, false, sizeof(struct alias))};
    g_array_set_clear_func(policy->aliases, alias_clear);
    if (text && strlen(text) > LIMIT_POLICY_BYTES)
        return fail_null(error, ERROR_TOO_LARGE, "%s: a policy may have %d bytes at most",
                         policy->label, LIMIT_POLICY_BYTES);

    /* Text copied from a web page has no-break spaces. */
    g_auto(GStrv) pieces = g_strsplit(text ? text : "", "\u00a0", -1);
    g_autofree char *lines = g_strjoinv(" ", pieces);
    g_autoptr(GPtrArray) keys_seen = g_ptr_array_new();
    struct reader reader = {.policy = policy, .keys_seen = keys_seen};
    if (!read_lines(&reader, lines, error)) {
        g_prefix_error(error, "%s:%d: ", policy->label, reader.line);
        return NULL;
    }
    summarize(policy);
    return g_steal_pointer(&policy);
}

void policy_free(struct policy *policy)
{
    if (!policy)
        return;
    g_free(policy->label);
    section_index_free(policy->kernel_index);
    section_index_free(policy->waiver_index);
    g_clear_pointer(&policy->block_sizes, g_array_unref);
    g_array_unref(policy->kernels);
    g_array_unref(policy->waivers);
    g_array_unref(policy->aliases);
    g_free(policy);
}
