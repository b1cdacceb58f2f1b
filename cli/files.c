#include "cli/files.h"

#include "lib/base/disk.h"
#include "lib/input/input.h"
#include "lib/kernel/gap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

bool files_read(const char *path, struct facts *facts, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(error, ERROR_IO, "cannot read %s: %s", path, g_strerror(errno));
    bool done = input_read(fd, path, facts, error);
    close(fd);
    return done;
}

bool files_write(const char *path, const struct facts *facts, enum files_durability durability,
                 GError **error)
{
    bool durable = durability == FILES_DURABLE;
    g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
    int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, durable ? 0600 : 0666);
    if (fd < 0)
        return fail_writing(error, path);
    bool done = facts_file_write(fd, facts, durable ? FACTS_FILE_ZSTD : FACTS_FILE_PLAIN, error) &&
                disk_replace(fd, temporary, path, durable, error);
    close(fd);
    if (!done)
        unlink(temporary);
    return done;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *files_list(const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (!listing)
        return fail_null(error, ERROR_IO, "cannot read %s: %s", folder, g_strerror(errno));
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

void files_copy_remarks(struct facts *whole, const struct facts *input)
{
    for (guint i = 0; i < input->notes->len; i++)
        facts_note(whole, "%s", (const char *)input->notes->pdata[i]);
    for (guint i = 0; i < input->incomplete->len; i++)
        g_ptr_array_add(whole->incomplete,
                        (char *)facts_text(whole, input->incomplete->pdata[i], -1));
    facts_copy_gaps(whole, input);
}
