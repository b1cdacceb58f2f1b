/* Any bytes as a profile: it is read, written, read again and matched, or else refused. */
#include "lib/input/profile/profile_file.h"
#include "lib/kernel/name.h"
#include "lib/kernel/short_name.h"
#include "lib/kernel/spelling.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

/* What naming does to a demangled name, without the process that it starts for mangled ones. */
static void respell(const char *name)
{
    g_autoptr(GString) signature = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    spelling_append_gnu(signature, name);
    struct signature_parts parts = signature_split(signature->str);
    short_name_append(text, &parts);
    g_assert_cmpuint(text->len, <=, SHORT_NAME_BYTES_MAX);
    spelling_append_loose(text, span_of_string(signature), NAMESPACES_DROPPED);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    int fd = memfd_create("profile", 0);
    g_assert_cmpint(pwrite(fd, bytes, length, 0), ==, length);
    g_autoptr(profile_t) profile = profile_read(fd, "input", NULL);
    close(fd);
    if (!profile)
        return 0;
    g_autofree char *text = profile_format(profile);
    g_autoptr(profile_t) again = profile_parse(text, "text", NULL);
    g_assert_true(again || profile->total_ns > INT64_C(1) << 53);

    g_autoptr(facts_t) build = facts_new();
    for (guint i = 0; i < profile->observations->len; i++) {
        struct record kernel = record_blank(RECORD_KERNEL);
        kernel.symbol = ((const struct observation *)profile->observations->pdata[i])->name;
        kernel.metrics[METRIC_REGISTERS] = 32;
        respell(kernel.symbol);
        if (strstr(kernel.symbol, "_Z"))
            return 0;
        facts_add(build, &kernel);
    }
    g_assert_true(kernel_names_assign(build, NULL));
    g_autoptr(GPtrArray) kernels = facts_list(build, RECORD_KERNEL);
    g_assert_true(profile_match(profile, kernels, kernels, NULL));
    g_assert_cmpint(profile->matched_ns + profile->unsure_ns, <=, profile->total_ns);
    return 0;
}
