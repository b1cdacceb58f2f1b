#include "cli/vcs/uncommitted.h"

#include "cli/path.h"
#include "cli/vcs/build_files.h"
#include "cli/vcs/git.h"
#include "cli/vcs/make_flags.h"
#include "lib/base/hash.h"
#include "lib/history/ingest.h"

#include <stdlib.h>
#include <string.h>

#define SCRIPT_OR_HOST_SUFFIXES ".py .pyx .c .cc .cpp .cxx .in .j2 .jinja .jl"

/* "version.h" and "git_revision.h", but not "conversion.h". */
#define STAMP_FILE "(?i)(^|[^a-z])(version|revision|build.?info)[^/]*$"
/* KERNEL_VERSION 2 may choose a kernel, so a line needs text, or the part of a version. */
#define STAMP_LINE                                                                                 \
    "(?i)(^|[^a-z])(version|revision|commit|git|build.?(id|number|date|time))"                     \
    "(.*(\"|\\d\\.\\d)|_(major|minor|patch|tweak))"
#define DEFINES_KERNELS                                                                            \
    "__global__|__device__|\\b(triton|tl|cuda|cute|wp)\\.(jit|autotune|kernel|Config)|"            \
    "RawKernel|RawModule|ElementwiseKernel|num_warps"

struct sorter {
    const char *top;
    struct checkout *checkout; /* opened on first use, as is `included` */
    GHashTable *included;      /* the tracked files that some source may include */
};

static char *read_text(const char *top, const char *name)
{
    g_autofree char *path = g_build_filename(top, name, NULL);
    return path_read(path, NULL);
}

static bool matches(const char *pattern, const char *text)
{
    return text && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static bool is_included(struct sorter *sorter, const char *name)
{
    if (!sorter->included) {
        sorter->checkout = checkout_open(sorter->top);
        sorter->included = g_hash_table_new(NULL, NULL);
        for (guint i = 0; sorter->checkout && i < sorter->checkout->files->len; i++) {
            struct tracked_file *file = sorter->checkout->files->pdata[i];
            g_autoptr(GPtrArray) included =
                path_has_suffix(file->name, ".cu .cuh")
                    ? checkout_included(sorter->checkout, file, INCLUDES_POSSIBLE)
                    : NULL;
            for (guint j = 0; included && j < included->len; j++)
                g_hash_table_add(sorter->included, included->pdata[j]);
        }
    }
    return g_hash_table_contains(sorter->included, checkout_find_name(sorter->checkout, name));
}

/* Whether a line that was added or removed is no stamp, and matches `wanted` unless that is NULL.
 */
static bool changes_line(const char *top, const char *name, const GRegex *wanted)
{
    g_autofree char *patch =
        git_run(top, NULL, "--literal-pathspecs", "diff", "--no-ext-diff", "--no-color",
                "--ignore-space-at-eol", "-U0", "HEAD", "--", name, NULL);
    for (char *rest = patch ? strstr(patch, "\n@@") : NULL, *line; (line = strsep(&rest, "\n"));)
        if ((*line == '+' || *line == '-') && *g_strstrip(line + 1) &&
            !matches(STAMP_LINE, line + 1) &&
            (!wanted || g_regex_match(wanted, line + 1, 0, NULL) || strstr(line, ".cu")))
            return true;
    return false;
}

static bool is_submodule_with_sources(const char *top, const char *name)
{
    g_autofree char *path = g_build_filename(top, name, NULL);
    g_autofree char *sources = g_file_test(path, G_FILE_TEST_IS_DIR)
                                   ? git_run(path, NULL, "ls-files", "*.cu", "*.cuh", NULL)
                                   : NULL;
    return sources && *sources;
}

static bool changes_make_flags(const char *top, const char *name)
{
    g_autofree char *object = g_strconcat("HEAD:", name, NULL);
    g_autofree char *before = git_run(top, NULL, "cat-file", "blob", object, NULL);
    g_autofree char *after = read_text(top, name);
    g_autoptr(GPtrArray) changes = make_flags_compare(before ? before : "", after ? after : "");
    return changes->len > 0;
}

/* "tiles.h.in", from which the build writes a header that device code names. */
static bool is_header_template(const char *top, const char *name)
{
    if (!g_str_has_suffix(name, ".in"))
        return false;
    g_autofree char *header = g_strndup(path_name(name), strlen(path_name(name)) - strlen(".in"));
    g_autofree char *users =
        path_has_suffix(header, HEADER_SUFFIXES)
            ? git_run(top, NULL, "grep", "-lwF", "-e", header, "--", "*.cu", "*.cuh", NULL)
            : NULL;
    return users != NULL;
}

static bool bears_on_device_code(struct sorter *sorter, const char *name)
{
    if (path_has_suffix(name, SOURCE_SUFFIXES) || is_submodule_with_sources(sorter->top, name))
        return true;
    if (build_file_is_script(name)) {
        g_autoptr(GRegex) flags = build_file_flags_pattern();
        return changes_line(sorter->top, name, flags) ||
               (build_file_is_makefile(name) && changes_make_flags(sorter->top, name) &&
                changes_line(sorter->top, name, NULL));
    }
    if (!path_has_suffix(name, HEADER_SUFFIXES " " SCRIPT_OR_HOST_SUFFIXES))
        return false;
    g_autofree char *text = read_text(sorter->top, name);
    return (matches(DEFINES_KERNELS, text) ||
            (!matches(STAMP_FILE, name) &&
             (path_has_suffix(name, ".cuh") || is_included(sorter, name) ||
              is_header_template(sorter->top, name)))) &&
           changes_line(sorter->top, name, NULL);
}

/* For a submodule, git's own account of how it differs. */
static uint64_t digest_files(const char *top, const GPtrArray *names, uint64_t digest)
{
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *text = read_text(top, names->pdata[i]);
        if (!text)
            text = git_run(top, NULL, "diff", "--no-ext-diff", "--submodule=diff", "HEAD", "--",
                           names->pdata[i], NULL);
        digest = digest_text(text, digest_text(names->pdata[i], digest));
    }
    return digest;
}

