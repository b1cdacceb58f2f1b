#include "lib/report/verdict_parts.h"

#include "lib/report/dashboard_url.h"
#include "lib/report/table.h"

int verdict_change_count(const struct verdict_view *view)
{
    return view->counts.changed + view->counts.added + view->counts.removed;
}

static void append_count(GString *out, int count, const char *one, const char *several)
{
    if (count)
        g_string_append_printf(out, "%s%d %s", out->len ? ", " : "", count,
                               count == 1 ? one : several);
}

char *verdict_headline(const struct verdict_view *view)
{
    int problems = 0, warnings = view->counts.warning;
    for (size_t i = 0; i < view->findings->len; i++) {
        problems += finding_view_at(view->findings, i)->severity == VERDICT_FAIL;
        warnings += finding_view_at(view->findings, i)->severity == VERDICT_WARN;
    }
    GString *out = g_string_new(NULL);
    append_count(out, view->counts.failing, "kernel fails", "kernels fail");
    append_count(out, problems, "problem with the build", "problems with the build");
    append_count(out, warnings, "warning", "warnings");
    return g_string_free(out->len ? out : g_string_append(out, "no regressions"), false);
}

char *verdict_counts(const struct verdict_view *view)
{
    struct counts_view counts = view->counts;
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%d changed, %d added, %d removed", counts.changed, counts.added,
                    counts.removed - counts.lost - counts.dropped);
    append_count(out, counts.lost, "not seen", "not seen");
    append_count(out, counts.dropped, "of a dropped architecture", "of dropped architectures");
    g_string_append_printf(out, ", %d unchanged", counts.unchanged);
    return g_string_free(out, false);
}

static char *describe_evidence(const struct verdict_view *view)
{
    struct counts_view counts = view->counts;
    int seen = counts.same_code + counts.changed_code;
    if (!seen && !counts.unknown_code)
        return NULL;
    GString *out = g_string_new(NULL);
    if (seen)
        g_string_printf(out, "%d kernel%s the same code, %d new code", counts.same_code,
                        counts.same_code == 1 ? " has" : "s have", counts.changed_code);
    if (seen && counts.unknown_code)
        g_string_append_printf(out, ", and the code of %d was not seen", counts.unknown_code);
    else if (!seen)
        g_string_append(out, "The code was not seen in both builds, so only figures were compared");
    if (counts.measured)
        g_string_append_printf(out, "; %d %s timed", counts.measured,
                               counts.measured == 1 ? "was" : "were");
    else if (counts.changed_code)
        g_string_append(out, "; nothing was timed");
    return g_string_free(out, false);
}

static void append_build(GString *out, const struct build_view *build)
{
    g_string_append_printf(out, "%.*s", SHOWN_COMMIT(build->commit));
    if (*build->branch)
        g_string_append_printf(out, " on %s", build->branch);
    if (*build->variant && !g_str_equal(build->variant, "default"))
        g_string_append_printf(out, " (%s)", build->variant);
}

char *verdict_basis(const struct verdict_view *view)
{
    if (!view->is_of_store)
        return NULL;
    GString *out = g_string_new(view->build.commit ? "Build " : "The input");
    if (view->build.commit)
        append_build(out, &view->build);
    if (!view->baseline.commit)
        return g_string_free(
            g_string_append(out, " has no baseline: only budgets and errors were judged"), false);
    append_build(g_string_append(out, " against "), &view->baseline);
    if (*view->baseline_reason)
        g_string_append_printf(out, ": %s", view->baseline_reason);
    int skipped = view->skipped_commits;
    if (skipped)
        g_string_append_printf(out, "; %d commit%s skipped", skipped, skipped == 1 ? "" : "s");
    return g_string_free(out, false);
}

static void append_list(GString *out, const char *opening, const GPtrArray *texts)
{
    for (size_t i = 0; i < texts->len; i++)
        g_string_append_printf(out, "%s%s", i ? ", " : opening, (const char *)texts->pdata[i]);
}

static char *describe_architectures(const struct verdict_view *view)
{
    GString *out = g_string_new(NULL);
    append_list(out, "Architectures added: ", view->added_archs);
    append_list(out, out->len ? "; dropped: " : "Architectures dropped: ", view->dropped_archs);
    return g_string_free(out, out->len == 0);
}

