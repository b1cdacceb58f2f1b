/* Each launch of a run, as the injected library listed them. */
#pragma once
#include "lib/profile/profile.h"

struct timed_launch {
    uint64_t start_ns;
    float duration_ns;
    float own_ns;   /* its part of that time, which launches that run at once share equally */
    uint32_t shape; /* an index into `shapes` */
};

struct launch_sequence {
    GArray *shapes;   /* struct observation, without counts and times */
    GArray *launches; /* struct timed_launch */
    GStringChunk *names;
};

struct launch_sequence *launch_sequence_new(void);
void launch_sequence_free(struct launch_sequence *sequence);

/* Adds one process's file, as far as it is whole, and keeps the launches in order of start. */
void launch_sequence_add_file(struct launch_sequence *sequence, const char *path);
/* Sets each `own_ns`, once all files are added. */
void launch_sequence_share_overlaps(struct launch_sequence *sequence);
