#include "lib/verdict/stated_arch.h"

static void borrow_arch(const struct record **record, const struct record *partner,
                        GPtrArray *copies)
{
    struct record copy = **record;
    copy.arch = partner->arch;
    if ((*record)->arch || record_static_smem(&copy) == record_static_smem(*record))
        return;
    g_ptr_array_add(copies, g_memdup2(&copy, sizeof copy));
    *record = copies->pdata[copies->len - 1];
}

GPtrArray *share_stated_archs(GArray *matches)
{
    GPtrArray *copies = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < matches->len; i++) {
        struct match *match = &g_array_index(matches, struct match, i);
        if (!match->before || !match->after || (match->before->arch && match->after->arch))
            continue;
        borrow_arch(&match->before, match->after, copies);
        borrow_arch(&match->after, match->before, copies);
    }
    return copies;
}
