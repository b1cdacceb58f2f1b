/* The records of a log that expect more lines, and the choice of one for a line. */
#pragma once
#include "lib/input/log/bulk.h"
#include "lib/input/log/message.h"

#define SLOTS_MAX 256
#define FIRST_ARCH_WITHOUT_CMEM 90

enum stage {
    STAGE_ANNOUNCED = 1 << 0,    /* by "Compiling entry function" */
    STAGE_AWAITS_STACK = 1 << 1, /* named by "Function properties" */
    STAGE_AWAITS_USAGE = 1 << 2,
    STAGE_LINKING = 1 << 3,  /* named by the linker */
    STAGE_FUNCTION = 1 << 4, /* a device function that awaits its stack line */
    STAGE_TORN = 1 << 5,     /* open when a line was torn */
};

struct slot {
    enum stage stage;
    size_t index; /* among the kernels, or the functions */
    size_t name_length;
    uint64_t tag;
    bool has_false_tag; /* its own lines differ in their tags, so it may be of any stream */
    /* The first kernel that was given a line because this one's tag differed, or SIZE_MAX. */
    size_t first_rival;
    int passed_over; /* how many usage lines of its stream went to other entries */
};

struct slots {
    struct bulk bulk;
    struct record blanks[RECORD_KIND_COUNT];
    const char *arch; /* the latest, to spare a look-up */
    int count;
    struct slot open[SLOTS_MAX]; /* oldest first */

    bool interleaved;     /* some choice was a guess */
    bool has_abandoned;   /* some kernel has no numbers */
    size_t unproven_from; /* kernels from here on were told apart by tags that proved false */
};

struct choice {
    int count;
    struct slot *slots[SLOTS_MAX]; /* oldest first */
};

void slots_init(struct slots *slots, struct facts *facts);

/* A label of the facts, or NULL for an empty span. */
const char *slots_arch(struct slots *slots, struct span arch);

/* Adds the record that the message names. */
struct record *slots_open(struct slots *slots, const struct message *message, enum stage stage,
                          uint64_t tag);
/* Both move later slots down. */
void slots_close(struct slots *slots, struct slot *slot);
void slots_abandon(struct slots *slots, struct slot *slot);

static inline struct record *slots_record(const struct slots *slots, const struct slot *slot)
{
    return facts_at(slots->bulk.facts,
                    slot->stage == STAGE_FUNCTION ? RECORD_FUNCTION : RECORD_KERNEL, slot->index);
}

/* The slots at one of `stages` that fit the message's name and architecture, if it has them. */
void slots_find(struct slots *slots, const struct message *message, unsigned stages,
                struct choice *choice);

/* One of a choice that is not empty. Flags all that the message could equally belong to. */
struct slot *slots_choose(struct slots *slots, const struct message *message,
                          struct choice *choice);
