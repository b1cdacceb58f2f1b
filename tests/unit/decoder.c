/* Holds the decoder against the disassembler. With the argument "-" it checks the output of
 * `cuobjdump -sass` on its standard input, as tests/decoder/check-libraries has it do. */
#include "lib/code/instruction.h"

#include <stdio.h>
#include <stdlib.h>

/* The first row whose pattern matches an instruction's name, with its modifiers, applies. */
static const struct {
    const char *pattern;
    enum instruction_kind kind;
    bool has_width;
} kinds[] = {
    {"^D(ADD|MUL|FMA|SETP)\\b", KIND_FP64},
    {"^(F2F|F2I|I2F|FRND)\\b.*\\.F64", KIND_FP64_CONVERSION},
    {"^(F2F|F2I|I2F|I2I)P?\\b|^FRND", KIND_CONVERSION},
    {"^(\\w+MMA)\\b", KIND_TENSOR},
    {"^LDG\\b|^LDCU\\S* [^c]*\\[U", KIND_GLOBAL_LOAD, true},
    {"^STG\\b", KIND_GLOBAL_STORE, true},
    {"^(ATOMG|REDG?)\\b", KIND_GLOBAL_ATOMIC, true},
    {"^LD\\b", KIND_GENERIC_LOAD, true},
    {"^ST\\b", KIND_GENERIC_STORE, true},
    {"^ATOM\\b", KIND_GENERIC_ATOMIC, true},
    {"^LDSM?\\b", KIND_SHARED_LOAD, true},
    {"^STSM?\\b", KIND_SHARED_STORE, true},
    {"^ATOMS\\b", KIND_SHARED_ATOMIC, true},
    {"^LDL\\b", KIND_LOCAL_LOAD, true},
    {"^STL\\b", KIND_LOCAL_STORE, true},
    {"^(LDCU?|ULDC)\\b", KIND_CONSTANT_LOAD, true},
    {"^LDGSTS\\b", KIND_ASYNC_COPY, true},
    {"^BAR\\b", KIND_BARRIER},
    {"^MEMBAR\\b", KIND_FENCE},
    {"^CALL\\b", KIND_CALL},
    {"^MUFU\\b", KIND_SPECIAL_FUNCTION},
};

/* Among the instructions that match `scope`, just those that match `pattern` have the trait. */
static const struct {
    const char *scope, *pattern;
    enum instruction_trait trait;
} traits[] = {
    {"^(FADD|FMUL|FFMA|FSETP|FMNMX)\\b", "\\.FTZ", TRAIT_FLUSHES_TO_ZERO},
    {"^LDG\\.E(?!.*256)", "\\.CONSTANT", TRAIT_READ_ONLY},
    {"^ATOM", "\\.CAS", TRAIT_COMPARE_SWAP},
    {"^MUFU", "\\.RCP", TRAIT_RECIPROCAL},
    {"^MUFU", "\\.(RSQ|SQRT)", TRAIT_ROOT},
    {"^(IADD3?|IMAD|ISETP|LEA)\\b", "\\.(X|EX|WIDE)\\b|^IADD\\.64", TRAIT_64_BIT},
    {"^BRA\\b", "\\.DIV", TRAIT_DIVERGENT},
};

static const struct {
    const char *pattern;
    int bytes;
} widths[] = {
    {"^..SM\\S*\\.4 ", 16},   {"^..SM\\S*\\.2 ", 8},       {"^..SM", 4},
    {"\\.256\\b", 32},        {"\\.128\\b|16x8|32x4", 16}, {"^\\S*(\\.[SUF]?64\\b|16x4|32x2)", 8},
    {"^\\S*\\.[SU]16\\b", 2}, {"^\\S*\\.[SU]8\\b", 1},     {"", 4},
};

struct checker {
    GHashTable *patterns;
    GHashTable
        *seen; /* an instruction is checked once for each architecture and set of modifiers */
    int arch;
    size_t count, mistakes;
};

static bool matches(struct checker *checker, const char *pattern, const char *text)
{
    if (!g_hash_table_contains(checker->patterns, pattern))
        g_hash_table_insert(checker->patterns, (char *)pattern, g_regex_new(pattern, 0, 0, NULL));
    return g_regex_match(g_hash_table_lookup(checker->patterns, pattern), text, 0, NULL);
}

static bool has_name(const char *text, const char *name)
{
    /* These share an opcode, and a class. */
    static const char *const twins[][2] = {{"ERRBAR", "CGAERRBAR"}, {"UCGABAR", "UCGABAR_"},
                                           {"UTCMMA", "UTC"},       {"FADD", "FHADD"},
                                           {"FFMA", "FHFMA"},       {"UFADD", "UFHADD"},
                                           {"UFFMA", "UFHFMA"},     {"RPCMOV", "MOV64IUR"},
                                           {"IMAD", "IMUL"},        {"IADD3", "IADD"}};
    for (size_t i = 0; name && i < G_N_ELEMENTS(twins); i++)
        if (g_str_equal(name, twins[i][0]) && g_str_has_prefix(text, twins[i][1]))
            return true;
    return name && g_str_has_prefix(text, name) && strchr(". ", text[strlen(name)]);
}

