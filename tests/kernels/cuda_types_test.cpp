#include <barecuda/tensor.hpp>

#include "support/rig.hpp"

// `__half` stays incomplete, as in a program with no CUDA header. This has the shape of CUDA's `__half2`.
struct __half2 {  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
  __half2(barecuda::Half low, barecuda::Half high) : x(low), y(high) {}
  __half2(const __half2& other) : x(other.x), y(other.y) {}  // NOLINT(modernize-use-equals-default)
  barecuda::Half x, y;
};

namespace barecuda::test {
namespace {

static_assert(dtype_of<const __half> == DType::f16 && dtype_of<__nv_bfloat16> == DType::bf16);

TEST_CASE("CUDA's half types can stand in a signature, and a stand-in can take ours in their place") {
  using Store = void(__half*, __half, __half2);
  const Rig rig;
  rig.define<Store>("store", [](const testing::Grid&, Half* out, Half one, const __half2& pair) {
    out[0] = pair.x;
    out[1] = pair.y;
    out[2] = one;
  });
  const Gpu gpu = rig.open();
  const Module module = Module::from_bytes(gpu, R"(.version 8.0
    .target sm_75
    .address_size 64
    .visible .entry store(.param .u64 out, .param .align 2 .b8 one[2], .param .align 4 .b8 pair[4]) {
      .reg .b64 address; .reg .b32 both; .reg .b16 single;
      ld.param.u64 address, [out]; ld.param.b16 single, [one]; ld.param.b32 both, [pair];
      st.b32 [address], both; st.b16 [address + 4], single;
      ret;
    })");
  const auto out = DeviceTensor<Half>::zeros(gpu, {3});
  module.kernel<Store>("store").launch(gpu, {}, out, Half(3.0F), __half2(Half(1.0F), Half(2.0F)));
  CHECK(out.download(gpu) == std::vector{Half(1.0F), Half(2.0F), Half(3.0F)});
}

TEST_CASE("tensors and pinned buffers hold pairs of halves, and structs of them") {
  struct Scaled {
    __half2 scales;
    int code;
  };
  static_assert(detail::PlainData<Scaled> && !detail::PlainData<std::vector<int>>);
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto pairs = DeviceTensor<__half2>::uninitialized(gpu, {2});
  pairs.fill(gpu, __half2(Half(1.0F), Half(2.0F)));
  auto pinned = PinnedBuffer<Scaled>::uninitialized(gpu, 1);
  pairs.reinterpret<Scaled>().copy_to(gpu, pinned);
  CHECK(pinned.read()[0].scales.y == Half(2.0F));
}

}  // namespace
}  // namespace barecuda::test
