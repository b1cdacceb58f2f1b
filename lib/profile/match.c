/* Which kernel of a build a profiler's name means. A name that fits two is given to neither. */
#include "lib/base/hash.h"
#include "lib/kernel/name.h"
#include "lib/kernel/signature.h"
#include "lib/kernel/spelling.h"
#include "lib/profile/measurement.h"
#include "lib/profile/runs.h"

#include <stdlib.h>

/* Nsight Compute rounds to hundredths of a kilobyte. */
#define SMEM_ROUNDING_BYTES 5

/* Ways to spell a name, from the surest. The first in which it fits any kernel decides. */
enum form {
    FORM_KEY,
    FORM_LOOSE,              /* without parameters or the types of numbers */
    FORM_WITHOUT_NAMESPACES, /* Nsight Compute leaves some out */
    FORM_FUNCTION,           /* for a tool that prints the function's name alone */
    FORM_COUNT,
};

/* The kernels of one build whose function has the name of a profiled one. */
struct index {
    GHashTable *by_form[FORM_COUNT]; /* a name in that form to a GPtrArray of records */
    GHashTable *by_reported;         /* a tool's struct kernel_name to the records that it fits */
};

struct matching {
    struct profile *profile;
    struct index builds[2]; /* the build, and the one before it */
    GHashTable *launches;   /* a place to its struct gathered_runs */
    GHashTable *unsure;     /* of places */
};

static const char *spell(GString *text, const struct kernel_name *name, enum form form)
{
    if (form == FORM_KEY)
        return name->key;
    g_string_truncate(text, 0);
    if (form == FORM_FUNCTION) {
        const char *colon = strrchr(name->family, ':');
        return colon ? colon + 1 : name->family;
    }
    struct signature_parts parts = signature_split(name->signature);
    enum namespaces namespaces = form == FORM_LOOSE ? NAMESPACES_KEPT : NAMESPACES_DROPPED;
    spelling_append_loose(text, parts.name, namespaces);
    g_string_append_c(text, '<');
    spelling_append_loose(text, parts.arguments, namespaces);
    return text->str;
}

static void index_build(struct index *index, const GPtrArray *kernels, GHashTable *functions,
                        GString *text)
{
    for (int form = 0; form < FORM_COUNT; form++)
        index->by_form[form] = hash_table_of_text(g_free, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; kernels && i < kernels->len; i++) {
        const struct record *kernel = kernels->pdata[i];
        if (!kernel->name ||
            !g_hash_table_contains(functions, spell(text, kernel->name, FORM_FUNCTION)))
            continue;
        for (int form = 0; form < FORM_COUNT; form++) {
            const char *spelled = spell(text, kernel->name, form);
            GPtrArray *alike = g_hash_table_lookup(index->by_form[form], spelled);
            if (!alike)
                g_hash_table_insert(index->by_form[form], g_strdup(spelled),
                                    alike = g_ptr_array_new());
            g_ptr_array_add(alike, (void *)kernel);
        }
    }
}

/* What a test of a candidate may look at. */
struct clue {
    const struct record *reported; /* the tool's name, named */
    const struct observation *observation;
    int arch; /* of the code that the GPU ran */
};

typedef bool clue_test(const struct record *kernel, const struct clue *clue);

/* Keeps the candidates that pass, unless none does. */
static void narrow(GPtrArray *candidates, clue_test *passes, const struct clue *clue)
{
    guint kept = 0;
    for (guint i = 0; i < candidates->len; i++)
        if (passes(candidates->pdata[i], clue))
            candidates->pdata[kept++] = candidates->pdata[i];
    if (kept)
        g_ptr_array_set_size(candidates, kept);
}

/* The kernel's own, and those of the lambdas in its name. */
static char *loose_parameters(const struct record *kernel)
{
    GString *text = g_string_new(NULL);
    spelling_append_loose(text, signature_split(kernel->name->signature).parameters,
                          NAMESPACES_DROPPED);
    for (struct span rest = span_of(kernel->name->signature); span_take_past(&rest, "{lambda(");) {
        g_string_append_c(text, ';');
        spelling_append_loose(text, span_take_field(&rest, '#'), NAMESPACES_DROPPED);
    }
    return g_string_free(text, false);
}

