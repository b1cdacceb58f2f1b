#include "lib/kernel/link_file.h"

#include <stdlib.h>
#include <string.h>

/* File times lag the clock by up to a tick. */
#define CLOCK_SLACK_US 20000

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void link_file_set_modules(struct link_file *file, const GPtrArray *names)
{
    file->modules = g_ptr_array_new_full(names->len, g_free);
    for (guint i = 0; i < names->len; i++)
        g_ptr_array_add(file->modules, g_strdup(names->pdata[i]));
    g_ptr_array_sort(file->modules, compare_names);
}

static guint count_modules(const struct link_file *file)
{
    return file->modules ? file->modules->len : 0;
}

bool link_names_part(const struct link_file *link, const struct link_file *part)
{
    for (guint i = 0; count_modules(link) > 0 && i < count_modules(part); i++)
        if (bsearch(&part->modules->pdata[i], link->modules->pdata, link->modules->len,
                    sizeof(char *), compare_names))
            return true;
    return false;
}

bool link_may_include(const struct link_file *link, const struct link_file *part)
{
    /* Bare cubins and clang's objects name no modules. Their symbols must do. */
    return link != part && link->time_us >= part->time_us - CLOCK_SLACK_US &&
           (!count_modules(link) || !count_modules(part) || link_names_part(link, part));
}
