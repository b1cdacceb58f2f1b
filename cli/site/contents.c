#include "cli/site/contents.h"

#include "cli/site/redact.h"
#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/report/badge.h"
#include "lib/report/feed.h"

#define SIDE_BRANCHES 30
#define SIDE_BRANCH_BUILDS 20
#define SIZES_CHARTED 200
#define CHANGES_LISTED 2000
#define ALL_ROWS 1000000
/* Of so many of a variant's newest builds, and as many releases, every two are judged. */
#define BUILDS_PAIRED 6
/* Bounds the time spent on tables and comparisons beyond those of heads and releases. */
#define FURTHER_ROWS 100000

/* After the first failure, which `error` keeps, nothing more is asked or written. */
struct site {
    struct client *client;
    struct site_folder *folder;
    const struct site_options *options;
    json_t *branches; /* the names of those that have pages */
    json_t *listings; /* for each of them, the answer of `builds` */
    json_t *held;     /* the builds that have a page, by build_name() */
    json_t *heads;    /* those among them that end a branch's history */
    size_t row_count;
    GError *error;
};

/* Whether the operation has nothing to say of its subject, such as a build that lacks shards. */
static bool is_refusal(const GError *error)
{
    return g_error_matches(error, PTX_ERROR, ERROR_NOT_FOUND) ||
           g_error_matches(error, PTX_ERROR, ERROR_UNUSABLE) ||
           g_error_matches(error, PTX_ERROR, ERROR_SHORT_HISTORY) ||
           g_error_matches(error, PTX_ERROR, ERROR_CONFLICT);
}

/* Takes over `more`, the parameters besides `key`. A refusal is kept in place of the answer. */
static json_t *ask(struct site *site, const char *operation, json_t *key, json_t *more)
{
    g_autoptr(json_t) all = more ? more : json_object();
    if (site->error)
        return NULL;
    json_object_update(all, key);
    json_put_text(all, "project", site->options->project);
    g_autoptr(json_t) params = params_for(all, operation);
    json_t *answer = client_ask(site->client, api_find(operation),
                                (struct api_request){.params = params}, &site->error);
    site_redact(answer);
    bool is_project_known = json_array_size(site->branches) > 0;
    if (is_project_known && is_refusal(site->error)) {
        g_autoptr(json_t) reason = json_text(site->error->message);
        site_redact(reason);
        site_folder_add_refusal(site->folder, operation, key, json_string_value(reason));
        g_clear_error(&site->error);
    }
    return answer;
}

static void keep(struct site *site, const char *operation, json_t *key, json_t *answer,
                 const char *rows)
{
    if (!answer || site->error)
        return;
    site->row_count += rows ? json_array_size(json_object_get(answer, rows)) : 0;
    site_folder_add_answer(site->folder, operation, key, answer, rows, &site->error);
}

/* Asks and keeps, unless the site has the answer already. */
static void add(struct site *site, const char *operation, json_t *key, json_t *more,
                const char *rows)
{
    if (site_folder_has(site->folder, operation, key)) {
        json_decref(more);
        return;
    }
    g_autoptr(json_t) answer = ask(site, operation, key, more);
    keep(site, operation, key, answer, rows);
}

static char *build_name(const json_t *build)
{
    return g_strdup_printf("%" JSON_INTEGER_FORMAT, json_get_int(build, "build", 0));
}

static void add_to(json_t *set, const json_t *build)
{
    g_autofree char *name = build_name(build);
    json_put_bool(set, name, true);
}

static bool is_in(const json_t *set, const json_t *build)
{
    g_autofree char *name = build_name(build);
    return json_get_bool(set, name);
}

static bool have_same(const json_t *left, const json_t *right, const char *member)
{
    return json_equal(json_object_get(left, member), json_object_get(right, member));
}

static bool is_release(const json_t *build)
{
    return json_array_size(json_object_get(build, "tags")) > 0;
}

