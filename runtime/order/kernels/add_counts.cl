// Step 2 of a radix pass: a line's table is cut into chunks of a tile. Each count becomes the sum of those
// before it in its chunk, and `totals` gets that of the whole chunk.
KERNEL void add_counts(GLOBAL uint* table, GLOBAL uint* totals, uint spans, uint chunks) {
  SHARED uint room[THREADS];
  const uint entries = DIGITS * spans;
  const uint first = GROUP % chunks * TILE + THREAD * ITEMS;
  table += GROUP / chunks * entries;
  uint counts[ITEMS];
  uint own = 0;
  UNROLLED for (uint i = 0; i < ITEMS; ++i) {
    counts[i] = first + i < entries ? table[first + i] : 0;
    own += counts[i];
  }
  uint sum = sum_before_thread(own, room);
  UNROLLED for (uint i = 0; i < ITEMS; ++i) {
    if (first + i < entries) table[first + i] = sum;
    sum += counts[i];
  }
  if (THREAD == THREADS - 1) totals[GROUP] = sum;
}
