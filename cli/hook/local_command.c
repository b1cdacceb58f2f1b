#include "cli/hook/local_command.h"

#include "cli/files.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The record's path and identity, then the members of struct local_command. */
#define ENTRY_TYPE "(aysayaayaayaayaayb)"
#define ENTRY_FORMAT "(^ays^ay^aay^aay^aay^aayb)"

static const char *const steering_variables[] = {
    "PATH",       "LD_LIBRARY_PATH", "CPATH",     "C_INCLUDE_PATH",  "CPLUS_INCLUDE_PATH",
    "NVCC_CCBIN", "CUDA_HOME",       "CUDA_PATH", "GCC_EXEC_PREFIX", "COMPILER_PATH"};

/* Entries are spread over 256 folders, so that each compile can afford to tidy one. */
static char *entry_path(const char *record_path)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, record_path, -1);
    return g_strdup_printf("%s/ptxtrack/commands/%.2s/%s", g_get_user_state_dir(), digest,
                           digest + 2);
}

/* What no copy, archive or checkout can reproduce. NULL if there is no such file. */
static char *file_identity(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return NULL;
    return g_strdup_printf("%llu:%lld.%09ld", (unsigned long long)status.st_ino,
                           (long long)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

/* NULL unless the file is private to this user, and its record file is the one it was saved with.
 */
static struct local_command *read_entry(const char *path)
{
    struct stat status;
    char *bytes = NULL;
    gsize length;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        (status.st_mode & 077) || !g_file_get_contents(path, &bytes, &length, NULL))
        return NULL;
    g_autoptr(GVariant) entry = g_variant_ref_sink(
        g_variant_new_from_data(G_VARIANT_TYPE(ENTRY_TYPE), bytes, length, false, g_free, bytes));
    struct local_command *command = g_new0(struct local_command, 1);
    g_autofree char *record_path = NULL;
    g_autofree char *saved_identity = NULL;
    gboolean is_clang;
    g_variant_get(entry, ENTRY_FORMAT, &record_path, &saved_identity, &command->folder,
                  &command->variables, &command->words, &command->targets, &command->sources,
                  &is_clang);
    command->is_clang = is_clang;
    g_autofree char *identity = file_identity(record_path);
    g_autofree char *proper_path = entry_path(record_path);
    if (g_strcmp0(identity, saved_identity) != 0 || !g_str_equal(path, proper_path) ||
        !command->words[0] || !command->sources[0])
        g_clear_pointer(&command, local_command_free);
    return command;
}

static void remove_stale_entries(const char *folder)
{
    g_autoptr(GPtrArray) names = files_list(folder, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        struct local_command *command = read_entry(path);
        /* A name with a dot is an entry that another compile is still writing. */
        if (!command && !strchr(names->pdata[i], '.'))
            unlink(path);
        local_command_free(command);
    }
}

static char **strv_of(const GPtrArray *texts)
{
    char **strv = g_new0(char *, texts->len + 1);
    for (guint i = 0; i < texts->len; i++)
        strv[i] = g_strdup(texts->pdata[i]);
    return strv;
}

void local_command_save(const char *record_path, const struct compile_line *line,
                        const GPtrArray *sources)
{
    g_autofree char *identity = file_identity(record_path);
    g_autofree char *here = realpath(".", NULL);
    g_autofree char *path = entry_path(record_path);
    g_autofree char *folder = g_path_get_dirname(path);
    /* An unknown compiler takes unknown flags, and with -dlto only the link makes machine code. */
    if (!identity || !here || sources->len == 0 || line->compiler == COMPILER_OTHER ||
        line->link_time_optimised || g_mkdir_with_parents(folder, 0700) != 0)
        return;
    remove_stale_entries(folder);

    g_auto(GStrv) variables = g_new0(char *, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(steering_variables); i++)
        if (g_getenv(steering_variables[i]))
            variables = g_environ_setenv(variables, steering_variables[i],
                                         g_getenv(steering_variables[i]), true);
    g_auto(GStrv) words = strv_of(line->device_words);
    g_auto(GStrv) targets = strv_of(line->targets);
    g_auto(GStrv) paths = strv_of(sources);
    g_autoptr(GVariant) entry =
        g_variant_ref_sink(g_variant_new(ENTRY_FORMAT, record_path, identity, here, variables,
                                         words, targets, paths, line->compiler == COMPILER_CLANG));
    g_file_set_contents_full(path, g_variant_get_data(entry), (gssize)g_variant_get_size(entry),
                             G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                             0600, NULL);
}

struct local_command *local_command_load(const char *record_path)
{
    g_autofree char *path = entry_path(record_path);
    return read_entry(path);
}

void local_command_free(struct local_command *command)
{
    if (!command)
        return;
    g_free(command->folder);
    g_strfreev(command->variables);
    g_strfreev(command->words);
    g_strfreev(command->targets);
    g_strfreev(command->sources);
    g_free(command);
}
