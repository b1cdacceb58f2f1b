/* Explains records, compiling their files again where those lack a line table. */
#pragma once
#include "cli/advice/jobs.h"
#include "lib/advice/explanation.h"

/* Appends sentences to `notes` for what it cannot explain, each with its remedy. */
struct explainer *explainer_new(struct jobs *jobs, json_t *notes);
void explainer_free(struct explainer *explainer);
typedef struct explainer explainer_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(explainer_t, explainer_free)

/* Returns an array with a struct explanation, or NULL, for each record of those inputs. One
 * may lack lines. It frees
 * them, and must not outlive the explainer. */
GPtrArray *explainer_explain(struct explainer *explainer, const char *const *inputs,
                             const GPtrArray *records, GError **error);

/* Has nvdisasm find their peaks, or notes that it is missing. */
bool explainer_find_peaks(struct explainer *explainer, const GPtrArray *explanations,
                          GError **error);

/* Sets the explanation's disassembly: as a diff, unless `earlier` is NULL. */
bool explainer_disassemble(struct explainer *explainer, struct explanation *explanation,
                           const struct explanation *earlier, GError **error);
