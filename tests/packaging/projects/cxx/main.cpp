#include <ccuda/ccuda.h>
#include <iostream>
#include <numeric>
#include <vector>

#include "saxpy.kernel.h"

static bool run_saxpy(const std::vector<float> &xs, std::vector<float> &ys) {
  CCU_AUTO(ccu_device) device = {};
  if (ccu_device_open(&device, nullptr)) return false;
  const ccu_stream stream = ccu_device_stream(device);
  const size_t n = xs.size();
  ccu_slice_f32 x, y;
  return !(ccu_alloc_from(stream, &x, xs.data(), n) || ccu_alloc_from(stream, &y, ys.data(), n) ||
           saxpy_launch(stream, ccu_launch_for(n), n, 3.0f, x, y) ||
           ccu_download(stream, ys.data(), y, n));
}

int main() {
  std::vector<float> xs(1024), ys(1024, 1);
  std::iota(xs.begin(), xs.end(), 0.0f);
  if (!run_saxpy(xs, ys)) return std::cerr << ccu_last_error()->message << '\n', 1;
  std::cout << ys[0] << ' ' << ys[1] << ' ' << ys[100] << '\n';
}
