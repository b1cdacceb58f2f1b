/* Host objects, fat binaries, cubins, PTX, JIT caches and archives of them. */
#include "lib/base/disk.h"
#include "lib/input/input.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

static struct facts *assemble_nothing(const struct code *ptx, const char *arch,
                                      G_GNUC_UNUSED void *data, G_GNUC_UNUSED GError **error)
{
    g_assert_true(ptx->kind == CODE_PTX && (!arch || g_str_has_prefix(arch, "sm_")));
    return facts_new();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    g_assert_true(disk_write_all(fd, bytes, length, NULL, NULL) && lseek(fd, 0, SEEK_SET) == 0);
    const struct gpu *targets[] = {length % 2 ? gpu_find("H100", NULL) : NULL, NULL};
    const struct read_options options = {.targets = targets, .assemble = assemble_nothing};
    g_autoptr(facts_t) facts = facts_new();
    g_autoptr(input_t) input = input_new(facts, &options);
    g_autoptr(GError) error = NULL;
    bool done = input_add(input, fd, &(struct origin){"input"}, &error) && input_end(input, &error);
    g_assert_true(done == !error);
    close(fd);
    return 0;
}
