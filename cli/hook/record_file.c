#include "cli/hook/record_file.h"

#include "cli/files.h"
#include "cli/hook/local_command.h"
#include "cli/hook/paths.h"
#include "cli/hook/variables.h"
#include "lib/base/error.h"
#include "lib/report/record_json.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADER_MEMBER "compile"

static char *file_digest(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;
    return bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL;
}

static char *output_digest(const char *path, const struct object *object)
{
    return object && object->digest ? g_strdup(object->digest) : file_digest(path);
}

/* Changes whenever the file does, and spares reading it when it has not. NULL if there is none. */
static char *file_stamp(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    return g_strdup_printf("%lld:%lld.%09ld", (long long)status.st_size,
                           (long long)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

/* A path need not be UTF-8, as JSON must. */
static void put_path(json_t *object, const char *key, const char *path)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", true);
    json_put_text(object, key, escaped);
}

static char *get_path(const json_t *object, const char *key)
{
    return g_uri_unescape_string(json_get_text(object, key), NULL);
}

static json_t *describe_sources(const GPtrArray *sources, const char *output)
{
    g_autofree char *folder = g_path_get_dirname(output);
    json_t *described = json_array();
    for (guint i = 0; i < sources->len; i++) {
        g_autofree char *relative = path_relative(sources->pdata[i], folder);
        g_autofree char *digest = file_digest(sources->pdata[i]);
        json_t *source = json_object();
        put_path(source, "path", sources->pdata[i]);
        put_path(source, "relative_path", relative);
        json_put_text(source, "digest", digest);
        json_array_append_new(described, source);
    }
    return described;
}

static char *copy_path(const char *output)
{
    const char *copy_folder = g_getenv(VARIABLE_COPY_FOLDER);
    if (!copy_folder)
        return NULL;
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, output, -1);
    return g_strconcat(copy_folder, "/", name, RECORD_FILE_SUFFIX, NULL);
}

bool record_file_write(const char *output, const struct object *object, const GPtrArray *sources,
                       const struct compile_line *line, struct facts *facts, GError **error)
{
    g_autofree char *digest = output_digest(output, object);
    g_autofree char *stamp = file_stamp(output);
    json_t *compile = json_object();
    put_path(compile, "output", output);
    json_put_text(compile, "digest", digest);
    json_put_text(compile, "stamp", stamp);
    json_put(compile, "sources", describe_sources(sources, output));
    json_put_text(compile, "compiler", line->argv[line->compiler_index]);
    json_put(compile, "flags", texts_json(line->flags));
    json_put_bool(compile, "links", line->links);
    json_put_bool(compile, "relocatable", object && object->relocatable);
    json_put(compile, "modules", object ? texts_json(object->modules) : json_array());
    json_put_int(compile, "time_us", g_get_real_time());
    json_put(facts->header, HEADER_MEMBER, compile);

    g_autofree char *copy = copy_path(output);
    if (copy)
        files_write(copy, facts, FILES_REBUILDABLE, NULL);
    g_autofree char *path = g_strconcat(output, RECORD_FILE_SUFFIX, NULL);
    if (!files_write(path, facts, FILES_REBUILDABLE, error))
        return false;
    local_command_save(path, line, sources);
    return true;
}

void record_file_remove(const char *output)
{
    g_autofree char *path = g_strconcat(output, RECORD_FILE_SUFFIX, NULL);
    g_autofree char *copy = copy_path(output);
    unlink(path);
    if (copy)
        unlink(copy);
}

/* The build folder may have moved, with its sources or without them. */
static enum record_state source_state(const json_t *source, struct record_file *file)
{
    g_autofree char *folder = g_path_get_dirname(file->output);
    g_autofree char *relative = get_path(source, "relative_path");
    g_autofree char *absolute = get_path(source, "path");
    g_autofree char *beside = g_canonicalize_filename(relative ? relative : "", folder);
    g_autofree char *digest = file_digest(beside);
    const char *found = digest ? beside : absolute;
    if (!digest && absolute)
        digest = file_digest(absolute);
    if (!digest)
        return RECORD_FILE_SOURCE_GONE;
    if (!file->source_path)
        file->source_path = g_strdup(found);
    return g_strcmp0(digest, json_get_text(source, "digest")) == 0 ? RECORD_FILE_CURRENT
                                                                   : RECORD_FILE_SOURCE_EDITED;
}

