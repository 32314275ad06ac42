// Step 3 of a radix pass: moves the keys of a span to their places, a tile at a time, keeping the order of
// those with equal digits. A tile is first sorted in shared memory, so that adjacent threads store adjacent
// keys. For that each warp counts the digits of its own stretch. Sums of those counts say where in the tile
// its first key of each digit goes, and lanes with the same digit then take their places in turn.
//
// The first pass reads elements and the last writes them. Between passes, lines hold keys and are not strided.
KERNEL void move_by_digit(GLOBAL const Bits* __restrict from, GLOBAL Bits* __restrict to,
                          GLOBAL const uint* __restrict from_indices, GLOBAL uint* __restrict to_indices,
                          GLOBAL const uint* table, GLOBAL const uint* totals, uint lines, uint length,
                          uint after, uint spans, uint span_length, uint chunks, uint shift) {
  SHARED Key sorted[TILE];
  SHARED uint sorted_indices[WANTS_ORDER ? TILE : 1];
  SHARED uint places[WARPS][DIGITS];
  SHARED uint shifts[DIGITS];  // From a place in the tile to that in the line.
  SHARED uint room[THREADS];
  const uint line = GROUP % lines;
  const uint span = GROUP / lines;
  const bool is_first = shift == 0;
  const bool is_last = shift + 8 == KEY_BITS;
  const uint from_step = IS_STRIDED && is_first ? after : 1;
  const uint to_step = IS_STRIDED && is_last ? after : 1;
  const uint from_start = is_first ? start_of(line, length, after) : line * length;
  const uint to_start = is_last ? start_of(line, length, after) : line * length;

  // Thread d keeps where the next key with digit d goes.
  const uint entry = THREAD * spans + span;
  shifts[THREAD] = sum_before_thread(THREAD < chunks ? totals[line * chunks + THREAD] : 0, room);
  sync_group();
  uint next = shifts[entry / CHUNK] + table[line * DIGITS * spans + entry];

  const uint end = min(length, (span + 1) * span_length);
  for (uint tile = span * span_length; tile < end; tile += TILE) {
    const uint first = tile + WARP * 32 * ITEMS + LANE;
    const int left = (int)(end - first);
    const bool is_full = end - tile >= TILE;
    // Keys past the end are the greatest and come last, so they stay past it.
    Key keys[ITEMS];
    uint indices[ITEMS];
    UNROLLED for (int i = 0; i < ITEMS; ++i) {
      keys[i] = GREATEST;
      indices[i] = first + 32 * i;
    }
    GLOBAL const Bits* own = from + (from_start + first * from_step);
    EACH_ITEM(is_full, 32 * i < left, keys[i] = own[32 * i * from_step])
    if (is_first) {
      EACH_ITEM(is_full, 32 * i < left, keys[i] = key_of(keys[i]))
    } else if (WANTS_ORDER) {
      GLOBAL const uint* own_indices = from_indices + (from_start + first);
      EACH_ITEM(is_full, 32 * i < left, indices[i] = own_indices[32 * i])
    }
    LOCAL uint* own_places = places[WARP];
    UNROLLED for (int i = 0; i < DIGITS; i += 32) own_places[i + LANE] = 0;
    sync_warp();
    UNROLLED for (int i = 0; i < ITEMS; ++i) atomic_add(&own_places[digit_of(keys[i], shift)], 1U);
    sync_group();

    uint counts[WARPS];
    uint total = 0;
    UNROLLED for (int warp = 0; warp < WARPS; ++warp) total += counts[warp] = places[warp][THREAD];
    uint place = sum_before_thread(total, room);
    shifts[THREAD] = next - place;
    next += total;
    UNROLLED for (int warp = 0; warp < WARPS; ++warp) {
      places[warp][THREAD] = place;
      place += counts[warp];
    }
    sync_group();

    UNROLLED for (int i = 0; i < ITEMS; ++i) {
      const uint digit = digit_of(keys[i], shift);
      const uint same = lanes_with_same_digit(digit, room);
      const uint slot = own_places[digit] + popcount(same & ((1U << LANE) - 1));
      sync_warp();
      if (same >> LANE == 1) own_places[digit] = slot + 1;
      sync_warp();
      sorted[slot] = keys[i];
      if (WANTS_ORDER) sorted_indices[slot] = indices[i];
    }
    sync_group();

    uint offsets[ITEMS];
    UNROLLED for (int i = 0; i < ITEMS; ++i) {
      const uint slot = i * THREADS + THREAD;
      keys[i] = sorted[slot];
      offsets[i] = to_start + (shifts[digit_of(keys[i], shift)] + slot) * to_step;
    }
    if (is_last) {
      UNROLLED for (int i = 0; i < ITEMS; ++i) keys[i] = bits_of(keys[i]);
    }
    const int stored = (int)(end - tile - THREAD);
    if (!WANTS_ORDER || !is_last) {
      EACH_ITEM(is_full, i * THREADS < stored, to[offsets[i]] = (Bits)keys[i])
    }
    if (WANTS_ORDER) {
      EACH_ITEM(is_full, i * THREADS < stored, to_indices[offsets[i]] = sorted_indices[i * THREADS + THREAD])
    }
  }
}
