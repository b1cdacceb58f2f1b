#include "lib/report/name_column.h"

#include <stdbool.h>
#include <string.h>

#define ELLIPSIS "…"

/* How much a piece of a name is needed. */
enum need {
    NEED_NONE,
    NEED_VARIES, /* among the template's instantiations */
    NEED_TELLS,  /* this one from the most similar */
};

struct name {
    char **slot;
    char **pieces; /* "scale<", "float, ", "128>" */
    size_t count;
};

static char **split_pieces(const char *name)
{
    GPtrArray *pieces = g_ptr_array_new();
    do {
        size_t length = strcspn(name, "<,");
        length += name[length] != '\0';
        length += strspn(name + length, " ");
        g_ptr_array_add(pieces, g_strndup(name, length));
        name += length;
    } while (*name);
    g_ptr_array_add(pieces, NULL);
    return (char **)g_ptr_array_free(pieces, false);
}

static size_t count_shared(const struct name *left, const struct name *right)
{
    size_t count = 0;
    while (count < MIN(left->count, right->count) &&
           g_str_equal(left->pieces[count], right->pieces[count]))
        count++;
    return count;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*((const struct name *)left)->slot, *((const struct name *)right)->slot);
}

static GString *join(const struct name *name, const bool *is_dropped)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < name->count; i++) {
        bool is_last = i + 1 == name->count;
        if (!is_dropped[i])
            g_string_append(text, name->pieces[i]);
        else if (is_last || !is_dropped[i + 1])
            g_string_append(text, is_last ? ELLIPSIS ">" : ELLIPSIS ", ");
    }
    return text;
}

/* The first piece, which names the template, always stays. */
static char *drop_until_it_fits(const struct name *name, const enum need *needs, int width)
{
    g_autofree bool *is_dropped = g_new0(bool, name->count);
    for (enum need need = NEED_NONE; need < NEED_TELLS; need++)
        for (size_t i = 1; i < name->count; i++) {
            is_dropped[i] |= needs[i] == need;
            g_autoptr(GString) text = join(name, is_dropped);
            if (g_utf8_strlen(text->str, -1) <= width)
                return g_strdup(text->str);
        }
    return g_string_free(join(name, is_dropped), false);
}

/* `siblings` are sorted, so the most similar to each lie beside it and its repeats. */
static void shorten_siblings(const struct name *siblings, size_t count, int width)
{
    size_t longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = MAX(longest, siblings[i].count);
    g_autofree enum need *shared_needs = g_new0(enum need, longest + 1);
    for (size_t i = 1; i < count; i++)
        for (size_t k = 0; k < siblings[i].count; k++)
            if (k >= siblings->count || !g_str_equal(siblings[i].pieces[k], siblings->pieces[k]))
                shared_needs[k] = NEED_VARIES;

    for (size_t first = 0, next = 1; first < count; first = next++) {
        const struct name *name = &siblings[first];
        while (next < count && compare_names(name, &siblings[next]) == 0)
            next++;
        if (g_utf8_strlen(*name->slot, -1) <= width)
            continue;
        g_autofree enum need *needs = g_memdup2(shared_needs, (longest + 1) * sizeof *needs);
        needs[first ? count_shared(name, name - 1) : 0] = NEED_TELLS;
        needs[next < count ? count_shared(name, &siblings[next]) : 0] = NEED_TELLS;
        g_autofree char *shortened = drop_until_it_fits(name, needs, width);
        for (size_t i = first; i < next; i++) {
            g_free(*siblings[i].slot);
            *siblings[i].slot = g_strdup(shortened);
        }
    }
}

void name_column_shorten(GPtrArray *names, int width)
{
    g_autoptr(GArray) array = g_array_new(false, false, sizeof(struct name));
    for (size_t i = 0; i < names->len; i++) {
        if (!strchr(names->pdata[i], '<'))
            continue;
        struct name name = {(char **)&names->pdata[i], split_pieces(names->pdata[i])};
        name.count = g_strv_length(name.pieces);
        g_array_append_val(array, name);
    }
    g_array_sort(array, compare_names);
    const struct name *sorted = (const struct name *)(void *)array->data;
    for (size_t first = 0, next = 1; first < array->len; first = next++) {
        while (next < array->len && count_shared(&sorted[first], &sorted[next]))
            next++;
        shorten_siblings(sorted + first, next - first, width);
    }
    for (size_t i = 0; i < array->len; i++)
        g_strfreev(sorted[i].pieces);
}
