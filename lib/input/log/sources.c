#include "lib/input/log/sources.h"

#include "lib/base/hash.h"
#include "lib/kernel/source_name.h"

#define MAX_STREAMS 4096
#define MAX_TARGETS 4096
#define MAX_ARCHS 32

/* What ptxas printed after one compile step. */
struct section {
    int modules;
    int arch_count;
    const char *archs[MAX_ARCHS];
};

struct stream {
    uint64_t tag;
    struct build_step step; /* the latest */
    const char *source;     /* the step's own copy, made when it first has output */
    bool has_output;
    bool alone; /* every earlier compile was known to have finished */
    bool module_is_new;
    const char *last_arch;
    struct section section;

    char *last_target; /* of the last compile */
    struct section last_section;
    GHashTable *running; /* the targets with compiles that may not have finished */
    GHashTable *silent;  /* those of them with a compile that has printed nothing */
    GPtrArray *assumed;  /* the sources that hold only for a serial build */
    bool parallel;
};

struct sources {
    struct facts *facts;
    GHashTable *streams;
    struct stream *recent;
    GHashTable *withdrawn; /* of source pointers */
    bool doubted;
};

static void stream_free(void *data)
{
    struct stream *stream = data;
    build_step_clear(&stream->step);
    g_free(stream->last_target);
    g_hash_table_unref(stream->running);
    g_hash_table_unref(stream->silent);
    g_ptr_array_unref(stream->assumed);
    g_free(stream);
}

struct sources *sources_new(struct facts *facts)
{
    struct sources *sources = g_new0(struct sources, 1);
    sources->facts = facts;
    sources->streams = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, stream_free);
    sources->withdrawn = g_hash_table_new(NULL, NULL);
    return sources;
}

void sources_free(struct sources *sources)
{
    g_hash_table_unref(sources->streams);
    g_hash_table_unref(sources->withdrawn);
    g_free(sources);
}

static struct stream *find_stream(struct sources *sources, uint64_t tag)
{
    if (!sources->recent || sources->recent->tag != tag)
        sources->recent = g_hash_table_lookup(sources->streams, &tag);
    return sources->recent;
}

static struct stream *add_stream(struct sources *sources, uint64_t tag)
{
    struct stream *stream = g_new0(struct stream, 1);
    stream->tag = tag;
    stream->step.type = STEP_OTHER;
    stream->running = hash_table_of_text(g_free, NULL);
    stream->silent = hash_table_of_text(g_free, NULL);
    stream->assumed = g_ptr_array_new();
    g_hash_table_insert(sources->streams, &stream->tag, stream);
    return stream;
}

static bool section_has(const struct section *section, const char *arch)
{
    for (int i = 0; i < section->arch_count; i++)
        if (section->archs[i] == arch)
            return true;
    return false;
}

/* Files of one target are compiled for the same architectures. So if this section has one that the
 * last section lacked, it may be the last file's output, printed late. */
static bool section_exceeds(const struct section *section, const struct section *last)
{
    bool last_is_known = last->arch_count > 0 && last->arch_count >= last->modules;
    for (int i = 0; last_is_known && i < section->arch_count; i++)
        if (!section_has(last, section->archs[i]))
            return true;
    return last->modules && section->modules > last->modules;
}

static void add_target(struct stream *stream, GHashTable *targets)
{
    if (g_hash_table_size(targets) < MAX_TARGETS)
        g_hash_table_add(targets, g_strdup(stream->step.target ? stream->step.target : ""));
    else
        stream->parallel = true;
}

static void end_step(struct stream *stream)
{
    const struct build_step *step = &stream->step;
    if (step->type != STEP_COMPILE || step->output_follows)
        return;
    if (!stream->has_output && !step->may_be_silent)
        add_target(stream, stream->silent);
    if (step->target && g_strcmp0(step->target, stream->last_target) == 0)
        stream->parallel |= section_exceeds(&stream->section, &stream->last_section);
    stream->last_section = stream->section;
    g_free(stream->last_target);
    stream->last_target = g_strdup(step->target);
}

/* A verbose build describes a step and then echoes its command. */
static bool repeats_step(const struct stream *stream, const struct build_step *step)
{
    const struct build_step *current = &stream->step;
    if (stream->has_output || step->output_follows || !step->source || !current->source ||
        current->is_command || !step->is_command)
        return false;
    return g_strcmp0(step->target, current->target) == 0 &&
           g_str_equal(source_file_name(step->source), source_file_name(current->source));
}

