/* The grammar of one message of ptxas or the device linker. It keeps no state: attribution.h
 * joins messages into records. */
#pragma once
#include "lib/base/span.h"
#include "lib/kernel/record.h"

enum message_type {
    MESSAGE_MODULE,     /* N bytes gmem */
    MESSAGE_ENTRY,      /* Compiling entry function */
    MESSAGE_PROPERTIES, /* Function properties for */
    MESSAGE_STACK,      /* N bytes stack frame */
    MESSAGE_USAGE,      /* Used N registers */
    MESSAGE_TIME,       /* Compile time */
    MESSAGE_DIAGNOSTIC,
    MESSAGE_UNKNOWN, /* information that this version does not know */
    MESSAGE_DAMAGED, /* cut short, or mixed with other text */
};

struct message_numbers {
    int32_t metrics[METRIC_STORED_COUNT];
    struct cmem cmem;
    int32_t smem_parts[2], lmem_parts[2];
    int64_t gmem_bytes;
    bool has_unknown_item;
};

/* Spans point into the line; an absent one is empty. */
struct message {
    enum message_type type;
    enum record_tool tool;
    bool bare;          /* the head names no tool, as in a driver's link log */
    struct span prefix; /* what wrappers put before it */
    struct span text;   /* after the head */
    struct span name;
    struct span arch;
    /* Of a diagnostic. */
    enum severity severity;
    struct span file;
    int32_t line;
    /* Of a module, stack or usage message. */
    struct message_numbers numbers;
};

/* Reads the message whose head ("ptxas info    :") starts at `head`. False if none does. */
bool message_read(struct span line, const char *head, struct message *message);

/* Reads a whole message whose head sed or cut took off. It starts at `cue`, or if that is a blank,
 * with the number before it. */
bool message_read_headless(struct span line, const char *cue, struct message *message);

/* Whether its prefix is really another message, torn off. */
bool message_follows_torn_text(const struct message *message);

/* Whether a line break fell before the colon of a head: "ptxas info". */
bool message_is_cut_head(struct span text);
/* Whether a diagnostic is of a known form and stops short of its end. */
bool message_is_cut_diagnostic(const struct message *message);

/* Reads the stack line, which has no head, given where its " bytes stack frame" is. */
bool message_read_stack(struct span line, const char *label, struct message *message);

/* Where the first head or stack line in `text` starts, or NULL. */
const char *message_find_start(struct span text);

/* Reads text that is a message from its first byte. */
bool message_read_alone(struct span text, struct message *message);

/* "sm_90a", "compute_80". */
bool message_is_arch(struct span text);
