#include "lib/report/feed.h"

#include "lib/base/commit.h"
#include "lib/report/culprit_json.h"
#include "lib/report/dashboard_url.h"
#include "lib/report/regression_json.h"
#include "lib/report/xml.h"
#include "lib/store/projects.h"

#define NEVER "1970-01-01T00:00:00Z"

/* Times are UTC in one layout, so they sort as text. */
static const char *later(const char *left, const char *right)
{
    return strcmp(left, right) > 0 ? left : right;
}

static const char *updated(const json_t *regression)
{
    const json_t *trail = json_object_get(regression, "trail");
    const json_t *decision = json_array_get(trail, json_array_size(trail) - 1);
    return later(later(json_get_text_or(json_object_get(regression, "introduced"), "time", NEVER),
                       json_get_text_or(json_object_get(regression, "fixed"), "time", NEVER)),
                 json_get_text_or(decision, "time", NEVER));
}

static void add_parameter(GString *query, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(query, "%c%s=", query->len ? '&' : '?', name);
    g_string_append_uri_escaped(query, value, NULL, false);
}

/* What narrows the view, as the query that the dashboard takes. */
static GString *view_query(const json_t *view, const char *variant)
{
    GString *query = g_string_new(NULL);
    add_parameter(query, "branch", json_get_text(view, "branch"));
    add_parameter(query, "variant", variant);
    add_parameter(query, "arch", json_get_text(view, "arch"));
    return query;
}

static GString *start_id(const char *project)
{
    return g_string_append_uri_escaped(g_string_new("urn:ptxtrack:"), project, NULL, false);
}

static void extend_id(GString *id, const char *part)
{
    g_string_append_uri_escaped(g_string_append_c(id, ':'), part ? part : "", NULL, false);
}

/* A regression's own id begins with its build's number, which another database would not keep. */
static void append_id(GString *out, const json_t *regression, const char *project)
{
    const json_t *introduced = json_object_get(regression, "introduced");
    const char *digest = strchr(json_get_text_or(regression, "id", ""), '-');
    g_autoptr(GString) id = start_id(project);
    extend_id(id, "regression");
    extend_id(id, json_get_text(introduced, "variant"));
    extend_id(id, json_get_text(introduced, "commit"));
    extend_id(id, digest ? digest + 1 : NULL);
    extend_id(id, json_get_text(regression, "configuration"));
    xml_append(out, "<id>%s</id>", id->str);
}

static void append_title(GString *out, const json_t *regression)
{
    const json_t *introduced = json_object_get(regression, "introduced");
    const char *variant = json_get_text_or(introduced, "variant", DEFAULT_VARIANT);
    const char *details[] = {json_get_text(regression, "source"),
                             json_get_text(regression, "configuration"),
                             g_str_equal(variant, DEFAULT_VARIANT) ? NULL : variant};
    xml_append(out, "<title>%s (%s", json_get_text_or(regression, "name", UNNAMED),
               json_get_text_or(regression, "arch", "unknown architecture"));
    for (size_t i = 0; i < G_N_ELEMENTS(details); i++)
        if (details[i])
            xml_append(out, ", %s", details[i]);
    g_autofree char *commit =
        g_strdup_printf("%.*s", SHOWN_COMMIT(json_get_text_or(introduced, "commit", "")));
    xml_append(out, "), %s in %s: %s</title>", json_get_text_or(regression, "rule", ""), commit,
               culprit_status(regression));
}

static void append_link(GString *out, const json_t *regression, const struct feed_place *place)
{
    const json_t *introduced = json_object_get(regression, "introduced");
    const char *project = json_get_text(place->view, "project");
    const char *key = json_get_text(regression, "key");
    g_autofree char *page = key ? link_kernel(place->dashboard_url, project, key)
                                : link_project(place->dashboard_url, project);
    g_autoptr(GString) query = view_query(place->view, json_get_text(introduced, "variant"));
    add_parameter(query, "focus", json_get_text(regression, "arch"));
    add_parameter(query, "focus_source", json_get_text(regression, "source"));
    add_parameter(query, "focus_configuration", json_get_text(regression, "configuration"));
    add_parameter(query, "at", json_get_text(introduced, "commit"));
    xml_append(out, "<link href=\"%s%s\"/>", page, query->str);
}

static void append_summary(GString *out, const json_t *regression)
{
    const json_t *introduced = json_object_get(regression, "introduced");
    const json_t *fixed = json_object_get(regression, "fixed");
    xml_append(out, "<content type=\"text\">%s. Since %.12s",
               json_get_text_or(regression, "message", ""),
               json_get_text_or(introduced, "commit", ""));
    if (json_get_text(introduced, "subject"))
        xml_append(out, " (%s)", json_get_text(introduced, "subject"));
    if (json_get_text(fixed, "commit"))
        xml_append(out, "; %s in %.12s", culprit_status(regression),
                   json_get_text(fixed, "commit"));
    if (json_get_text(regression, "note"))
        xml_append(out, ". Accepted: %s", json_get_text(regression, "note"));
    xml_append(out, "</content>");
}

static void append_entry(GString *out, const json_t *regression, const struct feed_place *place)
{
    xml_append(out, "<entry>");
    append_id(out, regression, json_get_text(place->view, "project"));
    append_title(out, regression);
    xml_append(out, "<updated>%s</updated>", updated(regression));
    append_link(out, regression, place);
    xml_append(out, "<category term=\"%s\"/>", culprit_status(regression));
    append_summary(out, regression);
    xml_append(out, "</entry>\n");
}

GString *feed_write(const json_t *regressions, const struct feed_place *place)
{
    const json_t *view = place->view;
    const char *project = json_get_text(view, "project");
    g_autoptr(json_t) entries = regressions_json_newest(regressions, 0, FEED_ENTRIES_MAX);
    g_autofree char *page = link_project(place->dashboard_url, project);
    g_autoptr(GString) query = view_query(view, json_get_text(view, "variant"));
    g_autoptr(GString) id = start_id(project);
    extend_id(id, "feed");
    extend_id(id, query->str);
    const char *newest = NEVER;
    for (size_t i = 0; i < json_array_size(entries); i++)
        newest = later(newest, updated(json_array_get(entries, i)));

    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n");
    xml_append(out,
               "<feed xmlns=\"http://www.w3.org/2005/Atom\"><id>%s</id>"
               "<title>Kernel regressions in %s</title><updated>%s</updated>"
               "<author><name>ptxtrack</name></author><link href=\"%s%s\"/>"
               "<link rel=\"self\" href=\"%s\"/>\n",
               id->str, project, newest, page, query->str, place->self_url);
    for (size_t i = 0; i < json_array_size(entries); i++)
        append_entry(out, json_array_get(entries, i), place);
    return g_string_append(out, "</feed>\n");
}

GString *feed_render(const json_t *regressions, const char *base_url, const json_t *view)
{
    g_autoptr(GString) self_url = g_string_new(base_url);
    g_string_append_uri_escaped(g_string_append(self_url, "/api/v1/projects/"),
                                json_get_text(view, "project"), NULL, false);
    g_autoptr(GString) query = view_query(view, json_get_text(view, "variant"));
    g_string_append_printf(self_url, "/regressions.atom%s", query->str);
    return feed_write(regressions, &(struct feed_place){view, base_url, self_url->str});
}