static bool has_parameters(const struct record *kernel, const struct clue *clue)
{
    g_autofree char *own = loose_parameters(kernel), *reported = loose_parameters(clue->reported);
    return g_str_equal(own, reported);
}

static bool has_arch(const struct record *kernel, const struct clue *clue)
{
    return arch_number(kernel->arch) == clue->arch;
}

static bool has_symbol(const struct record *kernel, const struct clue *clue)
{
    return g_str_equal(kernel->symbol, clue->reported->symbol);
}

static bool has_block_size(const struct record *kernel, const struct clue *clue)
{
    int32_t required = kernel->metrics[METRIC_REQUIRED_THREADS];
    return required == UNKNOWN || required == clue->observation->launch.block_size;
}

static bool agrees(int64_t reported, int64_t own)
{
    return reported == UNKNOWN || own == UNKNOWN || llabs(reported - own) <= SMEM_ROUNDING_BYTES;
}

static bool has_smem(const struct record *kernel, const struct clue *clue)
{
    const struct observation *seen = clue->observation;
    int64_t fixed = record_static_smem(kernel), dynamic = kernel->metrics[METRIC_DYNAMIC_SMEM];
    return agrees(seen->static_smem, fixed) && agrees(seen->launch.dynamic_smem, dynamic) &&
           agrees(seen->total_smem, dynamic == UNKNOWN ? UNKNOWN : fixed + dynamic) &&
           (seen->total_smem == UNKNOWN || seen->total_smem >= fixed);
}

static bool has_registers(const struct record *kernel, const struct clue *clue)
{
    return clue->observation->registers != UNKNOWN &&
           MAX(clue->observation->registers, REPORTED_REGISTERS_MIN) ==
               MAX(kernel->metrics[METRIC_REGISTERS], REPORTED_REGISTERS_MIN);
}

static bool has_fingerprint(const struct record *kernel, const struct clue *clue)
{
    uint64_t seen = clue->observation->fingerprint;
    return seen && seen == timed_code_of(kernel).fingerprint;
}

/* Whether the tool states something that this version of the kernel cannot have had. Code for
 * another generation of GPU is not what ran, so its figures prove nothing. */
static bool is_other_code(const struct record *kernel, const struct clue *clue, int gpu_arch)
{
    const struct observation *seen = clue->observation;
    struct timed_code own = timed_code_of(kernel);
    if (gpu_arch && own.arch && gpu_arch / 10 != own.arch / 10)
        return false;
    if (seen->fingerprint && own.fingerprint)
        return seen->fingerprint != own.fingerprint;
    return !has_smem(kernel, clue) ||
           (seen->registers != UNKNOWN && own.registers != UNKNOWN && !has_registers(kernel, clue));
}

static const struct record *first_of(const GPtrArray *kernels)
{
    return kernels->pdata[0];
}

static bool share_key(const GPtrArray *kernels)
{
    for (guint i = 1; i < kernels->len; i++)
        if (!g_str_equal(first_of(kernels)->name->key,
                         ((const struct record *)kernels->pdata[i])->name->key))
            return false;
    return true;
}

/* Records of one key are one kernel if they are one template's code, compiled in several files. */
static bool are_one_kernel(const GPtrArray *kernels)
{
    const struct record *first = first_of(kernels);
    for (guint i = 1; i < kernels->len; i++) {
        const struct record *other = kernels->pdata[i];
        g_autofree char *own = runs_own_place(first), *others = runs_own_place(other);
        bool is_template = signature_split(first->name->signature).arguments.at;
        bool is_other_target = g_strcmp0(first->arch, other->arch) != 0;
        if (!(is_template && g_str_equal(first->symbol, other->symbol)) &&
            !(is_other_target && g_strcmp0(own, others) == 0))
            return false;
    }
    return true;
}

/* Whether the tool's "a::k" can be short for the kernel's "a::b::k". */
static bool has_namespaces(const struct record *kernel, const struct clue *clue)
{
    struct span own = span_of(kernel->name->family),
                reported = span_of(clue->reported->name->family);
    while (!span_empty(own) && !span_empty(reported)) {
        struct span rest = reported, wanted = span_take_field(&rest, ':'),
                    scope = span_take_field(&own, ':');
        if (span_length(scope) == span_length(wanted) &&
            memcmp(scope.at, wanted.at, span_length(scope)) == 0)
            reported = rest;
    }
    return span_empty(reported);
}

