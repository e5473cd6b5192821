#include "base/json_reader.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/fail.hpp"

namespace barecuda::detail {
namespace {

std::size_t index_among(std::string_view given, std::span<const std::string_view> names) {
  auto found = std::ranges::find(names, given);
  if (found == names.end()) found = std::ranges::find(names, fold(given), fold);
  return static_cast<std::size_t>(found - names.begin());
}

/// Converters from CSV put numbers in quotes.
template <class Number>
std::optional<Number> quoted_number(const Json& value) {
  const auto* quoted = value.get<std::string>();
  if (quoted == nullptr) return std::nullopt;
  const std::string_view text = trim(*quoted);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) return std::nullopt;
  return number;
}

}  // namespace

template <class T>
const T& JsonReader::expect(std::string_view what) const {
  const T* value = value_->get<T>();
  if (value == nullptr) fail(cat("expected ", what, ", found ", value_->dump(0).substr(0, 60)));
  return *value;
}

JsonReader JsonReader::child(const Json& value, std::string_view step) const {
  JsonReader reader = *this;
  reader.value_ = &value;
  if (!place_.empty() && !step.starts_with('[')) reader.place_ += '.';
  reader.place_ += step;
  return reader;
}

void JsonReader::fail(std::string_view message) const {
  detail::fail(kind_, source_, ": ", place_.empty() ? "" : cat("at ", place_, ": "), message);
}

void JsonReader::allow_keys(std::initializer_list<std::string_view> keys) const {
  std::vector<bool> seen(keys.size());
  for (const auto& member : expect<Json::Object>("an object")) {
    const std::size_t index = index_among(member.first, keys);
    if (index == keys.size())
      fail(cat("unknown key ", in_quotes(member.first), "; ", suggest(member.first, keys)));
    if (seen[index]) fail(cat("duplicate key ", in_quotes(member.first), "; keep one of them"));
    seen[index] = true;
  }
}

std::optional<JsonReader> JsonReader::find(std::string_view key) const {
  const auto& object = expect<Json::Object>("an object");
  auto found = std::ranges::find(object, key, &Json::Object::value_type::first);
  if (found == object.end()) {
    found = std::ranges::find(object, fold(key), [](const auto& member) { return fold(member.first); });
  }
  if (found == object.end() || found->second.is_null()) return std::nullopt;
  return child(found->second, found->first);
}

JsonReader JsonReader::operator[](std::string_view key) const {
  auto found = find(key);
  if (!found) fail(cat("the key ", in_quotes(key), " is missing"));
  return *std::move(found);
}

std::vector<JsonReader> JsonReader::items() const {
  std::vector<JsonReader> items;
  for (const Json& item : expect<Json::Array>("a list"))
    items.push_back(child(item, cat('[', items.size(), ']')));
  return items;
}

std::vector<std::pair<std::string, JsonReader>> JsonReader::members() const {
  std::vector<std::pair<std::string, JsonReader>> members;
  for (const auto& [key, value] : expect<Json::Object>("an object"))
    members.emplace_back(key, child(value, key));
  return members;
}

const std::string& JsonReader::string() const { return expect<std::string>("a string"); }

bool JsonReader::boolean() const { return expect<bool>("true or false"); }

double JsonReader::number() const {
  if (const auto quoted = quoted_number<double>(*value_)) return *quoted;
  const auto* whole = value_->get<std::int64_t>();
  return whole != nullptr ? static_cast<double>(*whole) : expect<double>("a number");
}

std::int64_t JsonReader::integer(std::int64_t least, std::int64_t most) const {
  // Scripts and spreadsheets write 1024 as 1024.0.
  const auto* real = value_->get<double>();
  const bool whole = real != nullptr && std::abs(*real) <= 0x1p53 && std::trunc(*real) == *real;
  const auto given = whole ? static_cast<std::int64_t>(*real) : quoted_number<std::int64_t>(*value_);
  const std::int64_t value = given ? *given : expect<std::int64_t>("a whole number");
  if (value < least || value > most) fail(cat(value, " is outside the range ", least, " to ", most));
  return value;
}

std::size_t JsonReader::choice(std::span<const std::string_view> names) const {
  const std::size_t index = index_among(string(), names);
  if (index == names.size()) fail(cat("unknown value ", in_quotes(string()), "; ", suggest(string(), names)));
  return index;
}

}  // namespace barecuda::detail
