/* The library that the CUDA driver loads into each process under `ptxtrack profile` or `measure`.
 * It sums CUPTI's kernel records by launch shape and keeps the sums in a file; if asked, also each
 * launch and each cubin. It needs only libc: CUPTI is found at run time, and the little of its
 * interface that is used is declared here. */
#include "cli/profiler/variables.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define ACTIVITY_CONCURRENT_KERNEL 10
#define FLUSH_FORCED 1
#define RESULT_NOT_INITIALIZED 15
#define DOMAIN_RESOURCE 3
#define RESOURCE_MODULE_LOADED 6
#define ATTRIBUTE_SM_COUNT 16
#define ATTRIBUTE_CAPABILITY_MAJOR 75
#define ATTRIBUTE_CAPABILITY_MINOR 76

#define BUFFER_BYTES (1024 * 1024)
#define NS_PER_SECOND 1000000000
#define SAVE_INTERVAL_NS 250000000
#define SAVE_INTERVAL_NS_PER_SHAPE 100000
#define LAST_SAVE_MS_MAX 10000
#define DEVICES_MAX 64
#define CODE_BYTES_MAX ((size_t)2 << 30)
#define CANNOT_WRITE "a process could not write to the temporary folder, so launches are missing"

/* How a kernel record starts in each CUPTI of `cupti_versions`. What follows differs. */
struct kernel_record {
    uint32_t kind;
    uint16_t unused_1;
    uint16_t registers;
    uint32_t unused_2[2];
    uint64_t start_ns, end_ns, unused_3;
    uint32_t device, unused_4[2];
    int32_t grid[3], block[3];
    int32_t static_smem, dynamic_smem;
    uint32_t unused_5[3];
    int64_t unused_6;
    const char *name;
};

/* What CUPTI says of a module that was loaded. */
struct resource_event {
    void *context, *stream;
    const struct {
        uint32_t id;
        size_t size;
        const char *cubin;
    } * module;
};

/* Newest first, as in the library's file name. */
static const char *const cupti_versions[] = {"13",   "12",   "11.8", "11.7", "11.6", "11.5",
                                             "11.4", "11.3", "11.2", "11.1", "11.0"};

struct shape {
    struct {
        const char *name; /* equal names share an address */
        int64_t grid_blocks;
        int32_t block_size, dynamic_smem, static_smem, registers;
        int64_t device;
    } key;
    uint64_t launches, total_ns;
    size_t number; /* in order of first launch */
    struct shape *next;
};

