#include <barecuda/dtype.hpp>

#include <array>

namespace barecuda {
namespace {

struct DTypeFacts {
  std::string_view name;
  std::size_t bytes;
};

const DTypeFacts& facts_of(DType type) noexcept {
  static constexpr std::array<DTypeFacts, 16> facts{{{"f32", 4},
                                                     {"f16", 2},
                                                     {"bf16", 2},
                                                     {"f64", 8},
                                                     {"i8", 1},
                                                     {"i16", 2},
                                                     {"i32", 4},
                                                     {"i64", 8},
                                                     {"u8", 1},
                                                     {"u16", 2},
                                                     {"u32", 4},
                                                     {"u64", 8},
                                                     {"bool", 1},
                                                     {"opaque", 0},
                                                     {"f8_e4m3", 1},
                                                     {"f8_e5m2", 1}}};
  const auto index = static_cast<std::size_t>(type);
  return facts[index < facts.size() ? index : static_cast<std::size_t>(DType::opaque)];
}

}  // namespace

std::string_view to_string(DType type) noexcept { return facts_of(type).name; }

std::size_t size_of(DType type) noexcept { return facts_of(type).bytes; }

}  // namespace barecuda
