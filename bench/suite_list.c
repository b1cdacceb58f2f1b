/* The suites, in the order that they run. */
#include "bench/suites.h"

extern const struct suite advice_suite;
extern const struct suite binaries_suite;
extern const struct suite branch_suite;
extern const struct suite check_suite;
extern const struct suite code_suite;
extern const struct suite large_suite;
extern const struct suite rename_suite;
extern const struct suite launcher_suite;
extern const struct suite history_suite;
extern const struct suite rederive_suite;
extern const struct suite profile_suite;
extern const struct suite upgrade_suite;
extern const struct suite sections_suite;

const struct suite *const *suites_all(void)
{
    // clang-format off
    static const struct suite *const all[] = {
        &advice_suite,
        &binaries_suite,
        &branch_suite,
        &large_suite,
        &rename_suite,
        &launcher_suite,
        &history_suite,
        &check_suite,
        &code_suite,
        &rederive_suite,
        &profile_suite,
        &upgrade_suite,
        &sections_suite,
        NULL,
    };
    // clang-format on
    return all;
}
