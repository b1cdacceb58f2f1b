// 1 the tensor cores unused; 2 plain copies in place of asynchronous ones
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>
extern "C" __global__ void k(const float *a, const float *b, float *out, int n, int m)
{
    using namespace nvcuda::wmma;
    __shared__ __align__(32) half left[2][64][40], right[2][64][40];
    int t = threadIdx.x, row = blockIdx.x / (n / 64) * 64, column = blockIdx.x % (n / 64) * 64;
    auto copy = [&](half *to, const float *from, int at) {
        if (EDIT == 2) *(int4 *)to = *(const int4 *)((const half *)from + at);
        else __pipeline_memcpy_async(to, (const half *)from + at, 16);
    };
    auto fetch = [&](int s) {
#pragma unroll
        for (int i = 0; i < 64; i += 32) {
            copy(&left[s / 32 % 2][i + t / 4][t % 4 * 8], a, (row + i + t / 4) * n + s + t % 4 * 8);
            copy(&right[s / 32 % 2][i + t / 4][t % 4 * 8], b, (column + i + t / 4) * n + s + t % 4 * 8);
        }
        if (EDIT != 2) __pipeline_commit();
    };
    fragment<accumulator, 16, 16, 16, float> sum[4];
    for (auto &each : sum) fill_fragment(each, 0);
    fetch(0);
#pragma unroll 1
    for (int s = 0; s < n; s += 32) {
        if (EDIT != 2) __pipeline_wait_prior(0);
        __syncthreads();
        fetch(s + 32);
        auto l = left[s / 32 % 2] + t / 32 * 16, r = right[s / 32 % 2];
#pragma unroll
        for (int j = 0; j < 4; j++)
#pragma unroll
            for (int d = 0; d < 32; d += 16) {
#if EDIT == 1
#pragma unroll
                for (int e = 0; e < 128; e++)
                    sum[j].x[e % 8] += (float)l[t % 16][d + e / 8] * (float)r[j * 16 + t / 16 % 2 * 8 + e % 8][d + e / 8];
#else
                fragment<matrix_a, 16, 16, 16, half, row_major> x;
                fragment<matrix_b, 16, 16, 16, half, col_major> y;
                load_matrix_sync(x, &l[0][d], 40), load_matrix_sync(y, &r[j * 16][d], 40);
                mma_sync(sum[j], x, y, sum[j]);
#endif
            }
    }
    for (int j = 0; j < 4; j++) store_matrix_sync(out + (row + t / 32 * 16) * n + column + j * 16, sum[j], n, mem_row_major);
}
#define GRID 4096
#define BLOCK 128
#define N 4096
#define M 0
#include "main.cuh"
