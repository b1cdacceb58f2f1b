#include "lib/report/source_lines_json.h"

#include <string.h>

#define COMMIT_PART "/commit/"

static json_t *place_json(struct source_line place)
{
    return json_pack("{so si sn}", "file", json_text(place.file), "line", place.line, "url");
}

json_t *source_lines_json(const struct source_lines *lines)
{
    if (!lines)
        return json_null();
    json_t *spills = json_array();
    for (int i = 0; i < lines->spill_count; i++) {
        json_t *spill = place_json(lines->spills[i].place);
        json_put_int(spill, "stores", lines->spills[i].store_bytes);
        json_put_int(spill, "loads", lines->spills[i].load_bytes);
        json_put_bool(spill, "in_loop", lines->spills[i].loop_bytes > 0);
        json_put_int(spill, "loop_bytes", lines->spills[i].loop_bytes);
        json_array_append_new(spills, spill);
    }
    json_t *object = place_json(lines->own);
    json_put(object, "spills", spills);
    source_lines_link(object, lines->commit_url);
    return object;
}

static void link_place(json_t *place, const char *commit_url)
{
    const char *file = json_get_text_or(place, "file", "");
    const char *part = g_strrstr(commit_url, COMMIT_PART);
    /* The repository holds no file outside the project, and none of "<build>/". */
    if (!part || !*file || strchr("/<", *file) || g_str_has_prefix(file, "../"))
        return;
    g_autoptr(GString) url = g_string_new_len(commit_url, part - commit_url);
    g_string_append_printf(url, "/blob/%s/", part + strlen(COMMIT_PART));
    g_string_append_uri_escaped(url, file, "/", false);
    g_string_append_printf(url, "#L%d", (int)json_get_int(place, "line", 1));
    json_put_text(place, "url", url->str);
}

void source_lines_link(json_t *lines, const char *commit_url)
{
    if (!commit_url ||
        !(g_str_has_prefix(commit_url, "https://") || g_str_has_prefix(commit_url, "http://")))
        return;
    link_place(lines, commit_url);
    const json_t *spills = json_object_get(lines, "spills");
    for (size_t i = 0; i < json_array_size(spills); i++)
        link_place(json_array_get(spills, i), commit_url);
}

void traffic_append(GString *out, int32_t store_bytes, int32_t load_bytes, int32_t loop_bytes)
{
    if (store_bytes && load_bytes)
        g_string_append_printf(out, "%d bytes of stores, %d of loads", store_bytes, load_bytes);
    else
        g_string_append_printf(out, "%d bytes of %s", MAX(store_bytes, load_bytes),
                               store_bytes ? "stores" : "loads");
    if (loop_bytes == (int64_t)store_bytes + load_bytes)
        g_string_append(out, ", in a loop");
    else if (loop_bytes > 0)
        g_string_append_printf(out, ", %d of them in a loop", loop_bytes);
}
