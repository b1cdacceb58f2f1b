#include "lib/report/explanation_report.h"

#include "lib/base/hash.h"
#include "lib/input/binary/code.h"
#include "lib/kernel/name.h"
#include "lib/report/instruction_report.h"
#include "lib/report/record_json.h"
#include "lib/report/source_lines_json.h"
#include "lib/report/table.h"

#define LINES_SHOWN 6
#define CALLERS_SHOWN 3
#define EXCERPT_BYTES_MAX 160

static const struct {
    const char *member;
    const char *label;
} lists[LINE_LIST_COUNT] = {
    [LINES_SPILLS] = {"spills", "spill"},
    [LINES_SHARED_SPILLS] = {"shared_spills", "spill to shared memory"},
    [LINES_ARRAYS] = {"local_arrays", "local array"},
};

static json_t *place_json(struct source_line place, struct source_access sources)
{
    g_autofree char *name = place.file ? sources.name(place.file) : NULL;
    return json_pack("{so so}", "file", json_text(name), "line",
                     number_json(name ? place.line : UNKNOWN));
}

static json_t *chain_json(const struct inline_chain *chain, struct source_access sources)
{
    json_t *callers = json_array();
    for (int i = 1; i < chain->depth; i++)
        json_array_append_new(callers, place_json(chain->frames[i], sources));
    json_t *object = place_json(chain->frames[0], sources);
    json_put(object, "inlined_at", callers);
    return object;
}

static json_t *line_json(const struct explained_line *line, struct source_access sources)
{
    const struct line_use *use = &line->use;
    json_t *object = chain_json(&use->chain, sources);
    json_put_int(object, "stores", use->store_bytes);
    json_put_int(object, "loads", use->load_bytes);
    json_put(object, "in_loop",
             use->loop_bytes == UNKNOWN ? json_null() : json_boolean(use->loop_bytes));
    json_put(object, "loop_bytes", number_json(use->loop_bytes));
    json_put(object, "new",
             line->earlier_bytes == UNKNOWN ? json_null() : json_boolean(!line->earlier_bytes));
    json_put(object, "earlier_bytes", number_json(line->earlier_bytes));
    return object;
}

static json_t *change_json(const struct census_change *change, struct source_access sources)
{
    json_t *lines = json_array();
    for (guint i = 0; i < change->lines->len; i++) {
        const struct line_change *changed = &g_array_index(change->lines, struct line_change, i);
        json_t *line = place_json(changed->line->place, sources);
        json_put_bool(line, "in_earlier_source", changed->kind == LINE_GONE);
        json_put_bool(line, "in_loop", changed->line->depth > 0);
        if (changed->kind == LINE_HOLDS_GAINED)
            json_put(line, "has", tallies_json(changed->tallies));
        else
            tallies_put_change(line, changed->tallies);
        json_array_append_new(lines, line);
    }
    json_t *object = json_pack("{so}", "lines", lines);
    tallies_put_change(object, change->tallies);
    return object;
}

json_t *explanation_json(const struct explanation *explanation, struct source_access sources)
{
    json_t *object = record_json(explanation->record, UNKNOWN_AS_NULL);
    json_object_del(object, "lines");
    json_object_update_new(object, place_json(explanation->own, sources));
    for (int list = 0; list < LINE_LIST_COUNT; list++) {
        json_t *lines = json_array();
        for (guint i = 0; i < explanation->lists[list]->len; i++)
            json_array_append_new(
                lines, line_json(&g_array_index(explanation->lists[list], struct explained_line, i),
                                 sources));
        json_put(object, lists[list].member, lines);
    }
    if (!explanation->function->spills_known)
        json_put(object, "spills", json_null());
    bool has_peak = explanation->peak.registers != UNKNOWN;
    json_t *peak = has_peak ? chain_json(&explanation->peak.chain, sources) : json_null();
    if (has_peak)
        json_put_int(peak, "registers", explanation->peak.registers);
    json_put(object, "peak", peak);
    json_put(object, "opcodes",
             explanation->census ? tallies_json(explanation->census->tallies) : json_null());
    json_put(object, "instruction_changes",
             explanation->change ? change_json(explanation->change, sources) : json_null());
    json_put_text(object, "disassembly", explanation->disassembly);
    json_put(object, "before",
             explanation->before ? record_json(explanation->before, UNKNOWN_AS_NULL) : json_null());
    return object;
}

struct page {
    GString *out;
    const struct explanation *explanation;
    struct source_access sources;
    GHashTable *texts; /* from paths to GBytes, or to NULL */
    GString *remarks;  /* on files whose text cannot be shown */
};

