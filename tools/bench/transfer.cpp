#include <barecuda/tensor.hpp>

#include <algorithm>
#include <random>

#include "base/fail.hpp"
#include "bench/host_suites.hpp"
#include "core/core.hpp"

namespace barecuda::bench {
namespace {

using Words = std::span<std::uint64_t>;

std::string transfer_name(std::string_view direction, std::size_t bytes) {
  std::string name = detail::cat(direction, '-', detail::bytes_text(bytes));
  std::erase(name, ' ');
  return name;
}

/// Every side is timed until the bytes have arrived.
void measure_size(const Gpu& gpu, Words source, Words landing, Words pinned, std::vector<HostRow>& rows) {
  const detail::Context& context = detail::state_of(gpu).context;
  const raw::Driver& api = context.api;
  const NativeStream native = gpu.stream().native();
  const std::size_t bytes = source.size_bytes();
  const auto tensor = DeviceTensor<std::uint64_t>::zeros(gpu, {source.size()});
  const raw::Address address = detail::address_of(tensor.data());

  const auto raw_copy = [&](Words host, bool up) {
    const detail::Binding binding(context);
    return microseconds_of([&] {
      if (up) context.call(api.memcpy_htod_async, address, host.data(), bytes, native);
      if (!up) context.call(api.memcpy_dtoh_async, host.data(), address, bytes, native);
      context.call(api.stream_synchronize, native);
    });
  };
  const auto our_copy = [&](Words host, bool up) {
    return microseconds_of([&] {
      if (!up) return tensor.copy_to(gpu, host);
      tensor.copy_from(gpu, host);
      gpu.synchronize();
    });
  };
  const auto check = [&] {
    if (!std::ranges::equal(source, landing))
      detail::fail(ErrorKind::driver, "a transfer of ", bytes, " bytes changed them");
    std::ranges::fill(landing, 0);
  };
  our_copy(source, true);
  raw_copy(landing, false);
  check();
  our_copy(landing, false);
  check();

  const auto rounds = static_cast<int>(std::clamp<std::size_t>((std::size_t{1} << 28U) / bytes, 3,
                                                               gpu.driver().provider == "nvidia" ? 301 : 3));
  for (const bool up : {true, false}) {
    const Words host = up ? source : landing;
    const auto medians = alternate({[&] { return our_copy(host, up); }, [&] { return raw_copy(host, up); },
                                    [&] { return raw_copy(pinned, up); }},
                                   rounds);
    rows.push_back({transfer_name(up ? "upload" : "download", bytes), medians[0], medians[1], medians[2]});
  }
}

std::vector<HostRow> measure_transfers(const Gpu& gpu) {
  // The simulator only shows that the suite runs.
  const std::size_t largest =
      (std::size_t{1} << (gpu.driver().provider == "nvidia" ? 30U : 22U)) / sizeof(std::uint64_t);
  std::vector<std::uint64_t> source(largest);
  std::vector<std::uint64_t> landing(largest);
  std::ranges::generate(source, std::mt19937_64(1));
  auto pinned = PinnedBuffer<std::uint64_t>::uninitialized(gpu, largest);
  std::ranges::copy(source, pinned.write().begin());

  std::vector<HostRow> rows;
  for (std::size_t words = 4096 / sizeof(std::uint64_t); words <= largest; words *= 4) {
    measure_size(gpu, Words(source).first(words), Words(landing).first(words), pinned.write().first(words),
                 rows);
  }

  return rows;
}

}  // namespace

cli::Command transfer_command() {
  return host_suite_command(
      "transfer", "Copies of ordinary host memory against the driver's own, with pinned as the ceiling",
      measure_transfers);
}

}  // namespace barecuda::bench
