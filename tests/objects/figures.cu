// Kernels whose figures are each read from another part of a cubin.

// Keeps N values alive at once, which spills under tight launch bounds.
template <int N, typename T> __device__ __forceinline__ void churn(T *p, int n)
{
    T v[N];
#pragma unroll
    for (int i = 0; i < N; i++)
        v[i] = p[i * n + threadIdx.x];
#pragma unroll 1
    for (int round = 0; round < n; round++)
#pragma unroll
        for (int i = 0; i < N; i++)
            v[i] = v[i] * v[(i + 7) % N] + p[round];
#pragma unroll
    for (int i = 0; i < N; i++)
        p[i * n + threadIdx.x] = v[i];
}

__constant__ float table[40];
__device__ float counters[10];

#define TIGHT __global__ void __launch_bounds__(1024, 2)

extern "C" {
__device__ __noinline__ void heavy(float *p, int n) { churn<32>(p, n); }

// Saves its caller's registers and convergence barriers, which no mark in the cubin shows.
__device__ __noinline__ void sort(int *values, int low, int high)
{
    if (low >= high)
        return;
    int middle = low;
    for (int i = low; i < high; i++)
        if (values[i] < values[high])
            values[middle++] = values[i];
    sort(values, low, middle - 1);
    sort(values, middle + 1, high);
}

__global__ void plain(float *p) { *p = table[threadIdx.x] + counters[1]; }
TIGHT spills(float *p, int n) { churn<32>(p, n); }
TIGHT spills_wide(double *p, int n) { churn<16>(p, n); }
TIGHT calls(float *p, int n) { heavy(p, n); }
__global__ void recurses(int *p) { sort(p, 0, p[threadIdx.x]); }
__global__ void divides(double *p) { *p = p[1] / p[2]; }

__global__ void tiles(float *p)
{
    __shared__ float tile[400];
    tile[threadIdx.x] = *p;
    __syncthreads();
    asm volatile("bar.sync 3;");
    *p = tile[3];
}

__global__ void indexes(float *p, int n)
{
    float array[300];
#pragma unroll 1
    for (int i = 0; i < n; i++)
        array[i] = p[i];
    *p = array[n / 2];
}

#ifdef SPILL_TO_SHARED
__global__ void __launch_bounds__(256, 8) spills_to_shared(float *p, int n)
{
    asm volatile(".pragma \"enable_smem_spilling\";");
    churn<32>(p, n);
    heavy(p, n);
}
#endif
}
