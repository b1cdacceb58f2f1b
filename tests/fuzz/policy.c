/* Policy files, and their patterns held against a kernel. */
#include "lib/policy/policy.h"
#include "lib/input/text/encoding.h"
#include "lib/kernel/name.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = text_decode((const char *)bytes, length, &error);
    g_autoptr(policy_t) policy = text ? policy_parse(text, "policy", &error) : NULL;
    g_assert_true(!policy != !error);
    if (!policy)
        return 0;

    static const struct kernel_name name = {"void ns::scale<256>(float*)", "0123456789abcdef",
                                            "scale<256>", "ns::scale"};
    struct record kernel = record_blank(RECORD_KERNEL);
    kernel.symbol = "_ZN2ns5scaleILi256EEEvPf";
    kernel.name = &name;
    kernel.arch = "sm_80";
    kernel.source = "src/scale.cu";
    policy_settings(policy, &kernel);
    g_autoptr(facts_t) facts = facts_new();
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    facts_add(facts, &kernel);
    policy_audit(policy, facts, "2030-01-01", notes);
    return 0;
}