static bool form_applies(const struct record *reported, enum form form)
{
    /* A bare "norm" may as well be "norm<32>" as "norm(float*)". */
    if (!strpbrk(reported->name->signature, "(<"))
        return form == FORM_KEY || form == FORM_FUNCTION;
    return form <
           (g_str_has_prefix(reported->symbol, "_Z") ? FORM_WITHOUT_NAMESPACES : FORM_FUNCTION);
}

static GPtrArray *find_by_name(const struct index *index, const struct clue *clue, GString *text)
{
    GPtrArray *candidates = g_ptr_array_new();
    for (int form = 0; form < FORM_COUNT && !candidates->len; form++) {
        const GPtrArray *found =
            form_applies(clue->reported, form)
                ? g_hash_table_lookup(index->by_form[form], spell(text, clue->reported->name, form))
                : NULL;
        for (guint i = 0; found && i < found->len; i++)
            if (has_namespaces(found->pdata[i], clue))
                g_ptr_array_add(candidates, found->pdata[i]);
    }
    if (strchr(clue->reported->name->signature, '('))
        narrow(candidates, has_parameters, clue);
    return candidates;
}

/* A name with other parameters is taken for the same kernel, changed since the profile, unless the
 * profile has that kernel as well: then it is an overload that this build lacks. */
static void look_up_names(struct index *index, const struct facts *reported, GString *text)
{
    index->by_reported = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) claimed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) inexact = g_ptr_array_new();
    for (size_t i = 0; i < facts_count(reported, RECORD_KERNEL); i++) {
        struct clue clue = {facts_at(reported, RECORD_KERNEL, i)};
        if (g_hash_table_contains(index->by_reported, clue.reported->name))
            continue;
        GPtrArray *candidates = find_by_name(index, &clue, text);
        g_hash_table_insert(index->by_reported, (void *)clue.reported->name, candidates);
        if (candidates->len && has_parameters(first_of(candidates), &clue))
            g_hash_table_add(claimed, candidates->pdata[0]);
        else
            g_ptr_array_add(inexact, candidates);
    }
    for (guint i = 0; i < inexact->len; i++) {
        GPtrArray *candidates = inexact->pdata[i];
        if (candidates->len && share_key(candidates) &&
            g_hash_table_contains(claimed, candidates->pdata[0]))
            g_ptr_array_set_size(candidates, 0);
    }
}

static void index_clear(struct index *index)
{
    for (int form = 0; form < FORM_COUNT; form++)
        g_hash_table_unref(index->by_form[form]);
    g_hash_table_unref(index->by_reported);
}

/* The newest architecture among the candidates' that the GPU can run. */
static int arch_that_ran(const GPtrArray *candidates, int gpu_arch)
{
    int best = 0;
    for (guint i = 0; i < candidates->len; i++) {
        int arch = arch_number(((const struct record *)candidates->pdata[i])->arch);
        if (!gpu_arch || arch <= gpu_arch)
            best = MAX(best, arch);
    }
    return best;
}

/* What one build has for an observation. */
struct resolution {
    GPtrArray *candidates; /* NULL if no kernel has the name */
    char *place;           /* NULL if it could be several */
    bool is_namesake;      /* other kernels have its key */
    bool figures_agree;
    bool may_have_run;      /* nothing that the tool states speaks against it */
    const GPtrArray *named; /* all that have the name, on every architecture */
};

static void resolution_clear(struct resolution *resolution)
{
    g_clear_pointer(&resolution->candidates, g_ptr_array_unref);
    g_free(resolution->place);
}
typedef struct resolution resolution_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(resolution_t, resolution_clear)

static struct resolution resolve(struct matching *matching, const struct index *index,
                                 struct clue clue)
{
    GPtrArray *named = g_hash_table_lookup(index->by_reported, clue.reported->name);
    GPtrArray *candidates = named->len ? g_ptr_array_copy(named, NULL, NULL) : NULL;
    struct resolution found = {candidates, .named = named};
    if (!candidates || !share_key(candidates))
        return found;

