#include "lib/advice/disassembly.h"

#include "lib/advice/line_diff.h"
#include "lib/code/variable_digest.h"
#include "lib/input/binary/cubin_module.h"

#include <inttypes.h>

#define CONTEXT_LINES 3
#define MOST_LINES_TO_CALL 64
#define VARIABLE_OPERAND "c[0x3]["
#define ADDRESS_OPERAND "c[0x4]["

/* An entry in each array for each instruction. */
struct listing {
    GPtrArray *shown;    /* "0120  FFMA R4, R2, R3, R4" */
    GPtrArray *compared; /* "FFMA R, R, R, R" */
    GArray *offsets;
};

static void listing_clear(struct listing *listing)
{
    g_ptr_array_unref(listing->shown);
    g_ptr_array_unref(listing->compared);
    g_array_unref(listing->offsets);
}
typedef struct listing listing_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(listing_t, listing_clear)

/* Each match is cut down to its first group. */
#define PLACEMENT                                                                                  \
    "(?|\\b(U?R|U?P|S?B)[0-9]+\\b" /* the number of a register, predicate or barrier */            \
    "|()\\.reuse"                  /* a hint that follows from those numbers */                    \
    "|(`)\\((?:[^()]|\\([^()]*\\))*(?:\\$|\\.L_|_Z|const_opt).*\\)" /* a label or a mangled name   \
                                                                     */                            \
    "|(@lo|@hi)\\(.*(?:\\$|\\.L_|_Z|__unnamed).*\\)"                                               \
    "|(c\\[0x4\\])\\[(?:0x[0-9a-f]+|U?RZ)\\]" /* a slot in the table of addresses */               \
    "|\\b(BRXU?|RET\\S*|LEPC) .*)"

static bool take_offset(struct span *line, uint32_t *offset)
{
    if (!span_take(line, "/*"))
        return false;
    for (*offset = 0; !span_empty(*line) && g_ascii_isxdigit(*line->at); line->at++)
        *offset = *offset * 16 + (uint32_t)g_ascii_xdigit_value(*line->at);
    return span_take(line, "*/");
}

/* The move of a return address into a register shortly precedes its call. */
static void blank_return_address(const struct listing *listing, guint call)
{
    uint32_t address = g_array_index(listing->offsets, uint32_t, call) + 16;
    for (guint i = call; i-- > 0 && call - i <= MOST_LINES_TO_CALL;) {
        /* An absolute call also takes the address of a LEPC off that. */
        if (g_str_equal(listing->compared->pdata[i], "LEPC"))
            address = g_array_index(listing->offsets, uint32_t, i);
    }
    g_autofree char *after_call =
        g_strdup_printf(" 0x%x", g_array_index(listing->offsets, uint32_t, call) + 16);
    g_autofree char *of_lepc = g_strdup_printf(" 0x%x", address);
    for (guint i = call; i-- > 0 && call - i <= MOST_LINES_TO_CALL;) {
        char *text = listing->compared->pdata[i];
        if (strstr(text, "MOV") &&
            (g_str_has_suffix(text, after_call) || g_str_has_suffix(text, of_lepc)))
            *strrchr(text, ' ') = '\0';
    }
}

/* Linked code moves the offset of a function's address into a register, and loads it from there. */
static void blank_address_slot(const struct listing *listing, guint load,
                               const char *index_register)
{
    g_autofree char *move =
        g_strdup_printf("MOV %.*s, 0x", (int)strcspn(index_register, "]"), index_register);
    for (guint i = load; i-- > 0 && load - i <= MOST_LINES_TO_CALL;) {
        char *number = strstr(listing->compared->pdata[i], " 0x");
        if (number && strstr(listing->shown->pdata[i], move)) {
            *number = '\0';
            return;
        }
    }
}

