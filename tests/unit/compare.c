/* Properties of comparison, on random builds whose kernels are easily mistaken for one another. */
#include "lib/kernel/name.h"
#include "lib/match/nearest.h"
#include "lib/policy/section_index.h"
#include "lib/report/comparison_json.h"
#include "lib/verdict/judge.h"

#define SEED 3
#define TRIALS 150
#define RECORDS_MAX 40

#define PICK(rand, choices) (choices)[g_rand_int_range(rand, 0, G_N_ELEMENTS(choices))]

static struct record random_record(GRand *rand)
{
    static const char *const symbols[] = {
        "plain",
        "renamed",
        "f(float*)",
        "f(double*)",
        "f(float*, int)",
        "(anonymous namespace)::f(float*)",
        "t<32>(float*)",
        "t<64>(float*)",
        "t<32, true>(float*)",
        "t<32, false>(float*)",
        "t<true, 64, true>(float*)",
        "n<Tile<8>>()",
        "n<Tile<8, 2>>()",
        "apply<run()::{lambda(int)#1}>(int)",
        "apply<run()::{lambda(int)#2}>(int)",
        "apply<run()::{lambda(int)#3}>(int)",
        "a::b::scale<4ul>(int)",
        "loop_10_gpu",
        "loop_12_gpu",
        NULL,
    };
    static const char *const archs[] = {"sm_80",  "sm_80",  "sm_86", "sm_90",
                                        "sm_90a", "sm_990", NULL};
    static const char *const sources[] = {"a.cu", "a.cu", "src/a.cu", "b.cu", NULL};
    static const int32_t registers[] = {24, 32, 40, 72}, bytes[] = {0, 0, 0, 16, 128};
    static const int32_t bounds[] = {UNKNOWN, UNKNOWN, 256, 1024};

    struct record record =
        record_blank(g_rand_int_range(rand, 0, 8) ? RECORD_KERNEL : RECORD_FUNCTION);
    record.symbol = PICK(rand, symbols);
    record.arch = PICK(rand, archs);
    record.source = PICK(rand, sources);
    record.metrics[METRIC_REGISTERS] = PICK(rand, registers);
    record.metrics[METRIC_STACK_FRAME] = PICK(rand, bytes);
    record.metrics[METRIC_SPILL_STORES] = record.metrics[METRIC_SPILL_LOADS] = PICK(rand, bytes);
    record.metrics[METRIC_SMEM] = 256 * PICK(rand, bytes);
    record.metrics[METRIC_MAX_THREADS] = PICK(rand, bounds);
    return record;
}

static GArray *random_records(GRand *rand)
{
    GArray *records = g_array_new(false, false, sizeof(struct record));
    for (int count = g_rand_int_range(rand, 1, RECORDS_MAX); count > 0; count--) {
        struct record record = random_record(rand);
        g_array_append_val(records, record);
    }
    return records;
}

/* `more` may be NULL. With `rand`, the records are shuffled. */
static struct facts *build_of(const GArray *records, const GArray *more, GRand *rand)
{
    g_autoptr(GArray) all = g_array_copy((GArray *)records);
    if (more)
        g_array_append_vals(all, more->data, more->len);
    struct facts *facts = facts_new();
    while (all->len) {
        guint index = rand ? g_rand_int_range(rand, 0, all->len) : 0;
        facts_add(facts, &g_array_index(all, struct record, index));
        g_array_remove_index(all, index);
    }
    g_assert_true(kernel_names_assign(facts, NULL));
    return facts;
}

