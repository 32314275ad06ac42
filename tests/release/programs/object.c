/* Calls what `qc compile --target object` makes of kernels.q. */
#include "check.h"
#include "kernels.h"

enum { ROWS = 71, COLUMNS = 45, LENGTH = 1024 };

static void blur(void) {
  static float x[ROWS][COLUMNS][3], y[ROWS][COLUMNS][3];
  float *from = (float*)x, *to = (float*)y, sum = 0, top = 0, expected = 0;
  for (int i = 0; i < ROWS * COLUMNS * 3; ++i) from[i] = (float)(i * 7 % 101);
  CHECK(kernels_blur(ROWS, COLUMNS, from, ROWS, COLUMNS, 3, to, ROWS, COLUMNS, 3, 0.5f, &sum, &top) == 0);
  for (int i = 0; i < ROWS; ++i) {
    for (int j = 0; j < COLUMNS; ++j) {
      const int right = j + 1 < COLUMNS ? j + 1 : j - 1;
      for (int c = 0; c < 3; ++c) CHECK(y[i][j][c] == 2 * (x[abs(i - 1)][j][c] + x[i][right][c]) + 0.5f);
      expected += x[i][j][0];
    }
  }
  CHECK(sum == expected && top == 100);
  CHECK(kernels_blur(0, COLUMNS, from, ROWS, COLUMNS, 3, to, ROWS, COLUMNS, 3, 0, &sum, &top) == 0 &&
        sum == 0);
  CHECK(kernels_blur(2, 2, from, 2, 2, 3, from + 11, 2, 2, 3, 0, &sum, &top) == -1);
  CHECK(kernels_blur(2, 2, from, -2, 2, 3, to, 2, 2, 3, 0, &sum, &top) == -1);
}

static void count(void) {
  uint8_t x[LENGTH];
  int32_t bins[4] = {0};
  for (int i = 0; i < LENGTH; ++i) x[i] = i % 4;
  CHECK(kernels_count(LENGTH, x, LENGTH, bins, 4) == 0 && bins[3] == LENGTH / 4);
  CHECK(kernels_count(LENGTH, x, LENGTH, bins, 3) == 10);
}

static void reverse_and_search(void) {
  float x[LENGTH] = {-1};
  double found = 0;
  int32_t n[2];
  CHECK(kernels_reverse(LENGTH - 1, x, LENGTH) == -1);
  CHECK(kernels_reverse(LENGTH, x, LENGTH) == 0);
  CHECK(kernels_search(LENGTH, x, LENGTH, &found, n) == 0);
  CHECK(found == -1.0 / 3 && n[0] == LENGTH && n[1] == LENGTH * (LENGTH - 1) / 2);
}

int main(void) {
  blur();
  count();
  reverse_and_search();
  return 0;
}
