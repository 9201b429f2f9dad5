/* Lists the devices, changes a setting, copies from one device to another, and shows what closing
 * one does. */
#include "../example.h"

static void list(ccu_backend backend, const char *name) {
  int count;
  must(ccu_device_count(backend, &count));
  for (int index = 0; index < count; index++) {
    ccu_device_info info;
    must(ccu_device_describe(&(ccu_device_desc){backend, index}, &info));
    printf("%s %d: %s, sm_%d, %d multiprocessors, %zu MiB, %zu KiB of shared memory a block\n",
           name, index, info.name, info.sm, info.multiprocessors, info.memory_bytes >> 20,
           info.max_shared_bytes >> 10);
  }
}

/* The last device of the same kind. Where there is only one, this is a second handle of it. */
static ccu_device open_peer(ccu_device device) {
  ccu_device_desc desc = {info_of(device).backend};
  ccu_device peer;
  int count;
  must(ccu_device_count(desc.backend, &count));
  desc.index = count - 1;
  must(ccu_device_open(&peer, &desc));

  bool is_direct = false;
  if (count > 1) must(ccu_peer_can_access(device, peer, &is_direct));
  if (is_direct) must(ccu_peer_enable(device, peer));
  return peer;
}

int main(void) {
  list(CCU_BACKEND_CUDA, "gpu");
  list(CCU_BACKEND_CPU, "cpu");

  ccu_device device = open_device(), peer = open_peer(device);
  size_t stack_bytes;
  must(ccu_device_set(device, CCU_SETTING_STACK_BYTES, 2048) ||
       ccu_device_get(device, CCU_SETTING_STACK_BYTES, &stack_bytes));
  expect("a thread has the stack that was asked for", stack_bytes >= 2048);

  /* There is no current device: each stream belongs to one. */
  const ccu_stream stream = ccu_device_stream(device), peer_stream = ccu_device_stream(peer);
  float values[1000];
  const ccu_slice_f32 here = upload_noise(stream, values, 1000);
  ccu_slice_f32 there;
  must(ccu_alloc(peer_stream, &there, here.len) ||
       ccu_copy_peer(peer_stream, there, stream, here, here.len));
  expect_slice("the copy reached the peer", peer_stream, there, values, 0);

  must(ccu_device_close(&peer));
  expect("a closed device's stream is refused", ccu_stream_sync(peer_stream) == CCU_ERROR_HANDLE);
  expect_slice("the other device goes on", stream, here, values, 0);
  return finish(&device);
}