static void append_path(GString *out, const struct page *page, const char *path)
{
    g_autofree char *name = page->sources.name(path);
    text_append_printable(out, name);
}

/* An excerpt of a file that has changed would blame the wrong code. */
static GBytes *find_text(const struct page *page, const char *path)
{
    void *text;
    if (g_hash_table_lookup_extended(page->texts, path, NULL, &text))
        return text;
    g_autoptr(GBytes) read = page->sources.read(path);
    uint64_t compiled_bytes = line_table_file_bytes(page->explanation->cubin->table, path);
    bool has_changed = read && compiled_bytes && compiled_bytes != g_bytes_get_size(read);
    if (has_changed || (!read && !source_is_library(path))) {
        append_path(g_string_append(page->remarks, "  note: "), page, path);
        g_string_append(page->remarks,
                        read ? " has changed since it was compiled; build again to see its text\n"
                             : " is not here, so its text is not shown\n");
    }
    text = has_changed ? NULL : g_steal_pointer(&read);
    g_hash_table_insert(page->texts, (char *)path, text);
    return text;
}

static void append_excerpt(const struct page *page, struct source_line place)
{
    GBytes *text = place.file ? find_text(page, place.file) : NULL;
    struct span rest = text ? span_of_bytes(text) : span_of(""), line = {0};
    span_take(&rest, UTF8_BYTE_ORDER_MARK);
    for (int number = 0; number < place.line; number++) {
        if (span_empty(rest))
            return;
        line = span_take_field(&rest, '\n');
    }
    if (!text)
        return;
    g_autofree char *copy = g_strstrip(g_strdelimit(span_dup(line), "\t", ' '));
    g_autofree char *shown = g_utf8_make_valid(copy, (gssize)MIN(strlen(copy), EXCERPT_BYTES_MAX));
    g_string_append_printf(page->out, "  %6d | ", place.line);
    text_append_printable(page->out, shown);
    g_string_append(page->out, strlen(copy) > EXCERPT_BYTES_MAX ? "...\n" : "\n");
}

/* Indented, as a CI service could take a line that starts with a user's text for a command. */
static void append_message(const struct page *page, struct source_line place, const char *message)
{
    g_string_append(page->out, "  ");
    if (place.file) {
        append_path(page->out, page, place.file);
        g_string_append_printf(page->out, ":%d: %s\n", place.line, message);
    } else {
        g_string_append_printf(page->out, "%s%s\n",
                               page->explanation->own.file ? "(code without a line): " : "",
                               message);
    }
}

static void append_diagnostic(const struct page *page, struct source_line place,
                              const char *message)
{
    append_message(page, place, message);
    append_excerpt(page, place);
}

/* Of the callers it shows the user's nearest ones, and the line in the kernel itself. */
static void append_chain(const struct page *page, const struct inline_chain *chain,
                         const char *message, int other_calls)
{
    append_diagnostic(page, chain->frames[0], message);
    for (int i = 1, shown = 0; i < chain->depth; i++) {
        bool is_outermost = i + 1 == chain->depth;
        if (!is_outermost && (source_is_library(chain->frames[i].file) || ++shown >= CALLERS_SHOWN))
            continue;
        g_autofree char *note = is_outermost && other_calls
                                    ? g_strdup_printf("  inlined here, and in %d other place%s",
                                                      other_calls, other_calls == 1 ? "" : "s")
                                    : g_strdup("  inlined here");
        append_diagnostic(page, chain->frames[i], note);
    }
}

static void append_list(const struct page *page, enum line_list list, bool all)
{
    const GArray *lines = page->explanation->lists[list];
    const char *label = list == LINES_ARRAYS && !page->explanation->function->spills_known
                            ? "spill or local array"
                            : lists[list].label;
    struct line_use rest = {0};
    guint shown = all || lines->len == LINES_SHOWN + 1 ? lines->len : MIN(lines->len, LINES_SHOWN);
    for (guint i = 0; i < lines->len; i++) {
        const struct explained_line *line = &g_array_index(lines, struct explained_line, i);
        const struct line_use *use = &line->use;
        if (i >= shown) {
            rest.store_bytes += use->store_bytes;
            rest.load_bytes += use->load_bytes;
            continue;
        }
        g_autoptr(GString) message = g_string_new(line->earlier_bytes == 0 ? "new " : "");
        g_string_append_printf(message, "%s: ", label);
        traffic_append(message, use->store_bytes, use->load_bytes, use->loop_bytes);
        if (line->earlier_bytes > 0)
            g_string_append_printf(message, " (%d in all before)", line->earlier_bytes);
        append_chain(page, &use->chain, message->str, use->call_count - 1);
    }
    if (shown < lines->len) {
        g_string_append_printf(page->out, "  ... and %u more lines with ", lines->len - shown);
        traffic_append(page->out, rest.store_bytes, rest.load_bytes, 0);
        g_string_append(page->out, "; --all lists them\n");
    }
    g_string_append(page->out, lines->len ? "\n" : "");
}