    clue.arch = arch_that_ran(candidates, matching->profile->arch);
    narrow(candidates, has_arch, &clue);
    found.is_namesake = !are_one_kernel(candidates);
    static clue_test *const tests[] = {has_fingerprint, has_symbol, has_block_size, has_smem,
                                       has_registers};
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        narrow(candidates, tests[i], &clue);
    const struct record *kernel = first_of(candidates);
    found.may_have_run = !is_other_code(kernel, &clue, matching->profile->arch);
    found.figures_agree =
        has_fingerprint(kernel, &clue) ||
        (found.may_have_run && has_smem(kernel, &clue) && has_registers(kernel, &clue));
    if (!found.is_namesake)
        found.place = g_strdup(kernel->name->key);
    else if (are_one_kernel(candidates))
        found.place = runs_own_place(kernel);
    return found;
}

static void mark_unsure(struct matching *matching, const struct resolution *resolution)
{
    for (guint i = 0; resolution->candidates && i < resolution->candidates->len; i++) {
        const struct record *kernel = resolution->candidates->pdata[i];
        char *own = resolution->is_namesake ? runs_own_place(kernel) : NULL;
        g_hash_table_add(matching->unsure, own ? own : g_strdup(kernel->name->key));
    }
}

/* The static shared memory of the kernel as it ran, to take from a tool's total. If the figures do
 * not show which build ran, the smaller is taken, so that the dynamic part is not understated. */
static int32_t static_smem_that_ran(const struct resolution *now, const struct resolution *was,
                                    int32_t total)
{
    if (!now->place || !was->place)
        return record_static_smem(first_of((now->place ? now : was)->candidates));
    int32_t later = record_static_smem(first_of(now->candidates));
    int32_t earlier = record_static_smem(first_of(was->candidates));
    if (later == total || earlier == total)
        return total;
    if (now->figures_agree != was->figures_agree)
        return now->figures_agree ? later : earlier;
    return MIN(later, earlier);
}

static void add_code(GArray *codes, const struct record *kernel)
{
    struct timed_code code = timed_code_of(kernel);
    for (guint i = 0; i < codes->len; i++)
        if (memcmp(&g_array_index(codes, struct timed_code, i), &code, sizeof code) == 0)
            return;
    g_array_append_val(codes, code);
}

/* The kernel's records for other architectures are of the same source as the one that ran. */
static void add_codes(GArray *codes, const struct resolution *resolution)
{
    if (!resolution->place || !resolution->may_have_run)
        return;
    const struct record *ran = first_of(resolution->candidates);
    add_code(codes, ran);
    for (guint i = 0; i < resolution->named->len; i++) {
        const struct record *other = resolution->named->pdata[i];
        if (!resolution->is_namesake || g_strcmp0(other->arch, ran->arch) != 0)
            add_code(codes, other);
    }
}

static struct gathered_runs *gather_at(struct matching *matching, const char *place)
{
    struct gathered_runs *gathered = g_hash_table_lookup(matching->launches, place);
    if (gathered)
        return gathered;
    gathered = g_new0(struct gathered_runs, 1);
    gathered->launches = g_array_new(false, false, sizeof(struct launch));
    gathered->codes = g_array_new(false, false, sizeof(struct timed_code));
    g_hash_table_insert(matching->launches, g_strdup(place), gathered);
    return gathered;
}

static void gathered_free(void *pointer)
{
    struct gathered_runs *gathered = pointer;
    g_array_unref(gathered->launches);
    g_array_unref(gathered->codes);
    g_free(gathered);
}

