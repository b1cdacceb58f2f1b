#include "lib/report/culprit_json.h"

#include "lib/history/ancestry.h"
#include "lib/kernel/name.h"
#include "lib/report/build_json.h"
#include "lib/report/kernel_json.h"
#include "lib/report/offered_commands.h"
#include "lib/report/source_lines_json.h"

#define SUSPECTS_LISTED 50

static void put_range(json_t *object, struct session *session, const struct build *last_good,
                      const struct build *introduced)
{
    g_autoptr(GPtrArray) between = ancestry_between(session, last_good, introduced);
    json_put(object, "untested_commits", between ? json_integer(between->len) : NULL);
    json_t *suspects = json_pack("[o]", json_text(introduced->commit));
    for (size_t i = 0; between && i < between->len && i + 1 < SUSPECTS_LISTED; i++)
        json_array_append_new(suspects, json_text(between->pdata[i]));
    json_put(object, "suspects", suspects);
    json_put_bool(object, "toolkit_changed",
                  last_good->toolkit && introduced->toolkit &&
                      !g_str_equal(last_good->toolkit, introduced->toolkit));
}

static const char *status_of(const struct culprit *culprit)
{
    if (culprit->ended_id)
        return culprit->removed ? "removed" : "fixed";
    return culprit->regression && culprit->regression->accepted ? "accepted" : "open";
}

/* NULL where the commit is known, or where bisect, which reads code, could not find it. */
static char *offer_bisect(const struct culprit *culprit, const json_t *object)
{
    const struct record *record = culprit->after;
    const char *good = json_get_text(json_object_get(object, "last_good"), "commit");
    const char *bad = json_get_text(json_object_get(object, "introduced"), "commit");
    if (json_get_int(object, "untested_commits", -1) == 0 || !good || !bad || !record->name ||
        (culprit->regression && regression_is_of_time(culprit->regression)))
        return NULL;
    g_autoptr(GString) pattern = g_string_new(NULL);
    kernel_pattern_append_literal(pattern, record->name->short_name);
    GString *command = g_string_new("ptxtrack bisect");
    command_append_word(command, pattern->str);
    command_append_word(command, good);
    command_append_word(command, bad);
    return g_string_free(g_string_append(command, " -- BUILD-COMMAND"), false);
}

json_t *culprit_json(struct session *session, const struct culprit *culprit,
                     struct assessor *assessor)
{
    g_autoptr(build_t) last_good = store_load_build(session, culprit->last_good_id);
    g_autoptr(build_t) introduced = store_load_build(session, culprit->introduced_id);
    json_t *object = identity_json(culprit->after);
    json_put_text(object, "status", status_of(culprit));
    json_put_text(object, "severity", verdict_name(culprit->severity));
    json_put_text(object, "message", culprit->message);
    json_put(object, "introduced", build_json(introduced));
    json_put(object, "last_good", build_json(last_good));
    if (last_good && introduced)
        put_range(object, session, last_good, introduced);
    g_autofree char *bisect = offer_bisect(culprit, object);
    json_put_text(object, "bisect", bisect);
    json_put(object, "fixed", build_json_by_id(session, culprit->ended_id));
    json_put_bool(object, "removed", culprit->removed);
    json_put(object, "before", kernel_json(culprit->before, assessor));
    json_put(
        object, "after",
        kernel_json(culprit->after->kind == RECORD_DIAGNOSTIC ? NULL : culprit->after, assessor));
    return object;
}

const char *culprit_status(const json_t *culprit)
{
    return json_get_bool(culprit, "arch_dropped") ? "dropped"
                                                  : json_get_text_or(culprit, "status", "open");
}

void json_put_lines(json_t *object, const struct record *record, const char *commit_url)
{
    if (!record->lines)
        return;
    json_t *lines = source_lines_json(record->lines);
    source_lines_link(lines, commit_url);
    json_put(object, "lines", lines);
}