typedef void buffer_request(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void buffer_return(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                           size_t used);
typedef void event_handler(void *data, int domain, uint32_t id, const struct resource_event *event);

/* CUPTI's callbacks take no pointer of their own, so this has to be global. */
static struct {
    int (*register_callbacks)(buffer_request *, buffer_return *);
    int (*enable)(int kind);
    int (*next_record)(uint8_t *buffer, size_t used, struct kernel_record **record);
    int (*count_dropped)(void *context, uint32_t stream, size_t *dropped);
    int (*flush)(uint32_t flags);
    int (*result_text)(int result, const char **text);
    int (*subscribe)(void **subscriber, event_handler *handler, void *data);
    int (*enable_event)(uint32_t enable, void *subscriber, int domain, uint32_t id);
    int (*driver_version)(int *version);
    int (*device_name)(char *name, int size, int device);
    int (*device_attribute)(int *value, int attribute, int device);

    pid_t pid;
    char stem[PATH_MAX - 16]; /* of this process's files */
    sem_t ending;
    _Atomic bool is_saving, has_rival;
    _Atomic size_t code_bytes;
    char devices[DEVICES_MAX][160]; /* the last cells of a row */

    pthread_mutex_t lock; /* for the rest */
    void *names, *shapes; /* search trees */
    struct shape *first;
    size_t shape_count, launch_count, lost;
    FILE *sequence; /* NULL unless each launch is wanted */
    bool changed;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const char *path_of(char path[PATH_MAX], const char *suffix)
{
    snprintf(path, PATH_MAX, "%s%.15s", state.stem, suffix);
    return path;
}

static void report_problem(const char *problem, const char *detail)
{
    char path[PATH_MAX];
    FILE *file = fopen(path_of(path, SUFFIX_PROBLEM), "we");
    if (!file)
        return;
    fprintf(file, "%s%s", problem, detail);
    fclose(file);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(left, right);
}

static int compare_shapes(const void *left, const void *right)
{
    return memcmp(left, right, sizeof state.first->key);
}

/* The tree's equal of `item`, or else a copy that is added to it. NULL without memory. */
static void *find_or_add(void **tree, const void *item, size_t size,
                         int (*compare)(const void *, const void *))
{
    void **found = tfind(item, tree, compare);
    if (found)
        return *found;
    void *copy = malloc(size);
    if (copy && tsearch(memcpy(copy, item, size), tree, compare))
        return copy;
    free(copy);
    return NULL;
}

static void list_launch(const struct shape *shape, const struct kernel_record *record)
{
    if (!state.sequence || state.launch_count++ >= SEQUENCE_LAUNCHES_MAX)
        return;
    if (shape->launches == 1)
        fprintf(state.sequence, SEQUENCE_SHAPE "%" PRId64 " %d %d %d %d %s\n",
                shape->key.grid_blocks, shape->key.block_size, shape->key.dynamic_smem,
                shape->key.static_smem, shape->key.registers, shape->key.name);
    fprintf(state.sequence, "%zu %" PRIu64 " %" PRIu64 "\n", shape->number, record->start_ns,
            record->end_ns - record->start_ns);
}

static bool count_launch(const struct kernel_record *record)
{
    struct shape wanted = {{
        find_or_add(&state.names, record->name, strlen(record->name) + 1, compare_names),
        (int64_t)record->grid[0] * record->grid[1] * record->grid[2],
        record->block[0] * record->block[1] * record->block[2],
        record->dynamic_smem,
        record->static_smem,
        record->registers,
        record->device % DEVICES_MAX,
    }};
    struct shape *shape =
        wanted.key.name ? find_or_add(&state.shapes, &wanted, sizeof wanted, compare_shapes) : NULL;
    if (!shape)
        return false;
    if (shape->launches++ == 0) {
        shape->next = state.first;
        state.first = shape;
        shape->number = state.shape_count++;
    }
    shape->total_ns += record->end_ns - record->start_ns;
    list_launch(shape, record);
    return true;
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)size;
    size_t dropped = 0;
    state.count_dropped(context, stream, &dropped);
    pthread_mutex_lock(&state.lock);
    for (struct kernel_record *record = NULL;
         used && state.next_record(buffer, used, &record) == 0;) {
        /* A kernel that was still running at the exit has no end. */
        bool is_whole = record->kind == ACTIVITY_CONCURRENT_KERNEL && record->name &&
                        record->start_ns && record->end_ns >= record->start_ns;
        dropped +=
            record->kind == ACTIVITY_CONCURRENT_KERNEL && !(is_whole && count_launch(record));
        state.changed = true;
    }
    state.lost += dropped;
    /* A forked child would write out again whatever was left in the buffer. */
    if (state.sequence && fflush(state.sequence) != 0)
        report_problem(CANNOT_WRITE, "");
    pthread_mutex_unlock(&state.lock);
    free(buffer);
}

/* A cubin that cannot be kept only leaves its kernels' code unknown. */
static void keep_module(void *data, int domain, uint32_t id, const struct resource_event *event)
{
    (void)data;
    if (domain != DOMAIN_RESOURCE || id != RESOURCE_MODULE_LOADED || !event->module ||
        !event->module->cubin || !event->module->size)
        return;
    size_t size = event->module->size, total = atomic_fetch_add(&state.code_bytes, size) + size;
    char draft[PATH_MAX + 32], path[PATH_MAX + 32];
    snprintf(draft, sizeof draft, "%s-%zx.draft", state.stem, total);
    snprintf(path, sizeof path, "%s-%zx" SUFFIX_CODE, state.stem, total);
    FILE *file = total <= CODE_BYTES_MAX ? fopen(draft, "we") : NULL;
    if (!file)
        return;
    bool written = fwrite(event->module->cubin, 1, size, file) == size;
    if (fclose(file) != 0 || !written || rename(draft, path) != 0)
        unlink(draft);
}

static const char *describe_device(int device)
{
    char *cells = state.devices[device], name[128] = "";
    int major = 0, minor = 0, sm_count = 0;
    if (*cells)
        return cells;
    if (state.device_name(name, sizeof name, device) != 0)
        return ",,";
    state.device_attribute(&major, ATTRIBUTE_CAPABILITY_MAJOR, device);
    state.device_attribute(&minor, ATTRIBUTE_CAPABILITY_MINOR, device);
    state.device_attribute(&sm_count, ATTRIBUTE_SM_COUNT, device);
    snprintf(cells, sizeof *state.devices, "\"%s\",%hd.%hd,%hd", name, (short)major, (short)minor,
             (short)sm_count);
    return cells;
}

/* Shapes are only ever added at the head, and their keys never change. So the lock is held for the
 * sums alone, and not while the driver or the disk is waited for. */
static bool write_shapes(const struct shape *first)
{
    char draft[PATH_MAX], path[PATH_MAX];
    FILE *file = fopen(path_of(draft, ".draft"), "we");
    if (!file)
        return false;
    fputs("symbol,grid_blocks,block_size,dynamic_smem,static_smem,registers,launches,total_ns,"
          "gpu,compute_capability,sm_count\n",
          file);
    for (const struct shape *shape = first; shape; shape = shape->next) {
        pthread_mutex_lock(&state.lock);
        struct shape row = *shape;
        pthread_mutex_unlock(&state.lock);
        fprintf(file, "\"%s\",%" PRId64 ",%d,%d,%d,%d,%" PRIu64 ",%" PRIu64 ",%s\n", row.key.name,
                row.key.grid_blocks, row.key.block_size, row.key.dynamic_smem, row.key.static_smem,
                row.key.registers, row.launches, row.total_ns,
                describe_device((int)row.key.device));
    }
    bool written = !ferror(file);
    return fclose(file) == 0 && written && rename(draft, path_of(path, SUFFIX_LAUNCHES)) == 0;
}

/* Returns how many shapes there are. */
static size_t save(bool is_last)
{
    state.flush(is_last ? FLUSH_FORCED : 0);
    pthread_mutex_lock(&state.lock);
    const struct shape *first = state.changed ? state.first : NULL;
    size_t count = state.shape_count, lost = state.lost;
    state.changed = false;
    pthread_mutex_unlock(&state.lock);

    if (first && !write_shapes(first))
        report_problem(CANNOT_WRITE, "");
    else if (state.has_rival)
        report_problem("the program started a profiler of its own, such as torch.profiler, which "
                       "takes launches away",
                       "");
    else if (lost)
        report_problem(
            "CUPTI lost some launches, or they were still running when their process ended", "");
    return count;
}

/* Saves now and then, since a process may be killed without warning, and once more at its end. */
static void *keep_saving(void *unused)
{
    for (size_t shapes = 0;; shapes = save(false)) {
        struct timespec due;
        clock_gettime(CLOCK_REALTIME, &due);
        int64_t nanoseconds =
            due.tv_nsec + SAVE_INTERVAL_NS + (int64_t)shapes * SAVE_INTERVAL_NS_PER_SHAPE;
        due = (struct timespec){due.tv_sec + nanoseconds / NS_PER_SECOND,
                                nanoseconds % NS_PER_SECOND};
        if (sem_timedwait(&state.ending, &due) == 0)
            break;
    }
    save(true);
    char path[PATH_MAX];
    unlink(path_of(path, SUFFIX_RUNNING));
    state.is_saving = false;
    return unused;
}

/* Has the saving thread finish. That is safe in a signal handler, and cannot hang the program. A
 * forked child has no such thread. */
static void save_last(void)
{
    if (!state.is_saving || getpid() != state.pid)
        return;
    sem_post(&state.ending);
    for (int waited = 0; state.is_saving && waited < LAST_SAVE_MS_MAX; waited++)
        nanosleep(&(struct timespec){0, NS_PER_SECOND / 1000}, NULL);
}

/* Python's forked workers leave this way, past the exit handlers. The library is preloaded so that
 * this takes the place of libc's. */
void _exit(int status) // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
{
    save_last();
    for (;;)
        syscall(SYS_exit_group, status);
}

/* CUPTI gives its records to whoever asked last, and tells nobody else. The library is preloaded so
 * that the program's own request passes through here. A Python module's CUPTI is not among the
 * process's global symbols, so it is sought among what the caller links. */
int cuptiActivityRegisterCallbacks(buffer_request *request, buffer_return *complete);
int cuptiActivityRegisterCallbacks(buffer_request *request, buffer_return *complete)
{
    state.has_rival = true;
    int (*original)(buffer_request *, buffer_return *);
    *(void **)&original = dlsym(RTLD_NEXT, __func__);
    Dl_info caller;
    void *library = !original && dladdr(__builtin_return_address(0), &caller)
                        ? dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    if (library)
        *(void **)&original = dlsym(library, __func__);
    return original ? original(request, complete) : RESULT_NOT_INITIALIZED;
}

static void save_and_die(int signal_number)
{
    /* A handler that the program set later may call this one in turn, and mean to go on. */
    struct sigaction current;
    if (sigaction(signal_number, NULL, &current) != 0 || current.sa_handler != save_and_die)
        return;
    save_last();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void start_saving(void)
{
    /* The program's signals must reach its own threads. */
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    sem_init(&state.ending, 0, 0);
    state.is_saving =
        pthread_create(&thread, NULL, keep_saving, NULL) == 0 && pthread_detach(thread) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (!state.is_saving)
        report_problem("a process could not start a thread, so its launches are missing", "");

    atexit(save_last);
    /* These end a server, or the workers of a pool. */
    static const int signals[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction current;
        if (sigaction(signals[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            sigaction(signals[i], &(struct sigaction){.sa_handler = save_and_die}, NULL);
    }
}

/* `folder` is empty or ends with a slash. CUPTI does not work with a driver of an older CUDA. */
static void *open_cupti_in(const char *folder, int folder_length, int flags, long driver_major)
{
    void *cupti = NULL;
    for (size_t i = 0; !cupti && i < sizeof cupti_versions / sizeof *cupti_versions; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*slibcupti.so.%s", folder_length, folder, cupti_versions[i]);
        if (strtol(cupti_versions[i], NULL, 10) <= driver_major)
            cupti = dlopen(path, RTLD_NOW | flags);
    }
    return cupti;
}

/* A copy that the program has loaded, as PyTorch does, comes first: two would clash. */
static void *open_cupti(void)
{
    int version = 0;
    state.driver_version(&version);
    long major = version ? version / 1000 : LONG_MAX;
    void *cupti = open_cupti_in("", 0, RTLD_NOLOAD, major);
    for (const char *folder = getenv(VARIABLE_CUPTI_PATH); !cupti && folder && *folder;) {
        size_t length = strcspn(folder, ":");
        cupti = open_cupti_in(folder, (int)length, 0, major);
        folder += length + (folder[length] == ':');
    }
    return cupti ? cupti : open_cupti_in("", 0, 0, major);
}

#define LOOK_UP(library, member, name) (*(void **)&state.member = dlsym(library, name))

static bool find_driver_functions(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    return driver && LOOK_UP(driver, driver_version, "cuDriverGetVersion") &&
           LOOK_UP(driver, device_name, "cuDeviceGetName") &&
           LOOK_UP(driver, device_attribute, "cuDeviceGetAttribute");
}

static bool find_cupti_functions(void *cupti)
{
    return cupti && LOOK_UP(cupti, register_callbacks, "cuptiActivityRegisterCallbacks") &&
           LOOK_UP(cupti, enable, "cuptiActivityEnable") &&
           LOOK_UP(cupti, next_record, "cuptiActivityGetNextRecord") &&
           LOOK_UP(cupti, count_dropped, "cuptiActivityGetNumDroppedRecords") &&
           LOOK_UP(cupti, flush, "cuptiActivityFlushAll") &&
           LOOK_UP(cupti, result_text, "cuptiGetResultString");
}

/* CUPTI takes one subscriber. If another tool is that, the launches are still timed. */
static void watch_modules(void *cupti)
{
    void *subscriber;
    if (LOOK_UP(cupti, subscribe, "cuptiSubscribe") &&
        LOOK_UP(cupti, enable_event, "cuptiEnableCallback") &&
        state.subscribe(&subscriber, keep_module, NULL) == 0)
        state.enable_event(1, subscriber, DOMAIN_RESOURCE, RESOURCE_MODULE_LOADED);
}

/* The driver calls this by name when the process first uses CUDA. The program goes on whatever
 * happens here. */
int InitializeInjection(void);
int InitializeInjection(void)
{
    const char *folder = getenv(VARIABLE_PROFILE_FOLDER);
    if (!folder || state.pid)
        return 1;
    state.pid = getpid();
    /* Process ids repeat, between containers and over a long run. */
    snprintf(state.stem, sizeof state.stem, "%s/XXXXXX" SUFFIX_RUNNING, folder);
    int marker = mkstemps(state.stem, strlen(SUFFIX_RUNNING));
    if (marker < 0)
        return 1;
    close(marker);
    state.stem[strlen(state.stem) - strlen(SUFFIX_RUNNING)] = '\0';

    void *cupti = find_driver_functions() ? open_cupti() : NULL;
    if (!find_cupti_functions(cupti)) {
        report_problem(
            "CUPTI is missing: no libcupti.so of CUDA 11 to 13 that suits the driver was "
            "found. Install the toolkit's cuda-cupti package, or give its folder with --cupti",
            "");
        return 1;
    }
    char path[PATH_MAX];
    if (getenv(VARIABLE_KEEP_SEQUENCE) &&
        !(state.sequence = fopen(path_of(path, SUFFIX_SEQUENCE), "we")))
        report_problem(CANNOT_WRITE, "");
    if (getenv(VARIABLE_KEEP_CODE))
        watch_modules(cupti);
    int result = state.register_callbacks(give_buffer, take_buffer);
    if (result == 0)
        result = state.enable(ACTIVITY_CONCURRENT_KERNEL);
    const char *reason = "an unknown error";
    if (result == 0) {
        start_saving();
    } else {
        state.result_text(result, &reason);
        report_problem("CUPTI refused to trace kernels: ", reason);
    }
    return 1;
}
