#include <barecuda/hot_section.hpp>
#include <barecuda/trace.hpp>

#include <algorithm>
#include <cmath>

#include "base/json_reader.hpp"
#include "support/basic.hpp"

using namespace barecuda;

TEST_CASE("a hot section lets launches through, and nothing that stalls") {
  const test::Basic basic;
  const Gpu& gpu = basic.gpu;
  const auto x = basic.upload<float>({1});
  auto pinned = PinnedBuffer<float>::uninitialized(gpu, 1);
  const Graph computing = gpu.capture([&] { basic.add(gpu, x, x); });
  const Graph downloading = gpu.capture([&] { x.copy_to(gpu, pinned); });
  {
    const HotSection section("decode");
    basic.add(gpu, x, x);
    computing.launch(gpu);
    CHECK_REFUSED(DeviceTensor<float>::zeros(gpu, {1}), forbidden, "an allocation", "'decode'");
    CHECK_REFUSED(x.copy_from(gpu, std::vector{1.F}), forbidden, "an upload");
    CHECK_REFUSED(x.copy_to(gpu, pinned), forbidden, "a download");
    CHECK_REFUSED(downloading.launch(gpu), forbidden, "transfer");
    CHECK_REFUSED(gpu.synchronize(), forbidden, "a wait");
  }
  CHECK_EQ(x.download(gpu)[0], 4);
}

TEST_CASE("a trace times work by name, and tells live allocations by their call site") {
  const test::Basic basic({}, {.tracing = {.time_work = true, .allocations = true}});
  const auto kept = DeviceTensor<float>::zeros(basic.gpu, {10});
  const int kept_line = __LINE__ - 1;
  DeviceTensor<float>::uninitialized(basic.gpu, {3});
  for (int i = 0; i < 300; ++i) basic.add(basic.gpu, kept, kept);

  const Trace trace = Trace::take(basic.gpu);
  CHECK_EQ(std::ranges::count(trace.work, "axpy", &Trace::Work::name), 300);
  CHECK(std::ranges::is_sorted(trace.work, {}, &Trace::Work::start_us));
  REQUIRE_EQ(trace.allocations.size(), 2);
  CHECK_EQ(trace.allocations[0].site.line, kept_line);
  CHECK(trace.allocations[0].live);
  CHECK_FALSE(trace.allocations[1].live);
  CHECK_NE(trace.table().find("debugging_test.cpp:" + std::to_string(kept_line)), std::string::npos);

  const auto timeline = detail::Json::parse(trace.timeline(), "timeline", ErrorKind::invalid_file);
  const auto events =
      detail::JsonReader(timeline, "timeline", ErrorKind::invalid_file)["traceEvents"].items();
  CHECK_EQ(events.size(), 301);
  CHECK_EQ(events.back()["name"].string(), "axpy");
  CHECK(Trace::take(basic.gpu).work.empty());
  CHECK_REFUSED(Trace::take(basic.rig.open()), invalid_argument, "Options::tracing");
}

TEST_CASE("poisoned memory reads as NaN") {
  const test::Basic basic({}, {.tracing = {.poison_memory = true}});
  CHECK(std::isnan(DeviceTensor<float>::uninitialized(basic.gpu, {1}).download(basic.gpu)[0]));
  CHECK_EQ(DeviceTensor<float>::zeros(basic.gpu, {1}).download(basic.gpu)[0], 0);
}
