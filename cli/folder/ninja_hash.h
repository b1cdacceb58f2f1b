/* The hashes by which Ninja's log remembers the command that made each output. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Whether `command` surely is not the one that was logged as `hash` in a log of that version. */
bool ninja_hash_differs(int log_version, const char *command, uint64_t hash);
