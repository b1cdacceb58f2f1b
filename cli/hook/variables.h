/* The environment variables through which the parts of the hook find each other. */
#pragma once

/* Set for everything that the launcher starts, so that no compile is wrapped twice. */
#define VARIABLE_LAUNCHED "PTXTRACK_LAUNCHED"
/* The ptxtrack program, for the preloaded library. */
#define VARIABLE_PROGRAM "PTXTRACK_PROGRAM"
/* A folder that gets a copy of each record file. */
#define VARIABLE_COPY_FOLDER "PTXTRACK_COPY_FOLDER"
/* The folder that sources are named from. Users may set this one. */
#define VARIABLE_SOURCE_ROOT "PTXTRACK_SOURCE_ROOT"
