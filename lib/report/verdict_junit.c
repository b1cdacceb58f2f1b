/* A comparison as test results: a case for each change and each finding on the build. JUnit has no
 * warnings, so those pass, with their text as output. */
#include "lib/base/hash.h"
#include "lib/report/verdict.h"
#include "lib/report/verdict_parts.h"
#include "lib/report/xml.h"

struct junit_report {
    GString *out;
    GHashTable *name_counts;
};

/* `subject` is a change or a finding. */
static void add_case(struct junit_report *report, const json_t *subject, const char *class,
                     const char *name, const char *message)
{
    /* CI services merge cases of one name, and overloads share theirs. */
    int count = GPOINTER_TO_INT(g_hash_table_lookup(report->name_counts, name)) + 1;
    g_hash_table_insert(report->name_counts, g_strdup(name), GINT_TO_POINTER(count));
    g_autofree char *unique = count > 1 ? g_strdup_printf("%s #%d", name, count) : g_strdup(name);

    GString *out = report->out;
    xml_append(out, "    <testcase classname=\"%s\" name=\"%s\" time=\"0\"", class, unique);
    if (*text_of(subject, "source"))
        xml_append(out, " file=\"%s\"", text_of(subject, "source"));
    if (has_severity(subject, "fail")) {
        const char *waiver = text_of(subject, "waiver");
        xml_append(out, ">\n      <failure type=\"%s\" message=\"%s\">%s%s%s</failure>\n",
                   text_of(subject, "rule"), text_of(subject, "message"), message,
                   *waiver ? "\n\nIf this is meant, add to the policy file:\n\n" : "", waiver);
    } else {
        xml_append(out, ">\n      <system-out>%s%s</system-out>\n",
                   has_severity(subject, "warn") ? "warning: " : "", message);
    }
    g_string_append(out, "    </testcase>\n");
}

struct junit_report *junit_report_begin(GString *out, const json_t *head)
{
    const json_t *findings = json_object_get(head, "findings");
    size_t tests = 1 + json_array_size(findings) + verdict_change_count(head);
    size_t failures = verdict_count(head, "failing");
    for (size_t i = 0; i < json_array_size(findings); i++)
        failures += has_severity(json_array_get(findings, i), "fail");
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
    g_autofree char *counts = verdict_counts(head);
    g_autofree char *basis = verdict_basis(head);
    g_autofree char *summary = g_strjoin("\n", counts, basis, NULL);
    add_case(report, NULL, "ptxtrack", "builds compared", summary);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        add_case(report, finding, "ptxtrack", text_of(finding, "rule"),
                 text_of(finding, "message"));
    }
    return report;
}

void junit_report_add(struct junit_report *report, const json_t *change)
{
    g_autofree char *class = g_strdup_printf("ptxtrack.%.200s", text_of(change, "family"));
    g_autofree char *title = change_title(change);
    g_autofree char *outcome = change_outcome(change);
    g_autofree char *origin = change_origin(change);
    g_autofree char *message = g_strjoin("\n", outcome, *origin ? origin : NULL, NULL);
    add_case(report, change, class, title, message);
}

void junit_report_end(struct junit_report *report)
{
    g_string_append(report->out, "  </testsuite>\n</testsuites>\n");
    g_hash_table_unref(report->name_counts);
    g_free(report);
}
