#include "lib/input/intake.h"

#include "lib/base/error.h"
#include "lib/input/file_name.h"

bool intake_add_code(struct input *input, enum content content, struct file_part file,
                     const struct origin *origin, GError **error)
{
    json_put_text(input->facts->header, HEADER_CAUSE, NO_KERNEL_IN_CODE);
    return content == CONTENT_PTX ? binary_reader_add_ptx(input->binaries, file, origin, error)
                                  : binary_reader_add(input->binaries, file, origin, error);
}

void intake_add_damaged(struct input *input, const struct origin *origin, const GError *damage)
{
    g_autofree char *reason = g_strconcat("cannot be read: ", damage->message, NULL);
    binary_reader_add_unread(input->binaries, origin, reason);
}

/* Why a file that is neither code nor an archive leaves a gap, or NULL if it does not. A compile
 * that is killed leaves an empty object, and a crash of the machine one of zeros. */
static const char *explain_lack_of_code(enum content content, struct span head, const char *name)
{
    bool is_device_code = file_name_is_of_device_code(name);
    if (content == CONTENT_WINDOWS)
        return is_device_code || content_has_windows_code(head) ? FOR_WINDOWS : NULL;
    bool is_blank = span_begins(head, "\177ELF\2") || span_begins(head, "!<arch>") ||
                    (span_length(head) > 8 && memcmp(head.at, head.at + 1, 8) == 0 && !*head.at);
    if (content != CONTENT_OTHER ||
        !(is_device_code || (is_blank && file_name_allows_device_code(name))))
        return NULL;
    return span_empty(head) ? "is empty" : "is damaged, or in a form that ptxtrack does not know";
}

bool intake_add_neighbour(struct input *input, enum content content, struct span head,
                          const struct origin *origin)
{
    const char *reason = explain_lack_of_code(content, head, origin->label);
    if (reason)
        binary_reader_add_unread(input->binaries, origin, reason);
    binary_reader_add_neighbour(input->binaries, origin->label, head);
    return reason;
}

bool intake_take_damage(struct input *input, const struct origin *origin, bool loses_code,
                        GError *damage, GError **error)
{
    if (!origin->in_folder || (damage->code != ERROR_INVALID && damage->code != ERROR_TOO_LARGE)) {
        g_propagate_error(error, damage);
        return false;
    }
    if (loses_code)
        intake_add_damaged(input, origin, damage);
    else
        facts_note(input->facts, "Passed over %s, which shows no device code: %s.", origin->label,
                   damage->message);
    g_error_free(damage);
    return true;
}
