// What differs between GPUs: their identities, their limits and their pools.
#include <barecuda/context_limits.hpp>
#include <barecuda/probe.hpp>

#include <algorithm>
#include <cctype>

#include "base/host_memory.hpp"
#include "support/basic.hpp"

namespace barecuda::test {
namespace {

std::string in_capitals(std::string text) {
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return text;
}

TEST_CASE("each GPU is found by its UUID and by its PCI address, as any tool writes them") {
  const Rig rig({.devices = {{}, {}, {}}});
  const Diagnosis found = probe(rig.options());
  REQUIRE(found);
  for (const DeviceInfo& gpu : found.devices) {
    const std::string &uuid = gpu.uuid, &address = gpu.pci_address;
    REQUIRE_EQ(uuid.size(), 40);
    CHECK_EQ(std::ranges::count(uuid, '-'), 5);
    CHECK_EQ(address.find_first_not_of("0123456789abcdef:."), std::string::npos);
    for (const std::string& id :
         {uuid, uuid.substr(0, 10), uuid.substr(4), in_capitals(uuid) + "\r\n", address,
          "0000" + in_capitals(address), address.substr(0, address.find('.'))}) {
      CAPTURE(id);
      CHECK_EQ(find_gpu(id, rig.options()), gpu.ordinal);
    }
  }
  const std::string& last = found.devices.back().uuid;
  CHECK_EQ(Gpu::open(find_gpu(last, rig.options()), {}, rig.options()).info().uuid, last);
  CHECK_REFUSED(find_gpu("ffff:ff:1f.7", rig.options()), no_device, "there is no GPU 'ffff:ff:1f.7'", last);
  for (const char* id : {"", "0", "12", "GPU-", "H100", "3b:", "0:0:0:0", "GPU-xyz", "-1:00.0"})
    CHECK_REFUSED(find_gpu(id, rig.options()), invalid_argument, "neither a GPU's UUID nor its PCI address");
}

TEST_CASE("a search for a GPU names an ambiguous UUID, and the want of any GPU" * simulator_only()) {
  {
    const Rig rig({.devices = std::vector<testing::SimulatedDevice>(8)});
    CHECK_EQ(find_gpu("4b:00.0", rig.options()), 1);
    const auto all = probe(rig.options()).devices;
    const auto shared = std::ranges::find_if(all, [&](const DeviceInfo& one) {
      return std::ranges::count_if(all,
                                   [&](const DeviceInfo& other) { return other.uuid[4] == one.uuid[4]; }) > 1;
    });
    REQUIRE(shared != all.end());
    CHECK_REFUSED(find_gpu(shared->uuid.substr(0, 5), rig.options()), invalid_argument, "more than one GPU");
  }
  const Rig none({.devices = {}});
  CHECK_REFUSED(find_gpu("GPU-1234", none.options()), no_device, "cuInit");
}

TEST_CASE("context limits are read and set, after the work that is queued") {
  const Rig rig;
  const Gpu gpu = rig.open();
  bool ran = false;
  Stream::create(gpu).call_on_host({}, [&] { ran = true; });
  CHECK_EQ(context_limit(gpu, ContextLimit::stack_bytes), 1024);
  CHECK_EQ(set_context_limit(gpu, ContextLimit::stack_bytes, 2040), 2048);
  CHECK(ran);
  CHECK_EQ(context_limit(rig.open(), ContextLimit::stack_bytes), 2048);
  for (const auto& [limit, bytes] : {std::pair{ContextLimit::heap_bytes, 32U << 20U},
                                     {ContextLimit::printf_bytes, 16U << 20U},
                                     {ContextLimit::l2_fetch_bytes, 32U},
                                     {ContextLimit::persisting_l2_bytes, 1U << 18U}}) {
    CHECK_GE(set_context_limit(gpu, limit, bytes), bytes);
  }
  CHECK_REFUSED(set_context_limit(gpu, ContextLimit::stack_bytes, 1 << 20), invalid_argument, "512 KiB");
  CHECK_REFUSED(set_context_limit(gpu, ContextLimit::l2_fetch_bytes, 256), invalid_argument, "at most 128");
  CHECK_REFUSED(gpu.capture([&] { set_context_limit(gpu, ContextLimit::stack_bytes, 64); }), capture,
                "context limit");
  CHECK_EQ(context_limit(gpu, ContextLimit::stack_bytes), 2048);
}

TEST_CASE("Turing has no persisting L2" * simulator_only()) {
  const Rig rig({.devices = {{.capability = {7, 5}}}});
  CHECK_REFUSED(context_limit(rig.open(), ContextLimit::persisting_l2_bytes), unsupported,
                "persisting_l2_bytes");
}

TEST_CASE("the strict profile finds an exact cubin on every GPU of the standard tiers" * simulator_only()) {
  for (const int sm : {75, 80, 86, 87, 89, 90, 100, 103, 120, 121}) {
    CAPTURE(sm);
    const Rig rig({.devices = {{.capability = {sm / 10, sm % 10}}}});
    const Gpu gpu = rig.open(Profile::strict());
    const auto x = DeviceTensor<int>::zeros(gpu, {2, 2});
    x.select(1, 1).fill(gpu, sm);
    CHECK(x.download(gpu) == std::vector{0, sm, 0, sm});
  }
}

TEST_CASE("plain memory needs no pool, and a later Gpu can still make one" * simulator_only()) {
  const Rig rig;
  rig.simulator().fail("cuMemPoolCreate", 801);
  const Gpu plain = rig.open(Profile::driver_only(), {.plain_memory = true});
  CHECK_EQ(DeviceTensor<int>::zeros(plain, {1}).download(plain)[0], 0);
  CHECK_REFUSED(rig.open(), unsupported, "Options::plain_memory");
  const Gpu pooled = rig.open();
  const auto x = DeviceTensor<int>::zeros(pooled, {1});
  CHECK_GT(pooled.memory().pooled_bytes, 0);
}

TEST_CASE("the pool of a GPU that shares the host's memory keeps little to spare" * simulator_only()) {
  constexpr std::size_t mebibyte = std::size_t{1} << 20U;
  for (const bool integrated : {false, true}) {
    const Rig rig({.devices = {{.memory_bytes = 64 * mebibyte, .integrated = integrated}}});
    const Gpu gpu = rig.open(Profile::driver_only(), {.sleeping_waits = integrated});
    CHECK_EQ(gpu.info().integrated, integrated);
    const auto weights = DeviceTensor<char>::uninitialized(gpu, {8 * mebibyte});
    static_cast<void>(DeviceTensor<char>::uninitialized(gpu, {40 * mebibyte}));
    gpu.synchronize();
    CHECK_EQ(gpu.memory().pooled_bytes, (integrated ? 10 : 48) * mebibyte);
  }
}

TEST_CASE("the host's available memory includes its page cache") {
  using detail::available_in_memory_report;
  CHECK_EQ(available_in_memory_report(
               "MemTotal: 7802 kB\nMemFree:  100 kB\nMemAvailable:    6000 kB\nCached: 5 kB\n"),
           6000 * 1024);
  CHECK_EQ(available_in_memory_report("MemFree: 100 kB\n"), 0);
  CHECK_EQ(available_in_memory_report("MemAvailable:"), 0);
  if (std::filesystem::exists("/proc/meminfo")) CHECK_GT(detail::available_host_bytes(), 0);
}

}  // namespace
}  // namespace barecuda::test