/* Frees both builds. `left_out` kernels are counted in each. */
static json_t *judge(struct facts *before, struct facts *after, size_t left_out, const char *rules)
{
    g_autofree char *text = g_strconcat(rules, "[aliases]\nplain -> *named\n", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(policy_t) policy = policy_parse(text, "policy", &error);
    g_assert_no_error(error);
    struct judge_request request = {before, after, facts_count(before, RECORD_KERNEL) + left_out,
                                    facts_count(after, RECORD_KERNEL) + left_out, .policy = policy};
    struct comparison *comparison = judge_builds(&request);
    json_t *result = comparison_json_limited(comparison, SIZE_MAX);
    comparison_free(comparison);
    facts_free(before);
    facts_free(after);
    json_object_del(result, "notes");
    return result;
}

static void assert_same(json_t *left, json_t *right)
{
    g_autofree char *first = json_dumps(left, 0), *second = json_dumps(right, 0);
    g_assert_cmpstr(first, ==, second);
    json_decref(left);
    json_decref(right);
}

static void a_build_against_itself(const GArray *records, const GArray *other, GRand *rand)
{
    g_autoptr(json_t) result =
        judge(build_of(records, other, rand), build_of(records, other, rand), 0, "");
    g_assert_cmpstr(json_get_text(result, "verdict"), ==, "pass");
    g_assert_cmpuint(json_array_size(json_object_get(result, "changes")), ==, 0);
}

static void order_never_matters(const GArray *before, const GArray *after, GRand *rand)
{
    assert_same(judge(build_of(before, NULL, NULL), build_of(after, NULL, NULL), 0, ""),
                judge(build_of(before, NULL, rand), build_of(after, NULL, rand), 0, ""));
}

/* As the store asks of its index. */
static bool has_copy_of_surplus(const struct facts *before, const struct facts *after,
                                const GArray *shared)
{
    g_autoptr(GPtrArray) surplus = match_list_surplus(before, after);
    for (size_t i = 0; i < surplus->len; i++)
        for (size_t k = 0; k < shared->len; k++)
            if (g_strcmp0(((const struct record *)surplus->pdata[i])->symbol,
                          g_array_index(shared, struct record, k).symbol) == 0)
                return true;
    return false;
}

/* A few kernels change among many, as in most commits. */
static void equal_records_may_be_left_out(const GArray *before, const GArray *shared, GRand *rand)
{
    static const char *const policies[] = {"", "gpus = A100, H100\n", "gpus = A10\n"};
    const char *rules = PICK(rand, policies);
    g_autoptr(GArray) old = g_array_copy((GArray *)before);
    guint count = g_rand_int_range(rand, 1, 8);
    g_array_set_size(old, MIN(old->len, count));
    g_autoptr(GArray) new = g_array_copy(old);
    for (size_t i = 0; i < new->len; i++) {
        struct record *record = &g_array_index(new, struct record, i);
        const char *arch = record->arch;
        if (g_rand_boolean(rand))
            *record = random_record(rand);
        record->arch = arch;
        record->metrics[METRIC_REGISTERS] += 9;
    }
    g_autoptr(facts_t) removed = build_of(old, NULL, NULL);
    g_autoptr(facts_t) added = build_of(new, NULL, NULL);
    g_autoptr(policy_t) policy = policy_parse(rules, NULL, NULL);
    if (judge_needs_all_records(&(struct judge_request){removed, added, .policy = policy}) ||
        has_copy_of_surplus(removed, added, shared))
        return;
    size_t kernels = 0;
    for (size_t i = 0; i < shared->len; i++)
        kernels += g_array_index(shared, struct record, i).kind == RECORD_KERNEL;
    assert_same(judge(build_of(old, NULL, NULL), build_of(new, NULL, NULL), kernels, rules),
                judge(build_of(old, shared, rand), build_of(new, shared, rand), 0, rules));
}

static void the_index_finds_what_patterns_match(const GArray *records, const GArray *others,
                                                GRand *rand)
{
    g_autoptr(facts_t) facts = build_of(records, others, rand);
    g_autoptr(GString) text =
        g_string_new("[kernel t<32,true>]\n[kernel t<*>]\n[kernel f (float\\*)]\n[kernel scale]\n");
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(facts, RECORD_KERNEL, i);
        if (!kernel->name)
            continue;
        const char *forms[] = {kernel->name->short_name, kernel->name->family,
                               kernel->name->signature, kernel->name->key, kernel->symbol};
        kernel_pattern_append_literal(g_string_append(text, "[kernel "), PICK(rand, forms));
        g_string_append(text, "]\n");
    }
    g_autoptr(policy_t) policy = policy_parse(text->str, NULL, NULL);
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(facts, RECORD_KERNEL, i);
        g_autoptr(GPtrArray) found = section_index_find(policy->kernel_index, kernel);
        size_t count = 0;
        for (size_t k = 0; k < policy->kernels->len; k++) {
            const struct section *section = &g_array_index(policy->kernels, struct section, k);
            if (!kernel_name_matches(kernel, section->pattern))
                continue;
            g_assert_true(found && count < found->len && found->pdata[count] == section);
            count++;
        }
        g_assert_cmpuint(found ? found->len : 0, ==, count);
    }
}

static void printed_waivers_accept(const GArray *before, const GArray *after, GRand *rand)
{
    static const char *const policies[] = {
        "", "gpus = A100, RTX 4090, H100\nmin_occupancy = 60%\nmax_smem = 4K\n",
        "block_size = 1024\nthreshold.registers = 4\nmax_spills = 20\n"};
    g_autoptr(GString) rules = g_string_new(PICK(rand, policies));
    g_autoptr(json_t) first =
        judge(build_of(before, NULL, NULL), build_of(after, NULL, NULL), 0, rules->str);
    const json_t *changes = json_object_get(first, "changes"),
                 *folded = json_object_get(first, "waivers");
    bool takes_folded = g_rand_boolean(rand);
    for (size_t i = 0; takes_folded && i < json_array_size(folded); i++)
        g_string_append(rules, json_string_value(json_array_get(folded, i)));
    for (size_t i = 0; !takes_folded && i < json_array_size(changes); i++)
        if (json_get_text(json_array_get(changes, i), "waiver"))
            g_string_append(rules, json_get_text(json_array_get(changes, i), "waiver"));
    g_autoptr(json_t) second =
        judge(build_of(before, NULL, NULL), build_of(after, NULL, NULL), 0, rules->str);
    g_assert_cmpstr(json_get_text(second, "verdict"), !=, "fail");
}

struct property {
    const char *name;
    void (*check)(const GArray *before, const GArray *after, GRand *rand);
};

static void for_random_builds(gconstpointer data)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);
    for (int trial = 0; trial < TRIALS; trial++) {
        g_autoptr(GArray) before = random_records(rand);
        g_autoptr(GArray) after = random_records(rand);
        ((const struct property *)data)->check(before, after, rand);
    }
}

int main(int argc, char **argv)
{
    static const struct property properties[] = {
        {"/compare/a build against itself has no changes", a_build_against_itself},
        {"/compare/the order of records never matters", order_never_matters},
        {"/compare/leaving out equal records changes nothing", equal_records_may_be_left_out},
        {"/compare/the index of sections finds what their patterns match",
         the_index_finds_what_patterns_match},
        {"/compare/the printed waivers accept every failure", printed_waivers_accept},
    };
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        g_test_add_data_func(properties[i].name, &properties[i], for_random_builds);
    return g_test_run();
}
