#include "lib/report/feed.h"

#include "lib/report/culprit_json.h"
#include "lib/report/dashboard_url.h"
#include "lib/report/xml.h"

#define NEVER "1970-01-01T00:00:00Z"

/* Times are UTC in one layout, so they sort as text. */
static const char *later(const char *left, const char *right)
{
    return strcmp(left, right) > 0 ? left : right;
}

static const char *updated(const json_t *regression)
{
    return later(json_get_text_or(json_object_get(regression, "introduced"), "time", NEVER),
                 json_get_text_or(json_object_get(regression, "fixed"), "time", NEVER));
}

/* What narrows the view, as the query that the dashboard takes. */
static GString *view_query(const json_t *view)
{
    static const char *const names[] = {"branch", "variant", "arch"};
    GString *query = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *value = json_get_text(view, names[i]);
        if (!value)
            continue;
        g_string_append_printf(query, "%c%s=", query->len ? '&' : '?', names[i]);
        g_string_append_uri_escaped(query, value, NULL, false);
    }
    return query;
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

static void append_entry(GString *out, const json_t *regression, const char *base_url,
                         const char *project, const char *query)
{
    g_autofree char *page = link_project(base_url, project);
    g_autofree char *kernel =
        link_kernel(base_url, project, json_get_text_or(regression, "key", ""));
    g_autofree char *id = g_uri_escape_string(json_get_text_or(regression, "id", ""), NULL, false);
    const char *status = culprit_status(regression);
    xml_append(out,
               "<entry><id>%s/regression/%s</id><title>%s (%s): %s</title><updated>%s</updated>"
               "<link href=\"%s%s\"/><category term=\"%s\"/>",
               page, id, json_get_text_or(regression, "name", ""),
               json_get_text_or(regression, "arch", "unknown architecture"), status,
               updated(regression), kernel, query, status);
    append_summary(out, regression);
    xml_append(out, "</entry>\n");
}

GString *feed_render(const json_t *regressions, const char *base_url, const json_t *view)
{
    const char *project = json_get_text(view, "project");
    g_autofree char *page = link_project(base_url, project);
    g_autofree char *segment = g_uri_escape_string(project, NULL, false);
    g_autoptr(GString) query = view_query(view);
    const char *newest = NEVER;
    for (size_t i = 0; i < json_array_size(regressions); i++)
        newest = later(newest, updated(json_array_get(regressions, i)));

    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n");
    xml_append(out,
               "<feed xmlns=\"http://www.w3.org/2005/Atom\"><id>%s%s</id>"
               "<title>Kernel regressions in %s</title><updated>%s</updated>"
               "<author><name>ptxtrack</name></author><link href=\"%s%s\"/>"
               "<link rel=\"self\" href=\"%s/api/v1/projects/%s/regressions.atom%s\"/>\n",
               page, query->str, project, newest, page, query->str, base_url, segment, query->str);
    for (size_t i = 0; i < json_array_size(regressions); i++)
        append_entry(out, json_array_get(regressions, i), base_url, project, query->str);
    return g_string_append(out, "</feed>\n");
}
