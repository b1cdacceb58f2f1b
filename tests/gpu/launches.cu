// Launches a kernel that takes a given time, and prints the seconds that the launches took.
// Usage: launches COUNT MICROSECONDS
#include <chrono>
#include <cstdio>
#include <cstdlib>

extern "C" __global__ void spin(long long nanoseconds)
{
    long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
}

int main(int, char **argv)
{
    long long nanoseconds = atoll(argv[2]) * 1000;
    cudaFree(nullptr);
    auto start = std::chrono::steady_clock::now();
    for (int i = atoi(argv[1]); i > 0; i--)
        spin<<<dim3(4, 1 + i % 2), dim3(32, 4), 2048>>>(nanoseconds);
    cudaError_t status = cudaDeviceSynchronize();
    printf("%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    return status;
}
