// The 11x11 mirrored RGB filter by hand, for sides that are multiples of 64. Needs AVX2 or AVX-512.
#include <stdlib.h>
#include <string.h>

#ifdef __AVX512F__
enum { LANES = 16, ROWS = 4, COLUMNS = 4 };
#else
enum { LANES = 8, ROWS = 2, COLUMNS = 6 };
#endif
enum { RADIUS = 5, SIDE = 2 * RADIUS + 1, STRIP = 32 };

typedef float Vector __attribute__((vector_size(4 * LANES), aligned(4)));

static void pad_row(const float* row, int width, float* padded) {
  float* first = padded + 3 * RADIUS;
  memcpy(first, row, width * 3 * sizeof(float));
  for (int x = 1; x <= RADIUS; x++) {
    memcpy(first - 3 * x, row + 3 * x, 3 * sizeof(float));
    memcpy(first + 3 * (width - 1 + x), row + 3 * (width - 1 - x), 3 * sizeof(float));
  }
}

// Each load feeds the sums of all the rows that want it.
static void filter_tile(const float* padded, int padded_stride, const float* mask, float* out,
                        int out_stride) {
  Vector sums[ROWS][COLUMNS] = {};
#pragma GCC unroll 14
  for (int i = 0; i < ROWS + 2 * RADIUS; i++)
#pragma GCC unroll 1
    for (int l = 0; l < SIDE; l++)
#pragma GCC unroll 12
      for (int x = 0; x < COLUMNS; x++) {
        Vector value = *(Vector*)(padded + i * padded_stride + LANES * x + 3 * l);
        asm("" : "+v"(value));
#pragma GCC unroll 4
        for (int y = 0; y < ROWS; y++)
          if (i - y >= 0 && i - y < SIDE) sums[y][x] += mask[(i - y) * SIDE + l] * value;
      }
#pragma GCC unroll 4
  for (int y = 0; y < ROWS; y++)
#pragma GCC unroll 12
    for (int x = 0; x < COLUMNS; x++) *(Vector*)(out + y * out_stride + LANES * x) = sums[y][x];
}

void filter11(const float* image, const float* mask, float* out, int height, int width) {
  const int stride = width * 3;
  const int padded_stride = stride + 48;
#pragma omp parallel
  {
    float* padded = malloc((STRIP + 2 * RADIUS) * padded_stride * sizeof(float));
#pragma omp for schedule(dynamic)
    for (int top = 0; top < height; top += STRIP) {
      for (int i = 0; i < STRIP + 2 * RADIUS; i++) {
        const int y = abs(top + i - RADIUS);
        pad_row(image + (long)(y < height ? y : 2 * height - 2 - y) * stride, width,
                padded + i * padded_stride);
      }
      for (int y = 0; y < STRIP; y += ROWS)
        for (int x = 0; x < stride; x += LANES * COLUMNS)
          filter_tile(padded + y * padded_stride + x, padded_stride, mask, out + (long)(top + y) * stride + x,
                      stride);
    }
    free(padded);
  }
}

void multiply_adds(long count) {
  enum { PARTS = 64, CHAINS = 12 };
#pragma omp parallel for
  for (int part = 0; part < PARTS; part++) {
    Vector sums[CHAINS] = {}, a = {1}, b = {2};
    for (long i = 0; i < count / (PARTS * CHAINS * LANES); i++)
#pragma GCC unroll 12
      for (int j = 0; j < CHAINS; j++) {
        Vector sum = sums[j];
        asm volatile("vfmadd231ps %2,%1,%0" : "+v"(sum) : "v"(a), "v"(b));
        sums[j] = sum;
      }
  }
}
