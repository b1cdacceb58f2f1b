#include "cli/hook/chatter.h"

#define PTXAS_HEAD "ptxas info    : "
#define NVLINK_HEAD "nvlink info    : "
#define OVERRIDE_NOTICE "Overriding "

static bool is_count_of(struct span text, const char *what)
{
    while (span_at_digit(text) || span_starts(text, "-"))
        text.at++;
    return span_starts(text, what);
}

static enum chatter take_head(struct span *text)
{
    return span_take(text, PTXAS_HEAD)    ? CHATTER_PTXAS
           : span_take(text, NVLINK_HEAD) ? CHATTER_NVLINK
                                          : CHATTER_NONE;
}

enum chatter chatter_classify(const char *line, size_t length)
{
    /* Any other info line, such as a performance note, is printed unasked and must be shown. */
    static const char *const openings[] = {"Compiling entry function ",
                                           "Function properties for ",
                                           "Used ",
                                           "used ",
                                           "Compile time ",
                                           OVERRIDE_NOTICE};
    struct span text = {line, line + length};
    if (span_take(&text, "    "))
        return is_count_of(text, " bytes stack frame") ? CHATTER_PTXAS : CHATTER_NONE;
    enum chatter tool = take_head(&text);
    for (size_t i = 0; i < G_N_ELEMENTS(openings); i++)
        if (span_starts(text, openings[i]))
            return tool;
    return is_count_of(text, " bytes gmem") ? tool : CHATTER_NONE;
}

GArray *chatter_split(const GString *messages)
{
    GArray *runs = g_array_new(false, false, sizeof(struct tool_run));
    struct tool_run run = {{messages->str, messages->str}};
    for (struct span rest = span_of_string(messages); !span_empty(rest);) {
        struct span line = span_take_field(&rest, '\n'), text = line;
        enum chatter tool = take_head(&text);
        /* Every report opens with the module's totals. */
        if (tool != CHATTER_NONE && is_count_of(text, " bytes gmem")) {
            if (run.tool != CHATTER_NONE) {
                g_array_append_val(runs, run);
                run.text.at = run.text.end;
            }
            run.tool = tool;
        }
        if (chatter_classify(line.at, span_length(line)) != CHATTER_NONE &&
            !span_starts(text, OVERRIDE_NOTICE))
            run.text.end = rest.at;
    }
    run.text.end = messages->str + messages->len;
    g_array_append_val(runs, run);
    return runs;
}
