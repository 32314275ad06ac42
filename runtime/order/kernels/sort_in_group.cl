// Lines that fit a tile. Each is padded to 2^LINE_BITS slots, and a group runs a bitonic sort on all of its
// lines at once. A step of that compares slots whose numbers differ in one bit. A thread holds the 16 slots
// that differ in a window of 4 bits, so it takes 4 steps in its registers before the items go through shared
// memory to make another window. A run that is to descend has its items inverted, so all steps are alike.
#define SLOTS (1 << LINE_BITS)
#define LINES (TILE / SLOTS)

#if WANTS_ORDER && ITEM_BYTES == 16
typedef struct {
  ulong key;
  uint index;
} Item;
HELPER Item item_of(Key key, uint index) {
  const Item item = {key, index};
  return item;
}
HELPER uint index_of(Item item) { return item.index; }
HELPER bool is_less(Item a, Item b) { return (a.key < b.key) | ((a.key == b.key) & (a.index < b.index)); }
HELPER Item inverted_if(bool inverts, Item item) {
  return item_of(inverts ? ~item.key : item.key, inverts ? ~item.index : item.index);
}
HELPER Item pick(bool first, Item a, Item b) { return item_of(first ? a.key : b.key, first ? a.index : b.index); }
#define lesser(a, b) pick(is_less(a, b), a, b)
#define greater(a, b) pick(is_less(a, b), b, a)
#else
#if ITEM_BYTES == 8
typedef ulong Item;
#else
typedef uint Item;
#endif
HELPER Item item_of(Key key, uint index) { return WANTS_ORDER ? (Item)key << LINE_BITS | index : key; }
HELPER uint index_of(Item item) { return (uint)item & (SLOTS - 1); }
HELPER Item inverted_if(bool inverts, Item item) { return item ^ (inverts ? ~(Item)0 : 0); }
#define lesser min
#define greater max
#endif

// Spreads the slots of a window over the banks. It adds up over numbers that have no bit in common.
HELPER uint padded(uint slot) { return slot + slot / 16; }

// The first of this thread's slots, when the window starts at that bit.
HELPER uint first_slot(int window) { return (THREAD >> window << (window + 4)) | (THREAD & ((1 << window) - 1)); }

HELPER void take(Item* items, LOCAL Item* tile, int window) {
  UNROLLED for (int i = 0; i < 16; ++i) items[i] = tile[padded(first_slot(window)) + padded(i << window)];
}

HELPER void put(Item* items, LOCAL Item* tile, int window) {
  UNROLLED for (int i = 0; i < 16; ++i) tile[padded(first_slot(window)) + padded(i << window)] = items[i];
  sync_group();
}

HELPER void compare_across(Item* items, int distance) {
  UNROLLED for (int i = 0; i < 16; ++i) {
    if ((i & distance) != 0) continue;
    const Item a = items[i];
    const Item b = items[i | distance];
    items[i] = lesser(a, b);
    items[i | distance] = greater(a, b);
  }
}

// Whether a slot is in a run that descends while runs of 2^merge slots are made.
HELPER bool descends(uint slot, int merge) { return merge > 0 && merge < LINE_BITS && (slot >> merge & 1) != 0; }

HELPER void sort_tile(LOCAL Item* tile) {
  Item items[16];
  int window = 0;
  take(items, tile, window);
  UNROLLED for (int merge = 1; merge <= LINE_BITS; ++merge) {
    UNROLLED for (int i = 0; i < 16; ++i) {
      const uint slot = THREAD << 4 | i;
      items[i] = inverted_if(descends(slot, merge) != descends(slot, merge - 1), items[i]);
    }
    UNROLLED for (int bit = LINE_BITS - 1; bit >= 0; --bit) {
      if (bit >= merge) continue;
      const int needed = bit / 4 * 4 < TILE_BITS - 4 ? bit / 4 * 4 : TILE_BITS - 4;
      if (needed != window) {
        put(items, tile, window);
        take(items, tile, window = needed);
      }
      compare_across(items, 1 << (bit - window));
    }
  }
  put(items, tile, window);
}

// Adjacent threads get elements that are adjacent in memory.
HELPER uint line_of(uint turn) { return IS_STRIDED ? turn % LINES : turn / SLOTS; }
HELPER uint place_of(uint turn) { return IS_STRIDED ? turn / LINES : turn % SLOTS; }

KERNEL void sort_in_group(GLOBAL const Bits* __restrict from, GLOBAL Result* __restrict result, uint lines,
                          uint length, uint after, uint rank, Fraction fraction) {
  SHARED Item tile[TILE + TILE / 16];
  const uint first_line = GROUP * LINES;
  const uint step = IS_STRIDED ? after : 1;
  Key elements[16];
  UNROLLED for (int i = 0; i < 16; ++i) {
    const uint line = first_line + line_of(i * THREADS + THREAD);
    const uint k = place_of(i * THREADS + THREAD);
    elements[i] = line < lines && k < length ? from[start_of(line, length, after) + k * step] : 0;
  }
  UNROLLED for (int i = 0; i < 16; ++i) {
    const uint k = place_of(i * THREADS + THREAD);
    tile[padded(line_of(i * THREADS + THREAD) * SLOTS + k)] = item_of(k < length ? key_of(elements[i]) : GREATEST, k);
  }
  sync_group();
  sort_tile(tile);

#if WANTS_QUANTILE
  for (uint line = THREAD; line < LINES && first_line + line < lines; line += THREADS) {
    const uint slot = line * SLOTS + rank;
    const bool has_nan = IS_FLOAT && tile[padded(line * SLOTS + length - 1)] == GREATEST;
    result[first_line + line] =
        has_nan ? NAN : between(tile[padded(slot)], tile[padded(slot + (fraction > 0))], fraction);
  }
#else
  UNROLLED for (int i = 0; i < 16; ++i) {
    const uint line = line_of(i * THREADS + THREAD);
    const uint k = place_of(i * THREADS + THREAD);
    const Item item = tile[padded(line * SLOTS + k)];
    if (first_line + line >= lines || k >= length) continue;
#if WANTS_ORDER
    result[start_of(first_line + line, length, after) + k * step] = index_of(item);
#else
    result[start_of(first_line + line, length, after) + k * step] = bits_of(item);
#endif
  }
#endif
}
