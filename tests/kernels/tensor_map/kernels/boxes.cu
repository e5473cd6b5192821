// Moves one 8 x 32 box of floats between two mapped tensors, through shared memory.
struct alignas(64) Map {
  unsigned long long opaque[16];
};

extern "C" __global__ void move_box(const __grid_constant__ Map from, const __grid_constant__ Map to, int x,
                                    int y) {
  __shared__ alignas(1024) float box[8][32];
  __shared__ unsigned long long barrier;
  asm volatile(
      "{ .reg .pred done;"
      "mbarrier.init.shared::cta.b64 [%1], 1;"
      "fence.proxy.async.shared::cta;"
      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%1], 1024;"
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%2, {%4, %5}], "
      "[%1];"
      "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%1], 0; @!done bra again;"
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%3, {%6, %6}], [%0];"
      "cp.async.bulk.commit_group;"
      "cp.async.bulk.wait_group 0; }" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(box))),
      "r"(static_cast<unsigned>(__cvta_generic_to_shared(&barrier))), "l"(&from), "l"(&to), "r"(x), "r"(y),
      "r"(0)
      : "memory");
}
