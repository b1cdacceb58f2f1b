#include "cli/client/inputs.h"

#include "cli/files.h"
#include "cli/hook/gather.h"
#include "lib/base/error.h"
#include "lib/input/input.h"

#include <unistd.h>

static size_t count_records(const struct facts *facts)
{
    size_t count = 0;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        count += facts_count(facts, kind);
    return count;
}

static bool read_folders(const char *const *folders, struct facts *facts, GError **error)
{
    size_t records_before = count_records(facts);
    guint notes_before = facts->notes->len;
    if (!gather_records(folders, NULL, facts, error))
        return false;
    if (count_records(facts) > records_before || facts->failed)
        return true;
    bool explained = facts->notes->len > notes_before;
    return fail(error, ERROR_UNUSABLE, "%s holds no current record of a kernel. %s", folders[0],
                explained ? (const char *)facts->notes->pdata[notes_before]
                          : "Compile with `ptxtrack cc nvcc ...` for an sm_NN architecture, or "
                            "build with `ptxtrack run`.");
}

struct facts *inputs_read(const char *const *paths, GError **error)
{
    g_autoptr(facts_t) facts = facts_new();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *const *path = paths; *path; path++) {
        bool done = true;
        if (g_str_equal(*path, "-"))
            done = input_read(STDIN_FILENO, "standard input", facts, error);
        else if (g_file_test(*path, G_FILE_TEST_IS_DIR))
            g_strv_builder_add(builder, *path);
        else
            done = files_read(*path, facts, error);
        if (!done)
            return NULL;
    }
    g_auto(GStrv) folders = g_strv_builder_end(builder);
    if (folders[0] && !read_folders((const char *const *)folders, facts, error))
        return NULL;
    input_finish(facts);
    return g_steal_pointer(&facts);
}
