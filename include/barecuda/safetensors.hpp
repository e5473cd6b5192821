#pragma once

#include <barecuda/dtype.hpp>
#include <barecuda/export.hpp>
#include <barecuda/shape.hpp>
#include <barecuda/tensor.hpp>

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace barecuda {

namespace detail {
class SafetensorsFile;
}

/// Whether a tensor may be read as another type than the one it is stored in.
enum class Convert {
  never,
  floats,  ///< Between FP32, FP16 and BF16, to nearest even. A finite value that would overflow is refused.
};

struct StoredTensor {
  std::string name{};
  std::string type_name{};      ///< As the file spells it, such as "BF16" or "F8_E4M3".
  DType dtype = DType::opaque;  ///< `opaque` for a type that barecuda lacks; only `bytes` reads those.
  Shape shape{};
};

/// A mapped safetensors file, which must not be cut short while it is open. A shared handle that is never
/// null, usable from any thread. Calls that take a name throw `missing_entry` if there is no such tensor.
class BARECUDA_API Safetensors {
 public:
  /// Checks the whole header; no tensor data is touched. Throws `io` or `invalid_file`.
  static Safetensors open(const std::filesystem::path& file);

  Safetensors(const Safetensors&) = default;
  Safetensors& operator=(const Safetensors&) = default;
  ~Safetensors() = default;

  /// Sorted by name.
  [[nodiscard]] std::span<const StoredTensor> tensors() const noexcept;
  [[nodiscard]] bool contains(std::string_view name) const noexcept;
  [[nodiscard]] const StoredTensor& info(std::string_view name) const;
  [[nodiscard]] const std::map<std::string, std::string>& metadata() const noexcept;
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

  /// A new tensor of the stored shape. The file may be closed on return. Refused inside a capture.
  template <class T>
  [[nodiscard]] DeviceTensor<T> upload(const Stream& stream, std::string_view name,
                                       Convert convert = Convert::never,
                                       CallSite site = CallSite::here()) const {
    auto tensor = DeviceTensor<T>::uninitialized(stream, readable_as(name, dtype_of<T>, convert).shape, site);
    upload_into(stream, name, tensor, convert);
    return tensor;
  }
  /// Fills a view of exactly the stored shape. It may be strided, such as one third of a packed QKV matrix.
  void upload_into(const Stream& stream, std::string_view name, const AnyView& to,
                   Convert convert = Convert::never) const;

 private:
  explicit Safetensors(std::shared_ptr<const detail::SafetensorsFile> file) noexcept
      : file_(std::move(file)) {}
  [[nodiscard]] const StoredTensor& readable_as(std::string_view name, DType type, Convert convert) const;
  void read_into(std::string_view name, DType type, std::span<std::byte> host) const;

  std::shared_ptr<const detail::SafetensorsFile> file_;
};

}  // namespace barecuda
