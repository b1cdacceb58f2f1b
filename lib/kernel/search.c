#include "lib/kernel/search.h"

#include "lib/kernel/name.h"

#include <string.h>

struct search {
    GPtrArray *words;
};

struct search *search_new(const char *text)
{
    struct search *search = g_new(struct search, 1);
    search->words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) word = g_string_new(NULL);
    for (const char *at = text ? text : "";; at++) {
        if (*at && !g_ascii_isspace(*at)) {
            g_string_append_c(word, *at);
        } else if (word->len && (!*at || word->str[word->len - 1] != ',')) {
            g_ptr_array_add(search->words, g_strdup(word->str));
            g_string_truncate(word, 0);
        }
        if (!*at)
            return search;
    }
}

void search_free(struct search *search)
{
    g_ptr_array_unref(search->words);
    g_free(search);
}

/* Moves both past the part of the word that comes before its next `*`, if the text starts with it.
 */
static bool take_part(const char **word, const char **text)
{
    const char *wanted = *word, *at = *text;
    for (; *wanted && *wanted != '*'; wanted++, at++) {
        while (*at == ' ')
            at++;
        bool is_any = *wanted == '?';
        wanted += *wanted == '\\' && wanted[1];
        if (!*at || !(is_any || g_ascii_tolower(*wanted) == g_ascii_tolower(*at)))
            return false;
    }
    *word = wanted + (*wanted == '*');
    *text = at;
    return true;
}

static bool occurs(const char *word, const char *text)
{
    if (!text)
        return false;
    while (*word) {
        char first[] = {g_ascii_tolower(*word), g_ascii_toupper(*word), '\0'};
        if (!strchr("*?\\", *word) && !(text = strpbrk(text, first)))
            return false;
        if (!take_part(&word, &text) && !*text++)
            return false;
    }
    return true;
}

static bool has_word(const struct record *record, const char *word)
{
    const struct kernel_name *name = record->name;
    if (occurs(word, record->source) || occurs(word, record_configuration(record)))
        return true;
    return name && (occurs(word, name->short_name) || occurs(word, name->signature) ||
                    occurs(word, name->family) || g_str_equal(word, name->key) ||
                    g_str_equal(word, record->symbol) ||
                    (*word == '_' && kernel_name_matches(record, word)));
}

bool search_matches(const struct search *search, const struct record *record)
{
    for (size_t i = 0; i < search->words->len; i++)
        if (!has_word(record, search->words->pdata[i]))
            return false;
    return true;
}
