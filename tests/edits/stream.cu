// 1 a fence in the loop; 2 one fence after it; 3 the vectors read as scalars
extern "C" __global__ void k(const float *a, const float *b, float *out, int n, int m)
{
#pragma unroll 1
    for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) {
        float4 x = EDIT == 3 ? float4{a[4 * i], a[4 * i + 1], a[4 * i + 2], a[4 * i + 3]} : ((const float4 *)a)[i];
        if (EDIT == 3) out[4 * i] = x.x * m, out[4 * i + 1] = x.y * m, out[4 * i + 2] = x.z * m, out[4 * i + 3] = x.w * m;
        else ((float4 *)out)[i] = {x.x * m, x.y * m, x.z * m, x.w * m};
        if (EDIT == 1) __threadfence();
    }
    if (EDIT == 2) __threadfence();
}
#define GRID 2112
#define BLOCK 256
#define N (1 << 24)
#define M 3
#include "main.cuh"
