#pragma once

#include <barecuda/gpu.hpp>
#include <barecuda/kernel.hpp>
#include <barecuda/raw/driver.hpp>

#include <array>
#include <memory>
#include <type_traits>

namespace barecuda::bench {

/// The peer of the `launch` suite: what a program would do with the driver alone, on barecuda's own context,
/// streams and kernels. As in such a program, only the set-up checks for errors; the results show the rest.
class RawSide {
 public:
  template <class Handle>
  using Owner = std::shared_ptr<std::remove_pointer_t<Handle>>;

  /// The `Gpu` must outlive this and everything that it makes.
  explicit RawSide(const Gpu& gpu);

  const raw::Driver& api;

  /// Makes the context current on this thread for as long as the result lives.
  [[nodiscard]] std::shared_ptr<void> bind() const;
  [[nodiscard]] Owner<raw::GraphExec> capture(NativeStream stream, detail::FunctionRef<void()> body) const;
  /// A pool that keeps its memory, as barecuda's does.
  [[nodiscard]] Owner<raw::Pool> make_pool() const;

  static raw::Entry entry_of(const AnyKernel& kernel);

  /// Launches one warp.
  template <class... Args>
  void launch(raw::Entry entry, NativeStream stream, Args... args) const {
    std::array<void*, sizeof...(Args)> addresses{&args...};
    api.launch_kernel(entry, 1, 1, 1, 32, 1, 1, 0, stream, addresses.data(), nullptr);
  }

 private:
  int ordinal_;
  raw::Context context_ = nullptr;
};

}  // namespace barecuda::bench