static char *describe_variants(const GArray *variants)
{
    if (variants->len < 2)
        return NULL;
    GString *out = g_string_new("This is the worst of the variants");
    for (size_t i = 0; i < variants->len; i++) {
        const struct variant_view *variant = &g_array_index(variants, struct variant_view, i);
        g_string_append_printf(out, "%s %s (%s)", i ? "," : "", variant->name,
                               variant->verdict ? variant->verdict : "no verdict");
    }
    return g_string_free(out, false);
}

char *profile_describe(struct profile_view profile)
{
    if (!profile.is_used || *profile.measurement)
        return profile.is_used ? g_strdup(profile.measurement) : NULL;
    GString *out = g_string_new("Profile");
    int behind = profile.builds_behind;
    if (*profile.commit)
        g_string_append_printf(out, " of %.*s, stored %.10s", SHOWN_COMMIT(profile.commit),
                               profile.time);
    if (behind)
        g_string_append_printf(out, ", %d build%s earlier", behind, behind == 1 ? "" : "s");
    if (*profile.gpu)
        g_string_append_printf(out, "%s on %s", *profile.commit ? "," : "", profile.gpu);
    g_string_append_printf(out, ": %.3g%% of its GPU time is in these kernels",
                           100 * profile.matched_share);
    if (profile.ambiguous_share > 0)
        g_string_append_printf(out, "; %.3g%% has names that fit several",
                               100 * profile.ambiguous_share);
    return g_string_free(out, false);
}

GPtrArray *verdict_opening(const struct verdict_view *view)
{
    GPtrArray *opening = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < view->causes->len; i++)
        g_ptr_array_add(opening, g_strconcat("Flags changed: ", view->causes->pdata[i], NULL));
    char *sentences[] = {describe_architectures(view), verdict_basis(view),
                         describe_variants(view->variants), profile_describe(view->profile),
                         describe_evidence(view)};
    for (size_t i = 0; i < G_N_ELEMENTS(sentences); i++)
        if (sentences[i])
            g_ptr_array_add(opening, sentences[i]);
    return opening;
}

const char *verdict_commands_heading(const struct verdict_view *view)
{
    return view->offers_tune ? "To see the lines, and to try launch bounds:" : "To see the lines:";
}

/* `names_and_values` ends with NULL. An empty value is left out. */
static char *with_query(const char *page, const char *const *names_and_values)
{
    GString *link = g_string_new(page);
    char separator = '?';
    for (const char *const *item = names_and_values; *item; item += 2) {
        if (!*item[1])
            continue;
        g_string_append_printf(link, "%c%s=", separator, item[0]);
        g_string_append_uri_escaped(link, item[1], NULL, false);
        separator = '&';
    }
    return g_string_free(link, false);
}

static bool has_dashboard(const struct verdict_view *view)
{
    return *view->url && *view->project;
}

char *verdict_link(const struct verdict_view *view)
{
    if (!has_dashboard(view))
        return NULL;
    g_autofree char *project = link_project(view->url, view->project);
    if (!view->build.commit || !view->baseline.commit)
        return g_steal_pointer(&project);
    g_autofree char *page = g_strconcat(project, "/compare", NULL);
    return with_query(page, (const char *[]){"commit", view->build.commit, "variant",
                                             view->build.variant, "base", view->baseline.commit,
                                             "base_variant", view->baseline.variant, NULL});
}

char *change_link(const struct verdict_view *view, const struct change_view *change)
{
    /* Of a build that was not stored, the dashboard knows only the baseline's kernels. */
    bool is_stored = view->build.commit && change->status <= STATUS_ADDED;
    const struct build_view *build = is_stored ? &view->build : &view->baseline;
    const char *key = is_stored ? change->key : change->former_key;
    if (change->is_function || !has_dashboard(view) || !*key)
        return NULL;
    g_autofree char *page = link_kernel(view->url, view->project, key);
    return with_query(page,
                      (const char *[]){"variant", build->variant, "branch", build->branch, NULL});
}

void waiver_append_printable(GString *out, const char *waiver)
{
    g_auto(GStrv) lines = g_strsplit(waiver, "\n", -1);
    for (char **line = lines; *line; line++) {
        text_append_printable(out, *line);
        g_string_append(out, **line ? "\n" : "");
    }
}
