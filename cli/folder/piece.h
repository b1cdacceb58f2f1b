/* What one file of a build folder holds of one source. An object is one piece, and a library has
 * one for each source. It is the unit that belongs to a build or does not. */
#pragma once
#include "cli/path.h"

#define DEBUG_CONFIGURATION "Debug"

enum standing {
    STANDING_CURRENT,
    STANDING_OUT_OF_DATE, /* the build should have made it again: it is unfinished */
    STANDING_LEFT_OVER,   /* some other build made it: it is left out */
};

/* What the launcher's digest says of the source. */
enum source_digest {
    DIGEST_UNKNOWN,
    DIGEST_SAME,
    DIGEST_DIFFERS,
    DIGEST_SOURCE_GONE,
};

/* The texts belong to the survey. */
struct piece {
    const char *path;        /* of the file on disk */
    const char *label;       /* as the user would name it; with the member, if in an archive */
    const char *source;      /* as records name it, or NULL */
    const char *source_path; /* or NULL if it was not found */
    int64_t made;            /* as from path_time */
    bool is_packed;          /* into an archive, library or program */
    bool was_just_built;     /* by the command that `run` ran */
    enum source_digest digest;

    enum standing standing;
    const char *reason;        /* unless it is current; follows the label in a sentence */
    bool build_system_agrees;  /* it too takes the piece for out of date */
    const char *configuration; /* or NULL */
};
