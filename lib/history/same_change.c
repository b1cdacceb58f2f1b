#include "lib/history/same_change.h"

#include "lib/base/hash.h"
#include "lib/history/ancestry.h"
#include "lib/history/baseline.h"
#include "lib/history/regression_rules.h"
#include "lib/kernel/packed_code.h"
#include "lib/store/ids.h"
#include "lib/store/lineup.h"
#include "lib/store/projects.h"
#include "lib/store/sets.h"
#include "lib/store/source_versions.h"

#include <string.h>

/* A squash brings the branch's last state, and a rebase any of them. */
#define LATER_BUILDS_MAX 20
/* Like figures alone show the same change only while its branch is this fresh. */
#define FRESH_SECONDS (30 * G_TIME_SPAN_DAY / G_TIME_SPAN_SECOND)

/* What has been read of one build. Each part is read when first needed. */
struct known_build {
    struct build *build;
    GArray *members;
    GArray *later_ids;
    GArray *rewritten_ids;
    struct source_versions *versions;
    struct baseline baseline; /* its `reason` is NULL until it is looked for */
};

struct change_tracker {
    struct session *session;
    const struct build *build;
    const struct source_versions *fresh_versions;
    const struct build *baseline;
    struct assessor *assessor;
    char *default_branch;
    struct ancestry *ancestry;
    GHashTable *builds; /* from an id to struct known_build */
    GHashTable *merged; /* from a commit to whether the build merges it */
};

/* The kernel in the triaged build, or in a later one of its branch. */
struct version {
    struct kernel_state state;
    const char *subject;
    int64_t time;
    const char *fork_line_sum; /* of the build's baseline, or NULL */
};

static void free_known_build(void *data)
{
    struct known_build *known = data;
    g_clear_pointer(&known->members, g_array_unref);
    g_clear_pointer(&known->later_ids, g_array_unref);
    g_clear_pointer(&known->rewritten_ids, g_array_unref);
    g_clear_pointer(&known->versions, source_versions_free);
    baseline_clear(&known->baseline);
    g_free(known->build);
    g_free(known);
}

struct change_tracker *change_tracker_new(struct session *session, const struct build *build,
                                          const struct source_versions *fresh_versions,
                                          const struct build *baseline, struct assessor *assessor)
{
    struct change_tracker *tracker = g_new(struct change_tracker, 1);
    *tracker = (struct change_tracker){session,
                                       build,
                                       fresh_versions,
                                       baseline,
                                       assessor,
                                       store_default_branch(session, build->project_id),
                                       ancestry_open(session, build->project_id),
                                       g_hash_table_new_full(NULL, NULL, NULL, free_known_build),
                                       hash_table_of_text(g_free, NULL)};
    return tracker;
}

void change_tracker_free(struct change_tracker *tracker)
{
    g_hash_table_unref(tracker->merged);
    g_hash_table_unref(tracker->builds);
    ancestry_close(tracker->ancestry);
    g_free(tracker->default_branch);
    g_free(tracker);
}

static struct known_build *know(struct change_tracker *tracker, int64_t build_id)
{
    struct known_build *known = g_hash_table_lookup(tracker->builds, ID_KEY(build_id));
    if (!known) {
        known = g_new0(struct known_build, 1);
        known->build = store_load_build(tracker->session, build_id);
        g_hash_table_insert(tracker->builds, ID_KEY(build_id), known);
    }
    return known;
}

static const struct source_versions *versions_of(struct change_tracker *tracker,
                                                 const struct build *build)
{
    if (build == tracker->build && tracker->fresh_versions)
        return tracker->fresh_versions;
    struct known_build *known = know(tracker, build->id);
    if (!known->versions)
        known->versions = store_load_versions(tracker->session, build->id);
    return known->versions;
}

static struct kernel_state state_in(struct change_tracker *tracker, const struct build *build,
                                    const struct record *record, const char *source)
{
    if (!build)
        return (struct kernel_state){record};
    const struct source_versions *files = versions_of(tracker, build);
    return (struct kernel_state){record, source_versions_find(files, source),
                                 source_versions_find(files, SOURCE_LINE_SUM)};
}

static const char *find_fork_line_sum(struct change_tracker *tracker, int64_t build_id)
{
    struct known_build *known = know(tracker, build_id);
    if (known->build && !known->baseline.reason)
        known->baseline = baseline_find(tracker->session, tracker->ancestry, known->build);
    return state_in(tracker, known->baseline.build, NULL, NULL).line_sum;
}

static bool have_like_figures(struct assessor *assessor, const struct record *left,
                              const struct record *right)
{
    return !record_is_worse(assessor, left, right, VERDICT_WARN) &&
           !record_is_worse(assessor, right, left, VERDICT_WARN);
}

