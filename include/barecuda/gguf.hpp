// Reading GGUF files: their metadata, and their dense and quantised tensors.
#pragma once

#include <barecuda/ops/quantized.hpp>
#include <barecuda/weights_file.hpp>

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace barecuda {

namespace detail {
class GgufReader;
}

/// A value of a GGUF file's metadata. It points into the file, so it is good while a copy of its `Gguf`
/// lives.
class BARECUDA_API GgufValue {
 public:
  /// The format's own types, with the numbers that it gives them. The integers are `u8`, `i8`, `u16`, `i16`,
  /// `u32`, `i32`, `u64` and `i64`, and the others are `f32`, `f64`, `boolean`, `string` and `array`.
  enum class Type { u8, i8, u16, i16, u32, i32, f32, boolean, string, array, u64, i64, f64 };

  /// How the file stores the value, which limits what `as` can read it as.
  [[nodiscard]] Type type() const noexcept { return type_; }

  /// The value as a `bool`, an integer, a floating number, a `std::string` or `std::string_view`, a
  /// `GgufValue`, or a `std::vector` of any of these. An integer may be read as any number type that holds
  /// it. Any other mismatch throws `invalid_file`, naming the key.
  template <class T>
  [[nodiscard]] T as() const {
    if constexpr (std::same_as<T, GgufValue>) {
      return *this;
    } else if constexpr (std::same_as<T, bool>) {
      return boolean();
    } else if constexpr (std::integral<T>) {
      return static_cast<T>(integer(std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
    } else if constexpr (std::floating_point<T>) {
      return static_cast<T>(number());
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      return T(text());
    } else {
      T list;
      for_each_item([&](const GgufValue& item) { list.push_back(item.as<typename T::value_type>()); });
      return list;
    }
  }

 private:
  friend detail::GgufReader;
  GgufValue(Type type, std::string_view bytes, std::string_view key, std::string_view source) noexcept
      : type_(type), bytes_(bytes), key_(key), source_(source) {}

  [[nodiscard]] bool boolean() const;
  /// In two's complement.
  [[nodiscard]] std::uint64_t integer(std::int64_t least, std::uint64_t most) const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::string_view text() const;
  void for_each_item(detail::FunctionRef<void(const GgufValue&)> visit) const;
  [[noreturn]] void refuse(std::string_view wanted) const;

  Type type_;
  std::string_view bytes_;
  std::string_view key_;
  std::string_view source_;
};

/// A mapped GGUF file of version 2 or 3, or all the parts of a split one. Shapes are outermost first, which
/// is the reverse of the file's order, so a matrix is [n, k] as `ops::linear` takes it.
class BARECUDA_API Gguf : public WeightsFile {
 public:
  /// Checks every size and offset; no tensor data is touched. Any part of a split file opens them all. Throws
  /// `io`, `invalid_file`, or `unsupported` for another version or a file past the limits in docs/weights.md.
  static Gguf open(const std::filesystem::path& file);

  /// Every key and its value. For a split file they are those of the first part.
  [[nodiscard]] const std::map<std::string, GgufValue, std::less<>>& metadata() const noexcept;
  /// A value of the metadata, as `GgufValue::as` reads it. Throws `missing_entry` if there is none.
  template <class T>
  [[nodiscard]] T get(std::string_view key) const {
    return value(key).as<T>();
  }
  /// The same, with no value for a key that the file lacks.
  template <class T>
  [[nodiscard]] std::optional<T> find(std::string_view key) const {
    return metadata().contains(key) ? std::optional(get<T>(key)) : std::nullopt;
  }

  /// Uploads a tensor in one of the formats of `BlockFormat`, as a matrix whose rows are all its axes but the
  /// last. Any other type throws `unsupported`.
  [[nodiscard]] QuantizedWeights upload_quantized(const Stream& stream, std::string_view name) const;
  /// Uploads many quantised tensors at the speed of `load_into`, and returns them in the order of `names`.
  /// Beyond their own memory, it needs 128 MiB or the size of the largest.
  [[nodiscard]] std::vector<QuantizedWeights> load_quantized(const Stream& stream,
                                                             std::span<const std::string> names,
                                                             const LoadProgress& progress = {}) const;

  /// What `load` gives for one name: a view if the tensor is dense, and otherwise its quantised matrix.
  using Tensor = std::variant<AnyView, QuantizedWeights>;
  /// Uploads every tensor, as `Safetensors::load` does. If any has an unsupported type, the whole load is
  /// refused.
  [[nodiscard]] std::map<std::string, Tensor> load(const Stream& stream, const LoadOptions& options = {},
                                                   CallSite site = CallSite::here()) const;

 private:
  using WeightsFile::WeightsFile;
  [[nodiscard]] const GgufValue& value(std::string_view key) const;
};

}  // namespace barecuda
