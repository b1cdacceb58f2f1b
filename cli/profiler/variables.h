/* What ptxtrack and the library that it injects tell each other. */
#pragma once

/* The folder in which each process leaves its launches. */
#define VARIABLE_PROFILE_FOLDER "PTXTRACK_PROFILE_FOLDER"
/* Where to look for CUPTI: folders, each with its last slash, separated by colons. */
#define VARIABLE_CUPTI_PATH "PTXTRACK_CUPTI_PATH"
/* Set where each launch is wanted, and where each cubin is. */
#define VARIABLE_KEEP_SEQUENCE "PTXTRACK_KEEP_SEQUENCE"
#define VARIABLE_KEEP_CODE "PTXTRACK_KEEP_CODE"

/* A process's files share a name, with these endings. */
#define SUFFIX_LAUNCHES ".csv"
#define SUFFIX_RUNNING ".running" /* removed once all is saved */
#define SUFFIX_PROBLEM ".problem" /* a sentence */
#define SUFFIX_CODE ".cubin"
/* A line for each launch: its shape's number, its start and its duration in nanoseconds. Before a
 * shape's first launch comes SEQUENCE_SHAPE with its blocks, threads, dynamic and static shared
 * memory, registers and symbol. */
#define SUFFIX_SEQUENCE ".sequence"
#define SEQUENCE_SHAPE "shape "
#define SEQUENCE_LAUNCHES_MAX 1000000 /* for each process; later ones are only summed */
