#include "cli/hook/compile_line.h"

#include <glib/gstdio.h>

/* Lists are joined by blanks. */
struct sample {
    const char *command;
    const char *sources;
    const char *outputs;
    const char *flags;
    bool links;
};

static const struct sample samples[] = {
    {"nvcc -c a.cu", "a.cu", "a.o", ""},
    {"nvcc -c src/a.b.cu src/c.ptx -odir out", "src/a.b.cu src/c.ptx", "out/a.b.o out/c.o", ""},
    {"nvcc -cubin -arch sm_90 -O3 a.cu", "a.cu", "a.cubin", "-arch=sm_90 -O3"},
    {"nvcc --fatbin a.cu --output-file=x.bin", "a.cu", "x.bin", ""},
    {"ccache /opt/bin/nvcc -dc -DKEY=secret -Iinc a.cu -o 'my a.o'", "a.cu", "my a.o", "-dc"},
    {"nvcc -c -MF fake.cu -include pre.cu -Xcompiler -c a.cu", "a.cu", "a.o", ""},
    {"nvcc -x cu -c host.cpp", "host.cpp", "host.o", ""},
    {"nvcc a.cu old.o", "a.cu", "a.out", "", true},
    {"nvcc -dlink old.o", "", "a_dlink.o", "", true},
    {"nvcc -c a.cu -odir out -o a.o", "a.cu", "a.o", ""},
    {"nvcc -cubin -dc a.cu", "a.cu", "a.cubin", "-dc"},
    {"nvcc -cubin -fatbin -c a.cu", "a.cu", "a.cubin", ""},
    {"nvcc -dc -dlink -lib a.cu", "a.cu", "a.o", "-dc"},
    {"nvcc -dlink -cubin -odir out old.o", "", "out/a_dlink.cubin", "", true},
    {"nvcc -lib a.cu", "a.cu", "a.a", ""},
    {"nvcc -c --options-file flags.rsp a.cu", "a.cu", "from file.o", "-maxrregcount=40"},
    {"clang++ -xcuda -c host.cpp @flags.rsp -oa.o", "host.cpp", "a.o", "-maxrregcount=40"},
};

static const char *const without_device_code[] = {
    "nvcc -E a.cu",     "nvcc -ptx a.cu",      "nvcc --version",
    "nvcc -c host.cpp", "nvcc -x c++ -c a.cu", "nvcc -c a.cu -o /dev/null",
    "nvcc missing.o",   "clang++ old.o",       "nvcc -c a.cu -o /b/CMakeFiles/CMakeTmp/a.o",
    "nvcc @itself.rsp",
};

static const char *const files[][2] = {
    {"host.cpp", ""},
    {"old.o", ""},
    {"flags.rsp", "-maxrregcount 40\r\n-o \"from file.o\"\r\n"},
    {"itself.rsp", "@itself.rsp"},
};

static char **split(const char *command)
{
    char **argv = NULL;
    g_assert_true(g_shell_parse_argv(command, NULL, &argv, NULL));
    return argv;
}

static void assert_list(const GPtrArray *list, const char *expected)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    for (guint i = 0; i < list->len; i++)
        g_string_append_printf(joined, "%s%s", i ? " " : "", (const char *)list->pdata[i]);
    g_assert_cmpstr(joined->str, ==, expected);
}

static void sources_outputs_and_flags_are_found(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_test_message("%s", samples[i].command);
        g_auto(GStrv) argv = split(samples[i].command);
        g_autoptr(compile_line_t) line = compile_line_parse(argv);
        g_assert_nonnull(line);
        assert_list(line->sources, samples[i].sources);
        assert_list(line->outputs, samples[i].outputs);
        assert_list(line->flags, samples[i].flags);
        g_assert_cmpint(line->links, ==, samples[i].links);
    }
}

static void commands_without_device_code_are_left_alone(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(without_device_code); i++) {
        g_test_message("%s", without_device_code[i]);
        g_auto(GStrv) argv = split(without_device_code[i]);
        g_assert_null(compile_line_parse(argv));
    }
}

static void flags_in_the_environment_count(void)
{
    g_setenv("NVCC_PREPEND_FLAGS", "-G -t4", true);
    g_setenv("NVCC_APPEND_FLAGS", "-Xptxas -O1,-v", true);
    g_auto(GStrv) argv = split("nvcc -c a.cu -ftz=true");
    g_autoptr(compile_line_t) line = compile_line_parse(argv);
    g_unsetenv("NVCC_PREPEND_FLAGS");
    g_unsetenv("NVCC_APPEND_FLAGS");
    assert_list(line->flags, "-G -ftz=true -Xptxas=-O1,-v");
    g_assert_true(line->threaded && line->user_wants_ptxas_report);
    g_assert_false(line->user_wants_nvlink_report);
}

static void device_words_write_no_file_and_name_no_target(void)
{
    g_auto(GStrv) argv = split(
        "ccache nvcc -D A=1 -I inc -include host.cpp -MD -MT a.o -MF a.d -Xcompiler -fPIC -dc -t4"
        " -Xcompiler=-MMD --keep --keep-dir kept -gencode arch=compute_80,code=sm_86 -x cu a.cu"
        " -arch compute_75 -code sm_80,sm_90 -optf flags.rsp old.o");
    g_autoptr(compile_line_t) line = compile_line_parse(argv);
    assert_list(line->device_words, "nvcc -D A=1 -I inc -include host.cpp -Xcompiler -fPIC "
                                    "-rdc=true -maxrregcount 40");
    assert_list(line->targets, "arch=compute_80,code=sm_86 arch=compute_75,code=sm_80,sm_90");
}

static void report_flags_follow_the_compiler(void)
{
    static const char *const pairs[][2] = {
        {"ccache nvcc -c a.cu", "ccache nvcc -Xptxas=-v -c a.cu"},
        {"nvcc a.cu", "nvcc -Xptxas=-v -Xnvlink=-v a.cu"},
        {"clang++-17 -c a.cu", "clang++-17 -Xcuda-ptxas -v -c a.cu"},
        {"./wrapper -c a.cu", "./wrapper -c a.cu"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_auto(GStrv) argv = split(pairs[i][0]);
        g_autoptr(compile_line_t) line = compile_line_parse(argv);
        g_auto(GStrv) reporting = compile_line_reporting(line);
        g_autofree char *joined = g_strjoinv(" ", reporting);
        g_assert_cmpstr(joined, ==, pairs[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_unsetenv("NVCC_PREPEND_FLAGS");
    g_unsetenv("NVCC_APPEND_FLAGS");
    g_autofree char *folder = g_dir_make_tmp("ptxtrack-test-XXXXXX", NULL);
    g_assert_cmpint(g_chdir(folder), ==, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        g_assert_true(g_file_set_contents(files[i][0], files[i][1], -1, NULL));

    g_test_add_func("/compile-line/sources outputs and flags are found",
                    sources_outputs_and_flags_are_found);
    g_test_add_func("/compile-line/commands without device code are left alone",
                    commands_without_device_code_are_left_alone);
    g_test_add_func("/compile-line/flags in the environment count", flags_in_the_environment_count);
    g_test_add_func("/compile-line/device words write no file and name no target",
                    device_words_write_no_file_and_name_no_target);
    g_test_add_func("/compile-line/report flags follow the compiler",
                    report_flags_follow_the_compiler);
    int status = g_test_run();
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        g_remove(files[i][0]);
    g_rmdir(folder);
    return status;
}
