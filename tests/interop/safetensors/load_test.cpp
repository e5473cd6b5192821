#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <thread>

#include "interop/safetensors/weights_file.hpp"
#include "support/rig.hpp"

namespace barecuda::test {
namespace {

using detail::cat;

std::string downloaded(const Stream& stream, const AnyView& view) {
  std::string bytes(view.size() * view.element_bytes(), 0);
  view.copy_to(stream, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::string host_converted(const Safetensors& file, const std::string& name, DType type) {
  if (type == DType::f32) return bytes_of(file.read<float>(name, Convert::floats));
  if (type == DType::f16) return bytes_of(file.read<Half>(name, Convert::floats));
  return bytes_of(file.read<BFloat16>(name, Convert::floats));
}

TEST_CASE("the device converts to the host's bits, NaN and subnormal numbers included") {
  std::vector<std::uint16_t> halves(65536);
  std::iota(halves.begin(), halves.end(), std::uint16_t{0});
  const auto overflows = [](float value) { return std::isfinite(value) && std::abs(value) >= 65520; };
  std::vector<std::uint16_t> brains = halves;
  std::erase_if(brains,
                [&](std::uint16_t bits) { return overflows(static_cast<float>(BFloat16::from_bits(bits))); });
  std::vector<float> floats{65519.996F};
  for (std::mt19937 engine(1); floats.size() < 40001;) {
    // A third are ties for each of the narrow types.
    const auto bits =
        static_cast<std::uint32_t>(engine()) & std::array{~0U, ~0xfffU, ~0x7fffU}.at(floats.size() % 3);
    if (!overflows(std::bit_cast<float>(bits))) floats.push_back(std::bit_cast<float>(bits));
  }
  const Safetensors file = open_content(SafetensorsWriter()
                                            .add("h", "F16", {halves.size()}, bytes_of(halves))
                                            .add("b", "BF16", {brains.size()}, bytes_of(brains))
                                            .add("f", "F32", {floats.size()}, bytes_of(floats))
                                            .content());
  const Rig rig;
  const Gpu gpu = rig.open();
  for (const DType type : {DType::f32, DType::f16, DType::bf16}) {
    const auto loaded = file.load(gpu, {.floats = type});
    REQUIRE_EQ(loaded.size(), 3);
    for (const auto& [name, view] : loaded)
      CHECK_MESSAGE((downloaded(gpu, view) == host_converted(file, name, type)), name, " as ",
                    to_string(type));
  }
}

TEST_CASE("many tensors of any size reach views of any layout, and nothing beside them changes") {
  const Rig rig;
  const Gpu gpu = rig.open();
  std::mt19937 engine(2);
  SafetensorsWriter writer;
  std::vector<LoadTarget> targets;
  std::vector<std::pair<AnyView, std::string>> expected;
  for (int index = 0; index < 300; ++index) {
    const std::size_t size = engine() % (index % 100 == 99 ? 90000 : 40);
    const std::size_t start = engine() % 3 * 4 + engine() % 2, step = index % 7 == 0 ? 2 : 1;
    std::vector<float> values(size);
    std::ranges::generate(values, [&] { return static_cast<float>(engine() % 2000); });
    const auto into = [&]<class T>(T zero) {
      std::vector<T> whole(start + size * step + 9, zero);
      const AnyView memory = DeviceTensor<T>::upload(gpu, whole);
      for (std::size_t i = 0; i < size; ++i) whole[start + i * step] = T(values[i]);
      targets.push_back({cat(index), memory.slice(0, start, start + size * step, step)});
      expected.emplace_back(memory, bytes_of(whole));
    };
    engine() % 2 == 0 ? into(-1.0F) : into(Half(-1.0F));
    writer.add(cat(index), "F32", {size}, bytes_of(values));
  }
  open_content(writer.content()).load_into(gpu, targets, {.convert = Convert::floats});
  for (const auto& [memory, bytes] : expected) CHECK((downloaded(gpu, memory) == bytes));
}

TEST_CASE("a load on many threads reports progress on the caller's, and can be cancelled") {
  const Rig rig;
  const Gpu gpu = rig.open();
  std::string large;
  large.resize(17'000'001, 'a');
  for (std::size_t at = 0; at < large.size(); at += 4093) large[at] = static_cast<char>(at);
  const Safetensors file = open_content(
      SafetensorsWriter().add("large", "U8", {large.size()}, large).add("n", "I32", {}, "1234").content());
  std::vector<std::size_t> reports;
  const auto note = [&, caller = std::this_thread::get_id()](std::size_t done, std::size_t total) {
    CHECK((std::this_thread::get_id() == caller && total == large.size() + 4));
    reports.push_back(done);
  };
  CHECK_THROWS_AS(
      (void)file.load(gpu, {.progress = [](std::size_t, std::size_t) { throw std::range_error("stop"); }}),
      std::range_error);
  const auto loaded = file.load(gpu, {.floats = DType::f16, .progress = note});
  CHECK((downloaded(gpu, loaded.at("large")) == large));
  CHECK_EQ(downloaded(gpu, loaded.at("n")), "1234");
  CHECK(std::ranges::is_sorted(reports));
  CHECK_EQ(reports.back(), large.size() + 4);
}

TEST_CASE("a load refuses the first overflow as the host does, and what does not fit before it writes") {
  const Rig rig;
  const Gpu gpu = rig.open();
  std::vector<float> values(50000, 1);
  values[20] = INFINITY;
  values[33333] = -65520;
  values[44444] = 3.4e38F;
  const Safetensors file = open_content(SafetensorsWriter()
                                            .add("a", "F32", {1}, bytes_of<float>({2}))
                                            .add("w", "F32", {values.size()}, bytes_of(values))
                                            .content());
  CHECK_REFUSED(file.load(gpu, {.floats = DType::f16}), invalid_argument, "element 33333 of tensor \"w\"",
                "is -65520, which overflows f16");
  CHECK_REFUSED(file.load(gpu, {.floats = DType::bf16}), invalid_argument, "element 44444", "overflows bf16");
  CHECK_REFUSED(file.load(gpu, {.floats = DType::i8}), invalid_argument, "give f32, f16 or bf16");
  CHECK_REFUSED(gpu.capture([&] { (void)file.load(gpu); }), capture, "loading weights");

  const auto w = DeviceTensor<Half>::zeros(gpu, {values.size()});
  const auto a = DeviceTensor<float>::zeros(gpu, {1});
  CHECK_REFUSED(file.upload_into(gpu, "w", w, Convert::floats), invalid_argument, "element 33333");
  const auto load_second = [&](const LoadTarget& second) {
    file.load_into(gpu, std::vector<LoadTarget>{{"a", a}, second});
  };
  CHECK_REFUSED(load_second({"w", w}), invalid_argument, "Convert::floats");
  CHECK_REFUSED(load_second({"w", a}), invalid_argument, "[50000]", "[1]");
  CHECK_REFUSED(load_second({"x", a}), missing_entry, "\"x\"");
  CHECK_REFUSED(load_second({"a", a.any().read_only()}), invalid_argument, "read-only");
  CHECK((downloaded(gpu, w) + downloaded(gpu, a) == std::string(2 * values.size() + 4, 0)));
  CHECK(open_content(weights_content("{}")).load(gpu).empty());
}

TEST_CASE("a sharded checkpoint opens as one, from its index or its folder") {
  const TempDir folder;
  CHECK_REFUSED(Safetensors::open_checkpoint(folder.path()), io, "neither model.safetensors nor");
  const auto shard = [&](const char* file, const char* name, float value) {
    return folder.write(file, SafetensorsWriter().add(name, "F32", {1}, bytes_of<float>({value})).content());
  };
  const auto index = [&](std::string_view second) {
    return folder.write("model.safetensors.index.json",
                        cat(R"({"weight_map": {"b": "1.st", "a": ")", second, "\"}}"));
  };
  CHECK(Safetensors::open_checkpoint(shard("1.st", "b", 1)).contains("b"));
  CHECK_REFUSED(Safetensors::open_checkpoint(index("2.st")), io, "2.st is missing", "2 shards");
  CHECK_REFUSED(Safetensors::open_checkpoint(index("../2.st")), invalid_file, "beside the index");
  CHECK_REFUSED(Safetensors::open_checkpoint(index("1.st")), invalid_file, "1.st lacks this tensor");
  shard("2.st", "b", 2);
  CHECK_REFUSED(Safetensors::open_checkpoint(index("2.st")), invalid_file, "two tensors named \"b\"");
  shard("2.st", "a", 2);
  CHECK(Safetensors::open_checkpoint(index("2.st")).read<float>("a") == std::vector{2.0F});

  const Rig rig;
  const Gpu gpu = rig.open();
  const auto loaded = Safetensors::open_checkpoint(folder.path()).load(gpu);
  CHECK_EQ(downloaded(gpu, loaded.at("b")) + downloaded(gpu, loaded.at("a")), bytes_of<float>({1, 2}));
}

}  // namespace
}  // namespace barecuda::test
