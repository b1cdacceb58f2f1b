/* What a build's source files held, and which of them its carried records are too old for. */
#pragma once
#include "lib/kernel/source_versions.h"
#include "lib/store/builds.h"

/* Keeps the stored ones if `files` is NULL or empty. */
void store_save_versions(struct session *session, const struct build *build,
                         const struct source_versions *files);
struct source_versions *store_load_versions(struct session *session, int64_t build_id);
void store_delete_unused_paths(struct session *session, int64_t project_id);

/* These two write and read `facts->outdated_sources`. Saving returns whether they changed. */
bool store_save_outdated(struct session *session, int64_t build_id, const struct facts *facts);
void store_load_outdated(struct session *session, const struct build *build, struct facts *facts);
