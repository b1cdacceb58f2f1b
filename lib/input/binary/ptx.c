#include "lib/input/binary/ptx.h"

#include "lib/kernel/record.h"

#define PTX_ARCH_PREFIX "compute_"

static void skip_blanks_and_comments(struct span *text)
{
    while (!span_empty(*text)) {
        const char *closing = span_take(text, "//") ? "\n" : span_take(text, "/*") ? "*/" : NULL;
        if (closing && !span_take_past(text, closing))
            text->at = text->end;
        else if (!closing && g_ascii_isspace(*text->at))
            text->at++;
        else if (!closing)
            return;
    }
}

static struct span take_word(struct span *text)
{
    skip_blanks_and_comments(text);
    struct span word = {text->at, text->at};
    while (word.end < text->end &&
           (g_ascii_isalnum(*word.end) || (*word.end && strchr("_$%.", *word.end))))
        word.end++;
    text->at = word.end;
    return word;
}

bool ptx_begins(struct span head)
{
    return span_is(take_word(&head), ".version") && span_at_digit(take_word(&head));
}

bool ptx_read_arch(struct span text, char arch[CODE_ARCH_BYTES])
{
    take_word(&text);
    take_word(&text);
    if (!span_is(take_word(&text), ".target"))
        return false;
    struct span target = take_word(&text);
    int32_t number;
    if (!(span_take(&target, "sm_") || span_take(&target, PTX_ARCH_PREFIX)) ||
        !span_take_number(&target, &number))
        return false;
    g_snprintf(arch, CODE_ARCH_BYTES, PTX_ARCH_PREFIX "%d%s", number,
               span_is(target, "a")   ? "a"
               : span_is(target, "f") ? "f"
                                      : "");
    return true;
}

char *ptx_first_kernel(struct span text)
{
    while (!span_empty(text)) {
        struct span word = take_word(&text);
        if (span_is(word, ".entry"))
            return span_dup(take_word(&text));
        text.at += span_empty(word) && !span_empty(text);
    }
    return NULL;
}

char *ptx_machine_arch(const char *arch, const struct gpu *gpu)
{
    const char *number = arch + strlen(PTX_ARCH_PREFIX);
    return gpu ? g_strconcat(gpu->arch, number + strspn(number, G_CSET_DIGITS), NULL)
               : g_strconcat("sm_", number, NULL);
}

/* Plain PTX compiles for any later GPU. With a suffix it runs only where such a cubin would. */
static int rate(const char *arch, const struct gpu *gpu)
{
    g_autofree char *own = ptx_machine_arch(arch, NULL);
    bool is_plain = g_ascii_isdigit(own[strlen(own) - 1]);
    bool runs = is_plain ? arch_number(own) <= gpu->number : gpu_runs(gpu, own);
    return runs ? 2 * arch_number(own) + !is_plain : 0;
}

const struct code_entry *ptx_choose(const struct code_entry *entries, size_t count,
                                    const struct gpu *gpu)
{
    const struct code_entry *best = NULL;
    int best_rating = 0;
    for (size_t i = 0; i < count; i++) {
        if (entries[i].kind == CODE_CUBIN && gpu_runs(gpu, entries[i].arch))
            return NULL;
        int rating = entries[i].kind == CODE_PTX ? rate(entries[i].arch, gpu) : 0;
        if (rating > best_rating) {
            best = &entries[i];
            best_rating = rating;
        }
    }
    return best;
}
