#include <barecuda/trace.hpp>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "base/json_reader.hpp"
#include "core/trace/activity_log.hpp"
#include "support/check.hpp"

namespace barecuda::test {
namespace {

Trace::Work piece(double start, double end, std::uint64_t pass = 0, const char* range = "") {
  return {.name = "kernel", .start_us = start, .duration_us = end - start, .range = range, .pass = pass};
}

TEST_CASE("a kernel is not charged for waiting on the one before it") {
  CHECK(Trace{{piece(0, 10, 1), piece(1, 12, 1), piece(2, 17, 1)}}.charged_us() ==
        std::vector<double>{10, 2, 5});
}

TEST_CASE("gaps are charged inside a pass, and nowhere else") {
  CHECK(
      Trace{{piece(0, 2, 1), piece(3, 5, 1), piece(20, 21, 2), piece(30, 31), piece(40, 41)}}.charged_us() ==
      std::vector<double>{2, 3, 1, 1, 1});
}

TEST_CASE("a long kernel is charged for the time in which it runs alone") {
  CHECK(Trace{{piece(0, 100), piece(40, 50)}}.charged_us() == std::vector<double>{90, 10});
}

TEST_CASE("a replay is not charged for waiting until the host has submitted it") {
  detail::ActivityLog log(0);
  log.note_call(7, {});
  log.note_return(7, 200000);
  for (std::uint64_t node = 0; const std::uint64_t start_us : {1U, 5U, 203U, 250U})
    log.note_activity({"kernel", 1000 * start_us, 1000 * start_us + 1000, 0, 7, ++node, 1});
  CHECK(log.take().charged_us() == std::vector<double>{1, 4, 1, 47});
}

TEST_CASE("charges add up to the time in which the device was busy or inside a pass") {
  std::mt19937 random(19);
  for (int round = 0; round < 200; ++round) {
    Trace trace;
    std::vector<bool> covered(200);
    std::map<std::uint64_t, std::pair<unsigned, unsigned>> spans;
    for (std::uint64_t i = 0; i < 12; ++i) {
      const auto start = static_cast<unsigned>(random() % 180);
      const auto end = start + static_cast<unsigned>(random() % 20);
      const std::uint64_t pass = random() % 2 == 0 ? 0 : 1 + start / 60;
      trace.work.push_back(piece(start, end, pass));
      auto& span = spans.try_emplace(pass == 0 ? 100 + i : pass, start, end).first->second;
      span = {std::min(span.first, start), std::max(span.second, end)};
      std::fill(covered.begin() + span.first, covered.begin() + span.second, true);
    }
    const std::vector<double> charged = trace.charged_us();
    CHECK_GE(std::ranges::min(charged), 0);
    CHECK_EQ(std::reduce(charged.begin(), charged.end()), std::ranges::count(covered, true));
  }
}

TEST_CASE("the table has ranges as a tree in the order of their use, and then work by operation and shape") {
  Trace trace{{piece(0, 1, 1, "step/z"), piece(0, 3, 1, "step/a/b"), piece(3, 6, 1, "step/z"), piece(6, 10)}};
  trace.work[1].operation = "softmax";
  trace.work[1].shape = "x f32[4]";
  trace.notes = {"A note."};
  CHECK_EQ(trace.table(),
           "  pieces   charged us   share  range\n"
           "       3          6.0   60.0%  step\n"
           "       2          4.0   40.0%    z\n"
           "       1          2.0   20.0%    a\n"
           "       1          2.0   20.0%      b\n"
           "       1          4.0   40.0%  (no range)\n"
           "\n"
           "  pieces   charged us   share  mean charged  mean duration  work\n"
           "       3          8.0   80.0%          2.67           2.67  kernel\n"
           "       1          2.0   20.0%          2.00           3.00  softmax(x f32[4]): kernel\n"
           "       4         10.0  100.0%                               (all)\n"
           "Note: A note.\n");
  CHECK_EQ(Trace().table(), "");
}

TEST_CASE("the timeline keeps any range's name, and puts work that overlaps on different tracks") {
  const Trace trace{{piece(0, 2, 1, "\"é\"\n/"), piece(1, 3, 1), piece(2, 4, 1)}};
  const auto json = detail::Json::parse(trace.timeline(), "timeline", ErrorKind::invalid_file);
  const auto events = detail::JsonReader(json, "timeline", ErrorKind::invalid_file)["traceEvents"].items();
  CHECK_EQ(events.at(0)["args"]["range"].string(), "\"é\"\n/");
  CHECK_NE(events.at(0)["tid"].integer(0), events.at(1)["tid"].integer(0));
  CHECK_EQ(events.at(0)["tid"].integer(0), events.at(2)["tid"].integer(0));
}

}  // namespace
}  // namespace barecuda::test
