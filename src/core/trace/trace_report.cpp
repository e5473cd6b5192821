#include <barecuda/trace.hpp>

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>
#include <numeric>

#include "base/json.hpp"
#include "base/text.hpp"

namespace barecuda {
namespace {

using detail::cat;

template <class... Numbers>
std::string columns(const char* format, Numbers... numbers) {
  std::array<char, 128> text{};
  std::snprintf(text.data(), text.size(), format, numbers...);
  return text.data();
}

template <class Totals, class Size>
auto largest_first(const std::map<std::string, Totals>& groups, Size size) {
  std::vector<std::pair<std::string, Totals>> rows(groups.begin(), groups.end());
  std::ranges::sort(rows, {}, [&](const auto& row) { return std::pair(-(row.second.*size), row.first); });
  return rows;
}

struct TimeTotals {
  std::size_t count = 0;
  double charged = 0;
  double duration = 0;

  void add(const Trace::Work& piece, double charge) {
    ++count;
    charged += charge;
    duration += piece.duration_us;
  }
  [[nodiscard]] std::string share_of(double whole) const {
    return columns("%8zu %12.1f %6.1f%%", count, charged, whole > 0 ? 100 * charged / whole : 0.0);
  }
};

/// Each range with all that is inside it, as a tree in the order of first use.
std::string time_by_range(const Trace& trace, const std::vector<double>& charged, double whole) {
  struct Row {
    std::vector<std::size_t> place;  ///< The first work of each range around it, and its own.
    std::string_view name;
    TimeTotals totals{};
  };
  std::map<std::string_view, Row> ranges;
  for (std::size_t i = 0; i < trace.work.size(); ++i) {
    const std::string_view path = trace.work[i].range;
    const std::vector<std::size_t> root;
    const std::vector<std::size_t>* outer = &root;
    for (std::size_t begin = 0, end = 0; begin <= path.size(); begin = end + 1) {
      end = std::min(path.find('/', begin), path.size());
      const auto [entry, is_new] = ranges.try_emplace(path.substr(0, end));
      Row& row = entry->second;
      if (is_new) {
        row = {*outer, path.substr(begin, end - begin)};
        row.place.push_back(i);
      }
      row.totals.add(trace.work[i], charged[i]);
      outer = &row.place;
    }
  }
  if (ranges.size() == ranges.count("")) return {};

  std::map<std::vector<std::size_t>, const Row*> tree;
  for (const auto& [path, row] : ranges) tree.emplace(row.place, &row);
  std::string text = "  pieces   charged us   share  range\n";
  for (const auto& [place, row] : tree) {
    text += cat(row->totals.share_of(whole), std::string(2 * place.size(), ' '),
                row->name.empty() ? "(no range)" : row->name, '\n');
  }
  return text + '\n';
}

std::string time_by_work(const Trace& trace, const std::vector<double>& charged, double whole) {
  if (trace.work.empty()) return {};
  std::map<std::string, TimeTotals> groups;
  TimeTotals all;
  for (std::size_t i = 0; i < trace.work.size(); ++i) {
    const Trace::Work& piece = trace.work[i];
    const bool alone = piece.operation.empty();
    groups[alone ? piece.name : cat(piece.operation, '(', piece.shape, "): ", piece.name)].add(piece,
                                                                                               charged[i]);
    all.add(piece, charged[i]);
  }
  std::string text = "  pieces   charged us   share  mean charged  mean duration  work\n";
  for (const auto& [name, totals] : largest_first(groups, &TimeTotals::charged)) {
    const auto count = static_cast<double>(totals.count);
    text += cat(totals.share_of(whole),
                columns(" %13.2f %14.2f  ", totals.charged / count, totals.duration / count), name, '\n');
  }
  return cat(text, all.share_of(whole), std::string(31, ' '), "(all)\n");
}

std::string bytes_by_site(const Trace& trace) {
  if (trace.allocations.empty()) return {};
  struct ByteTotals {
    std::size_t count = 0;
    double bytes = 0;
    double live = 0;
  };
  std::map<std::string, ByteTotals> sites;
  for (const Trace::Allocation& allocation : trace.allocations) {
    ByteTotals& totals = sites[cat(allocation.site.file, ':', allocation.site.line)];
    ++totals.count;
    totals.bytes += static_cast<double>(allocation.bytes);
    totals.live += allocation.live ? static_cast<double>(allocation.bytes) : 0;
  }
  std::string text = "  allocs    total bytes     live bytes  site\n";
  for (const auto& [site, totals] : largest_first(sites, &ByteTotals::bytes))
    text += cat(columns("%8zu %14.0f %14.0f  ", totals.count, totals.bytes, totals.live), site, '\n');
  return text;
}

}  // namespace

std::string Trace::table() const {
  const std::vector<double> charged = charged_us();
  const double whole = std::reduce(charged.begin(), charged.end());
  std::string text =
      time_by_range(*this, charged, whole) + time_by_work(*this, charged, whole) + bytes_by_site(*this);
  for (const std::string& note : notes) text += cat("Note: ", note, '\n');
  return text;
}

std::string Trace::timeline() const {
  using detail::Json;
  const std::vector<double> charged = charged_us();
  // Slices on one track must not overlap, so a stream has as many tracks as it has work running at once.
  struct Track {
    int id;
    double free_us;
  };
  std::map<int, std::vector<Track>> streams;
  int tracks_made = 0;
  Json::Array events;
  for (std::size_t i = 0; i < work.size(); ++i) {
    const Work& piece = work[i];
    std::vector<Track>& tracks = streams[piece.stream];
    auto track =
        std::ranges::find_if(tracks, [&](const Track& each) { return each.free_us <= piece.start_us; });
    if (track == tracks.end()) track = tracks.insert(track, {++tracks_made, 0});
    track->free_us = piece.start_us + piece.duration_us;
    events.emplace_back(Json::Object{{"name", piece.name},
                                     {"ph", "X"},
                                     {"pid", 1},
                                     {"tid", track->id},
                                     {"ts", piece.start_us},
                                     {"dur", piece.duration_us},
                                     {"args", Json::Object{{"stream", piece.stream},
                                                           {"range", piece.range},
                                                           {"operation", piece.operation},
                                                           {"shape", piece.shape},
                                                           {"pass", piece.pass},
                                                           {"charged_us", charged[i]}}}});
  }
  return Json(Json::Object{{"traceEvents", std::move(events)},
                           {"notes", Json::Array(notes.begin(), notes.end())}})
             .dump(2) +
         '\n';
}

}  // namespace barecuda
