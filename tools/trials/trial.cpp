#include "trials/trial.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.hpp"

namespace barecuda::trials {
namespace {

/// How far rounding to the type may move `value`.
double rounding_of(DType type, double value) {
  if (type == DType::f16) return std::max(std::abs(value) * 0x1p-11, 0x1p-25);
  if (type == DType::bf16) return std::abs(value) * 0x1p-8;
  return type == DType::f32 ? std::abs(value) * 0x1p-24 : 0;
}

}  // namespace

std::optional<Deviation> Deviation::worse(std::optional<Deviation> a, std::optional<Deviation> b) {
  const auto badness = [](const Deviation& each) {
    return std::pair(each.error == 0 ? 0 : each.error / each.limit, each.error);
  };
  return !a || (b && badness(*b) > badness(*a)) ? b : a;
}

Deviation Trial::Member::deviation(std::size_t index, double got) const {
  const DType type = tensor.type();
  const double wanted = answer[index];
  const double tolerance = tolerances[index];
  if (std::isnan(wanted) || std::isnan(got)) return {std::isnan(wanted) == std::isnan(got) ? 0 : INFINITY};
  const double rounded = rounded_to(type, wanted);
  if (tolerance == 0 || !std::isfinite(wanted) || (got == rounded && !std::isfinite(got)))
    return {got == wanted || got == rounded ? 0 : std::abs(got - wanted)};
  const double limit = tolerance + rounding_of(type, std::abs(wanted) + tolerance);
  // The rounded answer is always right, even where the type has lost precision near 0.
  return {std::abs(got - wanted), std::max(limit, got == rounded ? std::abs(got - wanted) : 0)};
}

Trial::Trial(const Gpu& gpu, std::uint64_t seed, Arrangement arrangement, bool empty)
    : gpu_(gpu), engine_(seed), arrangement_(arrangement), empty_(empty) {}

std::int64_t Trial::between(std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
}

std::int64_t Trial::length(std::int64_t most) {
  const auto drawn = static_cast<std::int64_t>(std::pow(static_cast<double>(most + 1), numbers(1, 0, 1)[0]));
  return one_in(2) ? (drawn + 7) / 8 * 8 : drawn;
}

DType Trial::float_type() {
  return mixes_types_ ? among({DType::f32, DType::f16, DType::bf16}) : float_type_;
}

Numbers Trial::numbers(std::size_t count, double low, double high) {
  Numbers values(count);
  for (double& value : values) value = low + (high - low) * static_cast<double>(engine_() >> 11U) * 0x1p-53;
  return values;
}

const Tensor& Trial::tensor(DType type, const Shape& shape, Numbers values) {
  const bool scattered = arrangement_ == Arrangement::scattered;
  std::vector<std::size_t> inner_first(shape.rank());
  std::iota(inner_first.rbegin(), inner_first.rend(), 0);
  if (scattered && one_in(2)) {
    for (std::size_t i = 1; i < inner_first.size(); ++i)
      std::swap(inner_first[i], inner_first[static_cast<std::size_t>(between(0, static_cast<int>(i)))]);
  }
  std::vector<std::int64_t> strides(shape.rank());
  std::int64_t stride = scattered && one_in(3) ? 2 : 1;
  for (const std::size_t axis : inner_first) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
    if (scattered) stride += between(0, 2);
    if (arrangement_ == Arrangement::padded) stride += 8 * between(0, 2);
  }
  const std::int64_t offset = scattered || arrangement_ == Arrangement::misaligned ? between(0, 7) : 0;
  return members_.emplace_back(Member{Tensor(gpu_, type, shape, strides, offset, std::move(values))}).tensor;
}

const Tensor& Trial::integers(const Shape& shape, std::int64_t low, std::int64_t high) {
  Numbers values(shape.size());
  for (double& value : values) value = static_cast<double>(between(low, high));
  return tensor(DType::i32, shape, std::move(values));
}

Trial::Member& Trial::member_of(const Tensor& tensor) {
  return *std::ranges::find(members_, &tensor, [](const Member& member) { return &member.tensor; });
}

void Trial::expect(const Tensor& tensor, std::function<std::string(const Numbers&)> judge) {
  member_of(tensor).judge = std::move(judge);
}

void Trial::expect(const Tensor& tensor, Numbers answer, double absolute, double relative) {
  Numbers tolerances = answer;
  for (double& each : tolerances) each = absolute + relative * std::abs(each);
  expect(tensor, std::move(answer), std::move(tolerances));
}

void Trial::expect(const Tensor& tensor, Numbers answer, Numbers tolerances) {
  Member& member = member_of(tensor);
  member.answer = std::move(answer);
  member.tolerances = std::move(tolerances);
  member.judge = [&member](const Numbers& got) {
    if (got.size() != member.answer.size())
      return detail::cat("the answer has ", member.answer.size(), " elements");
    for (std::size_t i = 0; i < got.size(); ++i) {
      if (const auto [error, limit] = member.deviation(i, got[i]); error > limit)
        return detail::cat("element ", i, " is ", got[i], ", not ", member.answer[i]);
    }
    return std::string();
  };
}

std::optional<Deviation> Trial::deviation(const Memory& memory) const {
  std::optional<Deviation> worst;
  for (std::size_t m = 0; m < members_.size(); ++m) {
    const Member& member = members_[m];
    if (member.answer.empty()) continue;
    const Numbers got = member.tensor.elements_of(memory[m]);
    for (std::size_t i = 0; i < std::min(got.size(), member.answer.size()); ++i)
      worst = Deviation::worse(worst, member.deviation(i, got[i]));
  }
  return worst;
}

void Trial::reset(const Stream& stream) const {
  for (const Member& member : members_) member.tensor.reset(stream);
}

void Trial::make_outputs_read_only() {
  for (Member& member : members_) {
    if (member.judge) member.tensor.make_read_only();
  }
}

Trial::Memory Trial::download(const Stream& stream) const {
  Memory memory;
  for (const Member& member : members_) memory.push_back(member.tensor.download(stream));
  return memory;
}

std::string Trial::problem(const Memory& memory) const {
  for (std::size_t i = 0; i < members_.size(); ++i) {
    const Tensor& tensor = members_[i].tensor;
    const auto& judge = members_[i].judge;
    std::string found = judge ? judge(tensor.elements_of(memory[i])) : "";
    if (!tensor.untouched(memory[i], judge != nullptr)) found = "memory changed that must not";
    if (!found.empty()) return detail::cat("in tensor ", i, ", ", found, ";", description());
  }
  return "";
}

bool Trial::untouched(const Memory& memory) const {
  for (std::size_t i = 0; i < members_.size(); ++i) {
    if (!members_[i].tensor.untouched(memory[i], false)) return false;
  }
  return true;
}

std::string Trial::description() const {
  std::string text;
  for (const Member& member : members_) {
    const AnyView& view = member.tensor;
    text += detail::cat(' ', view.dtype(), view.shape(), "/[", detail::join(view.strides()), ']');
  }
  return text;
}

}  // namespace barecuda::trials
