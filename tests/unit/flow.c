/* Loops and cold paths, in made-up code and in what nvcc makes. */
#include "lib/code/flow.h"
#include "lib/code/program.h"
#include "lib/input/binary/cubin_module.h"
#include "lib/input/binary/cubin_origin.h"

#include <glib/gstdio.h>

#define MOST_INSTRUCTIONS 14
#define GOES_ON (-1)

/* For sm_80: a guarded branch to each target, a NOP for GOES_ON, and then EXIT. */
static struct routine assemble(const int *targets, int count)
{
    uint64_t words[2 * (MOST_INSTRUCTIONS + 1)] = {0};
    for (size_t i = 0; i <= (size_t)count; i++) {
        uint64_t low = i == (size_t)count ? 0x794d : 0x7918;
        if (i < (size_t)count && targets[i] != GOES_ON)
            low = 0x0947 | (uint64_t)((targets[i] - (int64_t)i - 1) * INSTRUCTION_BYTES) << 32;
        words[2 * i] = GUINT64_TO_LE(low);
        words[2 * i + 1] = GUINT64_TO_LE(0x03800000);
    }
    const char *bytes = (const char *)words;
    return flow_decode_alone((struct span){bytes, bytes + (size_t)(count + 1) * INSTRUCTION_BYTES},
                             80);
}

static void test_nest(void)
{
    const int targets[] = {GOES_ON, GOES_ON, GOES_ON, 2, GOES_ON, 4, 1, GOES_ON, 8};
    const int depths[] = {0, 1, 2, 2, 2, 2, 1, 0, 1, 0};
    g_auto(routine_t) routine = assemble(targets, G_N_ELEMENTS(targets));
    g_assert_cmpuint(routine.loop_count, ==, 4);
    for (size_t i = 0; i < G_N_ELEMENTS(depths); i++)
        g_assert_cmpint(routine.instructions[i].depth, ==, depths[i]);
    g_assert_cmpuint(routine.loops[routine.instructions[4].loop].parent, ==,
                     routine.instructions[1].loop);
}

static bool reaches_itself(const int *targets, int count, int start)
{
    bool is_reached[MOST_INSTRUCTIONS + 1] = {false};
    for (int round = 0; round <= count; round++) {
        for (int i = 0; i < count; i++) {
            if (i != start && !is_reached[i])
                continue;
            is_reached[i + 1] = true;
            is_reached[targets[i] == GOES_ON ? i + 1 : targets[i]] = true;
        }
    }
    return is_reached[start];
}

static void test_random_branches(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(19);
    for (int trial = 0; trial < 3000; trial++) {
        int targets[MOST_INSTRUCTIONS], count = g_rand_int_range(random, 1, MOST_INSTRUCTIONS + 1);
        for (int i = 0; i < count; i++)
            targets[i] =
                g_rand_int_range(random, 0, 3) ? GOES_ON : g_rand_int_range(random, 0, count);
        g_auto(routine_t) routine = assemble(targets, count);
        for (int i = 0; i < count; i++)
            g_assert_cmpint(routine.instructions[i].depth > 0, ==,
                            reaches_itself(targets, count, i));
    }
}

static void check_mathematics(const struct kernel_code *code, bool is_fast)
{
    const struct routine *kernel = code->reached[0].routine;
    int deepest = 0, hot_calls[ROLE_EXTERNAL + 1] = {0}, cold_calls[ROLE_EXTERNAL + 1] = {0};
    for (uint32_t i = 0; i < kernel->instruction_count; i++) {
        const struct instruction *each = &kernel->instructions[i];
        if (each->kind == KIND_CALL)
            (each->traits & TRAIT_COLD ? cold_calls
                                       : hot_calls)[code->routines[each->target].role]++;
        if (each->traits & TRAIT_COLD || each->depth == 0)
            continue;
        deepest = MAX(deepest, each->depth);
        g_assert_false(each->kind == KIND_FP64 || each->kind == KIND_LOCAL_STORE ||
                       each->kind == KIND_CALL);
    }
    g_assert_cmpint(deepest, ==, 2);
    g_assert_cmpint(hot_calls[ROLE_PRINTF], ==, 1);
    g_assert_cmpint(hot_calls[ROLE_DIVISION], ==, 1);
    g_assert_cmpint(cold_calls[ROLE_ASSERT], ==, 1);
    g_assert_cmpint(cold_calls[ROLE_SLOW_PATH], ==, is_fast ? 1 : 3);
    for (uint32_t i = 0; i < code->reached_count; i++)
        if (code->reached[i].routine->role == ROLE_SLOW_PATH)
            g_assert_true(code->reached[i].is_cold);
    g_assert_cmpint(kernel_fast_math(kernel), ==, is_fast ? FLAG_ON : FLAG_OFF);
}

static GBytes *compile_sample(const char *options)
{
    g_autofree char *source = g_test_build_filename(G_TEST_DIST, "decoder/sample.cu", NULL);
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *cubin = g_build_filename(folder, "sample.cubin", NULL);
    g_autofree char *command =
        g_strdup_printf("nvcc -cubin %s '%s' -o '%s'", options, source, cubin);
    char *bytes = NULL;
    size_t length = 0;
    g_assert_true(g_spawn_command_line_sync(command, NULL, NULL, NULL, NULL));
    g_assert_true(g_file_get_contents(cubin, &bytes, &length, NULL));
    g_assert_true(g_remove(cubin) == 0 && g_rmdir(folder) == 0);
    return g_bytes_new_take(bytes, length);
}

static void test_compiled(const void *options)
{
    g_autofree char *nvcc = g_find_program_in_path("nvcc");
    if (!nvcc) {
        g_test_skip("needs nvcc");
        return;
    }
    g_autoptr(GBytes) cubin = compile_sample(options);
    const char *bytes = g_bytes_get_data(cubin, NULL);
    g_autoptr(elf_file_t) file =
        elf_file_open((struct span){bytes, bytes + g_bytes_get_size(cubin)}, NULL);
    struct code_summary flags = cubin_flags(file);
    g_assert_cmpint(flags.flags[COMPILED_DEBUG], ==, strstr(options, "-G") ? FLAG_ON : FLAG_OFF);
    g_assert_cmpint(flags.flags[COMPILED_RELOCATABLE], ==,
                    strstr(options, "-rdc") ? FLAG_ON : FLAG_OFF);
    g_assert_cmpint(flags.max_registers, ==, strstr(options, "-maxrregcount") ? 48 : 0);
    g_autoptr(code_module_t) module = cubin_module_read(file);
    g_autoptr(program_t) program = program_new(module);
    const struct elf_section *section = elf_file_find(file, ".text.mathematics");
    const struct kernel_code *code = program_kernel(program, section - elf_file_section(file, 0));
    g_assert_cmpuint(code->unknown_count, ==, 0);
    if (!strstr(options, "-G"))
        check_mathematics(code, strstr(options, "fast"));
}

int main(int argc, char **argv)
{
    static const char *const options[] = {"-arch=sm_75 -lineinfo", "-arch=sm_90 -maxrregcount=48",
                                          "-arch=sm_120",          "-arch=sm_80 --use_fast_math",
                                          "-arch=sm_86 -rdc=true", "-arch=sm_90 -G"};
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/flow/loops nest", test_nest);
    g_test_add_func("/flow/just what reaches itself is in a loop", test_random_branches);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autofree char *name = g_strconcat("/flow/slow paths are cold with ", options[i], NULL);
        g_test_add_data_func(name, options[i], test_compiled);
    }
    return g_test_run();
}
