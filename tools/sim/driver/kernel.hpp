#pragma once

// Loaded modules and their entries.

#include <barecuda/raw/driver.hpp>

#include <deque>
#include <map>
#include <memory>

#include "kernels/image/image.hpp"

namespace barecuda::sim {

namespace ptx {
class Source;
}

struct Device;
struct Module;

/// What an entry's code asks of a launch. Zeros ask nothing.
struct EntryLimits {
  unsigned max_threads = 1024;
  std::array<unsigned, 3> required_threads{};
  std::array<unsigned, 3> required_cluster{};
  std::size_t static_shared_bytes = 0;
  std::size_t local_bytes = 0;
  unsigned registers = 32;  ///< Only a cubin tells. So few never limit occupancy.
};

struct Entry {
  Module* module = nullptr;
  detail::ImageEntry image{};
  std::optional<EntryLimits> limits{};  ///< From its cubin, or from PTX when `limits_of` is first asked.
  std::optional<std::size_t> max_dynamic_shared{};  ///< Once the program has opted in.
  bool large_clusters = false;
  std::vector<bool> const_pointers{};  ///< For each parameter, once the host has declared a signature.
};

struct Module : std::enable_shared_from_this<Module> {
  Device* device = nullptr;
  std::deque<Entry> entries;
  std::map<std::string, std::pair<raw::Address, std::size_t>> globals;
  bool built_in = false;
  std::shared_ptr<ptx::Source> source;
  std::string why_no_source;
  std::vector<std::uint64_t> source_globals;  ///< The addresses of the source's variables, in its order.
};

const EntryLimits& limits_of(Entry& entry);
std::size_t max_dynamic_shared(Entry& entry);
/// How many blocks of this size fit on one SM.
int blocks_per_sm(Entry& entry, std::size_t threads, std::size_t dynamic_shared_bytes);

/// The resources of one SM.
struct Architecture {
  ComputeCapability capability{};
  int threads = 0;
  int blocks = 0;
  int shared_kib = 0;
  unsigned largest_cluster = 0;  ///< For an entry that allows more than the portable eight blocks.

  /// The system takes this much of each block's shared memory.
  [[nodiscard]] int reserved_shared_bytes() const noexcept { return capability.major < 8 ? 0 : 1024; }
  [[nodiscard]] int shared_bytes_per_block() const noexcept {
    return shared_kib * 1024 - reserved_shared_bytes();
  }
};

/// A capability that no GPU has gets the limits of the nearest one below it.
const Architecture& architecture_of(const Device& device);

}  // namespace barecuda::sim