static enum record_state output_state(const json_t *compile, const char *output)
{
    g_autofree char *stamp = file_stamp(output);
    if (!stamp)
        return RECORD_FILE_OUTPUT_GONE;
    if (g_strcmp0(stamp, json_get_text(compile, "stamp")) == 0)
        return RECORD_FILE_CURRENT;
    g_autoptr(object_t) object = object_read(output, NULL);
    g_autofree char *digest = output_digest(output, object);
    return g_strcmp0(digest, json_get_text(compile, "digest")) == 0 ? RECORD_FILE_CURRENT
                                                                    : RECORD_FILE_OUTPUT_REPLACED;
}

static enum record_state file_state(struct record_file *file, const json_t *compile)
{
    const json_t *sources = json_object_get(compile, "sources");
    enum record_state of_sources = RECORD_FILE_CURRENT;
    for (size_t i = 0; i < json_array_size(sources); i++) {
        enum record_state state = source_state(json_array_get(sources, i), file);
        of_sources = MAX(of_sources, state);
    }
    enum record_state of_output = file->output_state = output_state(compile, file->output);
    if (of_sources == RECORD_FILE_SOURCE_GONE && of_output != RECORD_FILE_OUTPUT_REPLACED)
        return of_sources;
    /* A failed compile makes no output, and still counts. */
    if (of_output == RECORD_FILE_OUTPUT_GONE && file->facts->failed)
        return of_sources;
    return of_output == RECORD_FILE_CURRENT ? of_sources : of_output;
}

static struct link_file read_link_file(const json_t *compile, const char *output)
{
    struct link_file file = {path_name(output), .time_us = json_get_int(compile, "time_us", 0),
                             .relocatable = json_get_bool(compile, "relocatable"),
                             .links = json_get_bool(compile, "links")};
    const json_t *modules = json_object_get(compile, "modules");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(modules); i++)
        if (json_is_string(json_array_get(modules, i)))
            g_ptr_array_add(names, (char *)json_string_value(json_array_get(modules, i)));
    link_file_set_modules(&file, names);
    return file;
}

struct record_file *record_file_read(const char *path, bool is_copy, GError **error)
{
    g_autoptr(record_file_t) file = g_new0(struct record_file, 1);
    file->facts = facts_new();
    if (!files_read(path, file->facts, error))
        return NULL;
    const json_t *compile = json_object_get(file->facts->header, HEADER_MEMBER);
    file->output = is_copy ? get_path(compile, "output")
                           : g_strndup(path, strlen(path) - strlen(RECORD_FILE_SUFFIX));
    if (!json_is_object(compile) || !file->output || !g_path_is_absolute(file->output))
        return fail_null(error, ERROR_INVALID, "%s is not a record file of `ptxtrack cc`", path);
    file->is_copy = is_copy;
    file->link = read_link_file(compile, file->output);
    file->state = file_state(file, compile);
    return g_steal_pointer(&file);
}

struct record_file *record_file_of_link(const char *output, struct object *object)
{
    struct record_file *file = g_new0(struct record_file, 1);
    file->output = g_strdup(output);
    file->facts = g_steal_pointer(&object->facts);
    file->link.links = true;
    for (size_t i = 0; i < facts_count(file->facts, RECORD_KERNEL); i++)
        facts_at(file->facts, RECORD_KERNEL, i)->tool = TOOL_LINKER;
    link_file_set_modules(&file->link, object->modules);
    /* Unlike the time of modification, this one is not kept by a copy. A copied build folder
     * would otherwise seem to be linked before it was compiled. */
    struct stat status;
    if (stat(output, &status) == 0)
        file->link.time_us = status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000;
    return file;
}

void record_file_free(struct record_file *file)
{
    if (!file)
        return;
    g_free(file->output);
    g_free(file->source_path);
    g_clear_pointer(&file->link.modules, g_ptr_array_unref);
    facts_free(file->facts);
    g_free(file);
}