static void match_observation(struct matching *matching, struct clue clue)
{
    g_auto(resolution_t) now = resolve(matching, &matching->builds[0], clue);
    g_auto(resolution_t) was = resolve(matching, &matching->builds[1], clue);
    if (!now.candidates && !was.candidates)
        return;
    /* Of namesakes, only the earlier build may still have the figures that the tool saw. */
    bool by_earlier = !now.candidates ||
                      (now.is_namesake && !now.figures_agree && was.place && was.figures_agree);
    const char *place = by_earlier ? was.place : now.place;
    bool conflict = now.is_namesake && was.is_namesake && now.figures_agree && was.figures_agree &&
                    g_strcmp0(now.place, was.place) != 0;
    struct launch launch = clue.observation->launch;
    if (!place || conflict) {
        mark_unsure(matching, &now);
        mark_unsure(matching, &was);
        matching->profile->unsure_ns += launch.total_ns;
        return;
    }
    int32_t total = clue.observation->total_smem;
    if (total != UNKNOWN)
        launch.dynamic_smem = MAX(total - static_smem_that_ran(&now, &was, total), 0);
    struct gathered_runs *gathered = gather_at(matching, place);
    g_array_append_val(gathered->launches, launch);
    add_codes(gathered->codes, &now);
    add_codes(gathered->codes, &was);
    if (!now.may_have_run && !was.may_have_run)
        matching->profile->other_code_ns += launch.total_ns;
    const struct timing *timing = profile_timing(matching->profile, clue.observation);
    bool is_of_build = now.may_have_run || was.may_have_run;
    if (timing && (!gathered->timing || (is_of_build && timing_is_worse(timing, gathered->timing))))
        gathered->timing = timing;
    matching->profile->has_timed_change |= timing && now.may_have_run && !timing_is_control(timing);
}

static void file_runs(struct matching *matching)
{
    struct profile *profile = matching->profile;
    GHashTableIter places;
    const char *place;
    g_hash_table_iter_init(&places, matching->launches);
    for (void *gathered; g_hash_table_iter_next(&places, (void **)&place, &gathered);) {
        runs_put(profile, place, gathered);
        const struct kernel_runs *runs = g_hash_table_lookup(profile->runs, place);
        bool is_unsure = g_hash_table_contains(matching->unsure, place);
        *(is_unsure ? &profile->unsure_ns : &profile->matched_ns) += runs->total_ns;
    }
    g_hash_table_iter_init(&places, matching->unsure);
    while (g_hash_table_iter_next(&places, (void **)&place, NULL))
        runs_put(profile, place, NULL);
}

/* A record for each observation, so that its name is treated as a compiler's symbol is. */
static struct facts *name_observations(const struct profile *profile, GError **error)
{
    g_autoptr(facts_t) reported = facts_new();
    for (guint i = 0; i < profile->observations->len; i++) {
        struct record record = record_blank(RECORD_KERNEL);
        record.symbol = ((const struct observation *)profile->observations->pdata[i])->name;
        /* Nsight Compute can cut "<unnamed>::" so. */
        const char *cut =
            record.symbol + (g_str_has_prefix(record.symbol, "void ") ? strlen("void ") : 0);
        if (g_str_has_prefix(cut, "unnamed>::"))
            record.symbol = cut + strlen("unnamed>::");
        facts_add(reported, &record);
    }
    return kernel_names_assign(reported, error) ? g_steal_pointer(&reported) : NULL;
}

bool profile_match(struct profile *profile, const GPtrArray *kernels, const GPtrArray *earlier,
                   GError **error)
{
    g_autoptr(facts_t) reported = name_observations(profile, error);
    if (!reported)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GHashTable) functions = hash_table_of_text(NULL, NULL);
    for (guint i = 0; i < profile->observations->len; i++)
        g_hash_table_add(functions, (char *)spell(text, facts_at(reported, RECORD_KERNEL, i)->name,
                                                  FORM_FUNCTION));

    g_autoptr(GHashTable) launches = hash_table_of_text(g_free, gathered_free);
    g_autoptr(GHashTable) unsure = hash_table_of_text(g_free, NULL);
    struct matching matching = {profile, .launches = launches, .unsure = unsure};
    for (int side = 0; side < 2; side++) {
        index_build(&matching.builds[side], side ? earlier : kernels, functions, text);
        look_up_names(&matching.builds[side], reported, text);
    }
    for (guint i = 0; i < profile->observations->len; i++)
        match_observation(&matching, (struct clue){facts_at(reported, RECORD_KERNEL, i),
                                                   profile->observations->pdata[i]});
    file_runs(&matching);
    index_clear(&matching.builds[0]);
    index_clear(&matching.builds[1]);
    return true;
}
