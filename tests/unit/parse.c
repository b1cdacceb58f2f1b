#include "lib/base/error.h"
#include "lib/input/facts/facts_file.h"
#include "lib/input/input.h"
#include "lib/input/text/encoding.h"
#include "lib/input/text_reader.h"

#include <sys/mman.h>
#include <unistd.h>

#define SEED 7
#define MARK_BYTES 4

static GString *written(const struct facts *facts, enum facts_file_compression compression)
{
    int fd = memfd_create("facts", 0);
    g_assert_true(facts_file_write(fd, facts, compression, NULL));
    GString *bytes = g_string_set_size(g_string_new(NULL), lseek(fd, 0, SEEK_CUR));
    g_assert_cmpint(pread(fd, bytes->str, bytes->len, 0), ==, bytes->len);
    close(fd);
    return bytes;
}

static bool read_bytes(const char *bytes, size_t length, struct facts *facts, GError **error)
{
    int fd = memfd_create("input", 0);
    g_assert_cmpint(pwrite(fd, bytes, length, 0), ==, length);
    bool done = input_read(fd, "input", facts, error);
    close(fd);
    return done;
}

static void assert_same(const struct facts *left, const struct facts *right)
{
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        g_assert_cmpuint(facts_count(left, kind), ==, facts_count(right, kind));
        for (size_t i = 0; i < facts_count(left, kind); i++) {
            const struct record *one = facts_at(left, kind, i), *other = facts_at(right, kind, i);
            g_assert_cmpint(record_compare(one, other), ==, 0);
            g_assert_cmpstr(one->shard, ==, other->shard);
            g_assert_true(one->carried == other->carried);
        }
    }
    g_assert_true(json_equal(left->header, right->header));
    g_assert_cmpstr(left->toolkit, ==, right->toolkit);
    g_assert_true(left->failed == right->failed);
    g_assert_cmpuint(left->notes->len, ==, right->notes->len);
    for (size_t i = 0; i < left->notes->len; i++)
        g_assert_cmpstr(left->notes->pdata[i], ==, right->notes->pdata[i]);
    g_assert_cmpuint(left->incomplete->len, ==, right->incomplete->len);
    for (size_t i = 0; i < left->incomplete->len; i++)
        g_assert_cmpstr(left->incomplete->pdata[i], ==, right->incomplete->pdata[i]);
}

static struct facts *round_trip(const struct facts *facts, enum facts_file_compression compression)
{
    g_autoptr(GString) file = written(facts, compression);
    g_autoptr(GError) error = NULL;
    struct facts *again = facts_new();
    read_bytes(file->str, file->len, again, &error);
    g_assert_no_error(error);
    return again;
}

static struct facts *read_in_pieces(struct span rest, GRand *rand, int longest)
{
    struct facts *facts = facts_new();
    g_autoptr(text_reader_t) reader = text_reader_new(facts);
    for (size_t size = MARK_BYTES; !span_empty(rest);
         size = g_rand_int_range(rand, 1, longest + 1)) {
        struct span piece = {rest.at, rest.at + MIN(size, span_length(rest))};
        g_assert_true(text_reader_feed(reader, piece, NULL));
        rest.at = piece.end;
    }
    g_assert_true(text_reader_finish(reader, NULL));
    return facts;
}

static void check_dialect(gconstpointer path)
{
    g_autofree char *bytes = NULL;
    gsize length;
    g_assert_true(g_file_get_contents(path, &bytes, &length, NULL));
    g_autoptr(facts_t) whole = facts_new();
    g_assert_true(read_bytes(bytes, length, whole, NULL));

    g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);
    for (int longest = 1; longest < 1000; longest *= 5) {
        g_autoptr(facts_t) pieces =
            read_in_pieces((struct span){bytes, bytes + length}, rand, longest);
        assert_same(whole, pieces);
    }
    input_finish(whole);
    g_autoptr(facts_t) again = round_trip(whole, FACTS_FILE_PLAIN);
    input_finish(again);
    assert_same(whole, again);
}

static const char *pick(GRand *rand, const char *const *texts, int count)
{
    return texts[g_rand_int_range(rand, 0, count)];
}

