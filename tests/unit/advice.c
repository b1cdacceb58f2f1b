#include "lib/advice/definition.h"
#include "lib/report/line_hash.h"

static GBytes *bytes_of(const char *text)
{
    return g_bytes_new_static(text, strlen(text));
}

static void definitions_are_told_from_calls_comments_and_declarations(void)
{
    g_autoptr(GBytes) source = bytes_of("// __global__ void k() {}\r\n"
                                        "__global__ void k(int);\r\n"
                                        "template <int N> __global__ void\r\n"
                                        "__launch_bounds__(min(N, 1'024) /* , */, 2, 4)\r\n"
                                        "ns::k(int (*p)[2]) { puts(\"} __global__ k() {\"); }\r\n"
                                        "void run() { k<1><<<1, 1>>>(0); }\r\n"
                                        "__global__ void kk() {}\r\n"
                                        "template <> __global__ void k<pair<A, B>>(int) {}\r\n");
    g_autoptr(GArray) found = definitions_find(source, "ns::k");
    g_assert_cmpuint(found->len, ==, 2);
    const struct definition *general = definitions_nearest(found, NULL, 5);
    g_assert_cmpint(general->bounds_line, ==, 4);
    g_autofree char *arguments = definition_bounds_arguments(general, NULL, 3);
    g_assert_cmpstr(arguments, ==, "min(N, 1'024), 3, 4");
    g_assert_cmpint(definitions_nearest(found, NULL, 9)->line, ==, 8);
    g_assert_null(definitions_nearest(found, NULL, 9)->threads);
    g_assert_null(definitions_nearest(found, NULL, 90));

    g_autoptr(GBytes) python = bytes_of("@triton.jit\ndef k(x):\n    k(x)\n");
    g_autoptr(GArray) functions = definitions_find(python, "k");
    g_assert_cmpuint(functions->len, ==, 1);
}

static void new_bounds_leave_the_preprocessors_markers_in_place(void)
{
    const char *text = "# 7 \"dir/k.cuh\"\n"
                       "__attribute__((global)) void __attribute__((launch_bounds(\n"
                       "# 7 \"dir/k.cuh\" 3\n"
                       "64, 9)))\n"
                       "k() {}\n";
    g_autoptr(GBytes) source = bytes_of(text);
    g_autoptr(GArray) found = definitions_find(source, "k");
    g_assert_null(definitions_nearest(found, "other.cuh", 8));
    const struct definition *definition = definitions_nearest(found, "/top/dir/k.cuh", 8);
    g_assert_cmpint(definition->line, ==, 8);
    g_autoptr(GString) edited = definition_set_bounds(span_of(text), definition, "64, 2");
    g_assert_cmpstr(edited->str, ==,
                    "# 7 \"dir/k.cuh\"\n"
                    "__attribute__((launch_bounds(64, 2))) __attribute__((global)) void "
                    "__attribute__((              \n"
                    "# 7 \"dir/k.cuh\" 3\n"
                    "      ))\n"
                    "k() {}\n");
}

/* The expected values are those that GitHub's upload-sarif action gives. */
static void line_hashes_ignore_blanks_and_the_kind_of_line_end(void)
{
    static const char *const spellings[] = {" a\nb\n  \t\tc\n d", "a\r\nb\rc \r\nd"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autoptr(GBytes) text = bytes_of(spellings[i]);
        g_autoptr(GPtrArray) hashes = line_hashes(text);
        g_assert_cmpuint(hashes->len, ==, 4);
        g_assert_cmpstr(hashes->pdata[0], ==, "271789c17abda88f:1");
        g_assert_cmpstr(hashes->pdata[3], ==, "a23a3dc5e078b07b:1");
    }
    g_autoptr(GBytes) nothing = bytes_of("");
    g_autoptr(GPtrArray) of_nothing = line_hashes(nothing);
    g_assert_cmpstr(of_nothing->pdata[0], ==, "c129715d7a2bc9a3:1");

    g_autofree char *empty_lines = g_strnfill(200, '\n');
    g_autoptr(GBytes) repeating = bytes_of(empty_lines);
    g_autoptr(GPtrArray) repeated = line_hashes(repeating);
    g_assert_true(g_str_has_suffix(repeated->pdata[2], ":3"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/advice/definitions are told from calls, comments and declarations",
                    definitions_are_told_from_calls_comments_and_declarations);
    g_test_add_func("/advice/new bounds leave the preprocessor's markers in place",
                    new_bounds_leave_the_preprocessors_markers_in_place);
    g_test_add_func("/advice/line hashes ignore blanks and the kind of line end",
                    line_hashes_ignore_blanks_and_the_kind_of_line_end);
    return g_test_run();
}
