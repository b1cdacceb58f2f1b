/* The commands that lead from a kernel to its fix, quoted for a shell. Reports and the dashboard
 * offer the same ones. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Texts may be NULL. */
struct offer {
    const char *name;
    const char *key;
    const char *arch;
    const char *source; /* only where a namesake in another file must be told from it */
    bool is_function;
    bool is_jit;
    bool has_code;          /* it was read from compiled code, and not from a log alone */
    bool has_noted_command; /* the launcher left a record file beside an input */
    char *const *inputs;    /* what the build was read from, ended by NULL */
    const char *folder;     /* to name where those hold no code */
    /* What it is held to: another input, or a stored build. */
    const char *against;
    const char *base_commit;
    const char *base_variant;
};

/* Each is NULL where the command could not work. Free them. */
GString *offer_explain(const struct offer *offer);
GString *offer_tune(const struct offer *offer);

/* Appends a blank and the word; or a blank, the option and its value, if that is not empty. */
void command_append_word(GString *command, const char *word);
void command_append_option(GString *command, const char *name, const char *value);
