#include "cli/hook/local_input.h"

#include "cli/hook/ptxas.h"

#include <sched.h>

static void show_progress(const char *label, double fraction, void *progress)
{
    progress_show(progress, "reading", label, fraction);
}

/* A CI job may be held to a few cores of a large machine. */
static unsigned count_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed)
                                                               : g_get_num_processors();
}

struct local_input *local_input_new(struct facts *facts, const struct gpu *const *targets)
{
    struct local_input *local = g_new(struct local_input, 1);
    local->progress = progress_start();
    local->options = (struct read_options){.is_local = true,
                                           .threads = count_cores(),
                                           .targets = targets,
                                           .assemble = ptxas_assemble,
                                           .assembler = ptxas_new(),
                                           .report_progress = show_progress,
                                           .progress = &local->progress};
    local->input = input_new(facts, &local->options);
    return local;
}

void local_input_free(struct local_input *local)
{
    input_free(local->input);
    ptxas_free(local->options.assembler);
    progress_end(&local->progress);
    g_free(local);
}
