#include "lib/api/predecessors_json.h"

#include "lib/input/facts/facts_file.h"

json_t *predecessors_json(const struct comparison *comparison)
{
    g_autoptr(facts_t) earlier = facts_new();
    json_t *successors = json_array();
    g_autoptr(json_t) added = json_array();
    for (guint i = 0; i < comparison->changes->len; i++) {
        const struct match *match = &g_array_index(comparison->changes, struct change, i).match;
        const struct record *now = match->after;
        if (!now || now->kind != RECORD_KERNEL)
            continue;
        if (match->before)
            facts_add(earlier, match->before);
        json_array_append_new(match->before ? successors : added,
                              json_pack("{so so so}", "symbol", json_text(now->symbol), "arch",
                                        json_text(now->arch), "source", json_text(now->source)));
    }
    json_array_extend(successors, added);
    g_autoptr(GBytes) file = facts_file_bytes(earlier, NULL);
    json_t *text = file ? json_stringn(g_bytes_get_data(file, NULL), g_bytes_get_size(file)) : NULL;
    return json_pack("{so? so}", "facts", text, "successors", successors);
}
