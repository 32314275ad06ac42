// The workloads as CUDA kernels, for gpu_peers.py: literal translations, and the filter tuned by hand.

__device__ int mirror(int i, int n) {
  const int period = 2 * n - 2;
  i %= period;
  if (i < 0) i += period;
  return i < n ? i : period - i;
}

// Good only near the image.
__device__ int mirror_once(int i, int n) {
  i = abs(i);
  return i < n ? i : max(2 * n - 2 - i, 0);
}

#define POSITION const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y

struct Mask {
  float at[121];
};

// A thread sums 8 rows of one value of the folded row, so that each load feeds up to 8 sums.
extern "C" __global__ void __launch_bounds__(128)
    filter11_tuned(const float* __restrict__ in, float* __restrict__ out, const __grid_constant__ Mask mask, int n) {
  const int rows = 8, e = blockIdx.x * 32 + threadIdx.x, y = (blockIdx.y * 4 + threadIdx.y) * rows;
  const int warp_e = blockIdx.x * 32;
  float sums[rows] = {};
  if (y >= 5 && y + rows + 5 <= n && warp_e >= 15 && warp_e + 32 + 15 <= n * 3) {
    const float* corner = in + (y - 5) * n * 3 + e - 15;
#pragma unroll
    for (int i = 0; i < rows + 10; i++) {
      const float* row = corner + i * n * 3;
#pragma unroll
      for (int l = 0; l < 11; l++) {
        const float v = row[3 * l];
#pragma unroll
        for (int t = 0; t < rows; t++)
          if (i - t >= 0 && i - t < 11) sums[t] += mask.at[(i - t) * 11 + l] * v;
      }
    }
  } else {
#pragma unroll
    for (int t = 0; t < rows; t++) {
#pragma unroll 1
      for (int k = 0; k < 11; k++) {
        const float* row = in + mirror_once(y + t + k - 5, n) * n * 3 + e % 3;
#pragma unroll
        for (int l = 0; l < 11; l++) sums[t] += mask.at[k * 11 + l] * row[mirror_once(e / 3 + l - 5, n) * 3];
      }
    }
  }
#pragma unroll
  for (int t = 0; t < rows; t++) out[(y + t) * n * 3 + e] = sums[t];
}

extern "C" __global__ void warp(const float* in, float* out, int n) {
  POSITION;
  out[y * n + x] = in[mirror(y + x, n) * n + mirror(2 * x - n / 2, n)];
}

extern "C" __global__ void bilateral(const float* in, float* out, int n) {
  POSITION;
  float total = 0, weights = 0;
  for (int k = -3; k <= 3; k++) {
    for (int l = -3; l <= 3; l++) {
      const float v = in[mirror(y + k, n) * n + mirror(x + l, n)], d = v - in[y * n + x];
      const float w = expf(-(k * k + l * l) / 8.0f - d * d / 0.02f);
      total += w * v;
      weights += w;
    }
  }
  out[y * n + x] = total / weights;
}

extern "C" __global__ void mandelbrot(float* out, int n) {
  POSITION;
  const float cx = 3.0f * x / n - 2, cy = 3.0f * y / n - 1.5f;
  float zx = 0, zy = 0;
  int steps = 0;
  for (; steps < 256 && zx * zx + zy * zy < 4; steps++) {
    const float t = zx * zx - zy * zy + cx;
    zy = 2 * zx * zy + cy;
    zx = t;
  }
  out[y * n + x] = steps;
}

extern "C" __global__ void relax(const float* u, float* v, int n) {
  POSITION;
  const float centre = u[y * n + x];
  v[y * n + x] = centre + 0.2f * (u[y * n + min(x + 1, n - 1)] + u[y * n + max(x - 1, 0)] +
                                  u[min(y + 1, n - 1) * n + x] + u[max(y - 1, 0) * n + x] - 4 * centre);
}
