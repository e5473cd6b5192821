#include "ops/frame/call.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "base/dtypes.hpp"
#include "core/core.hpp"

namespace barecuda::frame {
namespace {

bool is_default(const AnyView& view) noexcept {
  return view.data() == nullptr && view.shape().rank() == 1 && view.empty();
}

std::string type_names(Types types) {
  std::vector<DType> named;
  for (const DType type : detail::sized_dtypes) {
    if (types.contains(type)) named.push_back(type);
  }
  const DType last = named.back();
  named.pop_back();
  return named.empty() ? detail::cat(last) : detail::cat(detail::join(named), " or ", last);
}

}  // namespace

bool same_elements(const AnyView& a, const AnyView& b) noexcept {
  return a.data() == b.data() && a.element_bytes() == b.element_bytes() && a.shape() == b.shape() &&
         std::ranges::equal(a.strides(), b.strides());
}

std::uint32_t bits_of(const Call& call, const char* name, double number, DType type) {
  if (type != DType::i32) return std::bit_cast<std::uint32_t>(static_cast<float>(number));
  if (number != std::trunc(number) || number < INT32_MIN || number > INT32_MAX)
    call.refuse(name, " is ", number, " but the tensors hold i32; give such an integer, or cast them");
  return static_cast<std::uint32_t>(static_cast<std::int32_t>(number));
}

Shape axes_of(const Shape& shape, std::size_t begin, std::size_t end) {
  return Shape(shape.extents().subspan(begin, end - begin));
}

Shape joined(const Shape& first, const Shape& second) {
  std::array<std::int64_t, 2 * max_rank> extents{};
  std::ranges::copy(second.extents(), std::ranges::copy(first.extents(), extents.begin()).out);
  return Shape(std::span(extents).first(first.rank() + second.rank()));
}

const DeviceInfo& Call::device() const noexcept { return stream_.gpu().info(); }

std::string Call::shape_text() const {
  std::string text;
  for (const Operand& operand : operands()) {
    if (operand.given())
      text += detail::cat(text.empty() ? "" : ", ", operand.name(), ' ', operand.type(), operand.shape());
  }
  return text;
}

std::size_t Call::index_of(const Operand& operand) const noexcept {
  return static_cast<std::size_t>(&operand - operands_.data());
}

const Operand& Call::declare(const char* name, const AnyView& view, Types types, Role role, Aliases aliases) {
  Operand& operand = operands_.at(count_++);
  operand.name_ = name;
  operand.view_ = operand.original_ = &view;
  operand.given_ = !role.optional || !is_default(view);
  if (!operand.given_) return operand;
  operand.read_ = role.read;
  operand.written_ = role.written;
  for (const Operand& alias : aliases) operand.aliases_ |= 1U << index_of(alias);

  if (!types.contains(view.dtype()))
    refuse(name, " holds ", view.dtype(), " but must hold ", type_names(types), "; convert it first");
  if (view.empty()) return operand;
  if (!detail::Internals::memory(view))
    refuse(name, " has been moved from; use the tensor that it was moved to");
  if (role.written && !view.writable()) refuse(name, " is a read-only view; pass a writable one");
  return operand;
}

const Operand& Call::input(const char* name, const AnyView& view, Types types) {
  return declare(name, view, types, {.read = true});
}

const Operand& Call::optional_input(const char* name, const AnyView& view, Types types) {
  return declare(name, view, types, {.read = true, .optional = true});
}

const Operand& Call::input(const char* name, const ops::Integers& integers) {
  return declare(name, integers.tensor(),
                 integers.on_device() ? Types{DType::i32, DType::i64, DType::u32, DType::u64} : Types::all(),
                 {.read = true, .optional = !integers.on_device()});
}

const Operand& Call::output(const char* name, const AnyView& view, Types types, Aliases aliases) {
  return declare(name, view, types, {.written = true}, aliases);
}

const Operand& Call::optional_output(const char* name, const AnyView& view, Types types, Aliases aliases) {
  return declare(name, view, types, {.written = true, .optional = true}, aliases);
}

const Operand& Call::state(const char* name, const AnyView& view, Types types) {
  return declare(name, view, types, {.read = true, .written = true});
}

const Operand& Call::optional_state(const char* name, const AnyView& view, Types types) {
  return declare(name, view, types, {.read = true, .written = true, .optional = true});
}

void Call::require_rank(const Operand& operand, std::size_t least, std::size_t most) const {
  if (!operand.given() || (operand.rank() >= least && operand.rank() <= most)) return;
  const bool few = operand.rank() < least;
  const std::size_t bound = few ? least : most;
  const char* range = few ? "at least " : "at most ";
  refuse(operand.name(), " has shape ", operand.shape(), " but must have ", least == most ? "" : range, bound,
         bound == 1 ? " axis" : " axes", "; reshape it");
}

void Call::require_shape(const Operand& operand, const Shape& expected, const Operand& source) const {
  if (!operand.given() || operand.shape() == expected) return;
  refuse(operand.name(), " has shape ", operand.shape(), " but must have shape ", expected, ", since ",
         source.name(), " has shape ", source.shape());
}

void Call::require_leading_axes(const Operand& operand, const Shape& shape, const Operand& source) const {
  if (!operand.given()) return;
  bool fits = true;
  for (std::size_t axis = 0; axis < operand.rank(); ++axis) {
    const std::int64_t extent = operand.extent(axis);
    fits = fits && (extent == 1 || (axis < shape.rank() && extent == shape[axis]));
  }
  if (fits) return;
  refuse(operand.name(), " has shape ", operand.shape(), " but must match the first axes of ", shape,
         ", since ", source.name(), " has shape ", source.shape(), "; an axis of 1 is shared");
}

void Call::require_one_element(const Operand& operand) const {
  if (operand.given() && operand.view().size() != 1)
    refuse(operand.name(), " has shape ", operand.shape(), "; give one element");
}

void Call::require_same_type(const Operand& operand, const Operand& source) const {
  if (!operand.given() ||
      (operand.type() == source.type() && operand.view().element_bytes() == source.view().element_bytes()))
    return;
  refuse(operand.name(), " holds ", operand.type(), " but ", source.name(), " holds ", source.type(),
         "; convert one with ops::cast");
}

void Call::require_at_most(std::int64_t count, const char* what, std::int64_t limit) const {
  if (count <= limit) return;
  detail::fail(ErrorKind::unsupported, "ops::", name_, ": ", count, ' ', what, " are over the limit of ",
               limit, "; split the work");
}

void Call::require_between(const char* name, float value, float least, float most) const {
  if (value >= least && value <= most) return;
  if (most != FLT_MAX) refuse(name, " is ", value, "; give a number from ", least, " to ", most);
  refuse(name, " is ", value, "; give a finite number",
         least == -FLT_MAX ? "" : detail::cat(" of at least ", least));
}

bool Call::begin() const {
  bool has_work = false;
  for (const Operand& operand : operands()) {
    has_work = has_work || (operand.written_ && !operand.view().empty());
    for (const Operand& earlier : operands().first(index_of(operand))) {
      if (!operand.written_ && !earlier.written_) continue;
      const bool may_alias = (operand.aliases_ >> index_of(earlier) & 1U) != 0;
      if (may_alias && same_elements(operand.view(), earlier.view())) continue;
      if (!may_overlap(operand.view(), earlier.view())) continue;
      refuse(operand.name(), may_alias ? " partly overlaps " : " overlaps ", earlier.name(),
             may_alias ? "; pass the very same view, or another tensor" : "; use another tensor");
    }
  }
  return has_work;
}

const AnyView& Call::scratch(DType type, const Shape& shape) {
  const AnyView& view = scratch_.at(scratch_count_).emplace(stream_, type, shape).view();
  ++scratch_count_;
  return view;
}

void Call::stage(const Operand& operand) {
  const AnyView& copy = scratch(operand.type(), operand.shape());
  if (operand.read_) copy.copy_from(stream_, operand.view());
  replace(operand, copy);
}

void Call::replace(const Operand& input, const AnyView& scratch) {
  operands_.at(index_of(input)).view_ = &scratch;
}

void Call::finish() const {
  for (const Operand& operand : operands()) {
    if (operand.written_ && operand.view_ != operand.original_)
      operand.original_->copy_from(stream_, operand.view());
  }
}

void Call::submit(const LoadedEntry& kernel, const Launch& geometry, const void* arguments) const {
  std::array<Use, max_operands + max_scratch + 1> uses;
  std::size_t count = 0;
  for (const Operand& operand : operands()) {
    if (operand.given()) uses.at(count++) = operand.written_ ? writes(operand.view()) : reads(operand.view());
  }
  for (std::size_t i = 0; i < scratch_count_; ++i) uses.at(count++) = writes(scratch_.at(i)->view());
  kernel.launch(stream_, geometry, arguments, std::span(uses).first(count + 1));
}

}  // namespace barecuda::frame
