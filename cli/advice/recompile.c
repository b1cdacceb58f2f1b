#include "cli/advice/recompile.h"

#include "cli/hook/ptxas.h"
#include "cli/hook/variables.h"

static void add_joined(GStrvBuilder *argv, const char *option, const char *value)
{
    g_autofree char *word = g_strconcat(option, value, NULL);
    g_strv_builder_add(argv, word);
}

/* Code for sm_90 may have been made from PTX for compute_80, and then differs. */
static char *virtual_arch(const struct local_command *command, const char *arch)
{
    for (char **target = command->targets; *target; target++) {
        g_auto(GStrv) words = g_strsplit_set(*target, "=,[]\"\\", -1);
        if (words[0] && words[1] && g_str_has_prefix(words[1], "compute_") &&
            g_strv_contains((const char *const *)words, arch))
            return g_strdup(words[1]);
    }
    return g_strconcat("compute_", arch + strlen("sm_"), NULL);
}

static const struct job *run_command(struct jobs *jobs, const struct kernel_code *code,
                                     enum product product, const char *input,
                                     const char *ptxas_options)
{
    static const struct {
        const char *suffix, *nvcc, *clang;
    } products[] = {{".cup", "-E", "-E"}, {".ptx", "-ptx", "-S"}, {".cubin", "-cubin", "-c"}};
    const struct local_command *command = code->command;
    const char *arch = code->record->arch;
    struct job job = {.environment = g_get_environ(),
                      .folder = command->folder,
                      .output = jobs_path(jobs, products[product].suffix)};
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_addv(argv, (const char **)command->words);
    if (command->is_clang) {
        g_strv_builder_add_many(argv, products[product].clang, "--cuda-device-only",
                                "-gline-tables-only", "-x", "cuda", NULL);
        add_joined(argv, "--cuda-gpu-arch=", arch);
    } else {
        g_autofree char *virtual = record_assembled_from(code->record)
                                       ? g_strdup(record_assembled_from(code->record))
                                       : virtual_arch(command, arch);
        g_autofree char *target = g_strdup_printf("-gencode=arch=%s,code=%s", virtual,
                                                  product == PRODUCT_PTX ? virtual : arch);
        g_strv_builder_add_many(argv, products[product].nvcc, "-lineinfo", "-Xptxas=-v", target,
                                NULL);
        if (!input && !g_str_has_suffix(code->source, ".ptx"))
            g_strv_builder_add_many(argv, "-x", "cu", NULL);
        if (ptxas_options)
            add_joined(argv, "-Xptxas=--options-file=", ptxas_options);
    }
    g_strv_builder_add_many(argv, input ? input : code->source, "-o", job.output, NULL);
    job.argv = g_strv_builder_end(argv);

    for (char **variable = command->variables; *variable; variable++) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        job.environment = g_environ_setenv(job.environment, parts[0], parts[1], true);
    }
    /* The command's words already hold what these added to it. */
    job.environment = g_environ_unsetenv(job.environment, "NVCC_PREPEND_FLAGS");
    job.environment = g_environ_unsetenv(job.environment, "NVCC_APPEND_FLAGS");
    job.environment = g_environ_setenv(job.environment, VARIABLE_LAUNCHED, "1", true);
    job.environment = g_environ_setenv(job.environment, "PWD", command->folder, true);
    return jobs_add(jobs, job);
}

const struct job *recompile_source(struct jobs *jobs, const struct kernel_code *code,
                                   enum product product, const char *input)
{
    return run_command(jobs, code, product, input, NULL);
}

const struct job *recompile_ptx(struct jobs *jobs, const struct kernel_code *code, const char *ptx,
                                const char *ptxas_options, GError **error)
{
    if (code->command && !code->command->is_clang)
        return run_command(jobs, code, PRODUCT_CUBIN, ptx, ptxas_options);
    g_autofree char *ptxas = ptxas_find(error);
    if (!ptxas)
        return NULL;
    struct job job = {.output = jobs_path(jobs, ".cubin")};
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add_many(argv, ptxas, "-v", "-lineinfo", "-arch", code->record->arch, ptx, "-o",
                            job.output, NULL);
    ptxas_add_options(argv, code->ptxas_options);
    if (code->relocatable)
        g_strv_builder_add(argv, "--compile-only");
    if (ptxas_options)
        add_joined(argv, "--options-file=", ptxas_options);
    job.argv = g_strv_builder_end(argv);
    return jobs_add(jobs, job);
}