/* An address keeps its meaning: the plain one is of all variants of the default branch, and each
 * other follows from its branch and variant alone. */
static char *linked_file_name(const json_t *scope, const char *plain)
{
    const char *variant = json_get_text(scope, "variant");
    if (!variant)
        return g_strdup(plain);
    uint64_t digest = digest_text(json_get_text(scope, "branch"), digest_text(variant, 0));
    return g_strdup_printf("%08x-%s", (unsigned)digest, plain);
}

static void add_badge_and_feed(struct site *site, json_t *scope, const json_t *overview)
{
    g_autoptr(json_t) news =
        ask(site, "regressions", scope,
            json_pack("{sb si}", "all_variants", true, "limit", FEED_ENTRIES_MAX));
    if (!overview || !news)
        return;
    g_autofree char *badge = linked_file_name(scope, SITE_BADGE);
    site_folder_add_file(site->folder, "badge", scope, badge, badge_render(overview));

    const char *url = site->options->url;
    g_autofree char *feed = linked_file_name(scope, SITE_FEED);
    g_autofree char *self_url = g_build_path("/", url ? url : "", feed, NULL);
    g_autoptr(json_t) view = json_copy(scope);
    json_put_text(view, "project", site->options->project);
    site_folder_add_file(site->folder, "feed", scope, feed,
                         feed_write(json_object_get(news, "regressions"),
                                    &(struct feed_place){view, url, self_url}));
}

/* Holds the scope's newest builds. `line` has those that its history runs through, which a merge
 * may have brought from other branches; `listed` has those sent for the branch, failed ones too. */
static void hold_newest(struct site *site, const json_t *scope, const json_t *line,
                        const json_t *listed, json_int_t limit)
{
    size_t length = json_array_size(line);
    if (length > 0)
        add_to(site->heads, json_array_get(line, length - 1));
    for (size_t i = length - MIN(length, (size_t)limit); i < length; i++)
        add_to(site->held, json_array_get(line, i));
    for (size_t i = 0; i < json_array_size(listed) && limit > 0; i++)
        if (have_same(json_array_get(listed, i), scope, "variant")) {
            add_to(site->held, json_array_get(listed, i));
            limit--;
        }
}

static void add_scope(struct site *site, json_t *scope, bool has_pages, json_int_t limit)
{
    g_autoptr(json_t) overview = ask(site, "overview", scope, NULL);
    add_badge_and_feed(site, scope, overview);
    if (!has_pages || !overview)
        return;
    keep(site, "overview", scope, overview, NULL);
    add(site, "regressions", scope,
        json_pack("{ss ss si}", "severity", "warn", "group", "family", "limit", ALL_ROWS),
        "regressions");
    add(site, "sizes", scope, json_pack("{si}", "limit", SIZES_CHARTED), NULL);
    g_autoptr(json_t) history =
        ask(site, "history", scope,
            json_pack("{ss sb si}", "pattern", "*", "compact", true, "limit", ALL_ROWS));
    keep(site, "history", scope, history, "series");

    add_to(site->held, json_object_get(overview, "latest"));
    add_to(site->heads, json_object_get(overview, "latest"));
    const json_t *listing = json_object_get(site->listings, json_get_text(scope, "branch"));
    hold_newest(site, scope, json_object_get(history, "builds"), json_object_get(listing, "builds"),
                limit);
}

static bool has_text(const json_t *array, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (g_str_equal(json_string_value(json_array_get(array, i)), text))
            return true;
    return false;
}

