#include "lib/code/fingerprint.h"

#include "lib/base/hash.h"

struct fingerprinter {
    const struct code_module *module;
};

struct fingerprinter *fingerprinter_new(const struct code_module *module)
{
    return g_memdup2(&(struct fingerprinter){module}, sizeof(struct fingerprinter));
}

void fingerprinter_free(struct fingerprinter *fingerprinter)
{
    g_free(fingerprinter);
}

bool fingerprint_kernel(struct fingerprinter *fingerprinter, uint32_t section, uint64_t *digest)
{
    struct span code = code_module_section(fingerprinter->module, section)->bytes;
    *digest = digest_bytes(code.at, span_length(code), 0);
    return true;
}
