/* Stands in for libcuda and CUPTI where there is no GPU, and is also the program that uses them.
 * It fills CUPTI's own record type, so the injected library's idea of that layout is tested.
 * Usage: PROGRAM LAUNCHES [_exit|terminate|kill|profile]
 *        PROGRAM replay SEQUENCE [CUBIN...], with a file such as the injected library writes */
#include <cupti.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 kernel_record;
#else
typedef CUpti_ActivityKernel4 kernel_record;
#endif

static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc return_buffer;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long launches_waiting;
static CUpti_CallbackFunc subscriber_callback;
static int modules_are_watched;

#define SHAPES_MAX 1000

CUresult cuDriverGetVersion(int *version)
{
    *version = getenv("STAND_IN_OLD_DRIVER") ? 10020 : 13000;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    snprintf(name, len, "Stand-in GPU %d", dev);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    (void)dev;
    *pi = attrib == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT       ? 132
          : attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9
                                                                   : 0;
    return CUDA_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    request_buffer = funcBufferRequested;
    return_buffer = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    return kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && !getenv("STAND_IN_REFUSES")
               ? CUPTI_SUCCESS
               : CUPTI_ERROR_NOT_SUPPORTED;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata)
{
    (void)userdata;
    *subscriber = NULL;
    subscriber_callback = callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid)
{
    (void)subscriber;
    modules_are_watched =
        enable && domain == CUPTI_CB_DOMAIN_RESOURCE && cbid == CUPTI_CBID_RESOURCE_MODULE_LOADED;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    *str = result == CUPTI_ERROR_NOT_SUPPORTED ? "CUPTI_ERROR_NOT_SUPPORTED" : "?";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *dropped)
{
    (void)context;
    (void)stream;
    *dropped = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(kernel_record) : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

/* Launches alternate between two grids, and each takes a microsecond. */
CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    (void)flags;
    pthread_mutex_lock(&lock);
    while (launches_waiting > 0) {
        uint8_t *buffer;
        size_t size, most, used = 0;
        request_buffer(&buffer, &size, &most);
        for (; launches_waiting > 0 && used + sizeof(kernel_record) <= size; launches_waiting--) {
            kernel_record record = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                    .name = "_ZN3sim5stageEPf",
                                    .start = 5000,
                                    .end = 6000,
                                    .gridX = 3,
                                    .gridY = 5,
                                    .gridZ = 1 + (int)(launches_waiting % 2),
                                    .blockX = 16,
                                    .blockY = 8,
                                    .blockZ = 2,
                                    .registersPerThread = 16,
                                    .staticSharedMemory = 64,
                                    .dynamicSharedMemory = 100000};
            memcpy(buffer + used, &record, sizeof record);
            used += sizeof record;
        }
        return_buffer(NULL, 0, buffer, size, used);
    }
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

static void load_module(const char *path)
{
    static char cubin[1 << 22];
    FILE *file = fopen(path, "rb");
    CUpti_ModuleResourceData module = {1, fread(cubin, 1, sizeof cubin, file), cubin};
    fclose(file);
    if (modules_are_watched)
        subscriber_callback(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED,
                            &(CUpti_ResourceData){.resourceDescriptor = &module});
}

static void replay(const char *path)
{
    static kernel_record shapes[SHAPES_MAX];
    FILE *file = fopen(path, "r");
    size_t shape_count = 0;
    for (char line[8192]; fgets(line, sizeof line, file) && shape_count < SHAPES_MAX;) {
        kernel_record record = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .gridY = 1, .gridZ = 1,
                                .blockY = 1, .blockZ = 1};
        char *rest = line;
        if (strncmp(line, "shape ", strlen("shape ")) == 0) {
            record.gridX = (int)strtol(line + strlen("shape "), &rest, 10);
            record.blockX = (int)strtol(rest, &rest, 10);
            record.dynamicSharedMemory = (int)strtol(rest, &rest, 10);
            record.staticSharedMemory = (int)strtol(rest, &rest, 10);
            record.registersPerThread = (uint16_t)strtol(rest, &rest, 10);
            record.name = strndup(rest + 1, strlen(rest + 1) - 1);
            shapes[shape_count++] = record;
            continue;
        }
        record = shapes[strtol(line, &rest, 10)];
        record.start = strtoull(rest, &rest, 10);
        record.end = record.start + strtoull(rest, NULL, 10);
        uint8_t *buffer;
        size_t size, most;
        request_buffer(&buffer, &size, &most);
        return_buffer(NULL, 0, memcpy(buffer, &record, sizeof record), size, sizeof record);
    }
    fclose(file);
}

int run_program(int argc, char **argv);
int run_program(int argc, char **argv)
{
    int (*initialize)(void);
    *(void **)&initialize =
        dlsym(dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW), "InitializeInjection");
    launches_waiting = strtol(argv[1], NULL, 10);
    initialize();
    if (strcmp(argv[1], "replay") == 0) {
        for (int i = 3; i < argc; i++)
            load_module(argv[i]);
        replay(argv[2]);
        return 0;
    }
    if (argc > 2 && strcmp(argv[2], "profile") == 0)
        return cuptiActivityRegisterCallbacks(request_buffer, return_buffer);
    if (argc > 2 && strcmp(argv[2], "_exit") == 0)
        _exit(0);
    if (argc > 2)
        raise(strcmp(argv[2], "kill") == 0 ? SIGKILL : SIGTERM);
    return 0;
}
