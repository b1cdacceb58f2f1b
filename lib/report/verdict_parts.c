#include "lib/report/verdict_parts.h"

#include "lib/report/dashboard_url.h"
#include "lib/report/table.h"
#include "lib/verdict/time_rules.h"

const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_get_text(object, key);
    return text ? text : "";
}

bool has_severity(const json_t *object, const char *severity)
{
    return g_str_equal(text_of(object, "severity"), severity);
}

int verdict_count(const json_t *comparison, const char *key)
{
    return (int)json_get_int(json_object_get(comparison, "summary"), key, 0);
}

int verdict_change_count(const json_t *comparison)
{
    return verdict_count(comparison, "changed") + verdict_count(comparison, "added") +
           verdict_count(comparison, "removed");
}

static void append_count(GString *out, int count, const char *one, const char *several)
{
    if (count)
        g_string_append_printf(out, "%s%d %s", out->len ? ", " : "", count,
                               count == 1 ? one : several);
}

char *verdict_headline(const json_t *comparison)
{
    const json_t *findings = json_object_get(comparison, "findings");
    int problems = 0, warnings = verdict_count(comparison, "warning");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        problems += has_severity(json_array_get(findings, i), "fail");
        warnings += has_severity(json_array_get(findings, i), "warn");
    }
    GString *out = g_string_new(NULL);
    append_count(out, verdict_count(comparison, "failing"), "kernel fails", "kernels fail");
    append_count(out, problems, "problem with the build", "problems with the build");
    append_count(out, warnings, "warning", "warnings");
    return g_string_free(out->len ? out : g_string_append(out, "no regressions"), false);
}

char *verdict_counts(const json_t *comparison)
{
    int lost = verdict_count(comparison, "lost");
    g_autofree char *unseen = lost ? g_strdup_printf(", %d not seen", lost) : g_strdup("");
    return g_strdup_printf("%d changed, %d added, %d removed%s, %d unchanged",
                           verdict_count(comparison, "changed"), verdict_count(comparison, "added"),
                           verdict_count(comparison, "removed") - lost, unseen,
                           verdict_count(comparison, "unchanged"));
}

static void append_build(GString *out, const json_t *build)
{
    const char *commit = text_of(build, "commit"), *variant = text_of(build, "variant");
    g_string_append_printf(out, "%.*s", SHOWN_COMMIT(commit));
    if (*text_of(build, "branch"))
        g_string_append_printf(out, " on %s", text_of(build, "branch"));
    if (*variant && !g_str_equal(variant, "default"))
        g_string_append_printf(out, " (%s)", variant);
}

char *verdict_basis(const json_t *comparison)
{
    const json_t *build = json_object_get(comparison, "build");
    const json_t *baseline = json_object_get(comparison, "baseline");
    if (!baseline)
        return NULL;
    GString *out = g_string_new(json_is_object(build) ? "Build " : "The input");
    if (json_is_object(build))
        append_build(out, build);
    if (!json_is_object(baseline))
        return g_string_free(
            g_string_append(out, " has no baseline: only budgets and errors were judged"), false);
    append_build(g_string_append(out, " against "), baseline);
    if (*text_of(baseline, "reason"))
        g_string_append_printf(out, ": %s", text_of(baseline, "reason"));
    int skipped = (int)json_get_int(baseline, "skipped_commits", 0);
    if (skipped)
        g_string_append_printf(out, "; %d commit%s skipped", skipped, skipped == 1 ? "" : "s");
    return g_string_free(out, false);
}

static void append_list(GString *out, const char *opening, const json_t *texts)
{
    for (size_t i = 0; i < json_array_size(texts); i++)
        g_string_append_printf(out, "%s%s", i ? ", " : opening,
                               json_string_value(json_array_get(texts, i)));
}

static char *describe_architectures(const json_t *architectures)
{
    GString *out = g_string_new(NULL);
    append_list(out, "Architectures added: ", json_object_get(architectures, "added"));
    append_list(out, out->len ? "; dropped: " : "Architectures dropped: ",
                json_object_get(architectures, "dropped"));
    return g_string_free(out, out->len == 0);
}

static char *describe_variants(const json_t *variants)
{
    if (json_array_size(variants) < 2)
        return NULL;
    GString *out = g_string_new("This is the worst of the variants");
    for (size_t i = 0; i < json_array_size(variants); i++) {
        const json_t *variant = json_array_get(variants, i);
        g_string_append_printf(out, "%s %s (%s)", i ? "," : "", text_of(variant, "variant"),
                               json_get_text_or(variant, "verdict", "no verdict"));
    }
    return g_string_free(out, false);
}

