#include <algorithm>

#include "interop/gguf/gguf_writer.hpp"
#include "support/rig.hpp"

namespace barecuda::test {
namespace {

/// Block `b` has the scale `b + 1`, and its codes count up from `first`.
std::string q8_blocks(int blocks, int first) {
  std::string bytes;
  for (int block = 0; block < blocks; ++block) {
    bytes += GgufWriter::encoded(Half(static_cast<float>(block + 1)));
    for (int code = first; code < first + 32; ++code) bytes += static_cast<char>(code);
  }
  return bytes;
}

void check_q8(const Gpu& gpu, const QuantizedWeights& weights, const Shape& shape, int first) {
  REQUIRE(weights.shape() == shape);
  const auto dense = DeviceTensor<float>::uninitialized(gpu, shape);
  ops::dequantize(gpu, weights, dense);
  std::vector<float> expected(shape.size());
  for (int index = 0; float& value : expected) {
    const int product = (index / 32 + 1) * (first + index % 32);
    value = static_cast<float>(product);
    ++index;
  }
  CHECK(dense.download(gpu) == expected);
}

TEST_CASE("a GGUF file loads whole, and a type that is not supported fails only its own tensor") {
  const Rig rig;
  const Gpu gpu = rig.open();
  GgufWriter writer;
  writer.add("a", {3, 64}, 8, q8_blocks(6, -20)).add("experts", {2, 2, 32}, 8, q8_blocks(4, 5));
  writer.add("norm", {2}, 0, bytes_of<float>({1.5F, -2}));
  std::vector<std::pair<std::size_t, std::size_t>> reports;
  const auto note = [&](std::size_t done, std::size_t total) { reports.emplace_back(done, total); };
  const auto loaded = open_gguf(writer.content()).load(gpu, {.floats = DType::f16, .progress = note});
  check_q8(gpu, std::get<QuantizedWeights>(loaded.at("a")), {3, 64}, -20);
  check_q8(gpu, std::get<QuantizedWeights>(loaded.at("experts")), {4, 32}, 5);
  CHECK(TensorView<Half>(std::get<AnyView>(loaded.at("norm"))).download(gpu) ==
        std::vector{Half(1.5F), Half(-2.0F)});
  CHECK(std::ranges::is_sorted(reports));
  CHECK(reports.back() == std::pair<std::size_t, std::size_t>(348, 348));

  const Gguf file = open_gguf(writer.add("odd", {1, 256}, 10, std::string(84, 0)).content());
  check_q8(gpu, file.upload_quantized(gpu, "a"), {3, 64}, -20);
  CHECK_REFUSED(file.upload_quantized(gpu, "odd"), unsupported, "\"odd\"", "Q2_K", "q4_k");
  CHECK_REFUSED(file.load(gpu), unsupported, "\"odd\"");
  CHECK_REFUSED(file.upload_quantized(gpu, "norm"), unsupported, "F32", "not quantised");
}

}  // namespace
}  // namespace barecuda::test
