/* Finds the code behind some records in the inputs that they were read from. */
#pragma once
#include "cli/hook/local_command.h"
#include "lib/kernel/facts.h"

/* Any of its parts may be NULL. */
struct kernel_code {
    const struct record *record;
    GBytes *cubin;
    GBytes *ptx;
    char *ptxas_options; /* those that go with the PTX */
    const struct local_command *command;
    const char *source; /* among those of the command */
    bool relocatable;
};

/* A function that has no architecture, as in ptxas's report, is given that of its code. */
struct kernel_codes *kernel_codes_read(const char *const *paths, const GPtrArray *records,
                                       GError **error);
void kernel_codes_free(struct kernel_codes *codes);
typedef struct kernel_codes kernel_codes_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(kernel_codes_t, kernel_codes_free)

/* `record` is one of those given. */
const struct kernel_code *kernel_codes_find(const struct kernel_codes *codes,
                                            const struct record *record);

/* Whether one compile gives both. */
bool kernel_codes_share_file(const struct kernel_code *left, const struct kernel_code *right);

/* Whether two named records are of one function. The symbol of a static one changes with the name
 * of the file that is compiled. */
bool kernels_share_name(const struct record *left, const struct record *right);
/* The record of that function among named facts of one architecture, or NULL. */
const struct record *kernel_find_same(const struct facts *facts, const struct record *record);