char *profile_use_describe(const json_t *use)
{
    if (!json_is_object(use))
        return NULL;
    GString *out = g_string_new("Profile");
    int behind = (int)json_get_int(use, "builds_behind", 0);
    if (*text_of(use, "commit"))
        g_string_append_printf(out, " of %.*s, stored %.10s", SHOWN_COMMIT(text_of(use, "commit")),
                               text_of(use, "time"));
    if (behind)
        g_string_append_printf(out, ", %d build%s earlier", behind, behind == 1 ? "" : "s");
    if (*text_of(use, "gpu"))
        g_string_append_printf(out, "%s on %s", *text_of(use, "commit") ? "," : "",
                               text_of(use, "gpu"));
    g_string_append_printf(out, ": %.3g%% of its GPU time is in these kernels",
                           100 * json_number_value(json_object_get(use, "matched_share")));
    double ambiguous = json_number_value(json_object_get(use, "ambiguous_share"));
    if (ambiguous > 0)
        g_string_append_printf(out, "; %.3g%% has names that fit several", 100 * ambiguous);
    return g_string_free(out, false);
}

GPtrArray *verdict_opening(const json_t *comparison)
{
    char *sentences[] = {describe_architectures(json_object_get(comparison, "architectures")),
                         verdict_basis(comparison),
                         describe_variants(json_object_get(comparison, "variants")),
                         profile_use_describe(json_object_get(comparison, "profile"))};
    GPtrArray *opening = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(sentences); i++)
        if (sentences[i])
            g_ptr_array_add(opening, sentences[i]);
    return opening;
}

/* Left out of the query if `object` has no such text. */
struct query_item {
    const char *name;
    const json_t *object;
    const char *key;
};

static char *with_query(const char *page, const struct query_item *items)
{
    GString *link = g_string_new(page);
    for (char separator = '?'; items->name; items++) {
        const char *value = json_get_text(items->object, items->key);
        if (!value)
            continue;
        g_string_append_printf(link, "%c%s=", separator, items->name);
        g_string_append_uri_escaped(link, value, NULL, false);
        separator = '&';
    }
    return g_string_free(link, false);
}

static bool has_dashboard(const json_t *comparison)
{
    return *text_of(comparison, "url") && *text_of(comparison, "project");
}

char *verdict_link(const json_t *comparison)
{
    const json_t *build = json_object_get(comparison, "build");
    const json_t *baseline = json_object_get(comparison, "baseline");
    if (!has_dashboard(comparison))
        return NULL;
    g_autofree char *project =
        link_project(text_of(comparison, "url"), text_of(comparison, "project"));
    if (!json_get_text(build, "commit") || !json_get_text(baseline, "commit"))
        return g_steal_pointer(&project);
    g_autofree char *page = g_strconcat(project, "/compare", NULL);
    return with_query(page, (struct query_item[]){{"commit", build, "commit"},
                                                  {"variant", build, "variant"},
                                                  {"base", baseline, "commit"},
                                                  {"base_variant", baseline, "variant"},
                                                  {0}});
}

static bool is_device_function(const json_t *change)
{
    return g_str_equal(text_of(change, "kind"), "function");
}

char *change_link(const json_t *comparison, const json_t *change)
{
    if (is_device_function(change))
        return NULL;
    /* Of a build that was not stored, the dashboard knows only the baseline's kernels. */
    const json_t *build = json_object_get(comparison, "build");
    if (!json_is_object(build) || !json_is_object(json_object_get(change, "after"))) {
        build = json_object_get(comparison, "baseline");
        change = json_object_get(change, "before");
    }
    const char *key = json_get_text(change, "key");
    if (!has_dashboard(comparison) || !key)
        return NULL;
    g_autofree char *page =
        link_kernel(text_of(comparison, "url"), text_of(comparison, "project"), key);
    return with_query(page, (struct query_item[]){
                                {"variant", build, "variant"}, {"branch", build, "branch"}, {0}});
}

bool change_is_in_group(const json_t *change, const json_t *first)
{
    return !has_severity(change, "pass") &&
           g_str_equal(text_of(change, "family"), text_of(first, "family")) &&
           g_str_equal(text_of(change, "arch"), text_of(first, "arch"));
}

static bool time_moved(const json_t *change)
{
    const json_t *time = json_object_get(change, "time");
    return time_is_notable(
        &(struct time_change){.before_ns = json_number_value(json_object_get(time, "before_ns")),
                              .after_ns = json_number_value(json_object_get(time, "after_ns")),
                              .launches = json_get_int(time, "launches", 0)});
}

