// What every operation does with its operands: checks, overlap rules, staging, working memory and `uses`.
// docs/adding-an-operation.md shows how they fit together.
#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/hot_section.hpp>
#include <barecuda/ops/integers.hpp>

#include <array>
#include <cfloat>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>

#include "base/fail.hpp"
#include "base/labels.hpp"
#include "ops/frame/entry.hpp"
#include "ops/frame/workspace.hpp"

namespace barecuda::frame {

/// The most rows, and the most columns, that a kernel counts.
inline constexpr std::int64_t max_count = INT32_MAX;

/// A set of element types.
class Types {
 public:
  constexpr Types(std::initializer_list<DType> types) noexcept {
    for (const DType type : types) bits_ |= bit(type);
  }
  /// Every type but `opaque`.
  static constexpr Types all() noexcept { return Types(~bit(DType::opaque)); }
  [[nodiscard]] constexpr bool contains(DType type) const noexcept { return (bits_ & bit(type)) != 0; }

 private:
  constexpr explicit Types(std::uint64_t bits) noexcept : bits_(bits) {}
  static constexpr std::uint64_t bit(DType type) noexcept {
    return std::uint64_t{1} << static_cast<unsigned>(type);
  }
  std::uint64_t bits_ = 0;
};

inline constexpr Types floats{DType::f32, DType::f16, DType::bf16};
inline constexpr Types int32s{DType::i32};
inline constexpr Types floats_and_int32s{DType::f32, DType::f16, DType::bf16, DType::i32};

/// A view under the name that the operation's header gives it.
class Operand {
 public:
  [[nodiscard]] const char* name() const noexcept { return name_; }
  /// False for an optional operand that was left out. Every check passes such an operand.
  [[nodiscard]] bool given() const noexcept { return given_; }
  /// The caller's view, or its copy once `Call::stage` has made one.
  [[nodiscard]] const AnyView& view() const noexcept { return *view_; }
  [[nodiscard]] const Shape& shape() const noexcept { return view_->shape(); }
  [[nodiscard]] std::size_t rank() const noexcept { return shape().rank(); }
  [[nodiscard]] DType type() const noexcept { return view_->dtype(); }
  [[nodiscard]] std::int64_t extent(std::size_t axis) const { return shape()[axis]; }
  [[nodiscard]] std::int64_t last_extent() const { return extent(rank() - 1); }

 private:
  friend class Call;
  const char* name_ = "";
  const AnyView* view_ = nullptr;
  const AnyView* original_ = nullptr;
  std::uint32_t aliases_ = 0;  ///< A bit for each earlier operand that this one may be.
  bool given_ = false;
  bool read_ = false;
  bool written_ = false;
};

/// One call of an operation. Declare the operands, inputs first; check their shapes; `begin`; `launch`.
/// It holds only pointers to the views, and allocates nothing on the host.
class Call {
 public:
  using Aliases = std::initializer_list<std::reference_wrapper<const Operand>>;

  Call(const Stream& stream, const char* name) noexcept : stream_(stream), name_(name) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  [[nodiscard]] const Stream& stream() const noexcept { return stream_; }
  [[nodiscard]] const DeviceInfo& device() const noexcept;
  /// The operands, for a trace.
  [[nodiscard]] std::string shape_text() const;

  const Operand& input(const char* name, const AnyView& view, Types types);
  const Operand& optional_input(const char* name, const AnyView& view, Types types);
  const Operand& input(const char* name, const ops::Integers& integers);
  /// An output may be exactly one of its `aliases`: the same address, element size, shape and strides.
  const Operand& output(const char* name, const AnyView& view, Types types, Aliases aliases = {});
  const Operand& optional_output(const char* name, const AnyView& view, Types types, Aliases aliases = {});
  /// An operand that is read, and then written.
  const Operand& state(const char* name, const AnyView& view, Types types);
  const Operand& optional_state(const char* name, const AnyView& view, Types types);

