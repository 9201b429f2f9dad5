/* With one rank NCCL only copies, so this shows what ccuda adds and nothing about a network. */
#include <nccl.h>

#include "support/duel.h"

#include <ccuda/comm.h>
#include <ccuda/rand.h>
#include <stdlib.h>

enum { POOL_FLOATS = 64 << 20 };

static ccu_slice_f32 src, dst;
static ccu_comm comm;
static ncclComm_t native;

static void all_reduce(bool direct) {
  if (direct)
    must_vendor(ncclAllReduce(src.device_ptr, dst.device_ptr, src.len, ncclFloat, ncclSum, native,
                              native_stream));
  else must(ccu_comm_all_reduce(stream, comm, dst, src, CCU_COMM_SUM));
}

static void exchange(bool direct) {
  if (direct)
    must_vendor(ncclGroupStart() ||
                ncclSend(src.device_ptr, src.len, ncclFloat, 0, native, native_stream) ||
                ncclRecv(dst.device_ptr, dst.len, ncclFloat, 0, native, native_stream) ||
                ncclGroupEnd());
  else
    must(ccu_comm_group_begin(comm) || ccu_comm_send(stream, comm, src, 0) ||
         ccu_comm_receive(stream, comm, dst, 0) || ccu_comm_group_end(comm));
}

int main(void) {
  setenv("NCCL_SOCKET_IFNAME", "lo", false);
  open_duels("One rank against NCCL");
  ccu_rand generator;
  must(ccu_comm_create(stream, &comm, NULL));
  must(ccu_alloc(stream, &src, POOL_FLOATS) || ccu_alloc(stream, &dst, POOL_FLOATS));
  must(ccu_rand_create(stream, &generator, NULL) || ccu_rand_uniform(stream, generator, src));
  ncclUniqueId id;
  must_vendor(ncclGetUniqueId(&id));
  must_vendor(ncclCommInitRank(&native, 1, id, 0));
  duel_large("all-reduce, 256 MiB", all_reduce, 10, NULL);
  duel_large("send and receive in a group, 256 MiB", exchange, 5, NULL);
  src = ccu_subslice(src, 0, 256);
  dst = ccu_subslice(dst, 0, 256);
  duel_small("all-reduce, 1 KiB", all_reduce);
  duel_small("send and receive in a group, 1 KiB", exchange);
  must(ccu_stream_sync(stream));
  must_vendor(ncclCommDestroy(native));
  return ccu_device_close(&device) != CCU_OK;
}