static const char *random_text(GRand *rand, bool required)
{
    static const char *const texts[] = {"k",        "-",     "%",     "%41", "a b\tc\r\nend 0\n",
                                        "\xff\x7f", "größe", "_Z1av", "",    NULL};
    return pick(rand, texts, G_N_ELEMENTS(texts) - (required ? 2 : 0));
}

static int32_t random_number(GRand *rand)
{
    const int32_t numbers[] = {UNKNOWN, 0, INT32_MAX, g_rand_int_range(rand, 0, 100000)};
    return numbers[g_rand_int_range(rand, 0, G_N_ELEMENTS(numbers))];
}

static void add_random_record(struct facts *facts, GRand *rand)
{
    static const char *const archs[] = {"sm_80", "sm_90a", NULL};
    struct record record = record_blank(g_rand_int_range(rand, 0, RECORD_KIND_COUNT));
    record.symbol = g_rand_int_range(rand, 0, 9) ? random_text(rand, true) : NULL;
    record.arch = pick(rand, archs, G_N_ELEMENTS(archs));
    record.source = g_rand_boolean(rand) ? random_text(rand, false) : NULL;
    record.shard = random_text(rand, false);
    record.tool = g_rand_int_range(rand, 0, TOOL_COUNT);
    record.ambiguous = g_rand_boolean(rand);
    record.carried = g_rand_boolean(rand);
    for (int metric = 0; metric < METRIC_STORED_COUNT; metric++)
        record.metrics[metric] = random_number(rand);
    record.metrics[METRIC_REGISTERS] = g_rand_int_range(rand, 0, 256);
    record.metrics[METRIC_SPILL_LOADS] = g_rand_int_range(rand, -200, 200);
    for (int banks = g_rand_int_range(rand, 0, 9); banks > 0; banks--)
        cmem_set(&record.cmem, g_rand_int_range(rand, 0, 256), g_rand_int_range(rand, 0, 65536));

    struct record_detail detail = record_detail_blank();
    detail.gmem_bytes = g_rand_boolean(rand) ? -1 : INT64_C(1) << 40;
    detail.severity = g_rand_int_range(rand, 0, SEVERITY_ERROR + 1);
    detail.message = random_text(rand, true);
    detail.file = random_text(rand, false);
    detail.line = random_number(rand);
    if (g_rand_boolean(rand)) {
        detail.smem_parts[0] = 56;
        detail.smem_parts[1] = 16;
    }
    record.detail = record.kind == RECORD_DIAGNOSTIC || g_rand_boolean(rand) ? &detail : NULL;
    facts_add_copy(facts, &record);
}

static struct facts *random_facts(GRand *rand, int records)
{
    struct facts *facts = facts_new();
    while (records-- > 0)
        add_random_record(facts, rand);
    facts->failed = g_rand_boolean(rand);
    facts->toolkit = random_text(rand, false);
    facts_note(facts, "%s", random_text(rand, true));
    g_ptr_array_add(facts->incomplete, (char *)random_text(rand, true));
    json_put_text(facts->header, "policy", random_text(rand, false));
    return facts;
}

static void facts_files_lose_nothing(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);
    for (int trial = 0; trial < 100; trial++) {
        g_autoptr(facts_t) facts = random_facts(rand, trial ? trial : 50000);
        g_autoptr(facts_t) again =
            round_trip(facts, trial % 2 ? FACTS_FILE_PLAIN : FACTS_FILE_ZSTD);
        assert_same(facts, again);
    }
}

static void finishing_twice_changes_nothing(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);
    for (int trial = 0; trial < 300; trial++) {
        g_autoptr(facts_t) facts = random_facts(rand, trial);
        input_finish(facts);
        g_autoptr(facts_t) again = round_trip(facts, FACTS_FILE_PLAIN);
        input_finish(again);
        assert_same(facts, again);
    }
}

static void a_large_header_is_kept(void)
{
    g_autoptr(facts_t) facts = facts_new();
    g_autofree char *policy = g_strnfill(3000000, 'p');
    json_put_text(facts->header, "policy", policy);
    g_autoptr(facts_t) again = round_trip(facts, FACTS_FILE_ZSTD);
    assert_same(facts, again);
}

