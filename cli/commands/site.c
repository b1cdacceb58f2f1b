#include "cli/output.h"
#include "cli/site/contents.h"
#include "lib/base/error.h"
#include "lib/base/url.h"

#define BUILDS_BY_DEFAULT 200

static int run(struct invocation *invocation, GError **error)
{
    const char *output = json_get_text(invocation->options, "output");
    if (!output || !*output) {
        fail(error, ERROR_INVALID, "name the site's folder with --output DIR");
        return EXIT_ERROR;
    }
    g_autoptr(json_t) params = invocation_params(invocation, "project", error);
    if (!params)
        return EXIT_ERROR;
    const char *given_url = json_get_text(invocation->options, "url");
    g_autofree char *url = given_url ? url_without_secrets(given_url) : NULL;
    struct site_options site = {json_get_text(params, "project"), url,
                                json_get_int(invocation->options, "builds", BUILDS_BY_DEFAULT)};
    g_autoptr(site_folder_t) folder = site_folder_open(output, site.project, error);
    g_autoptr(client_t) client = folder ? client_open(invocation, false, error) : NULL;
    size_t count;
    if (!client || !site_add_contents(folder, client, &site, &count, error) ||
        !site_folder_finish(folder, error))
        return EXIT_ERROR;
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
     "Give this many of the default branch's builds a page, in each variant (default: 200)"},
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
