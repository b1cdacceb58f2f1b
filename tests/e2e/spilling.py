"""CUDA sources that spill, for the tests of `explain`, `tune` and source lines."""

# Each thread keeps N values alive through a loop, so that few registers make it spill.
HEADER = """\
#pragma once
#include <cuda_fp16.h>
constexpr int Threads = 256;
__device__ inline float blend(float a, float b)
{
    return a * b + __half2float(__float2half(a)); // blends
}
template <int N>
static __global__ void BOUNDS
heavy(float *p, int n) // defines heavy
{
    float v[N];
#pragma unroll
    for (int i = 0; i < N; i++) v[i] = p[i * Threads + threadIdx.x]; // fills
#pragma unroll 1
    for (int k = 0; k < n; k++)
#pragma unroll
        for (int i = 0; i < N; i++) v[i] = blend(v[i], v[(i + 7) % N]); // mixes
#pragma unroll
    for (int i = 0; i < N; i++) p[i * Threads + threadIdx.x] = v[i]; // drains
}
"""
SOURCE = """\
#include "heavy.cuh"
__global__ void table(float *p, int n) // defines table
{
    float t[64];
    for (int i = 0; i < n; i++) t[i & 63] = p[i]; // writes
    p[0] = t[n & 63]; // reads
}
void launch(float *p)
{
    heavy<8><<<1, Threads>>>(p, 3);
    heavy<48><<<1, Threads>>>(p, 3);
    heavy<12><<<1, Threads>>>(p, 3);
}
"""


def sources(bounds):
    return {"src/heavy.cuh": HEADER.replace("BOUNDS", bounds), "src/k.cu": SOURCE}


def line_of(comment):
    [line] = [number for text in (HEADER, SOURCE)
              for number, each in enumerate(text.splitlines(), 1) if each.endswith("// " + comment)]
    return line
