/* A database filled with a world's builds, one in five of them on a branch. */
#pragma once
#include "bench/measure.h"
#include "bench/world.h"

#include <sqlite3.h>

#define PROJECT "torus"

struct history {
    const char *database;
    const char *row_database; /* the same numbers as an indexed row per record, or NULL */
    struct world *world;      /* as of the head of main */
    int builds;
    int head; /* the number of that build */
};

struct history history_generate(const struct bench *bench, int builds, bool with_rows,
                                enum world_code code);

/* The commit of a build, which is never freed. */
const char *commit_of(int build_number);

/* Writes the log of the next build of main, unless `log` is NULL, and returns the query that
 * uploads it. Free that. */
char *history_next_upload(struct history *history, const char *log);

sqlite3 *database_open(const char *path);
sqlite3_stmt *database_prepare(sqlite3 *database, const char *sql);
