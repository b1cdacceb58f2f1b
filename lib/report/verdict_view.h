/* A comparison as reports read it. Its JSON, which may have come from a server, is read here and
 * nowhere else. Texts are "" where they are absent, unless a comment says NULL. */
#pragma once
#include "lib/base/json.h"
#include "lib/kernel/packed_code.h"
#include "lib/kernel/source_lines.h"
#include "lib/policy/rule.h"

struct finding_view {
    const char *rule;
    const char *message;
    const char *waiver;
    enum verdict severity;
    bool waived;
};

struct place_view {
    const char *file;
    int32_t line;
    const char *url;                             /* or NULL */
    int32_t store_bytes, load_bytes, loop_bytes; /* of a line that spills */
};

struct lines_view {
    bool are_known;
    struct place_view own;
    size_t spill_count;
    struct place_view spills[SPILL_LINES_KEPT];
};

/* GPU time. `low` and `high` bound the ratio, and are 0 where it has no interval. */
struct time_view {
    double before_ns, after_ns;
    double ratio, low, high;
    int64_t launches;
};

enum change_status {
    STATUS_CHANGED,
    STATUS_ADDED,
    STATUS_REMOVED,
    STATUS_LOST,    /* missing from a build that is unfinished */
    STATUS_DROPPED, /* removed with its whole architecture */
};

struct change_view {
    const char *name, *family, *key, *arch, *source;
    const char *configuration, *assembled_from;
    const char *former_name, *former_key;
    const char *match; /* how it was paired */
    const char *waiver;
    enum change_status status;
    enum verdict severity;
    enum code_change code;
    bool is_function;
    bool is_doubtful;
    bool has_code;                         /* the later record was read from compiled code */
    bool figures_moved;                    /* one that can cost speed */
    int32_t registers, local_memory_bytes; /* the later record's, or UNKNOWN */
    double occupancy;                      /* negative if it is unknown */
    bool is_profiled;                      /* whether or not the profile saw it */
    double time_share;
    struct time_view time;
    struct lines_view lines;
    GArray *findings; /* struct finding_view, worst first */
    GStringChunk *texts;
};

/* Of a change, or of a row of the regression list. It keeps nothing of `change`. */
struct change_view *change_view_new(const json_t *change);
void change_view_free(struct change_view *view);
typedef struct change_view change_view_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(change_view_t, change_view_free)
/* An array that owns its struct change_view. */
GPtrArray *change_views_new(void);
void change_view_set_lines(struct change_view *view, const json_t *lines);

/* `commit` is NULL for a build that is not there. */
struct build_view {
    const char *commit, *branch, *variant, *inputs;
    bool is_pull_request;
};

struct variant_view {
    const char *name;
    const char *verdict; /* NULL if it has none */
};

struct profile_view {
    bool is_used;
    const char *commit, *time, *gpu;
    const char *measurement; /* a sentence, where it came from `measure` */
    int builds_behind;
    double matched_share, ambiguous_share;
};

struct profile_view profile_view_of(const json_t *use);

struct counts_view {
    int changed, added, removed, lost, dropped, unchanged; /* `removed` includes the next two */
    int failing, warning;
    int same_code, changed_code, unknown_code, measured;
};

/* It borrows from the JSON, and holds a reference to it. */
struct verdict_view {
    json_t *json;
    bool has_verdict;
    enum verdict verdict;
    struct counts_view counts;
    GArray *findings; /* struct finding_view: those on the build */
    GPtrArray *causes, *notes, *waivers, *added_archs, *dropped_archs; /* of texts */
    GArray *architectures, *templates; /* struct summary_row; empty without a summary */
    GArray *variants;                  /* struct variant_view */
    struct profile_view profile;

    bool is_of_store; /* the rest of these are set only then */
    struct build_view build, baseline;
    const char *baseline_reason, *project;
    int skipped_commits;

    /* What the CLI adds. */
    const char *url;     /* the dashboard's address */
    GPtrArray *commands; /* it owns these: offered for the worst kernels */
    bool offers_tune;
    char *measure_command; /* or NULL */
    bool is_foreign;       /* the kernels are someone else's, and so not the reader's to mend */
};

/* `head` is a comparison, with or without its changes. */
struct verdict_view *verdict_view_new(json_t *head);
void verdict_view_free(struct verdict_view *view);

static inline const struct finding_view *finding_view_at(const GArray *findings, size_t index)
{
    return &g_array_index(findings, struct finding_view, index);
}
