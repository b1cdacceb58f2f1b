#include "cli/vcs/build_files.h"

#include "cli/path.h"
#include "lib/base/hash.h"

#include <string.h>

#define INCLUDED_SCRIPT_SUFFIXES ".cmake .mk .bzl .ninja"

bool build_file_is_makefile(const char *path)
{
    const char *name = path_name(path);
    return g_ascii_strncasecmp(name, "makefile", strlen("makefile")) == 0 ||
           g_str_equal(name, "GNUmakefile") || path_has_suffix(name, ".mk");
}

bool build_file_is_script(const char *path)
{
    static const char *const names[] = {"CMakeLists.txt",
                                        "CMakePresets.json",
                                        "meson.build",
                                        "setup.py",
                                        "pyproject.toml",
                                        "BUILD",
                                        "BUILD.bazel",
                                        "SConstruct",
                                        "build.rs",
                                        "build.sh",
                                        NULL};
    return g_strv_contains(names, path_name(path)) || build_file_is_makefile(path) ||
           path_has_suffix(path, INCLUDED_SCRIPT_SUFFIXES);
}

GRegex *build_file_flags_pattern(void)
{
    return g_regex_new("(?i:(nvcc|cuda|cu)\\w*(flags|options|args|arch)|gencode|maxrregcount|"
                       "fast.math|ptxas|compile_(options|definitions)|add_definitions|"
                       "separable_compilation)|(^|[\\s\"'=])-(D\\w|G\\b|O\\d|arch\\b|rdc\\b)",
                       G_REGEX_RAW, 0, NULL);
}

static uint64_t digest_flags(const char *path, const GRegex *pattern, uint64_t digest)
{
    g_autofree char *text = path_read(path, NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (*g_strstrip(line) != '#' && g_regex_match(pattern, line, 0, NULL))
            digest = digest_text(line, digest);
    return digest;
}

GHashTable *build_files_digest_flags(const struct checkout *checkout)
{
    GHashTable *digests = hash_table_of_text(g_free, g_free);
    g_autoptr(GRegex) pattern = build_file_flags_pattern();
    for (guint i = 0; i < checkout->files->len; i++) {
        const struct tracked_file *file = checkout->files->pdata[i];
        if (!build_file_is_script(file->name))
            continue;
        char *folder = g_path_get_dirname(
            path_has_suffix(file->name, INCLUDED_SCRIPT_SUFFIXES) ? "." : file->name);
        const uint64_t *known = g_hash_table_lookup(digests, folder);
        uint64_t digest = digest_flags(file->path, pattern, known ? *known : 0);
        g_hash_table_insert(digests, folder, g_memdup2(&digest, sizeof digest));
    }
    return digests;
}
