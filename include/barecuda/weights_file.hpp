// What safetensors and GGUF files share: listing tensors, and loading them into device memory.
#pragma once

#include <barecuda/dtype.hpp>
#include <barecuda/export.hpp>
#include <barecuda/shape.hpp>
#include <barecuda/tensor.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace barecuda {

namespace detail {
struct MappedWeights;
}

/// Whether a tensor may be read as another type than the one it is stored in.
enum class Convert {
  never,   ///< A tensor of another type is refused.
  floats,  ///< Between FP32, FP16 and BF16, to nearest even. A finite value that would overflow is refused.
};

/// What a file's header says about one tensor.
struct StoredTensor {
  std::string name{};           ///< The name to pass to `WeightsFile::upload` and the like.
  std::string type_name{};      ///< As the file spells it, such as "BF16" or "Q4_K".
  DType dtype = DType::opaque;  ///< `opaque` for a type that is quantised, or that barecuda lacks.
  Shape shape{};                ///< The extents in elements, outermost first.
};

/// Is told how many of the stored bytes have been loaded. It is called on the loading thread, the last time
/// with all of them. An exception from it stops the load, and passes through.
using LoadProgress = std::function<void(std::size_t done, std::size_t total)>;

/// The conversion and the progress reports for loading a whole file.
struct LoadOptions {
  /// What FP32, FP16 and BF16 tensors become, by the rules of `Convert::floats`. By default they stay.
  std::optional<DType> floats{};
  LoadProgress progress{};  ///< Optional reports, as for a progress bar.
};

/// The conversion and the progress reports for `WeightsFile::load_into`.
struct LoadIntoOptions {
  Convert convert = Convert::never;  ///< Whether a view may have another type than its stored tensor.
  LoadProgress progress{};           ///< Optional reports, as for a progress bar.
};

/// Where one tensor goes. The view has the stored shape, and may be strided.
struct LoadTarget {
  std::string name{};  ///< The tensor's name in the file.
  AnyView view{};      ///< The device memory to fill.
};

/// What `Safetensors` and `Gguf` share: named tensors in mapped files, which must not be cut short while they
/// are open. A shared handle that is never null, usable from any thread. Calls that take a name throw
/// `missing_entry` if there is no such tensor, and calls that take a stream are refused inside a capture.
class BARECUDA_API WeightsFile {
 public:
  WeightsFile(const WeightsFile&) = default;
  WeightsFile& operator=(const WeightsFile&) = default;
  ~WeightsFile() = default;

  /// Every tensor's description, sorted by name.
  [[nodiscard]] std::span<const StoredTensor> tensors() const noexcept;
  /// Whether there is a tensor of that name. Unlike the other calls, it does not throw if there is none.
  [[nodiscard]] bool contains(std::string_view name) const noexcept;
  /// One tensor's type and shape, without touching its data.
  [[nodiscard]] const StoredTensor& info(std::string_view name) const;
  /// The stored bytes, good while a copy of this handle lives. They may have any alignment.
  [[nodiscard]] std::span<const std::byte> bytes(std::string_view name) const;

  /// The elements on the host, in row-major order. Needs no GPU.
  template <class T>
  [[nodiscard]] std::vector<T> read(std::string_view name, Convert convert = Convert::never) const {
    static_assert(!std::is_same_v<T, bool>, "std::vector<bool> packs its bits; use bytes()");
    std::vector<T> host(readable_as(name, dtype_of<T>, convert).shape.size());
    read_into(name, dtype_of<T>, std::as_writable_bytes(std::span(host)));
    return host;
  }

  /// A new tensor of the stored shape. The file may be closed on return.
  template <class T>
  [[nodiscard]] DeviceTensor<T> upload(const Stream& stream, std::string_view name,
                                       Convert convert = Convert::never,
                                       CallSite site = CallSite::here()) const {
    auto tensor = DeviceTensor<T>::uninitialized(stream, readable_as(name, dtype_of<T>, convert).shape, site);
    upload_into(stream, name, tensor, convert);
    return tensor;
  }
  /// Fills a view of exactly the stored shape. It may be strided, such as one third of a packed QKV matrix.
  /// A refusal leaves it as it was.
  void upload_into(const Stream& stream, std::string_view name, const AnyView& to,
                   Convert convert = Convert::never) const;

  /// Uploads many tensors at once, into views that must not overlap. Small ones travel together, so this is
  /// about as fast as one upload of all their bytes. It waits for the stream. Names, shapes and types are
  /// checked before anything is written, but after an overflow the content of all the views is unspecified.
  void load_into(const Stream& stream, std::span<const LoadTarget> targets,
                 const LoadIntoOptions& options = {}) const;

 protected:
  explicit WeightsFile(std::shared_ptr<const detail::MappedWeights> file) noexcept : file_(std::move(file)) {}
  [[nodiscard]] const detail::MappedWeights& mapped() const noexcept { return *file_; }

 private:
  [[nodiscard]] const StoredTensor& readable_as(std::string_view name, DType type, Convert convert) const;
  void read_into(std::string_view name, DType type, std::span<std::byte> host) const;

  std::shared_ptr<const detail::MappedWeights> file_;
};

}  // namespace barecuda
