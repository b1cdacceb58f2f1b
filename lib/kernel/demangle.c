#include "lib/kernel/demangle.h"

#include "lib/base/error.h"
#include "lib/base/limits.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* From libiberty, whose header conda-forge does not package. */
enum {
    WITH_PARAMETERS = 1 << 0,
    WITH_QUALIFIERS = 1 << 1,
    WITHOUT_DEPTH_LIMIT = 1 << 18,
};
int cplus_demangle_v3_callback(const char *symbol, int options,
                               void (*append)(const char *text, size_t length, void *data),
                               void *data);

/* Only sizes decide whether a symbol is demangled, so that it gets the same name on every machine.
 * Real ones grow up to 30-fold. */
#define SYMBOL_BYTES_MAX LIMIT_LINE_BYTES
#define TEXT_BYTES_MAX (512 * 1024)
#define GROWTH_MAX 128
#define BATCH_WORK_BYTES_MAX (UINT64_C(512) << 20)

/* The last resort, for a symbol that spins or crashes without printing: far above any real one. */
#define CPU_MICROSECONDS_MAX 100000
#define WORK_BYTES_PER_TIMER (64 * 1024)
#define CASUALTIES_MAX 20

#define STACK_BYTES (64 * 1024 * 1024)
#define RESULT_BYTES (16 * 1024 * 1024)

/* Shared with the child, so that finished names outlive it. */
struct exchange {
    volatile size_t next; /* the symbol in hand */
    volatile bool paused; /* the child left of its own accord */
    uint64_t work_bytes;
    char scratch[SYMBOL_BYTES_MAX + 1];
    char texts[RESULT_BYTES]; /* one string for each finished symbol; empty if it has no text */
};

struct batch {
    const char *const *symbols;
    size_t count;
    struct exchange *exchange;
    int fork_errno;
};

struct sink {
    char *text;
    size_t length;
    size_t limit;
    bool overflowed;
    jmp_buf escape;
};

static bool is_mangled(const char *symbol)
{
    return symbol[0] == '_' && symbol[1] == 'Z';
}

static void sink_append(const char *piece, size_t length, void *data)
{
    struct sink *sink = data;
    if (sink->length + length > sink->limit) {
        sink->overflowed = true;
        longjmp(sink->escape, 1);
    }
    memcpy(sink->text + sink->length, piece, length);
    sink->length += length;
}

static bool print_symbol(const char *symbol, struct sink *sink, struct exchange *exchange)
{
    sink->length = 0;
    if (setjmp(sink->escape)) {
        exchange->work_bytes += sink->length;
        return false;
    }
    int options = WITH_PARAMETERS | WITH_QUALIFIERS | WITHOUT_DEPTH_LIMIT;
    bool printed = cplus_demangle_v3_callback(symbol, options, sink_append, sink);
    exchange->work_bytes += sink->length;
    return printed;
}

/* libiberty searches a pack expansion without printing, so no cap on output stops it there. With
 * each expansion respelled as a qualifier or a sign, the same tree is printed, and the cap holds.
 */
static bool respell_packs(const char *symbol, char *copy)
{
    bool found = false;
    for (; *symbol; symbol++, copy++) {
        bool of_type = symbol[0] == 'D' && symbol[1] == 'p';
        bool of_value = symbol[0] == 's' && (symbol[1] == 'p' || symbol[1] == 'Z');
        *copy = *symbol;
        if (of_type || of_value) {
            *copy++ = of_type ? 'V' : 'n';
            *copy = of_type ? 'K' : 'g';
            symbol++;
            found = true;
        }
    }
    *copy = '\0';
    return found;
}

/* Returns the length of the text, or 0. */
static size_t demangle_one(const char *symbol, char *text, struct exchange *exchange)
{
    size_t length = strlen(symbol);
    if (!is_mangled(symbol) || length > SYMBOL_BYTES_MAX)
        return 0;
    exchange->work_bytes += length;
    struct sink sink = {.text = text, .limit = MIN(TEXT_BYTES_MAX, 4096 + GROWTH_MAX * length)};
    if (respell_packs(symbol, exchange->scratch))
        print_symbol(exchange->scratch, &sink, exchange);
    return !sink.overflowed && print_symbol(symbol, &sink, exchange) ? sink.length : 0;
}

