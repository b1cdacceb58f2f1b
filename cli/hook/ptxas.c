#include "cli/hook/ptxas.h"

#include "cli/files.h"
#include "lib/base/system.h"
#include "lib/base/temporary.h"
#include "lib/input/binary/ptx.h"
#include "lib/input/input.h"

#define PTX_NAME "code.ptx"
#define CUBIN_NAME "code.cubin"
#define LOG_NAME "log"
#define MAX_COMPLAINT_BYTES 400

/* Each is a whole word, or takes a number or a word without a slash or dot. */
#define SHAPING_OPTIONS                                                                            \
    "(?<=^| )--?(O\\d|g|device-debug|lineinfo|generate-line-info|dont-merge-basicblocks|"          \
    "return-at-end|(maxrregcount|opt-level|dlcm|def-load-cache|dscm|def-store-cache|flcm|fmad|"    \
    "maxntid|minnctapersm|regUsageLevel|register-usage-level|allow-expensive-optimizations)"       \
    "(=| +)\\w+)(?= |$)"

struct ptxas {
    GMutex mutex;
    GCond key_released;
    GHashTable *busy_keys; /* an object and its library hold the same PTX, to be assembled once */
    bool was_sought;
    char *path;
    char *version;
};

static char *executable_in(const char *folder, const char *name)
{
    g_autofree char *path = folder ? g_build_filename(folder, name, NULL) : NULL;
    return path && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) ? g_steal_pointer(&path) : NULL;
}

char *ptxas_find(GError **error)
{
    const char *chosen = environment_get("PTXTRACK_PTXAS");
    g_autofree char *path = g_find_program_in_path(chosen ? chosen : "ptxas");
    g_autofree char *nvcc = chosen || path ? NULL : g_find_program_in_path("nvcc");
    g_autofree char *real_nvcc = nvcc ? realpath(nvcc, NULL) : NULL;
    g_autofree char *nvcc_folder = real_nvcc ? g_path_get_dirname(real_nvcc) : NULL;
    if (!path)
        path = executable_in(nvcc_folder, "ptxas");
    const char *toolkits[] = {environment_get("CUDA_HOME"), environment_get("CUDA_PATH")};
    for (size_t i = 0; !chosen && !path && i < G_N_ELEMENTS(toolkits); i++)
        path = executable_in(toolkits[i], "bin/ptxas");
    if (!path)
        return fail_null(error, ERROR_NOT_FOUND,
                         "no ptxas: put the CUDA toolkit's on PATH, or name it in PTXTRACK_PTXAS");
    return g_canonicalize_filename(path, NULL);
}

void ptxas_add_options(GStrvBuilder *command, const char *options)
{
    g_autoptr(GRegex) pattern = g_regex_new(SHAPING_OPTIONS, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, options ? options : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *option = g_match_info_fetch(match, 0);
        g_auto(GStrv) words = g_strsplit(option, " ", -1);
        for (char **word = words; *word; word++)
            if (**word)
                g_strv_builder_add(command, *word);
    }
}

struct ptxas *ptxas_new(void)
{
    struct ptxas *ptxas = g_new0(struct ptxas, 1);
    g_mutex_init(&ptxas->mutex);
    g_cond_init(&ptxas->key_released);
    ptxas->busy_keys = g_hash_table_new(g_str_hash, g_str_equal);
    return ptxas;
}

void ptxas_free(struct ptxas *ptxas)
{
    g_mutex_clear(&ptxas->mutex);
    g_cond_clear(&ptxas->key_released);
    g_hash_table_unref(ptxas->busy_keys);
    g_free(ptxas->path);
    g_free(ptxas->version);
    g_free(ptxas);
}

static bool locate(struct ptxas *ptxas, GError **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&ptxas->mutex);
    if (!ptxas->was_sought && (ptxas->path = ptxas_find(NULL)))
        g_spawn_sync(NULL, (char *[]){ptxas->path, "--version", NULL}, NULL,
                     G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &ptxas->version, NULL, NULL, NULL);
    ptxas->was_sought = true;
    return ptxas->version || fail(error, ERROR_NOT_FOUND, "no ptxas");
}

static char **make_command(const struct ptxas *ptxas, const struct code *ptx, const char *arch)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, ptxas->path, "-v", PTX_NAME, "-o", CUBIN_NAME, NULL);
    if (arch)
        g_strv_builder_add_many(command, "-arch", arch, NULL);
    if (ptx->relocatable)
        g_strv_builder_add(command, "--compile-only");
    ptxas_add_options(command, ptx->ptxas_options);
    return g_strv_builder_end(command);
}

static char *make_key(const struct ptxas *ptxas, char **command, struct span text)
{
    g_autofree char *options = g_strjoinv(" ", command + 1);
    g_autofree char *settings = g_strjoin("\n", PACKAGE_VERSION, ptxas->version, options, "", NULL);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)settings, -1);
    g_checksum_update(checksum, (const guchar *)text.at, (gssize)span_length(text));
    return g_strdup(g_checksum_get_string(checksum));
}

static bool write_file(const char *folder, const char *name, struct span bytes, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents_full(path, bytes.at, (gssize)span_length(bytes),
                                    G_FILE_SET_CONTENTS_NONE, 0600, &cause) ||
           fail(error, ERROR_IO, "%s", cause->message);
}

