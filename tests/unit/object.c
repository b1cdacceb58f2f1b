#include "lib/base/disk.h"
#include "lib/input/input.h"

#include <sys/mman.h>
#include <unistd.h>

#define DAMAGED_COPIES 2000
#define MAGIC_BYTES 6 /* a shorter file is no binary */

struct sample {
    const char *file;
    const char *archs; /* in order, each followed by a blank */
    const char *toolkit;
};

static const struct sample samples[] = {
    {"cuda12.4.cubin", "sm_90a ", "12.4"},
    {"cuda13.0.cubin", "sm_90 ", "13.0.88"},
    {"cuda12.4-lz4.fatbin", "sm_80 sm_90a ", "12.4"},
    {"cuda13.0-zstd.fatbin", "sm_90a sm_100f ", "13.0.88"},
    {"two-fatbins.elf", "sm_80 sm_90a sm_90a sm_100f ", "13.0.88"},
};

static char *load(const struct sample *sample, gsize *length)
{
    char *bytes = NULL;
    g_assert_true(g_file_get_contents(
        g_test_get_filename(G_TEST_DIST, "objects", sample->file, NULL), &bytes, length, NULL));
    return bytes;
}

static struct facts *read_bytes(const char *bytes, size_t length)
{
    int fd = memfd_create("sample", MFD_CLOEXEC);
    g_assert_true(disk_write_all(fd, bytes, length, NULL, NULL) && lseek(fd, 0, SEEK_SET) == 0);
    g_autoptr(facts_t) facts = facts_new();
    g_autoptr(GError) error = NULL;
    bool done = input_read(fd, "sample", facts, &error);
    close(fd);
    g_assert_true(done ? !error : g_str_has_prefix(error->message, "sample: "));
    return done ? g_steal_pointer(&facts) : NULL;
}

static void launch_bounds_and_sizes_are_read(const void *data)
{
    const struct sample *sample = data;
    gsize length;
    g_autofree char *bytes = load(sample, &length);
    g_autoptr(facts_t) facts = read_bytes(bytes, length);
    g_assert_nonnull(facts);
    g_assert_cmpstr(facts->toolkit, ==, sample->toolkit);

    g_autoptr(GString) archs = g_string_new(NULL);
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(facts, RECORD_KERNEL, i);
        int32_t threads = g_str_equal(kernel->symbol, "bounded") ? 64 * 2
                          : g_str_equal(kernel->symbol, "exact") ? 32 * 3
                                                                 : UNKNOWN;
        g_assert_cmpint(kernel->metrics[METRIC_MAX_THREADS], ==, threads);
        g_assert_cmpint(kernel->metrics[METRIC_REGISTERS], ==, 4);
        g_assert_cmpint(kernel->metrics[METRIC_CODE_SIZE], ==, 256);
        if (g_str_equal(kernel->symbol, "plain"))
            g_string_append_printf(archs, "%s ", kernel->arch);
    }
    g_assert_cmpstr(archs->str, ==, sample->archs);
}

static bool parses(const char *bytes, size_t length)
{
    g_autoptr(facts_t) facts = read_bytes(bytes, length);
    return facts != NULL;
}

static void damage_gives_an_error_or_an_object(const void *data)
{
    gsize length;
    g_autofree char *bytes = load(data, &length);
    for (size_t cut = MAGIC_BYTES; cut < length / 2; cut += 7)
        g_assert_false(parses(bytes, cut));

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < DAMAGED_COPIES; round++) {
        g_autofree char *damaged = g_memdup2(bytes, length);
        for (int change = 0; change <= round % 4; change++)
            damaged[g_rand_int_range(random, 0, (gint32)length)] = (char)g_rand_int(random);
        parses(damaged, length);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autofree char *read =
            g_strconcat("/launch bounds and sizes are read/", samples[i].file, NULL);
        g_autofree char *damage =
            g_strconcat("/damage gives an error or an object/", samples[i].file, NULL);
        g_test_add_data_func(read, &samples[i], launch_bounds_and_sizes_are_read);
        g_test_add_data_func(damage, &samples[i], damage_gives_an_error_or_an_object);
    }
    return g_test_run();
}