/* Its record is NULL if the build lacks the kernel. */
static struct version load_version(struct change_tracker *tracker, int64_t build_id,
                                   const struct record *kernel, struct facts *memory)
{
    struct known_build *known = know(tracker, build_id);
    const struct build *build = known->build;
    if (!build)
        return (struct version){0};
    if (!known->members)
        known->members = store_set_members(tracker->session, build->set_id);
    const struct record *record =
        store_load_counterpart(tracker->session, build->project_id, known->members, kernel, memory);
    return (struct version){state_in(tracker, build, record, kernel->source), build->subject,
                            build->time, find_fork_line_sum(tracker, build->id)};
}

/* A pull request's build is of a merge commit, whose subject is new each time. */
static bool is_named_alike(const struct build *build, const struct triage *triage,
                           struct version version)
{
    return (version.subject && g_strcmp0(version.subject, build->subject) == 0) ||
           (triage->pull_request && g_strcmp0(triage->pull_request, build->pull_request) == 0);
}

static bool rewrites_a_version(struct change_tracker *tracker, const struct triage *triage,
                               const GArray *versions, int64_t build_id,
                               const struct record *record)
{
    for (size_t i = 0; i < versions->len; i++) {
        struct version version = g_array_index(versions, struct version, i);
        if (is_named_alike(know(tracker, build_id)->build, triage, version) &&
            have_like_figures(tracker->assessor, version.state.record, record))
            return true;
    }
    return false;
}

static void add_later_versions(struct change_tracker *tracker, const struct triage *triage,
                               const struct record *kernel, GArray *versions, struct facts *memory)
{
    struct session *session = tracker->session;
    struct known_build *origin = know(tracker, triage->build_id);
    if (!origin->later_ids) {
        origin->later_ids = store_builds_after(session, triage->build_id, LATER_BUILDS_MAX);
        origin->rewritten_ids = store_builds_beside(session, triage->build_id, LATER_BUILDS_MAX);
    }
    /* What came after a fix is another change. */
    int64_t fix_id = INT64_MAX;
    g_autoptr(GArray) fix_ids = store_triage_fixes(session, triage->id);
    for (size_t i = 0; i < fix_ids->len; i++)
        fix_id = MIN(fix_id, ids_at(fix_ids, i));
    for (size_t i = 0; i < origin->later_ids->len; i++) {
        int64_t id = ids_at(origin->later_ids, i);
        if (id >= fix_id)
            continue;
        struct version version = load_version(tracker, id, kernel, memory);
        if (version.state.record)
            g_array_append_val(versions, version);
    }
    /* An amended commit, and those on top of it while the figures stay. */
    int64_t last_id = 0;
    for (size_t i = 0; i < origin->rewritten_ids->len; i++) {
        int64_t id = ids_at(origin->rewritten_ids, i);
        if (id >= fix_id || (tracker->build->id && id >= tracker->build->id))
            break;
        struct version version = load_version(tracker, id, kernel, memory);
        const struct record *record = version.state.record;
        const struct record *last =
            g_array_index(versions, struct version, versions->len - 1).state.record;
        if (record && (rewrites_a_version(tracker, triage, versions, id, record) ||
                       (last_id && know(tracker, id)->build->previous_id == last_id &&
                        have_like_figures(tracker->assessor, last, record)))) {
            g_array_append_val(versions, version);
            last_id = id;
        }
    }
}

enum likeness {
    LIKENESS_UNKNOWN,
    LIKENESS_SAME,
    LIKENESS_OTHER,
};

typedef enum likeness state_comparer(struct kernel_state left, struct kernel_state right);

static enum likeness compare_code(struct kernel_state left, struct kernel_state right)
{
    if (!left.record || !right.record || !left.record->code || !right.record->code)
        return LIKENESS_UNKNOWN;
    return code_change_between(left.record, right.record) == CODE_SAME ? LIKENESS_SAME
                                                                       : LIKENESS_OTHER;
}

static enum likeness compare_files(struct kernel_state left, struct kernel_state right)
{
    if (!left.source_version || !right.source_version)
        return LIKENESS_UNKNOWN;
    return strncmp(left.source_version, right.source_version, SOURCE_VERSION_LENGTH) == 0
               ? LIKENESS_SAME
               : LIKENESS_OTHER;
}

/* Two changes to one kernel: the triaged one, through its versions, and the build's. */
struct change_pair {
    const struct triage *triage;
    const GArray *versions;
    struct kernel_state before;
    struct kernel_state after;
};

static struct version version_at(const struct change_pair *pair, size_t index)
{
    return g_array_index(pair->versions, struct version, index);
}

static bool ends_alike(const struct change_pair *pair, struct version version,
                       state_comparer *compare)
{
    return compare(version.state, pair->after) == LIKENESS_SAME &&
           compare(pair->triage->before, version.state) != LIKENESS_SAME;
}

/* One change cannot have two results from the same start, nor both edit a thing and leave it be. */
static bool shows_another_change(const struct change_pair *pair, state_comparer *compare)
{
    struct kernel_state start = pair->triage->before;
    enum likeness edit = compare(pair->before, pair->after);
    bool starts_alike = compare(start, pair->before) == LIKENESS_SAME;
    for (size_t i = 0; i < pair->versions->len; i++) {
        struct kernel_state state = version_at(pair, i).state;
        enum likeness its_edit = compare(start, state);
        if (!edit || !its_edit ||
            (starts_alike ? compare(state, pair->after) == LIKENESS_SAME : edit == its_edit))
            return false;
    }
    return true;
}

