#define warp_shuffle(members, value, place) __shfl_sync(members, value, place)
#define warp_tally(members, condition, bits) __popc(__ballot_sync(members, condition) & (bits))
#define warp_barrier(members) __syncwarp(members)