/* Puts what the variable is in place of where it is. */
static void replace_constant_offset(GString *text, const struct code_module *module)
{
    const char *operand = strstr(text->str, VARIABLE_OPERAND);
    const char *number = operand ? strstr(operand + strlen(VARIABLE_OPERAND), "0x") : NULL;
    if (!module || !number || number > strchrnul(operand + strlen(VARIABLE_OPERAND), ']'))
        return;
    char *end;
    uint64_t offset = g_ascii_strtoull(number, &end, 16);
    const struct code_symbol *variable = code_section_variable_at(
        code_module_section(module, module->banks[BANK_VARIABLES]), offset);
    if (!variable)
        return;
    g_string_erase(text, number - text->str, end - number);
    g_string_append_printf(text, " %" PRIx64 "+%" PRIu64, variable_digest(module, variable),
                           offset - variable->offset);
}

static char *without_placement(const GRegex *placement, const char *text,
                               const struct code_module *module)
{
    g_autofree char *plain = g_regex_replace(placement, text, -1, 0, "\\1", 0, NULL);
    GString *compared = g_string_new(plain ? plain : text);
    /* The compiler spreads moves over two units, as the instructions around them allow. */
    g_string_replace(compared, "IMAD.MOV.U32 R, RZ, RZ,", "MOV R,", 1);
    replace_constant_offset(compared, module);
    return g_string_free(compared, false);
}

static struct listing listing_read(struct disassembly disassembly)
{
    struct span output = disassembly.output;
    g_autoptr(code_module_t) module = cubin_module_read(disassembly.cubin->file);
    struct listing listing = {g_ptr_array_new_with_free_func(g_free),
                              g_ptr_array_new_with_free_func(g_free),
                              g_array_new(false, false, sizeof(uint32_t))};
    g_autoptr(GRegex) placement = g_regex_new(PLACEMENT, G_REGEX_RAW, 0, NULL);
    while (!span_empty(output)) {
        struct span line = span_trim(span_take_field(&output, '\n'));
        uint32_t offset;
        if (!take_offset(&line, &offset))
            continue;
        g_autofree char *text = span_dup(span_trim(span_take_field(&line, ';')));
        if (g_str_equal(text, "NOP"))
            continue;
        g_ptr_array_add(listing.shown, g_strdup_printf("%04x  %s", offset, text));
        g_ptr_array_add(listing.compared, without_placement(placement, text, module));
        g_array_append_val(listing.offsets, offset);
        const char *slot = strstr(text, ADDRESS_OPERAND "R");
        if (slot)
            blank_address_slot(&listing, listing.offsets->len - 1, slot + strlen(ADDRESS_OPERAND));
        if (strstr(text, "CALL."))
            blank_return_address(&listing, listing.offsets->len - 1);
    }
    return listing;
}

static bool is_near_change(const GString *steps, size_t index)
{
    for (size_t i = index - MIN(index, CONTEXT_LINES); i <= index + CONTEXT_LINES && i < steps->len;
         i++)
        if (steps->str[i] != STEP_KEEP)
            return true;
    return false;
}

char *disassembly_diff(struct disassembly before, struct disassembly after)
{
    g_auto(listing_t) old = listing_read(before);
    g_auto(listing_t) new = listing_read(after);
    g_autoptr(GString) steps = line_diff(old.compared, new.compared);
    GString *out = g_string_new(NULL);
    bool is_in_hunk = false;
    for (size_t i = 0, old_line = 0, new_line = 0; i < steps->len; i++) {
        char step = steps->str[i];
        bool is_shown = is_near_change(steps, i);
        if (is_shown && !is_in_hunk)
            g_string_append_printf(out, "@@ -%zu +%zu @@\n", old_line + 1, new_line + 1);
        if (is_shown)
            g_string_append_printf(out, "%c %s\n", step,
                                   (char *)(step == STEP_REMOVE ? old.shown->pdata[old_line]
                                                                : new.shown->pdata[new_line]));
        is_in_hunk = is_shown;
        old_line += step != STEP_ADD;
        new_line += step != STEP_REMOVE;
    }
    return g_string_free(out, false);
}

char *disassembly_listing(struct disassembly disassembly)
{
    g_auto(listing_t) listing = listing_read(disassembly);
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < listing.shown->len; i++)
        g_string_append_printf(out, "  %s\n", (char *)listing.shown->pdata[i]);
    return g_string_free(out, false);
}
