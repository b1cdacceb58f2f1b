/* Sizes that input may reach. docs/server.md lists them for users. */
#pragma once
#include <stdint.h>

#define LIMIT_INPUT_BYTES (INT64_C(1) << 30) /* after decompression */
#define LIMIT_RECORDS 1000000                /* per build, of each kind */
#define LIMIT_LINE_BYTES (64 * 1024)
#define LIMIT_POLICY_BYTES (1024 * 1024)
#define LIMIT_LABEL_BYTES 256 /* a project, branch, variant, shard or commit */
#define LIMIT_NOTE_BYTES 4096
#define LIMIT_ANCESTRY_COMMITS 10000
