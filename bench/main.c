/* `make bench`: measures each figure beside its baseline. */
#include "bench/suites.h"
#include "lib/base/temporary.h"

#include <curl/curl.h>
#include <stdio.h>
#include <unistd.h>

static bool wants(char **suites, const struct suite *suite)
{
    return suites ? g_strv_contains((const char *const *)suites, suite->name)
                  : !suite->is_part_of_another;
}

int main(int argc, char **argv)
{
    struct bench bench = {.builds = 2000, .records = 20000, .large_records = 200000, .rounds = 7};
    g_auto(GStrv) suites = NULL;
    gboolean keep = false, with_rows = true;
    const GOptionEntry entries[] = {
        {"builds", 0, 0, G_OPTION_ARG_INT, &bench.builds, "Builds in the history (2000)", "N"},
        {"records", 0, 0, G_OPTION_ARG_INT, &bench.records, "Records in each (20000)", "N"},
        {"large", 0, 0, G_OPTION_ARG_INT, &bench.large_records,
         "Records in the large build (200000)", "N"},
        {"rounds", 0, 0, G_OPTION_ARG_INT, &bench.rounds, "Repetitions (7)", "N"},
        {"only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &suites,
         "One of the suites in bench/suite_list.c", "SUITE"},
        {"no-rows", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &with_rows,
         "Skip the row-per-record baseline"},
        {"keep", 0, 0, G_OPTION_ARG_NONE, &keep, "Keep the generated logs and databases"},
        {0},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new("BUILD-FOLDER SOURCE-FOLDER");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error) || argc != 3 || bench.builds < 20 ||
        bench.records < 200 || bench.large_records < 200 || bench.rounds < 1) {
        fprintf(stderr, "%s\n", error ? error->message : "bad arguments; see --help");
        return 2;
    }
    g_autofree char *folder = bench.folder = temporary_folder_new(NULL, &error);
    g_autofree char *ptxtrack = g_canonicalize_filename("ptxtrack", argv[1]);
    g_autofree char *ptxtrackd = g_canonicalize_filename("ptxtrackd", argv[1]);
    bench.ptxtrack = ptxtrack;
    bench.ptxtrackd = ptxtrackd;
    bench.source_root = argv[2];
    if (!folder || chdir(folder) != 0)
        g_error("cannot make a scratch folder");
    curl_global_init(CURL_GLOBAL_DEFAULT);

    bench.with_rows = with_rows;
    for (const struct suite *const *suite = suites_all(); *suite; suite++)
        if (wants(suites, *suite))
            (*suite)->run(&bench);
    if (keep)
        printf("\nThe files are in %s\n", folder);
    else
        temporary_folder_remove(g_steal_pointer(&folder));
    return 0;
}
