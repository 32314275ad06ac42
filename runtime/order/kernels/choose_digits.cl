// Step 2 of a pass of the radix select, with a group for each line: finds the digit under which each of the
// two ranks falls, and its rank among those keys. With a shift of KEY_BITS it sets the search up, and with 0
// it gives the quantile.
KERNEL void choose_digits(GLOBAL Key* prefixes, GLOBAL uint* ranks, GLOBAL uint* tallies, GLOBAL Result* result,
                          uint rank, double fraction, uint shift) {
  SHARED uint room[THREADS];
  SHARED Key chosen[2];
  SHARED uint wanted[2];
  prefixes += 2 * GROUP;
  ranks += 2 * GROUP;
  tallies += GROUP * TALLIES;
  const bool is_start = shift == KEY_BITS;
  if (THREAD < 2) {
    chosen[THREAD] = is_start ? 0 : prefixes[THREAD];
    wanted[THREAD] = is_start ? rank + (THREAD == 1 && fraction > 0) : ranks[THREAD];
  }
  sync_group();
  const uint lower_count = is_start ? 0 : tallies[THREAD];
  const uint upper_count = chosen[0] == chosen[1] ? lower_count : tallies[DIGITS + THREAD];
  tallies[THREAD] = tallies[DIGITS + THREAD] = 0;
  UNROLLED for (int which = 0; which < 2; ++which) {
    const uint count = which == 0 ? lower_count : upper_count;
    const uint sought = wanted[which];
    const uint rest = sought - sum_before_thread(count, room);
    if (rest < count) {
      chosen[which] |= (Key)THREAD << shift;
      wanted[which] = rest;
    }
  }
  sync_group();
  if (THREAD < 2) {
    prefixes[THREAD] = chosen[THREAD];
    ranks[THREAD] = wanted[THREAD];
  }
  if (THREAD == 0 && is_start) tallies[2 * DIGITS] = 0;
  if (THREAD == 0 && shift == 0)
    result[GROUP] = tallies[2 * DIGITS] != 0 ? NAN : between(chosen[0], chosen[1], fraction);
}
