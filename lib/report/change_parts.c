#include "lib/report/change_parts.h"

#include "lib/report/source_lines_json.h"
#include "lib/verdict/time_rules.h"

#include <math.h>

bool change_is_in_group(const struct change_view *change, const struct change_view *first)
{
    return change->severity != VERDICT_PASS && g_str_equal(change->family, first->family) &&
           g_str_equal(change->arch, first->arch);
}

static bool time_moved(const struct time_view *time)
{
    if (time->high > 0)
        return time->low > 1 || time->high < 1;
    return time_is_notable(&(struct time_change){
        .before_ns = time->before_ns, .after_ns = time->after_ns, .launches = time->launches});
}

enum interest change_interest(const struct change_view *change)
{
    if (change->severity != VERDICT_PASS)
        return change->severity == VERDICT_WARN ? INTEREST_WARNS : INTEREST_FAILS;
    if (change->findings->len && finding_view_at(change->findings, 0)->waived)
        return INTEREST_WAIVED;
    if (time_moved(&change->time))
        return INTEREST_TIME_MOVED;
    enum interest interest = change->status == STATUS_DROPPED   ? INTEREST_LEAST
                             : change->status != STATUS_CHANGED ? INTEREST_CAME_OR_WENT
                             : change->figures_moved            ? INTEREST_FIGURES_MOVED
                             : change->code == CODE_CHANGED     ? INTEREST_NEW_CODE
                                                                : INTEREST_LEAST;
    return interest != INTEREST_LEAST && change->time_share > 0 ? INTEREST_LAUNCHED : interest;
}

static void append_clause(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void append_clause(GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(g_string_append(out, out->len ? "; " : ""), format, arguments);
    va_end(arguments);
}

static void append_gpu_time(GString *out, const struct change_view *change)
{
    const struct time_view *time = &change->time;
    double percent = 100 * change->time_share;
    if (percent >= 0.1)
        append_clause(out, "%.*f%% of GPU time", percent < 10, percent);
    else if (percent > 0)
        append_clause(out, "under 0.1%% of GPU time");
    else if (change->is_profiled && !change->is_function)
        append_clause(out, "not in the profile");
    if (time->before_ns <= 0)
        return;
    append_clause(out, "measured %.1f -> %.1f us, %+.0f%%", time->before_ns / 1000,
                  time->after_ns / 1000, 100 * (time->ratio - 1));
    if (time->high > 0)
        g_string_append_printf(out, " [%+.1f%% to %+.1f%%]", 100 * (time->low - 1),
                               100 * (time->high - 1));
}

char *change_origin(const struct change_view *change)
{
    GString *out = g_string_new(change->is_function ? "device function" : NULL);
    if (*change->source)
        g_string_append_printf(out, "%s%s", out->len ? " in " : "", change->source);
    if (*change->configuration)
        append_clause(out, "%s", change->configuration);
    if (*change->assembled_from)
        append_clause(out, "assembled from %s PTX", change->assembled_from);
    const char *doubt = change->is_doubtful ? ", doubtful" : "";
    bool tells_match = *change->match && (*doubt || !g_str_equal(change->match, "symbol"));
    /* A measurement names the pairs that it timed, as an alias does. */
    bool is_measured_pair = change->time.high > 0 && g_str_equal(change->match, "alias");
    const char *match = is_measured_pair ? "the measurement" : change->match;
    if (tells_match && g_str_equal(change->former_name, change->name))
        append_clause(out, "matched by %s%s", match, doubt);
    else if (tells_match)
        append_clause(out, "was %s, matched by %s%s", change->former_name, match, doubt);
    if (change->code == CODE_SAME)
        append_clause(out, "same code");
    append_gpu_time(out, change);
    return g_string_free(out, false);
}

char *change_arrival(const struct change_view *change)
{
    if (change->status != STATUS_ADDED || change->registers == UNKNOWN)
        return NULL;
    GString *out = g_string_new(NULL);
    g_string_printf(out, "added, with %d registers", change->registers);
    if (change->occupancy >= 0)
        g_string_append_printf(out, ", occupancy %.0f%%", round(100 * change->occupancy));
    if (change->local_memory_bytes > 0)
        g_string_append_printf(out, ", %d bytes of local memory", change->local_memory_bytes);
    return g_string_free(out, false);
}

char *change_outcome(const struct change_view *change)
{
    static const char *const plain[] = {[STATUS_CHANGED] = "same numbers",
                                        [STATUS_ADDED] = "added",
                                        [STATUS_REMOVED] = "removed",
                                        [STATUS_LOST] = "not seen in this build",
                                        [STATUS_DROPPED] = "its architecture was dropped"};
    g_autofree char *arrival = change_arrival(change);
    GString *out = g_string_new(arrival);
    for (size_t i = 0; i < change->findings->len; i++)
        g_string_append_printf(out, "%s%s", out->len ? ". " : "",
                               finding_view_at(change->findings, i)->message);
    return g_string_free(out->len ? out : g_string_append(out, plain[change->status]), false);
}

char *change_title(const struct change_view *change)
{
    return g_strconcat(change->name, *change->arch ? " on " : "", change->arch, NULL);
}

static void sentence_clear(void *data)
{
    struct line_sentence *sentence = data;
    g_free(sentence->place);
    g_free(sentence->ending);
}

static void add_sentence(GArray *sentences, const char *opening, const struct place_view *place,
                         char *ending)
{
    struct line_sentence sentence = {opening, g_strdup_printf("%s:%d", place->file, place->line),
                                     place->url, ending};
    g_array_append_val(sentences, sentence);
}

GArray *change_line_sentences(const struct change_view *change)
{
    GArray *sentences = g_array_new(false, false, sizeof(struct line_sentence));
    g_array_set_clear_func(sentences, sentence_clear);
    if (change->lines.are_known)
        add_sentence(sentences, "defined at", &change->lines.own, g_strdup(""));
    for (size_t i = 0; i < change->lines.spill_count; i++) {
        const struct place_view *spill = &change->lines.spills[i];
        GString *ending = g_string_new(": ");
        traffic_append(ending, spill->store_bytes, spill->load_bytes, spill->loop_bytes);
        add_sentence(sentences, "spills at", spill, g_string_free(ending, false));
    }
    return sentences;
}
