// Handles for your own calls to cuBLAS, cuBLASLt and cuDNN.
#pragma once

#include <barecuda/export.hpp>
#include <barecuda/gpu.hpp>
#include <barecuda/library.hpp>

#include <cstddef>
#include <memory>

namespace barecuda {

namespace detail {
class HandlePool;
}

/// The loan of a cuBLAS, cuBLASLt or cuDNN handle, for an application's own calls inside `Stream::enqueue`.
/// Nobody else uses the handle until this object dies, which gives it back to a pool.
class BARECUDA_API LibraryHandle {
 public:
  /// Makes a handle if none is free, which also works inside a capture. Never destroy it yourself.
  /// A cuBLAS handle comes in the host pointer mode and the default math mode.
  static LibraryHandle borrow(const Gpu& gpu, Library library);

  LibraryHandle(LibraryHandle&&) noexcept = default;
  LibraryHandle& operator=(LibraryHandle&& other) noexcept;
  ~LibraryHandle();

  /// The library's handle. Write `get<cublasHandle_t>()`, or with no NVIDIA header
  /// `get<raw::blas::Handle>()`.
  template <class Handle>
  [[nodiscard]] Handle get() const noexcept {
    return static_cast<Handle>(handle_);
  }
  /// Sends the handle's work to the stream that `enqueue` gave, until that `enqueue` ends: bind in each one.
  /// cuBLASLt takes the stream with each call instead.
  void bind(NativeStream stream) const;

 private:
  friend detail::HandlePool;
  LibraryHandle(std::shared_ptr<detail::HandlePool> pool, void* handle) noexcept
      : pool_(std::move(pool)), handle_(handle) {}

  std::shared_ptr<detail::HandlePool> pool_;
  void* handle_;
};

/// Pooled handles outlive every `Gpu`, and keep the primary context, because destroying a cuBLAS handle
/// breaks every capture in the process. This destroys those that no `Gpu`, plan, graph or loan may still use,
/// and returns how many. Call it only while nothing in the process is capturing.
BARECUDA_API std::size_t release_library_handles();

}  // namespace barecuda
