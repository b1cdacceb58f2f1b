#include "lib/input/binary/code_job.h"

#include "lib/input/binary/cubin.h"
#include "lib/input/binary/ptx.h"

static void read_cubin(struct code_job *job)
{
    g_autoptr(elf_file_t) file = elf_file_open(job->code.bytes, &job->error);
    if (!file)
        return;
    job->code.relocatable |= file->header.e_type == ET_REL;
    if (!*job->entry.arch) {
        g_autofree char *arch = cubin_arch(file);
        g_strlcpy(job->entry.arch, arch, sizeof job->entry.arch);
    }
    if (job->options->visit)
        return;
    g_autoptr(facts_t) facts = facts_new();
    if (!cubin_read(file, job->entry.arch, facts, &job->error))
        return;
    facts_drop_repeats(facts);
    job->facts = g_steal_pointer(&facts);
}

static void assemble(struct code_job *job)
{
    struct facts *facts = job->facts =
        job->options->assemble(&job->code, job->assemble_for, job->options->assembler, &job->error);
    job->code.relocatable |= facts && json_get_bool(facts->header, HEADER_RELOCATABLE);
    for (int kind = RECORD_KERNEL; facts && kind <= RECORD_FUNCTION; kind++) {
        for (size_t i = 0; i < facts_count(facts, kind); i++) {
            struct record *record = facts_at(facts, kind, i);
            struct record_detail detail = record->detail ? *record->detail : record_detail_blank();
            detail.assembled_from = job->entry.arch;
            record->detail = facts_detail(facts, &detail);
            if (!record->arch && facts_count(facts, RECORD_KERNEL) > 0)
                record->arch = facts_at(facts, RECORD_KERNEL, 0)->arch;
        }
    }
}

void code_job_run(struct code_job *job)
{
    g_autoptr(GBytes) stored = job->bytes;
    if (!(job->bytes = code_expand(&job->entry, stored, &job->error)))
        return;
    job->code.kind = job->entry.kind;
    job->code.bytes = span_of_bytes(job->bytes);
    job->code.arch = job->entry.arch;
    if (job->entry.kind == CODE_CUBIN)
        read_cubin(job);
    else if (!job->options->visit && !job->lists_only)
        assemble(job);
    if (job->entry.kind == CODE_PTX && !job->options->visit && !job->facts)
        job->kernels = ptx_list_kernels(job->code.bytes);
    if (!job->options->visit)
        g_clear_pointer(&job->bytes, g_bytes_unref);
}

void code_job_clear(struct code_job *job)
{
    g_clear_pointer(&job->bytes, g_bytes_unref);
    g_clear_error(&job->error);
    g_free(job->assemble_for);
    g_strfreev(job->kernels);
    facts_free(job->facts);
}