static bool add_file(struct input *input, const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(FILE) file = fopen(path, "rbe");
    return file ? input_add(input, fileno(file), &(struct origin){name}, error)
                : fail(error, ERROR_IO, "ptxas wrote no %s", name);
}

static bool fail_with_complaint(const char *arch, const char *log, GError **error)
{
    struct span complaint = span_of("it gave no reason");
    for (struct span lines = span_of(log); !span_empty(lines);) {
        struct span line = span_take_field(&lines, '\n');
        if (span_take_past(&line, "error   : ") || span_take_past(&line, "fatal   : ")) {
            complaint = line;
            break;
        }
    }
    return fail(error, ERROR_UNUSABLE, "ptxas cannot assemble it%s%s: %.*s", arch ? " for " : "",
                arch ? arch : "", (int)MIN(span_length(complaint), MAX_COMPLAINT_BYTES),
                complaint.at);
}

/* The log has the diagnostics, and the spills of any toolkit. The cubin adds the rest. */
static bool assemble_in(const char *folder, char **command, const struct code *ptx,
                        const char *arch, struct facts *facts, GError **error)
{
    g_autofree char *log = NULL;
    int status;
    if (!write_file(folder, PTX_NAME, ptx->bytes, error))
        return false;
    if (!g_spawn_sync(folder, command, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, &log,
                      &status, NULL))
        return fail(error, ERROR_IO, "cannot run %s", command[0]);
    if (status != 0)
        return fail_with_complaint(arch, log, error);
    const struct read_options options = {.is_local = true};
    g_autoptr(input_t) input = input_new(facts, &options);
    return write_file(folder, LOG_NAME, span_of(log), error) &&
           add_file(input, folder, LOG_NAME, error) && add_file(input, folder, CUBIN_NAME, error) &&
           input_end(input, error);
}

static struct facts *assemble(char **command, const struct code *ptx, const char *arch,
                              GError **error)
{
    g_autoptr(temporary_folder_t) folder = temporary_folder_new(NULL, error);
    if (!folder)
        return NULL;
    g_autoptr(facts_t) facts = facts_new();
    bool done = assemble_in(folder, command, ptx, arch, facts, error);
    facts_drop_repeats(facts);
    return done ? g_steal_pointer(&facts) : NULL;
}

/* A cache that cannot be read or written only costs time. */
static struct facts *assemble_cached(const char *key, char **command, const struct code *ptx,
                                     const char *arch, GError **error)
{
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "ptxtrack", "ptx", NULL);
    g_autofree char *path = g_build_filename(folder, key, NULL);
    g_autoptr(facts_t) cached = facts_new();
    if (files_read(path, cached, NULL) && facts_count(cached, RECORD_MODULE) > 0)
        return g_steal_pointer(&cached);
    struct facts *facts = assemble(command, ptx, arch, error);
    if (facts && g_mkdir_with_parents(folder, 0700) == 0)
        files_write(path, facts, FILES_REBUILDABLE, NULL);
    return facts;
}

static struct facts *assemble_once(struct ptxas *ptxas, const struct code *ptx, const char *arch,
                                   GError **error)
{
    g_auto(GStrv) command = make_command(ptxas, ptx, arch);
    g_autofree char *key = make_key(ptxas, command, ptx->bytes);

    g_mutex_lock(&ptxas->mutex);
    while (g_hash_table_contains(ptxas->busy_keys, key))
        g_cond_wait(&ptxas->key_released, &ptxas->mutex);
    g_hash_table_add(ptxas->busy_keys, key);
    g_mutex_unlock(&ptxas->mutex);

    struct facts *facts = assemble_cached(key, command, ptx, arch, error);

    g_mutex_lock(&ptxas->mutex);
    g_hash_table_remove(ptxas->busy_keys, key);
    g_cond_broadcast(&ptxas->key_released);
    g_mutex_unlock(&ptxas->mutex);
    return facts;
}

static bool complains_of(const GError *error, const char *words)
{
    return error && strstr(error->message, words);
}

struct facts *ptxas_assemble(const struct code *ptx, const char *arch, void *ptxas, GError **error)
{
    if (!locate(ptxas, error))
        return NULL;
    g_autofree char *own = ptx_machine_arch(ptx->arch, NULL);
    const char *chosen = arch ? arch : own;
    g_autoptr(GError) cause = NULL;
    struct facts *facts = assemble_once(ptxas, ptx, chosen, &cause);
    /* Each toolkit drops old architectures. Its default is the oldest that it has. */
    if (!arch && complains_of(cause, "not defined for option")) {
        g_clear_error(&cause);
        facts = assemble_once(ptxas, ptx, chosen = NULL, &cause);
    }
    if (complains_of(cause, "Unresolved extern")) {
        struct code unlinked = *ptx;
        unlinked.relocatable = true;
        g_clear_error(&cause);
        if ((facts = assemble_once(ptxas, &unlinked, chosen, &cause)))
            json_put_bool(facts->header, HEADER_RELOCATABLE, true);
    }
    if (!facts)
        g_propagate_error(error, g_steal_pointer(&cause));
    return facts;
}