/* Every branch keeps its badges and feeds, also when it has become too old for pages. */
static void add_branch(struct site *site, const char *branch, bool is_default)
{
    bool has_pages = has_text(site->branches, branch);
    g_autoptr(json_t) key = json_pack("{ss}", "branch", branch);
    g_autoptr(json_t) project = ask(site, "project", key, NULL);
    if (project && has_pages) {
        json_object_set(project, "branches", site->branches);
        keep(site, "project", key, project, NULL);
        json_object_set_new(site->listings, branch, ask(site, "builds", key, NULL));
    }
    json_int_t limit = MAX(site->options->build_limit, 1);
    const json_t *statuses = json_object_get(project, "statuses");
    for (size_t i = 0; i < json_array_size(statuses); i++) {
        g_autoptr(json_t) scope = json_copy(key);
        json_object_set(scope, "variant", json_object_get(json_array_get(statuses, i), "variant"));
        add_scope(site, scope, has_pages, is_default ? limit : MIN(limit, SIDE_BRANCH_BUILDS));
    }
    if (!is_default)
        return;
    g_autoptr(json_t) whole = json_object();
    g_autoptr(json_t) overview = ask(site, "overview", whole, NULL);
    add_badge_and_feed(site, whole, overview);
}

static bool is_pull_request(const char *branch)
{
    return g_str_has_prefix(branch, "pull/");
}

static void add_branches(struct site *site, json_t *project)
{
    const char *default_branch = json_get_text(project, "default_branch");
    g_autoptr(json_t) newest_first = json_incref(json_object_get(project, "branches"));
    g_autoptr(json_t) sides = json_array();
    for (size_t i = 0; i < json_array_size(newest_first); i++) {
        const char *branch = json_string_value(json_array_get(newest_first, i));
        if (!g_str_equal(branch, default_branch) && !is_pull_request(branch))
            json_array_append(sides, json_array_get(newest_first, i));
    }
    json_array_append_new(site->branches, json_text(default_branch));
    for (size_t i = 0; i < MIN(json_array_size(sides), SIDE_BRANCHES); i++)
        json_array_append(site->branches, json_array_get(sides, i));
    json_object_set(project, "branches", site->branches);
    add_branch(site, default_branch, true);
    for (size_t i = 0; i < json_array_size(sides); i++)
        add_branch(site, json_string_value(json_array_get(sides, i)), false);
}

/* Keeps an answer of `builds`, cut to those that have a page. */
static void keep_listing(struct site *site, json_t *key, json_t *listing)
{
    const json_t *all = json_object_get(listing, "builds");
    json_t *builds = json_array();
    for (size_t i = 0; i < json_array_size(all); i++)
        if (is_in(site->held, json_array_get(all, i)) || is_release(json_array_get(all, i)))
            json_array_append(builds, json_array_get(all, i));
    json_put_int(listing, "total", (json_int_t)json_array_size(builds));
    json_put(listing, "builds", builds);
    keep(site, "builds", key, listing, NULL);
}

static json_t *key_of(const json_t *build)
{
    return json_pack("{sO sO}", "commit", json_object_get(build, "commit"), "variant",
                     json_object_get(build, "variant"));
}

static json_t *check_options(const json_t *base)
{
    return json_pack("{sb sb si}", "allow_first", true, "summary", base != NULL, "limit",
                     CHANGES_LISTED);
}

/* With a NULL `base`, against the build's own baseline. Of a comparison that is too long to list,
 * each kind of change gets a list of its own. */
static void add_comparison(struct site *site, const json_t *build, const json_t *base)
{
    g_autoptr(json_t) key = key_of(build);
    if (base) {
        json_put_text(key, "base", json_get_text(base, "commit"));
        json_put_text(key, "base_variant", json_get_text(base, "variant"));
    }
    if (site_folder_has(site->folder, "check", key))
        return;
    g_autoptr(json_t) check = ask(site, "check", key, check_options(base));
    keep(site, "check", key, check, "changes");
    if (json_get_int(check, "total", 0) <= CHANGES_LISTED)
        return;
    json_t *counts = json_object_get(check, "counts");
    for (void *at = json_object_iter(counts); at; at = json_object_iter_next(counts, at)) {
        if (g_str_equal(json_object_iter_key(at), "all"))
            continue;
        json_put_text(key, "show", json_object_iter_key(at));
        add(site, "check", key, check_options(base), "changes");
    }
}

