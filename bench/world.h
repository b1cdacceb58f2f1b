/* A seeded, made-up CUDA project that changes from build to build. */
#pragma once
#include "lib/kernel/facts.h"

struct world;

/* Each kernel is compiled for two architectures, so has two records. */
struct world *world_new(size_t record_count, uint32_t seed);
/* One template with `record_count` records and nothing else. */
struct world *world_new_template(size_t record_count, uint32_t seed);
/* A copy that goes its own way. */
struct world *world_branch(struct world *world);
void world_free(struct world *world);
typedef struct world world_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(world_t, world_free)

enum world_code {
    WORLD_NO_CODE,
    WORLD_FINGERPRINTS_CHANGE,
    WORLD_COUNTS_CHANGE, /* with each fingerprint, a third of the kernel's counts do too */
};

/* From now on its facts have code, and 2% of the fingerprints change in each commit. */
void world_give_code(struct world *world, enum world_code code);

/* One commit: 0.5% of the records change, one in twenty of them by getting another name. */
void world_advance(struct world *world);
/* As a toolkit upgrade may: every kernel gets new code and more registers. */
void world_recompile_all(struct world *world);
/* Gives every kernel another template argument. */
void world_rename_all(struct world *world);

/* As the parser would read the log. Borrows from the world until that changes. */
struct facts *world_facts(const struct world *world);
/* What a serial CMake build prints, with this many bytes of other text for each record. */
void world_write_log(const struct world *world, const char *path, size_t other_bytes);

/* The mangled name of a kernel: record `index` has that of kernel `index / 2`. */
const char *world_symbol(const struct world *world, size_t kernel_index);
