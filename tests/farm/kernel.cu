extern "C" __global__ void KERNEL(float *x, int i)
{
    volatile float cells[16 * (LEVEL + 1)];
    cells[i] = x[0];
    x[1] = cells[i + 1];
}
