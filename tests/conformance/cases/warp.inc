/* What threads do together. THIRDS is every third lane, and SIDE the lanes on the caller's side of a
 * branch on that. */

#define SHUFFLE(domain, name, value, lane) CASE(domain, EXACT, t < 64 ? name(ALL, value, lane) : name(ALL, value, lane, 16))
#define SHUFFLES(domain, value) \
  SHUFFLE(domain, __shfl_sync, value, t * 7 + 3) SHUFFLE(domain, __shfl_up_sync, value, 3) \
  SHUFFLE(domain, __shfl_down_sync, value, 5) SHUFFLE(domain, __shfl_xor_sync, value, 9)
SHUFFLES(I, i) SHUFFLES(I, u) SHUFFLES(I, l) SHUFFLES(I, ul) SHUFFLES(I, (long)l) SHUFFLES(I, (unsigned long)l)
SHUFFLES(I, (short)i) SHUFFLES(F, x) SHUFFLES(D, p) SHUFFLES(H, h) SHUFFLES(H, h2) SHUFFLES(B, b) SHUFFLES(B, b2)

#define WIDTH(width) \
  CASE(I, EXACT, __shfl_sync(ALL, t, j, width)) CASE(I, EXACT, __shfl_up_sync(ALL, t, v % 40, width)) \
  CASE(I, EXACT, __shfl_down_sync(ALL, t, v % 40, width)) CASE(I, EXACT, __shfl_xor_sync(ALL, t, (int)(v % 40), width))
WIDTH(1) WIDTH(2) WIDTH(8) WIDTH(32)

CASE(I, EXACT, IN_THIRDS ? __shfl_sync(THIRDS, i, 6) : __shfl_sync(~THIRDS, j, 4))
CASE(I, EXACT, IN_THIRDS ? __shfl_down_sync(THIRDS, l, 3) : 0)
CASE(I, EXACT, t % 32 < 16 ? __shfl_xor_sync(0xffff, i, 15) : __shfl_up_sync(0xffff0000, j, 1, 16))

CASE(I, EXACT, __ballot_sync(ALL, i & 4))
CASE(I, EXACT, __any_sync(ALL, t == 70) + 2 * __all_sync(ALL, t != 40) + 4 * __uni_sync(ALL, t > 100))
CASE(I, EXACT, IN_THIRDS ? __ballot_sync(THIRDS, i < 0) : ~__ballot_sync(~THIRDS, j < 0))
CASE(I, EXACT, __all_sync(SIDE, t != 3) + 2 * __any_sync(SIDE, t == 33))
CASE(I, EXACT, (__syncwarp(), __activemask()))
CASE(I, EXACT, (__syncwarp(), IN_THIRDS ? __activemask() : 0))
CASE(I, EXACT, (__syncwarp(), *slot = ul, __syncwarp(ALL), slot[t % 2 ? -1 : 1]))

CASE(I, EXACT, __syncthreads_count(i & 8))
CASE(I, EXACT, __syncthreads_and(t != 77) + 2 * __syncthreads_and(t + 1) + 4 * __syncthreads_or(t == 77) + 8 * __syncthreads_or(0))
CASE(I, EXACT, (*cell = ul, __threadfence_block(), __threadfence(), __threadfence_system(), __syncthreads(), cell[t < 64 ? 128 : -128]))
CASE(I, EXACT, (__syncthreads(), clock64() != 0 && sizeof(clock()) == 8 && clock() != 0))
CASE(I, EXACT, (cudaGridDependencySynchronize(), cudaTriggerProgrammaticLaunchCompletion(), ul))

#define INTEGER_ATOMICS(ATOMIC) \
  ATOMIC(I, atomicAdd, int, i, j) ATOMIC(I, atomicAdd, unsigned, u, v) ATOMIC(I, atomicAdd, unsigned long long, ul, um) \
  ATOMIC(I, atomicSub, int, i, j) ATOMIC(I, atomicSub, unsigned, u, v) \
  ATOMIC(I, atomicExch, int, i, j) ATOMIC(I, atomicExch, unsigned, u, v) ATOMIC(I, atomicExch, unsigned long long, ul, um) \
  ATOMIC(I, atomicMin, int, i, j) ATOMIC(I, atomicMin, unsigned, u, v) ATOMIC(I, atomicMin, long long, l, m) ATOMIC(I, atomicMin, unsigned long long, ul, um) \
  ATOMIC(I, atomicMax, int, i, j) ATOMIC(I, atomicMax, unsigned, u, v) ATOMIC(I, atomicMax, long long, l, m) ATOMIC(I, atomicMax, unsigned long long, ul, um) \
  ATOMIC(I, atomicAnd, int, i, j) ATOMIC(I, atomicAnd, unsigned, u, v) ATOMIC(I, atomicAnd, unsigned long long, ul, um) \
  ATOMIC(I, atomicOr, int, i, j) ATOMIC(I, atomicOr, unsigned, u, v) ATOMIC(I, atomicOr, unsigned long long, ul, um) \
  ATOMIC(I, atomicXor, int, i, j) ATOMIC(I, atomicXor, unsigned, u, v) ATOMIC(I, atomicXor, unsigned long long, ul, um) \
  ATOMIC(I, atomicInc, unsigned, u % 5, v % 5) ATOMIC(I, atomicDec, unsigned, u % 5, v % 5) \
  ATOMIC(I, atomicCAS, int, i, t % 2 ? i : j, 5) ATOMIC(I, atomicCAS, unsigned, u, t % 2 ? u : v, w) ATOMIC(I, atomicCAS, unsigned long long, ul, t % 2 ? ul : um, 9ull) \
  ATOMIC(F2, atomicAdd, float, x, y) ATOMIC(F2, atomicExch, float, x, y)
#define ATOMIC_IN_BOTH(domain, name, T, ...) CASE(domain, EXACT, ATOMIC_AT(cell, name, T, __VA_ARGS__)) CASE(domain, EXACT, ATOMIC_AT(slot, name, T, __VA_ARGS__))
INTEGER_ATOMICS(ATOMIC_IN_BOTH)
CASE(I, EXACT, ATOMIC_AT((i % 2 ? cell : slot), atomicAdd, int, i, j))

#undef SHUFFLE
#undef SHUFFLES
#undef WIDTH