static void append_line_changes(const struct page *page, const GArray *lines, bool all)
{
    guint shown = all || lines->len == LINES_SHOWN + 1 ? lines->len : MIN(lines->len, LINES_SHOWN);
    for (guint i = 0; i < shown; i++) {
        const struct line_change *change = &g_array_index(lines, struct line_change, i);
        g_autoptr(GString) message = g_string_new(NULL);
        line_change_append_text(message, change, all);
        append_message(page, change->line->place, message->str);
        if (change->kind != LINE_GONE)
            append_excerpt(page, change->line->place);
    }
    if (shown < lines->len)
        g_string_append_printf(page->out, "  ... and %u more lines; --all lists them\n",
                               lines->len - shown);
    g_string_append(page->out, lines->len ? "\n" : "");
}

static void append_figure(GString *out, const struct explanation *explanation, enum metric metric,
                          const char *words)
{
    int32_t now = metric_read(explanation->record, metric);
    int32_t was = explanation->before ? metric_read(explanation->before, metric) : UNKNOWN;
    if (now == UNKNOWN || (now == 0 && was <= 0))
        return;
    g_string_append(out, out->str[out->len - 1] == ':' ? " " : ", ");
    if (was != UNKNOWN && was != now)
        g_string_append_printf(out, "%d -> ", was);
    g_string_append_printf(out, "%d %s", now, words);
}

static void append_heading(const struct page *page)
{
    const struct record *record = page->explanation->record;
    GString *out =
        g_string_append(page->out, record->kind == RECORD_KERNEL ? "Kernel " : "Function ");
    text_append_printable(out, record->name->short_name);
    text_append_printable(g_string_append(out, " on "), record->arch);
    if (record_configuration(record)) {
        text_append_printable(g_string_append(out, " ("), record_configuration(record));
        g_string_append_c(out, ')');
    }
    g_string_append_c(out, ':');
    append_figure(out, page->explanation, METRIC_REGISTERS, "registers");
    append_figure(out, page->explanation, METRIC_SPILL_STORES, "bytes of spill stores");
    append_figure(out, page->explanation, METRIC_SPILL_LOADS, "bytes of spill loads");
    append_figure(out, page->explanation, METRIC_STACK_FRAME, "bytes of stack frame");
    if (record_spills(record) == 0)
        g_string_append(out, out->str[out->len - 1] == ':' ? " no spills" : ", no spills");
    g_string_append_c(out, '\n');
    if (page->explanation->own.file)
        append_diagnostic(page, page->explanation->own, "defined here");
    g_string_append_c(out, '\n');
}

void explanation_append_text(GString *out, const struct explanation *explanation,
                             struct source_access sources, bool all)
{
    g_autoptr(GHashTable) texts = hash_table_of_text(NULL, (GDestroyNotify)g_bytes_unref);
    g_autoptr(GString) remarks = g_string_new(NULL);
    struct page page = {out, explanation, sources, texts, remarks};
    append_heading(&page);
    instructions_append_text(out, explanation, all);
    if (explanation->change)
        append_line_changes(&page, explanation->change->lines, all);
    for (int list = 0; list < LINE_LIST_COUNT; list++)
        append_list(&page, list, all);
    /* A stored baseline has no code to compare with, and a failure on it still needs a line. */
    if (explanation->census && !explanation->change && !explanation_has_same_code(explanation)) {
        g_autoptr(GArray) costly = census_costly_lines(explanation->census);
        append_line_changes(&page, costly, all);
    }
    if (explanation->peak.registers != UNKNOWN) {
        g_autofree char *message =
            g_strdup_printf("peak: %d registers are live", explanation->peak.registers);
        append_chain(&page, &explanation->peak.chain, message, 0);
        g_string_append_c(out, '\n');
    }
    disassembly_append_text(out, explanation);
    if (!explanation->function->spills_known)
        g_string_append(remarks,
                        "  note: before CUDA 12.6, a cubin does not tell spills from arrays\n");
    g_string_append_printf(out, "%s%s", remarks->str, remarks->len ? "\n" : "");
}