static bool figures_moved(const json_t *change)
{
    static const char *const figures[] = {"registers", "spills", "local_memory", "static_smem"};
    const json_t *before = json_object_get(change, "before"),
                 *after = json_object_get(change, "after");
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        if (json_get_int(before, figures[i], 0) != json_get_int(after, figures[i], 0))
            return true;
    return false;
}

enum interest change_interest(const json_t *change)
{
    if (!has_severity(change, "pass"))
        return has_severity(change, "warn") ? INTEREST_WARNS : INTEREST_FAILS;
    if (json_get_bool(json_array_get(json_object_get(change, "findings"), 0), "waived"))
        return INTEREST_WAIVED;
    if (time_moved(change))
        return INTEREST_TIME_MOVED;
    bool came_or_went = !g_str_equal(text_of(change, "status"), "changed");
    if (!came_or_went && !figures_moved(change))
        return INTEREST_LEAST;
    if (json_number_value(json_object_get(change, "time_share")) > 0)
        return INTEREST_LAUNCHED;
    return came_or_went ? INTEREST_CAME_OR_WENT : INTEREST_FIGURES_MOVED;
}

static void append_clause(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void append_clause(GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(g_string_append(out, out->len ? "; " : ""), format, arguments);
    va_end(arguments);
}

static void append_gpu_time(GString *out, const json_t *change)
{
    const json_t *share = json_object_get(change, "time_share"),
                 *time = json_object_get(change, "time");
    double percent = 100 * json_number_value(share);
    if (percent >= 0.1)
        append_clause(out, "%.*f%% of GPU time", percent < 10, percent);
    else if (percent > 0)
        append_clause(out, "under 0.1%% of GPU time");
    else if (share && !is_device_function(change))
        append_clause(out, "not in the profile");
    double before = json_number_value(json_object_get(time, "before_ns")),
           after = json_number_value(json_object_get(time, "after_ns"));
    if (before > 0)
        append_clause(out, "measured %.1f -> %.1f us, %+.0f%%", before / 1000, after / 1000,
                      100 * (after / before - 1));
}

char *change_origin(const json_t *change)
{
    const char *tier = text_of(change, "match"),
               *former = text_of(json_object_get(change, "before"), "name");
    GString *out = g_string_new(is_device_function(change) ? "device function" : NULL);
    if (*text_of(change, "source"))
        g_string_append_printf(out, "%s%s", out->len ? " in " : "", text_of(change, "source"));
    if (*text_of(change, "configuration"))
        append_clause(out, "%s", text_of(change, "configuration"));
    if (*text_of(change, "assembled_from"))
        append_clause(out, "assembled from %s PTX", text_of(change, "assembled_from"));
    const char *doubt = json_get_bool(change, "doubtful") ? ", doubtful" : "";
    bool tells_match = *tier && (*doubt || !g_str_equal(tier, "symbol"));
    if (tells_match && g_str_equal(former, text_of(change, "name")))
        append_clause(out, "matched by %s%s", tier, doubt);
    else if (tells_match)
        append_clause(out, "was %s, matched by %s%s", former, tier, doubt);
    append_gpu_time(out, change);
    return g_string_free(out, false);
}

char *change_outcome(const json_t *change)
{
    const json_t *findings = json_object_get(change, "findings");
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(findings); i++)
        g_string_append_printf(out, "%s%s", i ? ". " : "",
                               text_of(json_array_get(findings, i), "message"));
    const char *status = text_of(change, "status");
    json_int_t registers = json_get_int(json_object_get(change, "after"), "registers", -1);
    if (out->len == 0 && g_str_equal(status, "added") && registers >= 0)
        g_string_printf(out, "added, with %d registers", (int)registers);
    else if (out->len == 0 && json_get_bool(change, "lost"))
        g_string_assign(out, "not seen in this build");
    else if (out->len == 0)
        g_string_assign(out, g_str_equal(status, "changed") ? "same numbers" : status);
    return g_string_free(out, false);
}

char *change_title(const json_t *change)
{
    const char *arch = text_of(change, "arch");
    return g_strconcat(text_of(change, "name"), *arch ? " on " : "", arch, NULL);
}

void waiver_append_printable(GString *out, const char *waiver)
{
    g_auto(GStrv) lines = g_strsplit(waiver, "\n", -1);
    for (char **line = lines; *line; line++) {
        text_append_printable(out, *line);
        g_string_append(out, **line ? "\n" : "");
    }
}
