#include <barecuda/hot_section.hpp>
#include <barecuda/matmul.hpp>
#include <barecuda/receipt.hpp>
#include <barecuda/trace.hpp>

#include <algorithm>
#include <cmath>

#include "base/file.hpp"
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

TEST_CASE("a receipt's fingerprint follows what was loaded, but not its order or its names") {
  const test::Rig rig;
  const auto after_loading = [&](std::initializer_list<const char*> images, const char* consumer) {
    const Gpu gpu = rig.open({.consumer = consumer});
    for (const char* image : images)
      Module::from_bytes(gpu, detail::read_file(test::basic_image("basic.sm75.ptx")) + image, consumer);
    return Receipt::of(gpu);
  };
  const Receipt receipt = after_loading({"// a", "// b"}, "one");
  CHECK_EQ(after_loading({"// b", "// a", "// b"}, "two").fingerprint, receipt.fingerprint);
  CHECK_NE(after_loading({"// a"}, "one").fingerprint, receipt.fingerprint);

  const auto json = detail::Json::parse(receipt.json, "receipt", ErrorKind::invalid_file);
  const detail::JsonReader fields(json, "receipt", ErrorKind::invalid_file);
  CHECK_EQ(fields["provider"].string(), test::on_gpu() ? "nvidia" : "simulator");
  CHECK_EQ(fields["artifacts"].items().size(), 2);
  CHECK_EQ(fields["fingerprint"].string(), receipt.fingerprint);
}

TEST_CASE("a receipt lists libraries and plans") {
  const test::Rig rig;
  const Gpu gpu = rig.open(Profile::with_libraries());
  const MatmulPlan plan = MatmulPlanner(gpu).plan({.m = 8, .n = 8, .k = 8});
  const auto json = detail::Json::parse(Receipt::of(gpu).json, "receipt", ErrorKind::invalid_file);
  const detail::JsonReader fields(json, "receipt", ErrorKind::invalid_file);
  CHECK_EQ(fields["libraries"].items().at(0)["name"].string(), "cublasLt");
  CHECK_EQ(fields["plans"].items().at(0)["config"].string(), plan.info().config);
}
