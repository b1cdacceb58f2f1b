/* A comparison as test results: a case for each change and each finding on the build. JUnit has no
 * warnings, so those pass, with their text as output. */
#include "lib/base/hash.h"
#include "lib/report/change_parts.h"
#include "lib/report/verdict.h"
#include "lib/report/verdict_parts.h"
#include "lib/report/xml.h"

struct junit_report {
    GString *out;
    GHashTable *name_counts;
};

/* `finding` gives the case its severity, rule, waiver and short message. */
static void add_case(struct junit_report *report, const struct finding_view *finding,
                     const char *class, const char *name, const char *source, const char *message)
{
    /* CI services merge cases of one name, and overloads share theirs. */
    int count = GPOINTER_TO_INT(g_hash_table_lookup(report->name_counts, name)) + 1;
    g_hash_table_insert(report->name_counts, g_strdup(name), GINT_TO_POINTER(count));
    g_autofree char *unique = count > 1 ? g_strdup_printf("%s #%d", name, count) : g_strdup(name);

    GString *out = report->out;
    xml_append(out, "    <testcase classname=\"%s\" name=\"%s\" time=\"0\"", class, unique);
    if (*source)
        xml_append(out, " file=\"%s\"", source);
    if (finding->severity == VERDICT_FAIL) {
        const char *waiver = finding->waiver;
        xml_append(out, ">\n      <failure type=\"%s\" message=\"%s\">%s%s%s</failure>\n",
                   finding->rule, finding->message, message,
                   *waiver ? "\n\nIf this is meant, add to the policy file:\n\n" : "", waiver);
    } else {
        xml_append(out, ">\n      <system-out>%s%s</system-out>\n",
                   finding->severity == VERDICT_WARN ? "warning: " : "", message);
    }
    g_string_append(out, "    </testcase>\n");
}

struct junit_report *junit_report_begin(GString *out, const struct verdict_view *view)
{
    const GArray *findings = view->findings;
    size_t tests = 1 + findings->len + verdict_change_count(view);
    size_t failures = view->counts.failing;
    for (size_t i = 0; i < findings->len; i++)
        failures += finding_view_at(findings, i)->severity == VERDICT_FAIL;
    g_string_append_printf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<testsuites name=\"ptxtrack\" tests=\"%zu\" failures=\"%zu\">\n"
        "  <testsuite name=\"ptxtrack\" tests=\"%zu\" failures=\"%zu\" errors=\"0\" "
        "skipped=\"0\" time=\"0\">\n",
        tests, failures, tests, failures);

    struct junit_report *report = g_new(struct junit_report, 1);
    *report = (struct junit_report){out, hash_table_of_text(g_free, NULL)};
    /* An empty suite is an error to some services. */
    g_autoptr(GPtrArray) lines = verdict_opening(view);
    g_ptr_array_insert(lines, 0, verdict_counts(view));
    g_ptr_array_add(lines, NULL);
    g_autofree char *summary = g_strjoinv("\n", (char **)lines->pdata);
    add_case(report, &(struct finding_view){0}, "ptxtrack", "builds compared", "", summary);
    for (size_t i = 0; i < findings->len; i++) {
        const struct finding_view *finding = finding_view_at(findings, i);
        add_case(report, finding, "ptxtrack", finding->rule, "", finding->message);
    }
    return report;
}

void junit_report_add(struct junit_report *report, const struct change_view *change)
{
    g_autofree char *class = g_strdup_printf("ptxtrack.%.200s", change->family);
    g_autofree char *title = change_title(change);
    g_autofree char *outcome = change_outcome(change);
    g_autofree char *origin = change_origin(change);
    g_autofree char *message = g_strjoin("\n", outcome, *origin ? origin : NULL, NULL);
    struct finding_view worst =
        change->findings->len ? *finding_view_at(change->findings, 0) : (struct finding_view){0};
    worst.waiver = change->waiver;
    add_case(report, &worst, class, title, change->source, message);
}

void junit_report_end(struct junit_report *report)
{
    g_string_append(report->out, "  </testsuite>\n</testsuites>\n");
    g_hash_table_unref(report->name_counts);
    g_free(report);
}
