// Step 1 of a pass of the radix select. Of the keys that start as the one of the lower rank is known to, it
// counts the next digits; likewise for the upper rank, once the two start differently. The last of a line's
// TALLIES is nonzero if it has a NaN.
KERNEL void count_candidates(GLOBAL const Bits* __restrict from, GLOBAL const Key* prefixes,
                             GLOBAL uint* tallies, uint lines, uint length, uint after, uint span_length,
                             uint shift) {
  SHARED uint counts[2 * DIGITS];
  const uint line = GROUP % lines;
  const uint span = GROUP / lines;
  const uint step = IS_STRIDED ? after : 1;
  const Key known = GREATEST << shift << 8;
  const Key lower = prefixes[2 * line];
  const Key upper = prefixes[2 * line + 1];
  from += start_of(line, length, after);
  tallies += line * TALLIES;
  counts[THREAD] = counts[DIGITS + THREAD] = 0;
  sync_group();
  Key most = 0;
  const uint end = min(length, (span + 1) * span_length);
  for (uint tile = span * span_length; tile < end; tile += TILE) {
    const int left = (int)(end - tile - THREAD);
    GLOBAL const Bits* own = from + (tile + THREAD) * step;
    Key elements[ITEMS];
    UNROLLED for (int i = 0; i < ITEMS; ++i) elements[i] = i * THREADS < left ? own[i * THREADS * step] : 0;
    UNROLLED for (int i = 0; i < ITEMS; ++i) {
      const Key key = key_of(elements[i]);
      most = max(most, key);
      const bool is_lower = (key & known) == lower;
      if (i * THREADS < left && (is_lower || (key & known) == upper))
        atomic_add(&counts[(is_lower ? 0 : DIGITS) + digit_of(key, shift)], 1U);
    }
  }
  sync_group();
  for (uint i = THREAD; i < 2 * DIGITS; i += THREADS) {
    if (counts[i] != 0) atomic_add(&tallies[i], counts[i]);
  }
  if (IS_FLOAT && most == GREATEST && shift == 0) atomic_add(&tallies[2 * DIGITS], 1U);
}