static void isolate_child(void)
{
#if __GLIBC_PREREQ(2, 34)
    closefrom(0);
#else
    for (int fd = MIN(getdtablesize(), UINT16_MAX); fd-- > 0;)
        close(fd);
#endif
    prctl(PR_SET_DUMPABLE, 0);
    sigset_t fatal;
    sigemptyset(&fatal);
    static const int signals[] = {SIGPROF, SIGSEGV, SIGBUS};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        signal(signals[i], SIG_DFL);
        sigaddset(&fatal, signals[i]);
    }
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
}

/* Takes no lock and allocates nothing, as other threads may have held any at the fork. */
static _Noreturn void run_child(const struct batch *batch)
{
    struct exchange *exchange = batch->exchange;
    isolate_child();
    uint64_t timer_due = 0;
    size_t used = 0;
    while (exchange->next < batch->count && used + TEXT_BYTES_MAX < RESULT_BYTES &&
           exchange->work_bytes <= BATCH_WORK_BYTES_MAX) {
        if (exchange->work_bytes >= timer_due) {
            struct itimerval timer = {.it_value.tv_usec = CPU_MICROSECONDS_MAX};
            setitimer(ITIMER_PROF, &timer, NULL);
            timer_due = exchange->work_bytes + WORK_BYTES_PER_TIMER;
        }
        used += demangle_one(batch->symbols[exchange->next], exchange->texts + used, exchange);
        exchange->texts[used++] = '\0';
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        exchange->next++;
    }
    exchange->paused = true;
    _exit(0);
}

static void *fork_and_wait(void *data)
{
    struct batch *batch = data;
    pid_t child = fork();
    if (child == 0)
        run_child(batch);
    if (child < 0)
        batch->fork_errno = errno;
    else
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return NULL;
}

/* The child runs on the stack of the thread that forks it, and the demangler recurses deeply. */
static bool run_round(struct batch *batch, GError **error)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t thread;
    int code = pthread_create(&thread, &attributes, fork_and_wait, batch);
    pthread_attr_destroy(&attributes);
    if (code == 0) {
        pthread_join(thread, NULL);
        code = batch->fork_errno;
    }
    return code == 0 || fail(error, ERROR_BUSY, "cannot start a process to demangle names: %s",
                             g_strerror(code));
}

static bool run_rounds(struct batch *batch, demangled_func *deliver, void *data, GError **error)
{
    struct exchange *exchange = batch->exchange;
    for (int casualties = 0; exchange->next < batch->count;) {
        size_t index = exchange->next;
        exchange->paused = false;
        if (!run_round(batch, error))
            return false;
        for (const char *text = exchange->texts; index < exchange->next; text += strlen(text) + 1)
            deliver(index++, *text ? text : NULL, data);
        if (!exchange->paused && index < batch->count) {
            deliver(exchange->next++, NULL, data);
            casualties++;
        }
        if (casualties > CASUALTIES_MAX)
            return fail(error, ERROR_TOO_LARGE,
                        "more than %d kernel names hang or crash the demangler", CASUALTIES_MAX);
        if (exchange->work_bytes > BATCH_WORK_BYTES_MAX)
            return fail(error, ERROR_TOO_LARGE, "the kernel names exceed %d MB when demangled",
                        (int)(BATCH_WORK_BYTES_MAX >> 20));
    }
    return true;
}

bool demangle_all(const char *const *symbols, size_t count, demangled_func *deliver, void *data,
                  GError **error)
{
    size_t first = 0;
    for (; first < count && !is_mangled(symbols[first]); first++)
        deliver(first, NULL, data);
    if (first == count)
        return true;

    struct exchange *exchange =
        mmap(NULL, sizeof *exchange, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (exchange == MAP_FAILED)
        return fail(error, ERROR_BUSY, "no memory to demangle names: %s", g_strerror(errno));
    exchange->next = first;
    struct batch batch = {.symbols = symbols, .count = count, .exchange = exchange};
    bool done = run_rounds(&batch, deliver, data, error);
    munmap(exchange, sizeof *exchange);
    return done;
}
