#include "lib/store/migrate.h"

#include "lib/base/embedded.h"
#include "lib/base/error.h"

#define APPLICATION_ID 0x50545854 /* "PTXT" */

extern const struct embedded_file schema_files[];

/* The files are in order, and each name begins with the number of the format that it leads to. */
static int format_of(const struct embedded_file *file)
{
    return (int)g_ascii_strtoll(file->name, NULL, 10);
}

int migrate_latest_version(void)
{
    const struct embedded_file *file = schema_files;
    while (file[1].name)
        file++;
    return format_of(file);
}

bool migrate_read_version(struct session *session, int *version, GError **error)
{
    *version = (int)sql_run(session, "PRAGMA user_version", "");
    int64_t application = sql_run(session, "PRAGMA application_id", "");
    bool empty = *version == 0 && !sql_run(session, "SELECT count(*) FROM sqlite_schema", "");
    if (!sql_check(session, error))
        return false;
    if (!empty && (application != APPLICATION_ID || *version < 1))
        return fail(error, ERROR_INVALID, "not a ptxtrack database");
    if (*version > migrate_latest_version())
        return fail(error, ERROR_INVALID,
                    "the database has format %d, from a newer ptxtrack; this one reads up to "
                    "format %d, so upgrade it. The file was not changed",
                    *version, migrate_latest_version());
    return true;
}

void migrate_apply(struct session *session, int from_version, int to_version)
{
    for (const struct embedded_file *file = schema_files; file->name; file++)
        if (format_of(file) > from_version && format_of(file) <= to_version)
            sql_script(session, file->bytes);
    /* A pragma takes no bound values. */
    g_autofree char *stamp = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             APPLICATION_ID, to_version);
    sql_script(session, stamp);
}
