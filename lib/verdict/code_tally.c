#include "lib/verdict/code_tally.h"

#include "lib/kernel/code_summary.h"

enum code_change code_change_of_match(const struct judge_request *request,
                                      const struct match *match)
{
    if (match->after && facts_is_outdated(request->after, match->after))
        return CODE_UNKNOWN;
    return code_change_between(match->before, match->after);
}

/* How many kernels each change of a compile flag reached. */
struct flag_changes {
    size_t turned_on[COMPILE_FLAGS];
    size_t turned_off[COMPILE_FLAGS];
    size_t limit_count;
    int32_t limits[2]; /* -maxrregcount before and after; UNKNOWN where kernels differ in it */
};

static void add_limit_change(struct flag_changes *changes, int32_t before, int32_t after)
{
    if (before == after || before == UNKNOWN || after == UNKNOWN)
        return;
    bool is_first = changes->limit_count++ == 0;
    changes->limits[0] = is_first || changes->limits[0] == before ? before : UNKNOWN;
    changes->limits[1] = is_first || changes->limits[1] == after ? after : UNKNOWN;
}

static void add_flag_changes(struct flag_changes *changes, const struct match *match)
{
    struct code_summary before, after;
    code_unpack(match->before->code, &before);
    code_unpack(match->after->code, &after);
    for (int flag = 0; flag < COMPILE_FLAGS; flag++) {
        changes->turned_on[flag] += before.flags[flag] == FLAG_OFF && after.flags[flag] == FLAG_ON;
        changes->turned_off[flag] += before.flags[flag] == FLAG_ON && after.flags[flag] == FLAG_OFF;
    }
    add_limit_change(changes, before.max_registers, after.max_registers);
}

static void add_cause(GPtrArray *causes, size_t count, const char *how, const char *flag)
{
    if (count)
        g_ptr_array_add(causes, g_strdup_printf("%zu kernel%s %s %s", count,
                                                count == 1 ? " is" : "s are", how, flag));
}

static char *describe_limits(const int32_t limits[2])
{
    if (limits[0] == UNKNOWN || limits[1] == UNKNOWN)
        return g_strdup("another -maxrregcount");
    if (!limits[0] || !limits[1])
        return g_strdup_printf("-maxrregcount=%d", limits[0] + limits[1]);
    return g_strdup_printf("-maxrregcount=%d in place of %d", limits[1], limits[0]);
}

static void list_causes(GPtrArray *causes, const struct flag_changes *changes)
{
    static const char *const names[] = {
        [COMPILED_DEBUG] = "-G, for debugging and without optimization",
        [COMPILED_FAST_MATH] = "fast math (--use_fast_math or -ftz=true)",
        [COMPILED_RELOCATABLE] = "-rdc, as relocatable device code",
    };
    static const char gained[] = "now compiled with", lost[] = "no longer compiled with";
    for (size_t flag = 0; flag < G_N_ELEMENTS(names); flag++) {
        add_cause(causes, changes->turned_on[flag], gained, names[flag]);
        add_cause(causes, changes->turned_off[flag], lost, names[flag]);
    }
    g_autofree char *limit = describe_limits(changes->limits);
    add_cause(causes, changes->limit_count, changes->limits[1] ? gained : lost, limit);
}

void code_tally(struct comparison *comparison, const struct judge_request *request,
                const GArray *kernel_matches)
{
    if (!request->before)
        return;
    /* The records that were left out are equal in both builds. */
    size_t given = facts_count_with_code(request->after), added = 0;
    comparison->same_code_count = MAX(request->after_code_count, given) - given;
    struct flag_changes flags = {0};
    for (size_t i = 0; i < kernel_matches->len; i++) {
        const struct match *match = &g_array_index(kernel_matches, struct match, i);
        added += !match->before;
        if (!match->before || !match->after)
            continue;
        enum code_change code = code_change_of_match(request, match);
        comparison->same_code_count += code == CODE_SAME;
        comparison->changed_code_count += code == CODE_CHANGED;
        if (code == CODE_CHANGED)
            add_flag_changes(&flags, match);
    }
    size_t known = comparison->same_code_count + comparison->changed_code_count + added;
    comparison->unknown_code_count = MAX(request->after_kernel_count, known) - known;
    list_causes(comparison->causes, &flags);
}
