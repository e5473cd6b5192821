#include "base/json.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace barecuda::detail {
namespace {

bool is_container(const Json& value) {
  return value.get<Json::Array>() != nullptr || value.get<Json::Object>() != nullptr;
}

void write_json(std::string& out, const Json& value, std::size_t level, int depth);

template <class Items>
void write_items(std::string& out, const Items& items, bool one_line, std::size_t level, int depth) {
  for (const auto& item : items) {
    if (&item != items.data()) out += one_line ? ", " : ",";
    if (!one_line) out.append(1, '\n').append(2 * level + 2, ' ');
    if constexpr (std::is_same_v<Items, Json::Object>) {
      out.append(in_quotes(item.first)).append(": ");
      write_json(out, item.second, level + 1, depth - 1);
    } else {
      write_json(out, item, level + 1, depth - 1);
    }
  }
  if (!one_line && !items.empty()) out.append(1, '\n').append(2 * level, ' ');
}

void write_json(std::string& out, const Json& value, std::size_t level, int depth) {
  if (const auto* array = value.get<Json::Array>()) {
    out += '[';
    write_items(out, *array, depth <= 0 || std::ranges::none_of(*array, is_container), level, depth);
    out += ']';
  } else if (const auto* object = value.get<Json::Object>()) {
    out += '{';
    write_items(out, *object, depth <= 0, level, depth);
    out += '}';
  } else if (const auto* text = value.get<std::string>()) {
    out += in_quotes(*text);
  } else if (const auto* whole = value.get<std::int64_t>()) {
    append(out, *whole);
  } else if (const auto* real = value.get<double>(); real != nullptr && std::isfinite(*real)) {
    const std::string digits = number_text(*real);
    out.append(digits).append(digits.find_first_of(".e") == std::string::npos ? ".0" : "");
  } else if (const auto* flag = value.get<bool>()) {
    out += *flag ? "true" : "false";
  } else {
    out += "null";
  }
}

}  // namespace

// Not the variant's own copy constructor: in libstdc++ 12, that crashes if copying a string or vector throws.
Json::Json(const Json& other) {
  std::visit([this]<class T>(const T& value) { value_ = T(value); }, other.value_);
}

std::string Json::dump(int depth) const {
  std::string out;
  write_json(out, *this, 0, depth);
  return out;
}

bool Json::operator==(const Json& other) const { return value_ == other.value_; }

}  // namespace barecuda::detail
