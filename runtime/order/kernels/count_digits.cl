// Step 1 of a radix pass: how often each digit occurs in each span of each line, as [line, digit, span].
// This and the other steps have a thread for each digit.
KERNEL void count_digits(GLOBAL const Bits* __restrict from, GLOBAL uint* table, uint lines, uint length,
                         uint after, uint spans, uint span_length, uint shift) {
  SHARED uint counts[DIGITS];
  const uint line = GROUP % lines;
  const uint span = GROUP / lines;
  const bool is_first = shift == 0;
  const uint step = IS_STRIDED && is_first ? after : 1;
  from += is_first ? start_of(line, length, after) : line * length;
  counts[THREAD] = 0;
  sync_group();
  const uint end = min(length, (span + 1) * span_length);
  for (uint tile = span * span_length; tile < end; tile += TILE) {
    const bool is_full = end - tile >= TILE;
    const int left = (int)(end - tile - THREAD);
    GLOBAL const Bits* own = from + (tile + THREAD) * step;
    Key keys[ITEMS] = {0};
    EACH_ITEM(is_full, i * THREADS < left, keys[i] = own[i * THREADS * step])
    if (is_first) {
      UNROLLED for (int i = 0; i < ITEMS; ++i) keys[i] = key_of(keys[i]);
    }
    EACH_ITEM(is_full, i * THREADS < left, atomic_add(&counts[digit_of(keys[i], shift)], 1U))
  }
  sync_group();
  table[(line * DIGITS + THREAD) * spans + span] = counts[THREAD];
}
