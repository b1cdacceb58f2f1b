#include "lib/report/dashboard_url.h"

#include <glib.h>
#include <stdbool.h>

char *link_project(const char *base_url, const char *project)
{
    g_autofree char *escaped = g_uri_escape_string(project, NULL, false);
    if (!base_url)
        return g_strconcat("index.html#/p/", escaped, NULL);
    return g_strconcat(base_url, g_str_has_suffix(base_url, "/") ? "" : "/", "#/p/", escaped, NULL);
}

char *link_kernel(const char *base_url, const char *project, const char *key)
{
    g_autofree char *page = link_project(base_url, project);
    g_autofree char *escaped = g_uri_escape_string(key, NULL, false);
    return g_strconcat(page, "/kernel/", escaped, NULL);
}
