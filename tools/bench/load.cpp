#include <barecuda/safetensors.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <fstream>
#include <random>

#include "base/fail.hpp"
#include "base/os/file.hpp"
#include "bench/host_suites.hpp"

namespace barecuda::bench {
namespace {

/// A file of FP32 tensors whose sizes cycle through the powers of two between two bounds.
class ScratchCheckpoint {
 public:
  ScratchCheckpoint(std::size_t bytes, std::size_t smallest, std::size_t largest) {
    std::string header;
    for (std::size_t at = 0, size = smallest; at < bytes;
         at += size, size = size == largest ? smallest : 2 * size) {
      header += detail::cat(at == 0 ? "{\"" : ",\"", 10'000'000'000 + at, R"(":{"dtype":"F32","shape":[)",
                            std::min(size, bytes - at) / sizeof(float), R"(],"data_offsets":[)", at, ',',
                            std::min(at + size, bytes), "]}");
    }
    header.resize((header.size() + 8) / 8 * 8 - 1, ' ');
    header += '}';
    // The period is odd, so that no two tensors are alike.
    std::vector<float> values(262147);
    std::ranges::generate(
        values, [engine = std::mt19937(1)]() mutable { return std::normal_distribution<float>()(engine); });

    std::ofstream out(file(), std::ios::binary);
    out.write(std::bit_cast<std::array<char, 8>>(std::uint64_t{header.size()}).data(), 8) << header;
    for (std::size_t at = 0, period = values.size() * sizeof(float); at < bytes; at += period)
      out.write(reinterpret_cast<const char*>(values.data()),
                static_cast<std::streamsize>(std::min(period, bytes - at)));
    if (!out.flush())
      detail::fail(ErrorKind::io, "cannot write ", file(), "; set TMPDIR to a folder with room");
  }

  [[nodiscard]] std::filesystem::path file() const { return folder_.path / "model.safetensors"; }

 private:
  struct Folder {
    ~Folder() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
    std::filesystem::path path = detail::os::make_temporary_folder("barecuda-load-");
  } folder_;
};

/// Compares every tensor as stored. The host converts slowly, so of converted ones it compares a sample.
void check_load(const Gpu& gpu, const Safetensors& file, DType type) {
  const auto loaded = file.load(gpu, {.floats = type});
  const std::size_t step = type == DType::f32 ? 1 : (file.tensors().size() / 16) | 1U;
  for (std::size_t index = 0; index < file.tensors().size(); index += step) {
    const std::string& name = file.tensors()[index].name;
    const std::vector<Half> halves =
        type == DType::f32 ? std::vector<Half>() : file.read<Half>(name, Convert::floats);
    const std::span expected = type == DType::f32 ? file.bytes(name) : std::as_bytes(std::span(halves));
    std::vector<std::byte> found(expected.size());
    loaded.at(name).copy_to(gpu, found);
    if (std::memcmp(found.data(), expected.data(), found.size()) != 0)
      detail::fail(ErrorKind::driver, "tensor ", name, " was loaded wrongly as ", type);
  }
}

/// Both sides read one mapping, whose pages are resident. Only ours has to allocate.
void measure_load(const Gpu& gpu, std::string_view name, const ScratchCheckpoint& scratch,
                  std::vector<HostRow>& rows) {
  const Safetensors file = Safetensors::open(scratch.file());
  const std::span last = file.bytes(file.tensors().back().name);
  const std::span all(file.bytes(file.tensors().front().name).data(), last.data() + last.size());
  const AnyView landing = AnyView::uninitialized(gpu, DType::u8, {all.size()});
  const auto load_as = [&](DType type) {
    std::map<std::string, AnyView> loaded;
    return microseconds_of([&] { loaded = file.load(gpu, {.floats = type}); });
  };
  const auto upload = [&] {
    return microseconds_of([&] {
      landing.copy_from(gpu, all);
      gpu.synchronize();
    });
  };
  for (const DType type : {DType::f32, DType::f16}) check_load(gpu, file, type);
  const auto medians =
      alternate({[&] { return load_as(DType::f32); }, [&] { return load_as(DType::f16); }, upload},
                gpu.driver().provider == "nvidia" ? 9 : 1);
  rows.push_back({detail::cat(name, "-stored"), medians[0], medians[2]});
  rows.push_back({detail::cat(name, "-converted"), medians[1], medians[2]});
}

std::vector<HostRow> measure_loads(const Gpu& gpu) {
  // The simulator only shows that the suite runs.
  const std::size_t bytes = std::size_t{1} << (gpu.driver().provider == "nvidia" ? 30U : 19U);
  std::vector<HostRow> rows;
  measure_load(gpu, "mixed", {bytes, 4096, std::size_t{8} << 20U}, rows);
  measure_load(gpu, "small", {bytes, 4096, std::size_t{256} << 10U}, rows);
  return rows;
}

}  // namespace

cli::Command load_command() {
  return host_suite_command("load",
                            "Loading a checkpoint, as stored and converted, against one upload of its bytes",
                            measure_loads);
}

}  // namespace barecuda::bench