void sources_add_step(struct sources *sources, const struct build_step *step)
{
    struct stream *stream = find_stream(sources, step->tag);
    if (!stream && step->type == STEP_COMPILE && g_hash_table_size(sources->streams) < MAX_STREAMS)
        stream = add_stream(sources, step->tag);
    if (!stream || repeats_step(stream, step))
        return;
    end_step(stream);

    if (step->type == STEP_TARGET_BUILT) {
        g_hash_table_remove(stream->silent, step->target);
        if (g_hash_table_remove(stream->running, step->target))
            stream->parallel |= g_strcmp0(step->target, stream->last_target) != 0;
    }
    build_step_clear(&stream->step);
    stream->step = *step;
    stream->step.source = g_strdup(step->source);
    stream->step.target = g_strdup(step->target);
    stream->source = NULL;
    stream->has_output = stream->module_is_new = false;
    stream->section.modules = stream->section.arch_count = 0;
    stream->alone = g_hash_table_size(stream->running) == 0;
    if (step->type == STEP_COMPILE && !step->output_follows)
        add_target(stream, stream->running);
}

static const char *claim_output(struct sources *sources, struct stream *stream)
{
    const struct build_step *step = &stream->step;
    if (stream->has_output)
        return stream->source;
    stream->has_output = true;
    stream->source = facts_text(sources->facts, step->source, -1);
    if (step->output_follows)
        return stream->source;
    bool nothing_compiles = step->type == STEP_OTHER || step->type == STEP_TARGET_BUILT;
    if (g_hash_table_size(stream->silent) ||
        (nothing_compiles && g_hash_table_size(stream->running)))
        stream->parallel = true;
    if (stream->source && !stream->alone)
        g_ptr_array_add(stream->assumed, (char *)stream->source);
    return stream->source;
}

/* Withdraws the source of a section that turns out to hold the output of several compiles. */
static void split_section(struct sources *sources, struct stream *stream)
{
    stream->parallel |= stream->step.type == STEP_COMPILE && !stream->step.output_follows;
    if (stream->source)
        g_hash_table_add(sources->withdrawn, (char *)stream->source);
    stream->source = NULL;
}

const char *sources_of_other(struct sources *sources, uint64_t tag)
{
    struct stream *stream = find_stream(sources, tag);
    return stream ? claim_output(sources, stream) : NULL;
}

const char *sources_of_module(struct sources *sources, uint64_t tag)
{
    struct stream *stream = find_stream(sources, tag);
    if (!stream)
        return NULL;
    stream->section.modules++;
    stream->module_is_new = true;
    return claim_output(sources, stream);
}

const char *sources_of_kernel(struct sources *sources, uint64_t tag, const char *arch)
{
    struct stream *stream = find_stream(sources, tag);
    if (!stream)
        return NULL;
    claim_output(sources, stream);
    struct section *section = &stream->section;
    bool seen = section_has(section, arch);
    if (seen && stream->module_is_new)
        split_section(sources, stream);
    /* A kernel that no module line of this section announced is from a compiler started earlier. */
    bool continues_other = section->modules ? !stream->module_is_new && arch != stream->last_arch
                                            : stream->last_section.modules > 0;
    stream->parallel |= continues_other;
    stream->last_arch = arch;
    if (!seen && section->arch_count < MAX_ARCHS)
        section->archs[section->arch_count++] = arch;
    stream->parallel |= section->modules && section->arch_count > section->modules;
    stream->module_is_new = false;
    return stream->source;
}

void sources_doubt(struct sources *sources)
{
    sources->doubted = true;
}

void sources_finish(struct sources *sources, const size_t first[RECORD_KIND_COUNT])
{
    GHashTableIter streams;
    g_hash_table_iter_init(&streams, sources->streams);
    for (struct stream *stream; g_hash_table_iter_next(&streams, NULL, (void **)&stream);) {
        end_step(stream);
        for (size_t i = 0; (stream->parallel || sources->doubted) && i < stream->assumed->len; i++)
            g_hash_table_add(sources->withdrawn, stream->assumed->pdata[i]);
    }
    if (!g_hash_table_size(sources->withdrawn))
        return;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        for (size_t i = first[kind]; i < facts_count(sources->facts, kind); i++) {
            struct record *record = facts_at(sources->facts, kind, i);
            if (g_hash_table_contains(sources->withdrawn, record->source))
                record->source = NULL;
        }
    facts_note(sources->facts,
               "Source files are unknown where the log does not prove them, as under make -j. "
               "Build with Ninja or make --output-sync, or use the launcher (ptxtrack cc).");
}
