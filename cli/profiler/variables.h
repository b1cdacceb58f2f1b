/* What `ptxtrack profile` and the library that it injects tell each other. */
#pragma once

/* The folder in which each process leaves its launches. */
#define VARIABLE_PROFILE_FOLDER "PTXTRACK_PROFILE_FOLDER"
/* Where to look for CUPTI: folders, each with its last slash, separated by colons. */
#define VARIABLE_CUPTI_PATH "PTXTRACK_CUPTI_PATH"

/* A process's files share a name, with these endings. */
#define SUFFIX_LAUNCHES ".csv"
#define SUFFIX_RUNNING ".running" /* removed once all is saved */
#define SUFFIX_PROBLEM ".problem" /* a sentence */
