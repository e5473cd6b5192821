// Quantised weights, FP8, and whole checkpoints.

#include "machine.hpp"

TEST_CASE("FP8 numbers and block formats") {
  CHECK_EQ(bc::Float8E4M3(2).bits(), 0x40);
  CHECK(bc::Float8E5M2::from_bits(0x3c) == bc::Float8E5M2(1));
  CHECK_EQ(static_cast<float>(bc::Float8E4M3::from_bits(0x7e)), 448);
  static_assert(bc::dtype_of<bc::Float8E4M3> == bc::DType::f8_e4m3);
  static_assert(bc::dtype_of<bc::Float8E5M2> == bc::DType::f8_e5m2);

  using enum bc::BlockFormat;
  std::vector<std::size_t> bytes;
  for (const bc::BlockFormat format : {q8_0, q4_0, q4_1, q5_0, q5_1, q4_k, q5_k, q6_k})
    bytes.push_back(block_size(format).bytes);
  CHECK(bytes == std::vector<std::size_t>{34, 18, 20, 22, 24, 144, 176, 210});
  CHECK((bc::BlockSize(block_size(q4_k)).weights == 256 && to_string(q4_k) == "q4_k"));
}

TEST_CASE_FIXTURE(Machine, "quantised weights are made, joined and multiplied") {
  const auto codes = bc::DeviceTensor<std::int8_t>::upload(gpu, std::vector<std::int8_t>(512, 4), {16, 32});
  const auto coded = bc::QuantizedWeights::from_codes(gpu, codes, upload({0.5F}, {1, 1}),
                                                      bc::CodesOptions{.block = {16, 32}});
  const auto rounded = ops::quantize(gpu, upload(Floats(32, -8), {1, 32}), bc::BlockFormat::q4_0);
  const auto both = bc::QuantizedWeights::join({coded, rounded});
  CHECK((both.shape() == bc::Shape{17, 32} && both.bytes() > 0 && bc::QuantizedWeights().empty()));
  CHECK(bc::QuantizedWeights::join(std::vector{coded, coded}).shape() == bc::Shape{32, 32});
  static_assert(bc::QuantizedWeights::max_parts >= 8);

  const auto x = bc::DeviceTensor<bc::Half>::upload(gpu, std::vector(32, bc::Half(1.0F)), {1, 32});
  const Tensor out = zeros({1, 17});
  ops::linear(gpu, x, both, out, {.residual = out});
  expect(out.slice(1, 15, 17), {64, -256});
  const Tensor row = zeros({1, 32});
  ops::gather_rows(gpu, both, indices({3}), row);
  expect(row, Floats(32, 2));
}

TEST_CASE_FIXTURE(Machine, "a GGUF file") {
  const auto file = bc::Gguf::open(stored("files/toy.gguf"));
  CHECK_EQ(file.get<std::string>("general.architecture"), "toy");
  CHECK((file.find<int>("toy.layers") == 2 && !file.find<int>("toy.absent")));
  const bc::GgufValue& scales = file.metadata().at("toy.scales");
  CHECK((scales.type() == bc::GgufValue::Type::array && scales.as<Floats>() == Floats{0.5F, 4}));
  CHECK_EQ(error_of([&] { (void)scales.as<int>(); }), "invalid_file");
  const bc::WeightsFile& any = file;
  CHECK((any.info("weights").type_name == "Q8_0" && any.read<float>("gain") == Floats{1.5F, -2}));

  const auto bytes = bc::AnyView::uninitialized(gpu, bc::DType::u8, {34});
  bytes.copy_from(gpu, file.bytes("weights"));
  const std::map<std::string, bc::Gguf::Tensor> all = file.load(gpu);
  expect(bc::TensorView<float>(std::get<bc::AnyView>(all.at("gain"))), {1.5F, -2});
  for (const bc::QuantizedWeights& weights :
       {std::get<bc::QuantizedWeights>(all.at("weights")), file.upload_quantized(gpu, "weights"),
        file.load_quantized(gpu, std::vector<std::string>{"weights"}).at(0),
        bc::QuantizedWeights::from_blocks(gpu, bytes, bc::BlockFormat::q8_0, {1, 32})}) {
    const Tensor dense = zeros({1, 32});
    ops::dequantize(gpu, weights, dense);
    expect(dense.slice(1, 30, 32), {15, 15.5F});
  }
}

TEST_CASE_FIXTURE(Machine, "a sharded checkpoint") {
  const auto file = bc::Safetensors::open_checkpoint(stored("files/sharded"));
  bool finished = false;
  const bc::LoadProgress progress = [&](std::size_t done, std::size_t total) { finished = done == total; };
  const auto all = file.load(gpu, bc::LoadOptions{.floats = bc::DType::f16, .progress = progress});
  CHECK(finished);
  CHECK(bc::TensorView<bc::Half>(all.at("gain")).download(gpu)[1] == bc::Half(-2.0F));
  CHECK(bc::TensorView<bc::Float8E4M3>(all.at("codes")).download(gpu)[1] == bc::Float8E4M3(2));

  const Tensor packed = zeros({2, 2});
  const std::vector targets{bc::LoadTarget{.name = "gain", .view = packed.select(1, 1)}};
  file.load_into(gpu, targets, bc::LoadIntoOptions{.convert = bc::Convert::never, .progress = progress});
  expect(packed, {0, 1.5F, 0, -2});
}