/* The build's kernels, and what changed since the last release and in its other variants. */
static void add_details(struct site *site, const json_t *builds, const json_t *build)
{
    g_autoptr(json_t) key = key_of(build);
    add(site, "kernels", key, NULL, "kernels");
    if (json_is_object(json_object_get(build, "previous_release")))
        add_comparison(site, build, json_object_get(build, "previous_release"));
    for (size_t i = 0; i < json_array_size(builds); i++) {
        const json_t *other = json_array_get(builds, i);
        if (other != build && have_same(build, other, "commit"))
            add_comparison(site, build, other);
    }
}

static void add_pairs(struct site *site, const json_t *builds, const json_t *variant,
                      size_t row_limit)
{
    g_autoptr(GPtrArray) paired = g_ptr_array_new();
    int counts[2] = {0};
    for (size_t i = 0; i < json_array_size(builds); i++) {
        json_t *build = json_array_get(builds, i);
        if (json_equal(json_object_get(build, "variant"), variant) &&
            counts[is_release(build)]++ < BUILDS_PAIRED)
            g_ptr_array_add(paired, build);
    }
    for (guint i = 0; i < paired->len; i++)
        for (guint base = 0; base < paired->len && site->row_count < row_limit; base++)
            if (base != i)
                add_comparison(site, paired->pdata[i], paired->pdata[base]);
}

/* `builds` are newest first, and each gains its "previous_release". */
static void add_builds(struct site *site, const json_t *builds, const json_t *variants)
{
    for (size_t i = 0; i < json_array_size(builds); i++) {
        json_t *build = json_array_get(builds, i);
        g_autoptr(json_t) key = key_of(build);
        g_autoptr(json_t) detail = ask(site, "build", key, NULL);
        keep(site, "build", key, detail, NULL);
        json_put(build, "previous_release",
                 json_incref(json_object_get(detail, "previous_release")));
        add_comparison(site, build, NULL);
        if (is_in(site->heads, build) || is_release(build))
            add_details(site, builds, build);
    }
    size_t row_limit = site->row_count + FURTHER_ROWS;
    for (size_t i = 0; i < json_array_size(builds) && site->row_count < row_limit; i++)
        add_details(site, builds, json_array_get(builds, i));
    for (size_t i = 0; i < json_array_size(variants); i++)
        add_pairs(site, builds, json_array_get(variants, i), row_limit);
}

/* Returns how many builds have a page. */
static size_t add_everything(struct site *site)
{
    g_autoptr(json_t) none = json_object();
    g_autoptr(json_t) project = ask(site, "project", none, NULL);
    if (!project)
        return 0;
    add_branches(site, project);
    keep(site, "project", none, project, NULL);
    add(site, "metric_table", none, NULL, NULL);
    for (void *at = json_object_iter(site->listings); at;
         at = json_object_iter_next(site->listings, at)) {
        g_autoptr(json_t) key = json_pack("{ss}", "branch", json_object_iter_key(at));
        keep_listing(site, key, json_object_iter_value(at));
    }
    g_autoptr(json_t) listing = ask(site, "builds", none, NULL);
    if (!listing)
        return 0;
    keep_listing(site, none, listing);
    add_builds(site, json_object_get(listing, "builds"), json_object_get(project, "variants"));
    return json_array_size(json_object_get(listing, "builds"));
}

bool site_add_contents(struct site_folder *folder, struct client *client,
                       const struct site_options *options, size_t *build_count, GError **error)
{
    g_autoptr(json_t) branches = json_array();
    g_autoptr(json_t) listings = json_object();
    g_autoptr(json_t) held = json_object();
    g_autoptr(json_t) heads = json_object();
    struct site site = {client, folder, options, branches, listings, held, heads};
    *build_count = add_everything(&site);
    if (!site.error)
        return true;
    g_propagate_error(error, site.error);
    return false;
}
