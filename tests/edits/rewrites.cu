// Small changes as programmers make them, each before (AFTER=0) and after (AFTER=1). Not timed.
#include <cassert>
#include <cstdio>

#define KERNEL(name)                                                                               \
    extern "C" __global__ void name(const float *__restrict__ x, float *__restrict__ y, int n)
#define THREAD int(blockIdx.x * blockDim.x + threadIdx.x)
#define FOR_GRID(i) for (int i = THREAD; i < n; i += gridDim.x * blockDim.x)
#define SUM(name, before, after)                                                                   \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        float sum = 0;                                                                             \
        for (int k = 0; k < n; k++) {                                                              \
            float value = x[k] - THREAD;                                                           \
            sum += AFTER ? after : before;                                                         \
        }                                                                                          \
        y[THREAD] = sum;                                                                           \
    }

SUM(power, (value * value), powf(value, 2.f))
SUM(divide_by_constant, (value * (1 / 3.f)), value / 3.f)
SUM(exact_logarithm, __logf(value), logf(value))
SUM(asserts, value, (assert(value > 0), value))

KERNEL(prints_a_float)
{
    y[THREAD] = x[THREAD];
    if (AFTER && x[THREAD] < 0)
        printf("%f\n", x[THREAD]);
}

KERNEL(element_for_vector)
{
    FOR_GRID(i)
    {
        if (AFTER)
            y[i] = x[i];
        else
            ((float4 *)y)[i] = ((const float4 *)x)[i];
    }
}

KERNEL(every_thread_adds)
{
    float sum = x[THREAD];
    for (int step = 16; step && !AFTER; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    if (AFTER || threadIdx.x % 32 == 0)
        atomicAdd(y, sum);
}

KERNEL(allocates)
{
    ((void **)y)[THREAD] = AFTER ? malloc(n) : nullptr;
}

KERNEL(unroll_arithmetic)
{
    float value = x[THREAD];
    constexpr int TRIPS = AFTER ? 16 : 1;
#pragma unroll TRIPS
    for (int k = 0; k < n; k++)
        value = value * value + 0.3f;
    y[THREAD] = value;
}

KERNEL(private_histogram)
{
    __shared__ float bins[256];
    FOR_GRID(i) atomicAdd((AFTER ? bins : y) + (int)x[i], x[i + n]);
    __syncthreads();
    if (AFTER)
        atomicAdd(y + threadIdx.x, bins[threadIdx.x]);
}

KERNEL(early_exit)
{
    float sum = 0;
    for (int k = 0; k < n && !(AFTER && sum > 1e9f); k++)
        sum += x[k * n + THREAD];
    y[THREAD] = sum;
}

KERNEL(outer_loop)
{
    for (int batch = 0; batch < (AFTER ? n / 7 : 1); batch++) {
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += x[k * n + THREAD + batch];
        y[THREAD + batch * n] = sum;
    }
}

KERNEL(register_tile)
{
    constexpr int SIDE = AFTER ? 8 : 2;
    __shared__ float rows[8][256], columns[8][256];
    float sums[SIDE][SIDE] = {};
    for (int start = 0; start < n; start += 8) {
        rows[threadIdx.y][threadIdx.x] = x[start * n + THREAD];
        columns[threadIdx.y][threadIdx.x] = x[start + THREAD * n];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 8; k++)
            for (int i = 0; i < SIDE; i++)
                for (int j = 0; j < SIDE; j++)
                    sums[i][j] += rows[k][threadIdx.y * 8 + i] * columns[k][threadIdx.x * 8 + j];
        __syncthreads();
    }
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            y[i * n + THREAD * SIDE + j] = sums[i][j];
}
