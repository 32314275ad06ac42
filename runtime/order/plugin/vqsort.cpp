// Highway's vectorised quicksort. It is a module because that library takes milliseconds to load.
#include <hwy/contrib/sort/vqsort.h>

extern "C" __attribute__((visibility("default"))) void qc_sort_unsigned(void* items, size_t count,
                                                                        size_t item_bytes) {
  const hwy::Sorter sorter;
  if (item_bytes == 4) return sorter(static_cast<uint32_t*>(items), count, hwy::SortAscending());
  if (item_bytes == 8) return sorter(static_cast<uint64_t*>(items), count, hwy::SortAscending());
  sorter(static_cast<hwy::uint128_t*>(items), count, hwy::SortAscending());
}
