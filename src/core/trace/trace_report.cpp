#include <barecuda/trace.hpp>

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>

#include "base/json.hpp"
#include "base/text.hpp"

namespace barecuda {
namespace {

struct Tally {
  std::size_t count = 0;
  double total = 0;
  double live = 0;
};

std::vector<std::pair<std::string, Tally>> largest_first(const std::map<std::string, Tally>& tallies) {
  std::vector<std::pair<std::string, Tally>> rows(tallies.begin(), tallies.end());
  std::ranges::sort(rows, {}, [](const auto& row) { return std::pair(-row.second.total, row.first); });
  return rows;
}

std::string table_row(std::size_t count, double first, double second, int decimals, const std::string& name) {
  std::array<char, 96> numbers{};
  std::snprintf(numbers.data(), numbers.size(), "%8zu %14.*f %14.*f  ", count, decimals, first, decimals,
                second);
  return numbers.data() + name + '\n';
}

}  // namespace

std::string Trace::table() const {
  std::map<std::string, Tally> times;
  for (const Work& piece : work) {
    Tally& tally = times[piece.name];
    ++tally.count;
    tally.total += piece.duration_us;
  }
  std::map<std::string, Tally> sites;
  for (const Allocation& allocation : allocations) {
    Tally& tally = sites[detail::cat(allocation.site.file, ':', allocation.site.line)];
    ++tally.count;
    tally.total += static_cast<double>(allocation.bytes);
    tally.live += allocation.live ? static_cast<double>(allocation.bytes) : 0;
  }

  std::string text;
  if (!times.empty()) text += "   calls       total us        mean us  work\n";
  for (const auto& [name, tally] : largest_first(times)) {
    text += table_row(tally.count, tally.total, tally.total / static_cast<double>(tally.count), 1, name);
  }
  if (!sites.empty()) text += "  allocs    total bytes     live bytes  site\n";
  for (const auto& [site, tally] : largest_first(sites))
    text += table_row(tally.count, tally.total, tally.live, 0, site);
  return text;
}

std::string Trace::timeline() const {
  using detail::Json;
  Json::Array events;
  for (const Work& piece : work) {
    events.emplace_back(Json::Object{{"name", piece.name},
                                     {"ph", "X"},
                                     {"pid", 1},
                                     {"tid", piece.stream + 1},
                                     {"ts", piece.start_us},
                                     {"dur", piece.duration_us}});
  }
  return Json(Json::Object{{"traceEvents", std::move(events)}}).dump(2) + '\n';
}

}  // namespace barecuda
