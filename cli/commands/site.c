#include "cli/client/client.h"
#include "cli/client/site_folder.h"
#include "cli/output.h"
#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/report/badge.h"
#include "lib/report/feed.h"

#define BUILDS_BY_DEFAULT 200
#define FEED_ENTRIES 50
#define CHANGES_LISTED 1000
#define ALL_ROWS 1000000

/* After the first failure, which `error` keeps, nothing more is asked or written. */
struct site {
    struct client *client;
    struct site_folder *folder;
    const char *project;
    const char *url;
    json_t *overall; /* the answer of `project` */
    GError *error;
};

/* Takes over `more`, the parameters besides `key`. NULL where there is nothing to say, as of a
 * branch that lacks the variant or a build that lacks shards; the dashboard explains that. */
static json_t *ask(struct site *site, const char *operation, json_t *key, json_t *more)
{
    g_autoptr(json_t) all = more ? more : json_object();
    if (site->error || !api_find(operation))
        return NULL;
    json_object_update(all, key);
    json_put_text(all, "project", site->project);
    g_autoptr(json_t) params = params_for(all, operation);
    json_t *answer = client_ask(site->client, api_find(operation),
                                (struct api_request){.params = params}, &site->error);
    if (site->overall && (g_error_matches(site->error, PTX_ERROR, ERROR_NOT_FOUND) ||
                          g_error_matches(site->error, PTX_ERROR, ERROR_UNUSABLE) ||
                          g_error_matches(site->error, PTX_ERROR, ERROR_CONFLICT)))
        g_clear_error(&site->error);
    return answer;
}

static void keep(struct site *site, const char *operation, json_t *key, const json_t *answer)
{
    if (answer && !site->error)
        site_folder_add_answer(site->folder, operation, key, answer, &site->error);
}

static void add(struct site *site, const char *operation, json_t *key, json_t *more)
{
    g_autoptr(json_t) answer = ask(site, operation, key, more);
    keep(site, operation, key, answer);
}

static bool same_text(const json_t *left, const char *left_key, const json_t *right,
                      const char *right_key)
{
    return json_equal(json_object_get(left, left_key), json_object_get(right, right_key));
}

/* The main line's badge and feed have plain names. The others' names are stable too. */
static void add_file(struct site *site, const char *operation, json_t *scope, const char *name,
                     const GString *contents)
{
    bool is_main = same_text(scope, "branch", site->overall, "default_branch") &&
                   same_text(scope, "variant", site->overall, "default_variant");
    uint64_t digest = digest_text(json_get_text(scope, "branch"),
                                  digest_text(json_get_text(scope, "variant"), 0));
    g_autofree char *path =
        is_main ? g_strdup(name) : g_strdup_printf("%08x-%s", (unsigned)digest, name);
    if (!site->error)
        site_folder_add_file(site->folder, operation, scope, path, contents, &site->error);
}

static void add_scope(struct site *site, json_t *scope)
{
    g_autoptr(json_t) overview = ask(site, "overview", scope, NULL);
    g_autoptr(json_t) news =
        ask(site, "regressions", scope, json_pack("{si}", "limit", FEED_ENTRIES));
    if (!overview || !news)
        return;
    keep(site, "overview", scope, overview);
    add(site, "regressions", scope,
        json_pack("{ss ss si}", "severity", "warn", "group", "family", "limit", ALL_ROWS));
    add(site, "history", scope,
        json_pack("{ss sb si}", "pattern", "*", "compact", true, "limit", ALL_ROWS));
    add(site, "sizes", scope, NULL);

    g_autoptr(GString) badge = badge_render(overview);
    add_file(site, "badge", scope, "badge.svg", badge);
    g_autoptr(json_t) view = json_copy(scope);
    json_put_text(view, "project", site->project);
    g_autoptr(GString) feed = feed_render(json_object_get(news, "regressions"), site->url, view);
    add_file(site, "feed", scope, "regressions.atom", feed);
}

static json_t *key_of(const json_t *build, const char *member)
{
    return json_pack("{sO sO}", member, json_object_get(build, member), "variant",
                     json_object_get(build, "variant"));
}

static void add_comparison(struct site *site, const json_t *build, const json_t *base)
{
    g_autoptr(json_t) key = key_of(build, "commit");
    if (base) {
        json_put_text(key, "base", json_get_text(base, "commit"));
        json_put_text(key, "base_variant", json_get_text(base, "variant"));
    }
    add(site, "check", key, json_pack("{sb si}", "allow_first", true, "limit", CHANGES_LISTED));
}

static bool is_tagged(const json_t *build)
{
    return json_array_size(json_object_get(build, "tags")) > 0;
}

/* A build's kernel table is as large as all else, so only heads and releases get theirs. */
static void add_build(struct site *site, const json_t *builds, size_t index, bool is_head)
{
    const json_t *build = json_array_get(builds, index);
    g_autoptr(json_t) key = key_of(build, "commit");
    add(site, "build", key, NULL);
    add_comparison(site, build, NULL);
    if (!is_head && !is_tagged(build))
        return;
    add(site, "kernels", key, NULL);
    bool wants_release = true;
    for (size_t i = 0; i < json_array_size(builds); i++) {
        const json_t *other = json_array_get(builds, i);
        bool is_release_before = wants_release && i > index && is_tagged(other) &&
                                 same_text(build, "variant", other, "variant");
        wants_release &= !is_release_before;
        if (is_release_before || (i != index && same_text(build, "commit", other, "commit")))
            add_comparison(site, build, other);
    }
}

