#include <nlohmann/json.hpp>

#include <algorithm>
#include <limits>

#include "base/fail.hpp"
#include "base/file.hpp"
#include "base/json.hpp"

namespace barecuda::detail {
namespace {

constexpr std::size_t max_json_depth = 64;

/// Blanks comments and trailing commas in place, so that positions in errors stay true.
void blank_extensions(std::string& text) {
  constexpr std::size_t none = std::string::npos;
  std::size_t comma = none;
  char previous = '[';
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const char next = text[at + 1];
    if (c == '#' || (c == '/' && (next == '/' || next == '*'))) {
      const bool block = c == '/' && next == '*';
      const std::size_t close = block ? text.find("*/", at + 2) : text.find_first_of("\r\n", at);
      if (block && close == none) return;
      const std::size_t end = block ? close + 2 : std::min(close, text.size());
      for (; at < end; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
      --at;
    } else if (c != ' ' && c != '\t' && c != '\r' && c != '\n') {
      if ((c == ']' || c == '}') && comma != none) text[comma] = ' ';
      comma = c == ',' && previous != '[' && previous != '{' ? at : none;
      previous = c;
      if (c != '"') continue;
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1U : 0U;
    }
  }
}

/// Builds a `Json` from nlohmann's SAX events.
class JsonBuilder {
 public:
  JsonBuilder(std::string_view source, ErrorKind kind) : source_(source), kind_(kind) {}
  Json take() { return std::move(root_); }

  bool null() { return add({}); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) {
    return std::in_range<std::int64_t>(value) ? add(value) : add(static_cast<double>(value));
  }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  static bool binary(nlohmann::json::binary_t& /*value*/) { return false; }
  bool start_array(std::size_t /*size*/) { return open(Json::Array()); }
  bool start_object(std::size_t /*size*/) { return open(Json::Object()); }
  bool key(std::string& name) {
    open_.back().get<Json::Object>()->emplace_back().first = std::move(name);
    return true;
  }
  bool end_array() { return close(); }
  bool end_object() {
    std::vector<std::string_view> keys;
    for (const auto& member : *open_.back().get<Json::Object>()) keys.emplace_back(member.first);
    std::ranges::sort(keys);
    if (const auto twice = std::ranges::adjacent_find(keys); twice != keys.end()) {
      fail(kind_, source_, ": duplicate key ", in_quotes(*twice), "; keep one of them");
    }
    return close();
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) {
    std::string_view what = error.what();
    const std::size_t line = what.find("line ");
    what.remove_prefix(line == std::string_view::npos ? what.find("] ") + 2 : line);
    fail(kind_, source_, " is not valid JSON: ", what.substr(0, 300));
  }

 private:
  bool add(Json value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (auto* array = open_.back().get<Json::Array>()) {
      array->push_back(std::move(value));
    } else {
      open_.back().get<Json::Object>()->back().second = std::move(value);
    }
    return true;
  }
  bool open(Json container) {
    if (open_.size() == max_json_depth) {
      fail(kind_, source_, " nests deeper than the limit of ", max_json_depth, " levels");
    }
    open_.push_back(std::move(container));
    return true;
  }
  bool close() {
    Json done = std::move(open_.back());
    open_.pop_back();
    return add(std::move(done));
  }

  std::string_view source_;
  ErrorKind kind_;
  std::vector<Json> open_;
  Json root_;
};

}  // namespace

Json Json::parse(std::string_view text, std::string_view source, ErrorKind kind) {
  if (trim(text).empty()) fail(kind, source, " is empty; it should hold JSON");
  std::string plain(text);
  blank_extensions(plain);
  JsonBuilder builder(source, kind);
  nlohmann::json::sax_parse(plain, &builder);
  return builder.take();
}

Json Json::read(const std::filesystem::path& file, ErrorKind kind, std::size_t limit) {
  return parse(decode_text(read_file(file, limit, kind)), path_text(file), kind);
}

}  // namespace barecuda::detail
