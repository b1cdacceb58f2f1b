// A little of every class of instruction, and of every kind of cold path.
#include <cassert>
#include <cstdio>

__constant__ float table[16];

extern "C" __global__ void widths(char *a, short *b, int *c, int2 *d, const int4 *__restrict__ e)
{
    __shared__ int4 tile[32];
    volatile int local[8];
    tile[threadIdx.x] = e[threadIdx.x];
    __syncthreads();
    local[*c] = a[1] = a[0];
    b[1] = b[0];
    d[1] = d[0];
    *(int4 *)c = tile[local[*b]];
    __threadfence();
    atomicAdd(&tile[0].x, atomicCAS(c, 1, 2));
    atomicAdd((float *)d, table[*c]);
    atomicAdd((double *)d, 1.0);
    atomicMax((long long *)d, __shfl_xor_sync(~0u, *c, 1));
}

extern "C" __global__ void tensor(unsigned *p)
{
    asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0,%1}, {%0,%1}, {%2}, {%0,%1};"
        : "+r"(p[0]), "+r"(p[1])
        : "r"(p[2]));
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" : : "r"(p[3]), "l"(p));
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" : : "r"(p[4]), "l"(p));
#endif
}

extern "C" __global__ void mathematics(float *p, double *q, long *r, int n)
{
#pragma unroll 1
    for (int i = 0; i < n; i++) {
        assert(p[i] > 0);
#pragma unroll 1
        for (int j = 0; j < n; j++)
            p[j] = sinf(p[j]) / sqrtf(p[i]) + cosf(p[j]) * tanf(p[i]);
    }
    *q = floor(*q / *p) + (double)(r[0] / r[1]);
    printf("%ld", (long)*q);
}
