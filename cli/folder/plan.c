#include "cli/folder/plan.h"

#include "cli/folder/make_rules.h"
#include "cli/folder/ninja_file.h"
#include "lib/base/hash.h"

#include <string.h>

static const char *project_of(const struct plan *plan)
{
    return plan->checkout ? plan->checkout->top : plan->here;
}

static void read_top(struct plan *plan, const char *top, GHashTable *tried)
{
    if (!top || !g_hash_table_add(tried, g_strdup(top)))
        return;
    g_autofree char *ninja_file = g_build_filename(top, "build.ninja", NULL);
    struct step *configured = NULL;
    if (g_file_test(ninja_file, G_FILE_TEST_EXISTS)
            ? ninja_read_folder(plan->steps, top, project_of(plan), &configured)
            : make_read_cmake_folder(plan->steps, top, &configured))
        g_ptr_array_add(plan->tops, g_strdup(top));
    if (configured)
        g_ptr_array_add(plan->configuring, configured);
    for (guint i = 0; configured && i < configured->inputs->len; i++) {
        struct tracked_file *script = checkout_find(plan->checkout, configured->inputs->pdata[i]);
        if (script && checkout_time(script) > plan->newest_script)
            plan->newest_script = script->time;
    }
}

/* A compiler writes its dependency file even if it then fails, and leaves no object. */
static void add_dependency_file(struct plan *plan, const char *path, GHashTable *files)
{
    g_autofree char *stem = g_strndup(path, strlen(path) - strlen(".d"));
    g_autofree char *object = path_has_suffix(stem, ".o .cubin .fatbin .ptx .so")
                                  ? g_steal_pointer(&stem)
                                  : g_strconcat(stem, ".o", NULL);
    const char *output = g_string_chunk_insert_const(plan->steps->paths, object);
    g_hash_table_insert(plan->dependency_files, (char *)output, (char *)path);
    if (!g_hash_table_contains(files, output) && !plan_dropped(plan, output) &&
        !(stem && g_hash_table_contains(files, stem)))
        ((struct step *)plan_step_with_headers(plan, output))->was_tried = true;
}

struct plan *plan_read(const GPtrArray *roots, const GPtrArray *files, struct checkout *checkout,
                       const char *here)
{
    struct plan *plan = g_new(struct plan, 1);
    *plan = (struct plan){steps_new(),
                          g_ptr_array_new(),
                          g_ptr_array_new_with_free_func(g_free),
                          checkout,
                          hash_table_of_text(NULL, NULL),
                          here};
    g_autoptr(GHashTable) tried = hash_table_of_text(g_free, NULL);
    g_autoptr(GHashTable) present = hash_table_of_text(NULL, NULL);
    for (guint i = 0; i < roots->len; i++) {
        g_autofree char *top = path_cmake_top(roots->pdata[i]);
        read_top(plan, top, tried);
    }
    for (guint i = 0; i < files->len; i++) {
        const char *name = path_name(files->pdata[i]);
        g_autofree char *top =
            g_str_equal(name, "build.ninja") || g_str_equal(name, "CMakeCache.txt")
                ? g_path_get_dirname(files->pdata[i])
                : NULL;
        read_top(plan, top, tried);
        g_hash_table_add(present, files->pdata[i]);
    }
    /* A build.ninja written by hand lies with the sources. */
    read_top(plan, plan->here, tried);
    for (guint i = 0; i < files->len; i++)
        if (g_str_has_suffix(files->pdata[i], ".d"))
            add_dependency_file(plan, files->pdata[i], present);
    return plan;
}

void plan_free(struct plan *plan)
{
    g_hash_table_unref(plan->dependency_files);
    g_ptr_array_unref(plan->configuring);
    g_ptr_array_unref(plan->tops);
    steps_free(plan->steps);
    g_free(plan);
}

bool plan_dropped(const struct plan *plan, const char *path)
{
    if (steps_find(plan->steps, path))
        return false;
    if (g_hash_table_contains(plan->steps->former_outputs, path))
        return true;
    /* CMake's own compile rules give every object such a name. Its older module FindCUDA and custom
     * commands use others. */
    const char *files = g_str_has_suffix(path, ".cu.o") ? strstr(path, "/CMakeFiles/") : NULL;
    if (!files || !strstr(files, ".dir/") || strstr(files, "_generated_"))
        return false;
    g_autofree char *top = path_cmake_top(path);
    return top && g_ptr_array_find_with_equal_func(plan->tops, top, g_str_equal, NULL);
}

const struct step *plan_step_with_headers(struct plan *plan, const char *output)
{
    struct step *step = steps_find(plan->steps, output);
    void *kept_output, *path;
    if (!g_hash_table_steal_extended(plan->dependency_files, output, &kept_output, &path))
        return step;
    g_autofree char *beside = g_path_get_dirname(output);
    g_autofree char *above = g_path_get_dirname(beside);
    step = step ? step : steps_get(plan->steps, kept_output, plan->here ? plan->here : beside);
    make_read_dependencies(plan->steps, step, path,
                           (const char *[]){step->folder, beside, above, project_of(plan), NULL},
                           project_of(plan));
    return step;
}
