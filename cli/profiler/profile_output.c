#include "cli/profiler/profile_output.h"

#include "lib/base/disk.h"

#include <errno.h>
#include <unistd.h>

bool profile_output_check(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    errno = EISDIR;
    return (!g_file_test(path, G_FILE_TEST_IS_DIR) && access(folder, W_OK) == 0) ||
           fail_writing(error, path);
}

bool profile_output_write(const char *path, const char *text, GError **error)
{
    /* A device or a pipe must be written to, not replaced. */
    bool is_special =
        g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
    return g_file_set_contents_full(
        path, text, -1, is_special ? G_FILE_SET_CONTENTS_NONE : G_FILE_SET_CONTENTS_CONSISTENT,
        0666, error);
}
