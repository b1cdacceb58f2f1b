#include "lib/input/input.h"

#include "lib/base/error.h"
#include "lib/input/binary/container.h"
#include "lib/input/file_name.h"
#include "lib/input/stream.h"
#include "lib/input/thin_archive.h"
#include "lib/kernel/diagnostic.h"
#include "lib/kernel/gap.h"
#include "lib/kernel/link.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_code_file(struct input *input, enum content content, struct file_part file,
                           const struct origin *origin, GError **error)
{
    GError *damage = NULL;
    return intake_add_code(input, content, file, origin, &damage) ||
           intake_take_damage(input, origin,
                              file_name_allows_device_code(origin->label) ||
                                  container_shows_code(file),
                              damage, error);
}

static bool read_input(struct input *input, int fd, const struct origin *origin, GError **error);

static bool read_thin_member(struct input *input, const char *name, const struct origin *archive,
                             GError **error)
{
    g_autofree char *folder = g_path_get_dirname(archive->path);
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    g_autofree char *label = g_strjoin(": ", archive->label, name, NULL);
    struct origin member = *archive;
    member.label = label;
    member.path = path;
    member.member = name;
    member.in_folder = true;
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0) {
        if (file_name_allows_device_code(name))
            binary_reader_add_unread(input->binaries, &member,
                                     "is missing: a thin archive holds only its name");
        return true;
    }
    bool done = read_input(input, fd, &member, error);
    close(fd);
    return done;
}

static bool read_thin_archive(struct input *input, struct file_part file,
                              const struct origin *origin, GError **error)
{
    GError *damage = NULL;
    g_autoptr(GPtrArray) names = thin_archive_members(file, &damage);
    if (!names)
        return intake_take_damage(input, origin, true, damage, error);
    json_put_text(input->facts->header, HEADER_CAUSE, NO_KERNEL_IN_CODE);
    for (guint i = 0; i < names->len; i++)
        if (!read_thin_member(input, names->pdata[i], origin, error))
            return false;
    return true;
}

static bool read_input(struct input *input, int fd, const struct origin *origin, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || lseek(fd, 0, SEEK_CUR) != 0)
        return stream_read(input, fd, 0, origin, error);

    char buffer[CONTENT_HEAD_BYTES];
    ssize_t length = pread(fd, buffer, sizeof buffer, 0);
    size_t skipped;
    struct span head = {buffer, buffer + MAX(length, 0)};
    enum content content = content_of(head, &skipped);
    struct file_part file = {fd, skipped, status.st_size - skipped};
    if (content_is_code(content))
        return read_code_file(input, content, file, origin, error);
    if (content == CONTENT_THIN_ARCHIVE && input->options->is_local && origin->path &&
        !origin->member)
        return read_thin_archive(input, file, origin, error);
    if (origin->in_folder && !content_is_packed(content)) {
        intake_add_neighbour(input, content, head, origin);
        return true;
    }
    return stream_read(input, fd, status.st_size, origin, error);
}

struct input *input_new(struct facts *facts, const struct read_options *options)
{
    struct input *input = g_new(struct input, 1);
    *input = (struct input){facts, options, binary_reader_new(options)};
    return input;
}

void input_free(struct input *input)
{
    binary_reader_free(input->binaries);
    spool_file_close(&input->spool);
    g_free(input);
}

bool input_add(struct input *input, int fd, const struct origin *origin, GError **error)
{
    bool done = read_input(input, fd, origin, error);
    if (!done)
        g_prefix_error(error, "%s: ", origin->label);
    return done;
}

size_t input_count_binaries(const struct input *input)
{
    return binary_reader_count(input->binaries);
}

bool input_end(struct input *input, GError **error)
{
    if (input_count_binaries(input) > 0)
        input_finish(input->facts);
    bool done = binary_reader_finish(input->binaries, input->facts, error);
    if (facts_count(input->facts, RECORD_KERNEL) > 0)
        json_object_del(input->facts->header, HEADER_CAUSE);
    return done;
}

bool input_read(int fd, const char *label, struct facts *facts, GError **error)
{
    const struct read_options options = {0};
    g_autoptr(input_t) input = input_new(facts, &options);
    return input_add(input, fd, &(struct origin){label}, error) && input_end(input, error);
}

void input_finish(struct facts *facts)
{
    link_printed_kernels(facts);
}

/* A build with -warn-spills alone names only the kernels that spill. */
static bool has_spill_warning(const struct facts *facts)
{
    int32_t stores, loads;
    for (size_t i = 0; i < facts_count(facts, RECORD_DIAGNOSTIC); i++)
        if (diagnostic_read_spills(facts_at(facts, RECORD_DIAGNOSTIC, i)->detail->message, &stores,
                                   &loads))
            return true;
    return false;
}

bool input_require_kernels(const struct facts *facts, const char *label, GError **error)
{
    if (facts_count(facts, RECORD_KERNEL) || facts->failed || has_spill_warning(facts) ||
        facts_count_gaps(facts, GAP_OUT_OF_DATE))
        return true;
    for (size_t i = 0; i < facts->gaps->len; i++)
        if (facts_gap_at(facts, i)->kind == GAP_UNREAD)
            return fail(error, ERROR_UNUSABLE, "%s: no kernels could be read: %s %s", label,
                        facts_gap_at(facts, i)->file, facts_gap_at(facts, i)->reason);
    if (facts->incomplete->len)
        return fail(error, ERROR_UNUSABLE,
                    "%s: no kernels: their lines are cut off, wrapped or torn. Capture the whole "
                    "output of the build as it is printed",
                    label);
    if (facts_count(facts, RECORD_FUNCTION))
        return fail(error, ERROR_UNUSABLE,
                    "%s: no kernels, only device functions. Add the files whose kernels call them",
                    label);
    const char *cause = json_get_text(facts->header, HEADER_CAUSE);
    if (cause)
        return fail(error, ERROR_UNUSABLE, "%s: no kernels: %s%s%s", label, cause,
                    facts->notes->len ? ". " : "",
                    facts->notes->len ? (const char *)facts->notes->pdata[0] : "");
    if (facts_count(facts, RECORD_MODULE))
        return fail(error, ERROR_UNUSABLE,
                    "%s: no kernels: the files compiled with -Xptxas=-v define none. After an "
                    "incremental build, use the launcher (ptxtrack cc)",
                    label);
    return fail(error, ERROR_UNUSABLE,
                "%s: no kernels or compiler errors found. Add -Xptxas -v (or --resource-usage) to "
                "nvcc's flags, capture stderr (2>&1), and check that the build compiled something",
                label);
}