static uint32_t read_line_sum(const char *digits)
{
    g_autofree char *text = g_strndup(digits, SOURCE_VERSION_LENGTH);
    return (uint32_t)g_ascii_strtoull(text, NULL, 16);
}

/* Whether the build edits the lines that were edited from `start` to `end`. */
static enum likeness compare_edit(const struct change_pair *pair, const char *start,
                                  const char *end)
{
    if (!start || !end || !pair->before.line_sum || !pair->after.line_sum)
        return LIKENESS_UNKNOWN;
    uint32_t edit = read_line_sum(pair->after.line_sum) - read_line_sum(pair->before.line_sum);
    return edit != read_line_sum(end) - read_line_sum(start) ? LIKENESS_OTHER
           : edit                                            ? LIKENESS_SAME
                                                             : LIKENESS_UNKNOWN;
}

/* A cherry-pick repeats the triaged commit's edits, and a squash all of its branch's. */
static enum likeness compare_lines(const struct change_pair *pair, struct version version)
{
    enum likeness own = compare_edit(pair, pair->triage->before.line_sum, version.state.line_sum);
    enum likeness all = compare_edit(pair, version.fork_line_sum, version.state.line_sum);
    return all == LIKENESS_SAME ? all : own;
}

static bool is_on(const struct change_tracker *tracker, const char *branch)
{
    return branch && (g_str_equal(tracker->build->branch, branch) ||
                      store_build_is_on_branch(tracker->session, tracker->build->id, branch));
}

static bool is_on_target(const struct change_tracker *tracker, const struct triage *triage)
{
    return is_on(tracker, triage->target_branch ? triage->target_branch : tracker->default_branch);
}

static bool merges(struct change_tracker *tracker, const char *commit)
{
    void *answer;
    if (!commit || !tracker->baseline)
        return false;
    if (!g_hash_table_lookup_extended(tracker->merged, commit, NULL, &answer)) {
        answer = GINT_TO_POINTER(
            ancestry_reaches(tracker->ancestry, tracker->build->commit, commit) &&
            !ancestry_reaches(tracker->ancestry, tracker->baseline->commit, commit));
        g_hash_table_insert(tracker->merged, g_strdup(commit), answer);
    }
    return answer != NULL;
}

/* Hosts end the subject of a squashed pull request with its number. */
static bool squashes(const struct build *build, const char *pull_request)
{
    g_autofree char *mark = pull_request ? g_strdup_printf("(#%s)", pull_request) : NULL;
    return mark && build->subject && g_str_has_suffix(build->subject, mark);
}

static bool matches_a_version(const struct change_tracker *tracker, const struct change_pair *pair)
{
    const struct build *build = tracker->build;
    bool is_related = is_on(tracker, pair->triage->branch) || is_on_target(tracker, pair->triage);
    bool may_be_same =
        !shows_another_change(pair, compare_code) && !shows_another_change(pair, compare_files);
    for (size_t i = 0; i < pair->versions->len; i++) {
        struct version version = version_at(pair, i);
        bool is_fresh = is_related && build->time - version.time <= FRESH_SECONDS;
        enum likeness lines = compare_lines(pair, version);
        int weak_signs = is_fresh + is_named_alike(build, pair->triage, version) +
                         (may_be_same && lines != LIKENESS_OTHER);
        if ((weak_signs >= 2 || lines == LIKENESS_SAME || ends_alike(pair, version, compare_code) ||
             ends_alike(pair, version, compare_files)) &&
            have_like_figures(tracker->assessor, version.state.record, pair->after.record))
            return true;
    }
    return false;
}

bool is_same_change(struct change_tracker *tracker, const struct triage *triage,
                    const struct match *match)
{
    const struct build *build = tracker->build;
    if (build->time < triage->build_time)
        return false;
    if ((build->id && build->id <= triage->last_build_of_format_2 &&
         is_on_target(tracker, triage)) ||
        squashes(build, triage->pull_request))
        return true;
    const char *source = match->after->source;
    g_autoptr(GArray) versions = g_array_new(false, false, sizeof(struct version));
    struct version triaged = {triage->after, triage->subject, triage->build_time,
                              find_fork_line_sum(tracker, triage->build_id)};
    struct change_pair pair = {triage, g_array_append_val(versions, triaged),
                               state_in(tracker, tracker->baseline, match->before, source),
                               state_in(tracker, build, match->after, source)};
    if (matches_a_version(tracker, &pair) || merges(tracker, triage->commit))
        return true;
    g_autoptr(facts_t) memory = facts_new();
    add_later_versions(tracker, triage, match->after, versions, memory);
    return versions->len > 1 && matches_a_version(tracker, &pair);
}