struct uncommitted *uncommitted_find(const char *folder)
{
    struct uncommitted *work = g_new(struct uncommitted, 1);
    *work = (struct uncommitted){g_ptr_array_new_with_free_func(g_free),
                                 g_ptr_array_new_with_free_func(g_free)};
    g_autofree char *resolved = realpath(folder, NULL);
    g_autofree char *top = resolved ? git_top_folder(resolved) : NULL;
    g_autofree char *status =
        top ? git_run(top, NULL, "-c", "core.quotePath=false", "status", "--porcelain=v2",
                      "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all",
                      "--ignore-submodules=untracked", NULL)
            : NULL;
    struct sorter sorter = {top};
    const char *head = NULL;
    for (char *rest = status, *line; (line = strsep(&rest, "\n"));) {
        if (g_str_has_prefix(line, "# branch.oid ") && !strchr(line, '('))
            head = line + strlen("# branch.oid ");
        /* The name follows so many fields, in the line of a change, a conflict or a new file. */
        int fields = *line == '1' ? 8 : *line == 'u' ? 10 : *line == '?' ? 1 : 0;
        char *name = line;
        for (int i = 0; i < fields && name; i++)
            strsep(&name, " ");
        if (!head || !fields || !name)
            continue;
        if (*line == '?' ? path_has_suffix(name, ".cu") : bears_on_device_code(&sorter, name))
            g_ptr_array_add(*line == '?' ? work->untracked : work->changed, g_strdup(name));
    }
    checkout_free(sorter.checkout);
    g_clear_pointer(&sorter.included, g_hash_table_unref);
    if (head && work->changed->len + work->untracked->len > 0) {
        uint64_t digest = digest_files(top, work->untracked, digest_files(top, work->changed, 0));
        work->label = g_strdup_printf(UNCOMMITTED_PREFIX "%.7s-%08x", head, (unsigned)digest);
    }
    return work;
}

void uncommitted_free(struct uncommitted *work)
{
    if (!work)
        return;
    g_ptr_array_unref(work->changed);
    g_ptr_array_unref(work->untracked);
    g_free(work->label);
    g_free(work);
}
