#include "probe.cuh"

int main() {
  constexpr int skipped = 77;
  if (ladder::current_device().architecture != ladder::hopper) {
    std::fputs("this needs a Hopper GPU\n", stderr);
    return skipped;
  }
  ladder::probe::warp_probes();
  ladder::probe::wgmma_probes();
  ladder::probe::copy_probes();
  ladder::probe::matrix_probes();
  ladder::probe::arithmetic_probes();
}
