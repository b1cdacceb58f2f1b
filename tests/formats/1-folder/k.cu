__global__ void __launch_bounds__(128) scale(float *x) { x[threadIdx.x] *= 2; }