  void require_rank(const Operand& operand, std::size_t least, std::size_t most = max_rank) const;
  /// `source` is the operand from which the expected shape follows, which a refusal shows too.
  void require_shape(const Operand& operand, const Shape& expected, const Operand& source) const;
  void require_same_shape(const Operand& operand, const Operand& source) const {
    require_shape(operand, source.shape(), source);
  }
  /// For lengths, positions and the like: each axis is 1, or the same axis of `shape` counted from the first.
  void require_leading_axes(const Operand& operand, const Shape& shape, const Operand& source) const;
  void require_one_element(const Operand& operand) const;
  void require_same_type(const Operand& operand, const Operand& source) const;
  /// Throws `unsupported` if `count` of `what`, such as "rows", is over the limit.
  void require_at_most(std::int64_t count, const char* what, std::int64_t limit = max_count) const;

  /// For an option that must be a finite number from `least` to `most`.
  void require_between(const char* name, float value, float least, float most = FLT_MAX) const;
  /// For an option of an enum type, whose enumerators run from 0 to `last`.
  template <class Enum>
  void require_enumerator(const char* name, Enum value, Enum last) const {
    if (static_cast<unsigned>(value) > static_cast<unsigned>(last))
      refuse(name, " is ", static_cast<int>(value), ", which is no enumerator");
  }

  /// Throws `invalid_argument`. Say the cause, then after a semicolon the cure.
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    detail::fail(ErrorKind::invalid_argument, "ops::", name_, ": ", parts...);
  }

  /// Ends the checks with the overlap rules. Returns false if there is nothing to write.
  [[nodiscard]] bool begin() const;

  /// Row-major working memory, aligned to 256 bytes, that lasts as long as the call. Later launches use it.
  const AnyView& scratch(DType type, const Shape& shape);
  /// Puts a row-major copy in the place of an operand whose layout a kernel cannot take.
  void stage(const Operand& operand);
  /// Puts a view from `scratch` in the place of an input, as the result of a first step on it.
  void replace(const Operand& input, const AnyView& scratch);
  /// Copies staged outputs back. Only a call that may stage one needs it.
  void finish() const;

  /// Launches an entry whose one parameter is `Arguments`. It uses every operand, and all scratch so far.
  template <class Arguments>
  void launch(const Entry& entry, const Launch& geometry, const Arguments& arguments) const {
    submit(kernel<Arguments>(entry), geometry, &arguments);
  }
  /// The loaded entry, for a rule that asks about its occupancy.
  template <class Arguments>
  [[nodiscard]] const LoadedEntry& kernel(const Entry& entry) const {
    return LoadedEntry::of<Arguments>(stream_, entry);
  }

 private:
  static constexpr std::size_t max_operands = 16;
  static constexpr std::size_t max_scratch = 16;
  struct Role {
    bool read = false;
    bool written = false;
    bool optional = false;
  };

  const Operand& declare(const char* name, const AnyView& view, Types types, Role role, Aliases aliases = {});
  [[nodiscard]] std::span<const Operand> operands() const noexcept { return {operands_.data(), count_}; }
  [[nodiscard]] std::size_t index_of(const Operand& operand) const noexcept;
  void submit(const LoadedEntry& kernel, const Launch& geometry, const void* arguments) const;

  const Stream& stream_;
  const char* name_;
  const HotSection lifted_{nullptr};  // An operation's own working memory is not the caller's allocation.
  std::array<Operand, max_operands> operands_;
  std::size_t count_ = 0;
  std::array<std::optional<Workspace>, max_scratch> scratch_;
  std::size_t scratch_count_ = 0;
  const detail::OperationScope labelled_{name_, *this};
};

/// Whether two views name the same elements in the same order.
bool same_elements(const AnyView& a, const AnyView& b) noexcept;

/// A number that stands beside tensors of `type`, as an `i32` if they are, and otherwise as a float.
std::uint32_t bits_of(const Call& call, const char* name, double number, DType type);

/// Axes `begin` up to `end` of a shape.
Shape axes_of(const Shape& shape, std::size_t begin, std::size_t end);
/// The axes of one shape, then those of the other.
Shape joined(const Shape& first, const Shape& second);

}  // namespace barecuda::frame
