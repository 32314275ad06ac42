"""How the Numba peers are compiled: for all cores, or for one."""

import numba

par = numba.njit(parallel=True, fastmath=True, cache=True, error_model="numpy")
seq = numba.njit(fastmath=True, cache=True, error_model="numpy")
