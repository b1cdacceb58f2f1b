/* What a subcommand declares. Parsing, --help, completion and the man page all follow from it. */
#pragma once
#include "lib/api/api.h"

enum exit_code {
    EXIT_DONE = 0,
    EXIT_VERDICT_FAIL = 1,
    EXIT_ERROR = 2,
};

struct option_spec {
    const char *name; /* "block-size"; NULL ends a list */
    enum parameter_type type;
    const char *value_name; /* "N"; NULL for a flag */
    const char *help;
};

#define OPTION_GROUPS_MAX 8

struct invocation {
    const struct command *command;
    json_t *options;    /* those given, keyed like API parameters: "block_size" */
    char **arguments;   /* ended by NULL */
    char **trailing;    /* what follows "--" for a command that takes one; else NULL */
    const char *format; /* one of the command's formats */
};

struct command {
    const char *name;
    const char *arguments; /* for the usage line: "KERNEL GOOD BAD -- BUILD-COMMAND..." */
    int min_arguments;
    int max_arguments; /* -1 for any number */
    const char *summary;
    const char *description; /* a paragraph or two, then examples */
    const struct option_spec *options[OPTION_GROUPS_MAX];
    const char *formats; /* "text,json,csv": --format is added, and the first is its default */
    bool takes_command;  /* "-- COMMAND..." is required */
    bool raw_arguments;  /* nothing is parsed: every word is an argument */
    /* Returns the exit status. If it sets `error`, main prints that and exits with EXIT_ERROR. */
    int (*run)(struct invocation *invocation, GError **error);
};

struct command_group {
    const char *title;
    const struct command *const *commands; /* ended by NULL */
};

/* Ended by one without a title. */
const struct command_group *command_groups(void);
/* NULL if there is none. */
const struct command *command_find(const char *name);
