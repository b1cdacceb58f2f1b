#include "lib/profile/interval.h"

#include <math.h>

#define RUNS 20
#define TRIALS 400

static void critical_values_are_those_of_the_tables(void)
{
    g_assert_cmpfloat_with_epsilon(student_critical_value(0.05, 1), 12.706, 0.001);
    g_assert_cmpfloat_with_epsilon(student_critical_value(0.05, 2), 4.303, 0.001);
    g_assert_cmpfloat_with_epsilon(student_critical_value(0.01, 5), 4.032, 0.001);
    g_assert_cmpfloat_with_epsilon(student_critical_value(0.001, 30), 3.646, 0.001);
}

/* One run in five meets another process, which may double its time. */
static double noisy_time(GRand *random, double true_ns)
{
    double disturbance = g_rand_double(random) < 0.2 ? g_rand_double(random) : 0;
    return true_ns * (1 + 0.02 * g_rand_double(random) + disturbance);
}

static bool is_ever_missed(GRand *random, double ratio, int tests)
{
    double totals[2][RUNS];
    struct run_times times[2] = {{totals[0], INFINITY}, {totals[1], INFINITY}};
    for (int run = 0; run < RUNS; run++) {
        for (int side = 0; side < 2; side++) {
            totals[side][run] = noisy_time(random, side ? 1e6 * ratio : 1e6);
            times[side].best_ns = MIN(times[side].best_ns, totals[side][run]);
        }
        if (run < 2)
            continue;
        struct time_ratio time = interval_estimate(&times[0], &times[1], run + 1, tests);
        if (time.low > ratio || time.high < ratio)
            return true;
    }
    return false;
}

static void an_interval_holds_at_every_look_and_for_all_kernels(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int tests = 1; tests <= 10; tests *= 10) {
        int missed = 0;
        for (int trial = 0; trial < TRIALS / tests; trial++) {
            bool any = false;
            for (int kernel = 0; kernel < tests; kernel++)
                any |= is_ever_missed(random, 1.2, tests);
            missed += any;
        }
        g_assert_cmpint(missed, <=, TRIALS / tests / 20);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/interval/critical-values", critical_values_are_those_of_the_tables);
    g_test_add_func("/interval/coverage", an_interval_holds_at_every_look_and_for_all_kernels);
    return g_test_run();
}