/* Newest first: so many of each variant, and every release. A pull request is no part of history.
 */
static json_t *choose_builds(const json_t *all, json_int_t limit)
{
    json_t *chosen = json_array();
    g_autoptr(json_t) counts = json_object();
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *build = json_array_get(all, i);
        const char *variant = json_get_text(build, "variant");
        json_int_t count = json_get_int(counts, variant, 0);
        if (g_str_has_prefix(json_get_text(build, "branch"), "pull/") ||
            (count >= limit && !is_tagged(build)))
            continue;
        json_put_int(counts, variant, count + 1);
        json_array_append(chosen, build);
    }
    return chosen;
}

/* Adds `value` unless the array has it, and says whether it did. */
static bool first_sight(json_t *seen, json_t *value)
{
    for (size_t i = 0; i < json_array_size(seen); i++)
        if (json_equal(json_array_get(seen, i), value))
            return false;
    return json_array_append(seen, value) == 0;
}

static void add_branch(struct site *site, json_t *branch)
{
    g_autoptr(json_t) key = json_pack("{sO}", "branch", branch);
    add(site, "project", key, NULL);
    const json_t *variants = json_object_get(site->overall, "variants");
    for (size_t i = 0; i < json_array_size(variants); i++) {
        g_autoptr(json_t) scope = json_copy(key);
        json_object_set(scope, "variant", json_array_get(variants, i));
        add_scope(site, scope);
    }
}

/* Returns how many builds the site has. */
static size_t add_everything(struct site *site, json_int_t limit)
{
    g_autoptr(json_t) none = json_object();
    g_autoptr(json_t) overall = site->overall = ask(site, "project", none, NULL);
    g_autoptr(json_t) all = ask(site, "builds", none, NULL);
    if (!all)
        return 0;
    g_autoptr(json_t) builds = choose_builds(json_object_get(all, "builds"), limit);
    json_object_set(all, "builds", builds);
    json_put_int(all, "total", (json_int_t)json_array_size(builds));
    keep(site, "project", none, overall);
    keep(site, "builds", none, all);
    g_autoptr(json_t) metrics = ask(site, "metric_table", none, NULL);
    keep(site, "metrics", none, metrics);
    add(site, "tags", none, NULL);

    g_autoptr(json_t) branches = json_pack("[O]", json_object_get(overall, "default_branch"));
    g_autoptr(json_t) scopes = json_array();
    for (size_t i = 0; i < json_array_size(builds); i++) {
        const json_t *build = json_array_get(builds, i);
        g_autoptr(json_t) scope = key_of(build, "branch");
        first_sight(branches, json_object_get(build, "branch"));
        bool is_complete = g_strcmp0(json_get_text(build, "status"), "complete") == 0;
        add_build(site, builds, i, is_complete && first_sight(scopes, scope));
    }
    for (size_t i = 0; i < json_array_size(branches); i++)
        add_branch(site, json_array_get(branches, i));
    return json_array_size(builds);
}

static int run(struct invocation *invocation, GError **error)
{
    const char *output = json_get_text(invocation->options, "output");
    if (!output || !*output) {
        fail(error, ERROR_INVALID, "name the site's folder with --output DIR");
        return EXIT_ERROR;
    }
    g_autoptr(json_t) params = invocation_params(invocation, "project", error);
    g_autoptr(site_folder_t) folder = params ? site_folder_open(output, error) : NULL;
    g_autoptr(client_t) client = folder ? client_open(invocation, false, error) : NULL;
    if (!client)
        return EXIT_ERROR;
    struct site site = {client, folder, json_get_text(params, "project"),
                        json_get_text_or(invocation->options, "url", ".")};
    size_t count =
        add_everything(&site, json_get_int(invocation->options, "builds", BUILDS_BY_DEFAULT));
    if (site.error || !site_folder_finish(folder, site.project, &site.error)) {
        g_propagate_error(error, site.error);
        return EXIT_ERROR;
    }
    g_autofree char *page = g_build_filename(output, "index.html", NULL);
    g_autoptr(json_t) result =
        json_pack("{so sI}", "file", json_text(page), "build_count", (json_int_t)count);
    if (!output_data(invocation, NULL, result))
        output_line("Wrote %s: %zu build%s of %s.", page, count, count == 1 ? "" : "s",
                    site.project);
    return EXIT_DONE;
}

static const struct option_spec options[] = {
    {"output", PARAMETER_TEXT, "DIR", "The folder to write, or to bring up to date"},
    {"builds", PARAMETER_NUMBER, "N",
     "Give this many builds of each variant a page (default: 200)"},
    {"url", PARAMETER_TEXT, "URL", "Where the site will be, for the links in its feed"},
    {0},
};

const struct command site_command = {
    .name = "site",
    .arguments = "",
    .summary = "Write the dashboard as a static site",
    .description = "The site has the overview, regressions, builds with their changes, the kernel "
                   "table and each kernel's trends, with badge.svg and regressions.atom. It works "
                   "from a folder, and under any path of a web server.\n\n"
                   "  ptxtrack site --output public\n"
                   "  ptxtrack site --store-branch ptxtrack --output pages/kernels",
    .options = {options, whole_project_options, connection_options},
    .formats = "text,json",
    .run = run,
};