static void assert_refused(const char *bytes, size_t length, const char *cause)
{
    g_autoptr(facts_t) facts = facts_new();
    g_autoptr(GError) error = NULL;
    g_assert_false(read_bytes(bytes, length, facts, &error));
    g_assert_error(error, PTX_ERROR, ERROR_INVALID);
    g_assert_nonnull(strstr(error->message, cause));
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        g_assert_cmpuint(facts_count(facts, kind), ==, 0);
}

static void a_facts_file_cut_anywhere_is_refused(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);
    g_autoptr(facts_t) facts = random_facts(rand, 12);
    for (int compression = FACTS_FILE_PLAIN; compression <= FACTS_FILE_ZSTD; compression++) {
        g_autoptr(GString) file = written(facts, compression);
        for (size_t length = strlen(FACTS_FILE_MAGIC "1"); length < file->len - 1; length++)
            assert_refused(file->str, length, "truncated");
    }
}

static void damaged_facts_files_are_refused(void)
{
#define WITH_ROW(row) FACTS_FILE_MAGIC "1\n{}\n" row "\nend 1\n"
    static const char *const cases[][2] = {
        {FACTS_FILE_MAGIC "99\n{}\nend 0\n", "newer"},
        {FACTS_FILE_MAGIC "1\n[]\nend 0\n", "header"},
        {FACTS_FILE_MAGIC "1\n{}\nend 0\nmore\n", "after its end"},
        {WITH_ROW("failed\nfailed"), "gained rows"},
        {WITH_ROW("novelty 1"), "line 3"},
        {WITH_ROW("kernel k sm_80 - - ptxas - -8 - - - - - - - - - -"), "damaged row"},
        {WITH_ROW("kernel k sm_80 - - ptxas - - - - - - - - - - - -"), "damaged row"},
        {WITH_ROW("kernel k sm_80 - - ptxas - 4294967304 - - - - - - - - - -"), "damaged row"},
        {WITH_ROW("kernel k <b> - - ptxas - 8 - - - - - - - - - -"), "damaged row"},
        {WITH_ROW("kernel k%00 sm_80 - - ptxas - 8 - - - - - - - - - -"), "damaged row"},
        {WITH_ROW("kernel k sm_80 - - gcc - 8 - - - - - - - - - -"), "damaged row"},
        {WITH_ROW("kernel k sm_80 - - ptxas - 8 - - - - - - - - - 0:1,0:2"), "damaged row"},
        {WITH_ROW("diagnostic k - - - ptxas - - - - - - - - - - - -"), "damaged row"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(cases[i][0], strlen(cases[i][0]), cases[i][1]);

    const char *sound = WITH_ROW("kernel k sm_80 - - ptxas - 8 - - - - - - - - - 0:1");
    g_autoptr(facts_t) facts = facts_new();
    g_assert_true(read_bytes(sound, strlen(sound), facts, NULL));
    g_assert_cmpint(facts_at(facts, RECORD_KERNEL, 0)->metrics[METRIC_REGISTERS], ==, 8);
}

static void text_is_decoded_by_its_mark(void)
{
    g_autofree char *wide = text_decode("\xfe\xff\0a\0\xf6", 6, NULL);
    g_autofree char *marked = text_decode("\xef\xbb\xbfx\xff", 5, NULL);
    g_assert_cmpstr(wide, ==, "aö");
    g_assert_cmpstr(marked, ==, "x\xef\xbf\xbd");
}

static void add_dialect_tests(void)
{
    g_autofree char *folder = g_test_build_filename(G_TEST_DIST, "dialects", NULL);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    g_assert_nonnull(files);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *test = g_strconcat("/parse/pieces and files read alike/", name, NULL);
        if (g_str_has_suffix(name, ".log"))
            g_test_add_data_func_full(test, g_build_filename(folder, name, NULL), check_dialect,
                                      g_free);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_dialect_tests();
    g_test_add_func("/parse/facts files lose nothing", facts_files_lose_nothing);
    g_test_add_func("/parse/finishing twice changes nothing", finishing_twice_changes_nothing);
    g_test_add_func("/parse/a large header is kept", a_large_header_is_kept);
    g_test_add_func("/parse/a facts file cut anywhere is refused",
                    a_facts_file_cut_anywhere_is_refused);
    g_test_add_func("/parse/damaged facts files are refused", damaged_facts_files_are_refused);
    g_test_add_func("/parse/text is decoded by its mark", text_is_decoded_by_its_mark);
    return g_test_run();
}