static const char *find_mistake(struct checker *checker, const char *text,
                                const struct instruction *decoded)
{
    if (!has_name(text, instruction_name(decoded, checker->arch)))
        return "name";
    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++)
        if (matches(checker, traits[i].scope, text) &&
            matches(checker, traits[i].pattern, text) != !!(decoded->traits & traits[i].trait))
            return "trait";
    size_t row = 0, width = 0;
    while (row < G_N_ELEMENTS(kinds) && !matches(checker, kinds[row].pattern, text))
        row++;
    if (row == G_N_ELEMENTS(kinds))
        return NULL;
    while (!matches(checker, widths[width].pattern, text))
        width++;
    if (decoded->kind != kinds[row].kind)
        return "kind";
    return kinds[row].has_width && decoded->bytes != widths[width].bytes ? "width" : NULL;
}

static void check(struct checker *checker, uint64_t offset, const char *text, const uint64_t *words)
{
    uint64_t bytes[] = {GUINT64_TO_LE(words[0]), GUINT64_TO_LE(words[1])};
    struct instruction decoded;
    instructions_decode((const char *)bytes, 1, checker->arch, &decoded);
    checker->count++;
    text = *text == '@' ? strchr(text, ' ') + 1 : text;
    char *key =
        g_strdup_printf("%d %x %.*s", checker->arch, decoded.opcode, (int)strcspn(text, " "), text);
    const char *mistake =
        g_hash_table_add(checker->seen, key) ? find_mistake(checker, text, &decoded) : NULL;
    const char *address = g_strrstr(text, " 0x");
    if (g_str_has_prefix(text, "BRA") && address &&
        strtoull(address, NULL, 16) !=
            (uint32_t)(offset + (uint64_t)decoded.target * INSTRUCTION_BYTES))
        mistake = "target";
    if (mistake && checker->mistakes++ < 100)
        g_printerr("sm_%d: wrong %s for %s (%016" G_GINT64_MODIFIER "x %016" G_GINT64_MODIFIER
                   "x)\n",
                   checker->arch, mistake, text, words[0], words[1]);
}

/* An instruction has two lines, each of which ends with a word of its encoding. */
static void check_listing(FILE *listing)
{
    g_autoptr(GHashTable) patterns =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_regex_unref);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct checker checker = {patterns, seen};
    g_autofree char *line = NULL;
    g_autofree char *text = NULL;
    uint64_t offset = 0, words[2];
    for (size_t size = 0; getline(&line, &size, listing) > 0;) {
        const char *arch = strstr(line, "code for sm_"), *word = strstr(line, "/* 0x");
        if (arch)
            checker.arch = (int)strtol(arch + strlen("code for sm_"), NULL, 10);
        if (!word)
            continue;
        g_assert_true(instruction_arch_is_known(checker.arch));
        words[text != NULL] = strtoull(word + 3, NULL, 16);
        if (text) {
            check(&checker, offset, text, words);
            g_clear_pointer(&text, g_free);
            continue;
        }
        char *start;
        offset = strtoull(strstr(line, "/*") + 2, &start, 16);
        text = g_strstrip(g_strndup(start + 2, strcspn(start + 2, ";")));
    }
    g_print("# %zu instructions of %u forms\n", checker.count, g_hash_table_size(seen));
    g_assert_cmpuint(checker.count, >, 0);
    g_assert_cmpuint(checker.mistakes, ==, 0);
}

static void test_compiled_sample(void)
{
    g_autofree char *nvcc = g_find_program_in_path("nvcc");
    g_autofree char *cuobjdump = g_find_program_in_path("cuobjdump");
    if (!nvcc || !cuobjdump) {
        g_test_skip("needs nvcc and cuobjdump");
        return;
    }
    g_autofree char *source =
        g_test_build_filename(G_TEST_DIST, "decoder/disassemble-sample", NULL);
    g_autofree char *output = NULL;
    int status;
    g_assert_true(g_spawn_sync(NULL, (char *[]){source, NULL}, NULL, 0, NULL, NULL, &output, NULL,
                               &status, NULL));
    g_assert_cmpint(status, ==, 0);
    FILE *listing = fmemopen(output, strlen(output), "r");
    check_listing(listing);
    (void)fclose(listing);
}

static void test_unknown(void)
{
    struct instruction decoded;
    instructions_decode((const char[INSTRUCTION_BYTES]){(char)0xff, 0x73}, 1, 90, &decoded);
    g_assert_cmpint(decoded.kind, ==, KIND_UNKNOWN);
    g_assert_null(instruction_name(&decoded, 90));
    g_assert_false(instruction_arch_is_known(61));
    g_assert_false(instruction_arch_is_known(130));
}

int main(int argc, char **argv)
{
    if (argc == 2 && g_str_equal(argv[1], "-")) {
        check_listing(stdin);
        return 0;
    }
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/decoder/agrees with the disassembler", test_compiled_sample);
    g_test_add_func("/decoder/what it does not know is unknown", test_unknown);
    return g_test_run();
}
