// Kernels with checked signatures, and their occupancy.
#pragma once

#include <barecuda/detail/argument.hpp>
#include <barecuda/launch.hpp>
#include <barecuda/stream.hpp>

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace barecuda {

/// What a loaded kernel needs from the GPU.
struct KernelInfo {
  std::string_view name{};              ///< The entry's name. It is good while the kernel lives.
  int registers = 0;                    ///< The registers of each thread.
  int max_threads = 0;                  ///< The largest block that it can be launched with.
  std::size_t static_shared_bytes = 0;  ///< Its `__shared__` variables, without `Launch::shared_bytes`.
  std::size_t local_bytes = 0;          ///< The spills and the stack of each thread.
  bool dependent_launch = false;  ///< The entry declares that it may start before the previous one has ended.
};

/// What every `Kernel` can tell, whatever its signature. A shared handle that keeps its module loaded.
class BARECUDA_API AnyKernel {
 public:
  AnyKernel(const AnyKernel&) = default;
  AnyKernel& operator=(const AnyKernel&) = default;
  ~AnyKernel() = default;

  /// Its name, and its use of registers and memory.
  [[nodiscard]] const KernelInfo& info() const noexcept;
  /// How many blocks of this size fit on one SM at once.
  [[nodiscard]] int occupancy(Dim3 block, Extent shared_bytes = 0) const;
  /// How many fit on the whole GPU at once, which is the largest cooperative grid.
  [[nodiscard]] int resident_blocks(Dim3 block, Extent shared_bytes = 0) const;
  /// How many clusters of this launch fit on the GPU at once. Its grid is ignored.
  [[nodiscard]] int resident_clusters(const Launch& launch) const;

 protected:
  AnyKernel(std::shared_ptr<const detail::KernelState> state, bool whole_slices) noexcept
      : state_(std::move(state)), whole_slices_(whole_slices) {}
  [[nodiscard]] const detail::KernelState* state() const noexcept { return state_.get(); }
  /// Whether the entry takes each `Slice` as one parameter of 16 bytes, and not as two.
  [[nodiscard]] bool whole_slices() const noexcept { return whole_slices_; }
  /// The last of `uses` is left free for the module.
  void submit(const Stream& stream, const Launch& launch, void** arguments, std::span<Use> uses) const;

 private:
  friend class Module;
  std::shared_ptr<const detail::KernelState> state_;
  bool whole_slices_;
};

/// A kernel with the signature `void(Params...)`, which is the only form that is defined.
template <class Signature>
class Kernel;

/// An entry whose parameters have been checked against `Params`. Get one from `Module::kernel`.
template <class... Params>
class Kernel<void(Params...)> : public AnyKernel {
 public:
  /// Enqueues the kernel. A pointer parameter takes a contiguous tensor, which `const T*` reads and `T*`
  /// writes, or `nullptr`, `strided(view)` or `raw_pointer(p)`. A scalar that does not fit, or a geometry
  /// that the entry cannot take, throws `invalid_argument`, and nothing is enqueued.
  template <class... Args>
  void launch(const Stream& stream, const Launch& config, const Args&... args) const {
    static_assert(sizeof...(Args) == sizeof...(Params), "give one argument for each parameter of the kernel");
    convert(std::index_sequence_for<Params...>{}, stream, config, args...);
  }

 private:
  friend class Module;
  static constexpr auto parameters = detail::parameters_of<Params...>();
  explicit Kernel(const AnyKernel& base) noexcept : AnyKernel(base) {}

  template <std::size_t... Index, class... Args>
  void convert(std::index_sequence<Index...> /*unused*/, const Stream& stream, const Launch& config,
               const Args&... args) const {
    address(stream, config, detail::Argument<Params>(detail::ArgumentSite{state(), Index}, args)...);
  }

  void address(const Stream& stream, const Launch& config, detail::Argument<Params>&&... converted) const {
    std::array<void*, parameters.size() + 1> addresses{};
    [[maybe_unused]] void** next = addresses.data();
    (converted.addresses(next), ...);
    if (parameters.size() != sizeof...(Params) && whole_slices()) {
      for (std::size_t from = 0, to = 0; from != parameters.size(); ++from) {
        if (!parameters[from].counts_slice) addresses[to++] = addresses[from];
      }
    }
    std::array<Use, sizeof...(Params) + 1> uses{converted.use..., Use{}};
    submit(stream, config, addresses.data(), uses);
  }
};

}  // namespace barecuda
