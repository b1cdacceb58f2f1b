/* Logs, facts files and archives. Whatever is accepted must survive an upload unchanged. */
#include "lib/input/facts/facts_file.h"
#include "lib/input/input.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

static bool read_and_close(int fd, struct facts *facts, GError **error)
{
    bool accepted = lseek(fd, 0, SEEK_SET) == 0 && input_read(fd, "input", facts, error);
    close(fd);
    input_finish(facts);
    return accepted;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    int input = memfd_create("input", 0);
    g_assert_cmpint(write(input, bytes, length), ==, length);
    g_autoptr(facts_t) facts = facts_new();
    g_autoptr(GError) error = NULL;
    if (!read_and_close(input, facts, &error)) {
        g_assert_nonnull(error);
        return 0;
    }

    int upload = memfd_create("upload", 0);
    g_autoptr(facts_t) received = facts_new();
    g_assert_true(facts_file_write(upload, facts, FACTS_FILE_PLAIN, NULL));
    read_and_close(upload, received, &error);
    g_assert_no_error(error);
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        g_assert_cmpuint(facts_count(facts, kind), ==, facts_count(received, kind));
        for (size_t i = 0; i < facts_count(facts, kind); i++)
            g_assert_true(!record_compare(facts_at(facts, kind, i), facts_at(received, kind, i)));
    }
    return 0;
}
