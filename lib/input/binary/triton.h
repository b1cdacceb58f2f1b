/* A Triton cache, which torch.compile uses too, has a folder for each compile. Beside NAME.cubin,
 * NAME.json tells how the kernel is launched, and NAME.ttir what it was specialised for. */
#pragma once
#include "lib/base/span.h"
#include "lib/kernel/facts.h"

struct triton_cache *triton_cache_new(void);
void triton_cache_free(struct triton_cache *cache);

/* Whether a file of this name may describe a cubin beside it. */
bool triton_may_describe(const char *path);
/* Remembers what such a file says. `head` is its start. */
void triton_cache_add(struct triton_cache *cache, const char *path, struct span head);

struct triton_compile {
    char *hash;         /* tells compiles apart that are otherwise alike; or NULL */
    char *damaged_file; /* its JSON, if that cannot be read */
    int32_t warps, stages, clusters, dynamic_smem;
    char *specialisation;
};

/* What the files beside the one at `path` said; NULL if they are not Triton's. */
const struct triton_compile *triton_cache_find(const struct triton_cache *cache, const char *path);
/* Gives a kernel of `facts` its launch and its configuration. */
void triton_describe(const struct triton_compile *compile, struct facts *facts,
                     struct record *kernel);
