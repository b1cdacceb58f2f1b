#include "cli/client/ownership.h"

#include "cli/hook/source_paths.h"
#include "cli/vcs/git.h"
#include "lib/advice/definition.h"
#include "lib/base/hash.h"
#include "lib/kernel/name.h"

#define NAMES_SOUGHT_MAX 100

static bool is_distributed(const char *path)
{
    return g_regex_match_simple("\\.(so(\\.[0-9]+)*|a|whl|conda|deb|tar\\.bz2)$", path, 0, 0);
}

static bool has_source_here(const struct facts *facts)
{
    g_autoptr(GHashTable) tried = hash_table_of_text(NULL, NULL);
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const char *source = facts_at(facts, RECORD_KERNEL, i)->source;
        if (!source || !g_hash_table_add(tried, (void *)source))
            continue;
        g_autoptr(GBytes) text = source_path_read(source);
        if (text)
            return true;
        if (g_hash_table_size(tried) == NAMES_SOUGHT_MAX)
            break;
    }
    return false;
}

static bool repository_defines_any(const struct facts *facts)
{
    g_autoptr(GHashTable) words = hash_table_of_text(NULL, NULL);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, "grep", "-qIwF", NULL);
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const struct kernel_name *name = facts_at(facts, RECORD_KERNEL, i)->name;
        const char *word = name ? definition_word(name->family) : "";
        if (*word && g_hash_table_size(words) < NAMES_SOUGHT_MAX &&
            g_hash_table_add(words, (void *)word))
            g_strv_builder_add_many(arguments, "-e", word, NULL);
    }
    g_strv_builder_add_many(arguments, "--", ":/*.cu", ":/*.cuh", NULL);
    g_auto(GStrv) command = g_strv_builder_end(arguments);
    g_autofree char *found =
        g_hash_table_size(words) ? git_run_list(".", (const char *const *)command, NULL) : NULL;
    return found != NULL;
}

bool kernels_are_foreign(const char *path, const struct facts *facts)
{
    return is_distributed(path) && !has_source_here(facts) && !repository_defines_any(facts);
}
