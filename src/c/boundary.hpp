// What every function of the C interface does: it turns exceptions into a status, and checks what C cannot.
#pragma once

#include <barecuda/detail/compiler.hpp>

#define BARECUDA_C_API BARECUDA_EXPORT
#include <barecuda/barecuda.h>

#include <barecuda/detail/function_ref.hpp>
#include <barecuda/error.hpp>
#include <barecuda/math.hpp>
#include <barecuda/shape.hpp>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

namespace barecuda::c {

/// Runs the body. A failure leaves its message for `barecuda_last_message`, after the function's name.
barecuda_status guarded(const char* function, detail::FunctionRef<void()> body) noexcept;

[[noreturn]] void refuse(const std::string& message);
[[noreturn]] void refuse_null(const char* name);

/// A caller's body, for a capture to call. If it fails, this throws what `guarded` turns back into its
/// status.
class Body {
 public:
  Body(barecuda_body function, void* context);
  void operator()() const;

 private:
  barecuda_body function_;
  void* context_;
};

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) refuse_null(name);
  return *pointer;
}

/// Null is allowed only for no elements.
template <class T>
std::span<T> array_of(T* first, std::size_t count, const char* name) {
  if (count != 0) required(first, name);
  return {first, count};
}
inline std::span<const std::byte> bytes_of(const void* first, std::size_t count, const char* name) {
  return array_of(static_cast<const std::byte*>(first), count, name);
}

inline const char* text_of(const char* text, const char* name) { return &required(text, name); }
std::filesystem::path path_of(const char* utf8, const char* name);
std::string utf8_of(const std::filesystem::path& path);

Shape shape_of(const std::int64_t* extents, std::size_t rank, const char* name);
void check_index(std::size_t index, std::size_t count);
void check_enumerator(std::int32_t value, int last, const char* name);

/// The constants of barecuda.h have the values of the enumerators, which run from 0 to `last`.
template <class Enum>
Enum enumerator(std::int32_t value, Enum last, const char* name) {
  check_enumerator(value, static_cast<int>(last), name);
  return static_cast<Enum>(value);
}
inline DType dtype_from(std::int32_t value) { return enumerator(value, DType::f8_e5m2, "dtype"); }
inline Math math_from(std::int32_t value) { return enumerator(value, Math::tf32x3, "math"); }
inline Activation activation_from(std::int32_t value) {
  return enumerator(value, Activation::leaky_relu, "activation");
}
std::optional<Engine> engine_from(std::int32_t value);

// No struct has grown yet, so each must be at least its present size. One that grows needs its first size
// passed to these two as well.
void read_struct(const void* given, void* known, std::size_t known_bytes, const char* name);
void write_struct(const void* known, std::size_t known_bytes, void* given, const char* name);

/// A copy of the caller's struct, or zeros for null. Fields of a later release must be zero.
template <class Struct>
Struct options_of(const Struct* given, const char* name = "options") {
  Struct known{};
  if (given != nullptr) read_struct(given, &known, sizeof(Struct), name);
  if constexpr (requires { known.reserved; }) {
    if (known.reserved != 0)
      refuse(std::string(name) + ".reserved is not 0; set the whole struct to zeros first");
  }
  return known;
}

/// Fills the caller's struct, but for its size. Fields of a later release become zero.
template <class Struct>
void describe(Struct* given, const Struct& known) {
  write_struct(&known, sizeof(Struct), given, "info");
}

}  // namespace barecuda::c
