#include <barecuda/control_flow.hpp>
#include <barecuda/declared_library.hpp>
#include <barecuda/graph_cache.hpp>
#include <barecuda/matmul.hpp>
#include <barecuda/ops/softmax.hpp>
#include <barecuda/raw/cupti.hpp>
#include <barecuda/trace.hpp>

#include <algorithm>
#include <set>
#include <thread>

#include "base/text.hpp"
#include "loader/shared_object.hpp"
#include "support/basic.hpp"

namespace barecuda::test {
namespace {

using Ranges = std::vector<std::string>;

struct Traced : Basic {
  using Basic::Basic;
  Gpu allowed = rig.open({.libraries = {Library::cupti, Library::nvtx}});
  DeviceTensor<float> x = upload<float>({1, 2, 3, 4});

  void add_in(const char* name) const {
    const TraceRange range(name);
    add(gpu, x, x);
  }
};

/// The range of each piece of work of that name.
Ranges ranges_of(const Trace& trace, std::string_view name) {
  Ranges ranges;
  for (const Trace::Work& piece : trace.work) {
    if (piece.name == name) ranges.push_back(piece.range);
  }
  return ranges;
}

bool has_note(const Trace& trace, std::string_view words) {
  return detail::join(trace.notes).find(words) != std::string::npos;
}

TEST_CASE_FIXTURE(Traced, "a session names kernels, copies and fills by their ranges") {
  const CuptiSession session(allowed);
  {
    const TraceRange outer("model");
    for (int layer = 0; layer < 2; ++layer) {
      const TraceRange inner("layer", layer);
      add(gpu, x, x);
    }
    x.fill(gpu, 0);
    x.copy_from(gpu, std::vector<float>{1, 2, 3, 4});
  }
  add(gpu, x, x);
  CHECK_EQ(x.download(gpu)[0], 2);

  const Trace trace = session.take();
  CHECK(ranges_of(trace, "axpy") == Ranges{"model/layer 0", "model/layer 1", ""});
  CHECK(ranges_of(trace, "fill") == Ranges{"model"});
  CHECK(ranges_of(trace, "upload") == Ranges{"model"});
  CHECK(ranges_of(trace, "download") == Ranges{""});
  CHECK(std::ranges::is_sorted(trace.work, {}, &Trace::Work::start_us));
  for (const Trace::Work& piece : trace.work) CHECK((piece.duration_us > 0 && piece.pass == 0));
  CHECK(trace.notes.empty());
  CHECK(session.take().work.empty());
}

TEST_CASE_FIXTURE(Traced, "each kernel of a replay has its capture's ranges, inside those of the replay") {
  const CuptiSession session(allowed);
  const Graph graph = gpu.capture([&] {
    add_in("first");
    add_in("second");
  });
  CHECK(session.take().work.empty());
  graph.launch(gpu);
  {
    const TraceRange range("again");
    graph.launch(gpu);
    GraphCache(gpu, 1024).launch(gpu, {1}, [&] { add_in("cached"); });
  }
  const Trace trace = session.take();
  REQUIRE(ranges_of(trace, "axpy") ==
          Ranges{"first", "second", "again/first", "again/second", "again/cached"});
  CHECK_NE(trace.work[0].pass, 0);
  CHECK_EQ(trace.work[0].pass, trace.work[1].pass);
  CHECK_NE(trace.work[1].pass, trace.work[2].pass);

  graph.launch(gpu);
  graph.update(gpu, [&] {
    add_in("third");
    add_in("fourth");
  });
  graph.launch(gpu);
  CHECK(ranges_of(session.take(), "axpy") == Ranges{"first", "second", "third", "fourth"});
}

TEST_CASE_FIXTURE(Traced, "each pass of a loop is traced, nested ones too") {
  const CuptiSession session(allowed);
  const auto step = module.kernel<decltype(count_down)>("count_down");
  const auto outer = upload<int>({2});
  const auto inner = upload<int>({0});
  const auto count = upload<int>({0});
  const Graph graph = gpu.capture([&] {
    add_in("before");
    run_while(gpu, outer, [&] {
      const TraceRange range("outer");
      inner.fill(gpu, 2);
      add_in("a");
      run_while(gpu, inner, [&] {
        add_in("inner");
        step.launch(gpu, {}, inner, count);
      });
      add_in("b");
      step.launch(gpu, {}, outer, count);
    });
    add_in("after");
  });
  {
    const TraceRange range("run");
    graph.launch(gpu);
  }
  Trace trace = session.take();
  INFO(trace.table());
  Ranges expected{"run/before"};
  for (int pass = 0; pass < 2; ++pass)
    expected.insert(expected.end(), {"run/outer/a", "run/outer/inner", "run/outer/inner", "run/outer/b"});
  expected.emplace_back("run/after");
  CHECK(ranges_of(trace, "axpy") == expected);
  CHECK(has_note(trace, "run_while"));
  CHECK_FALSE(has_note(trace, "before the session"));

  std::set<std::uint64_t> passes;
  for (const Trace::Work& piece : trace.work) {
    if (piece.name == "axpy") passes.insert(piece.pass);
  }
  CHECK_EQ(passes.size(), expected.size());
}

TEST_CASE_FIXTURE(Traced, "work has the operation that the application called, and its shape") {
  const auto out = DeviceTensor<float>::zeros(gpu, {2, 2});
  const auto compute = [&] {
    matmul(gpu, {.m = 2, .n = 2, .k = 2}, x, x, out);
    ops::softmax(gpu, out, out);
  };
  compute();
  const CuptiSession session(allowed);
  compute();
  gpu.capture(compute).launch(gpu);
  const Trace trace = session.take();
  std::vector<std::string> calls;
  calls.reserve(trace.work.size());
  for (const Trace::Work& piece : trace.work) calls.push_back(piece.operation + ": " + piece.shape);
  calls.erase(std::ranges::unique(calls).begin(), calls.end());
  const std::string product = "matmul: f32[2, 2] x f32[2, 2] -> f32[2, 2]";
  const std::string softmax = "softmax: x f32[2, 2], out f32[2, 2]";
  CHECK_MESSAGE(calls == (std::vector{product, softmax, product, softmax}), trace.table());
}

TEST_CASE_FIXTURE(Traced, "a vendor library's kernels are labelled too" * gpu_only()) {
  const Gpu vendor = rig.open(Profile::with_libraries());
  const auto a = DeviceTensor<float>::zeros(vendor, {64, 64});
  const auto out = DeviceTensor<float>::zeros(vendor, {64, 64});
  const auto compute = [&] { matmul(vendor, {.m = 64, .n = 64, .k = 64}, a, a, out); };
  compute();
  const CuptiSession session(vendor);
  compute();
  vendor.capture(compute).launch(vendor);
  const Trace trace = session.take();
  CHECK_GE(trace.work.size(), 2);
  for (const Trace::Work& piece : trace.work) CHECK_EQ(piece.operation, "matmul");
}

TEST_CASE_FIXTURE(Traced, "a graph from before the session is timed, with a note") {
  const Graph graph = gpu.capture([&] { add_in("early"); });
  const CuptiSession session(allowed);
  graph.launch(gpu);
  const Trace trace = session.take();
  CHECK(ranges_of(trace, "axpy") == Ranges{""});
  CHECK(has_note(trace, "before the session began"));
}

TEST_CASE_FIXTURE(Traced, "ranges belong to their thread") {
  const CuptiSession session(allowed);
  const TraceRange range("main");
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (int number = 0; number < 3; ++number) {
    threads.emplace_back([&, number] {
      const Stream stream = Stream::create(gpu);
      const auto own = DeviceTensor<float>::zeros(stream, {4});
      const TraceRange worker("worker", number);
      for (int i = 0; i < 20; ++i) add(stream, own, own);
    });
  }
  Ranges ranges = ranges_of(session.take(), "axpy");
  threads.clear();
  const Trace rest = session.take();
  std::ranges::copy(ranges_of(rest, "axpy"), std::back_inserter(ranges));
  CHECK(std::set(ranges.begin(), ranges.end()) == std::set<std::string>{"worker 0", "worker 1", "worker 2"});
}

TEST_CASE_FIXTURE(Traced, "a session needs the profile's leave, and a device has one at a time") {
  CHECK_REFUSED(CuptiSession{gpu}, forbidden, "'driver-only'", "cupti");
  CHECK_REFUSED(enable_nvtx(gpu), forbidden, "nvtx");
  for (int round = 0; round < 2; ++round) {
    add_in("outside");
    const CuptiSession session(allowed);
    CHECK_REFUSED(CuptiSession{allowed}, invalid_argument, "already has a CuptiSession");
    CHECK_REFUSED(gpu.capture([&] { session.take(); }), capture, "taking a trace");
    add_in("inside");
    CHECK(ranges_of(session.take(), "axpy") == Ranges{"inside"});
    add_in("never taken");
  }
}

TEST_CASE_FIXTURE(Traced,
                  "a profile that declares CUPTI, as 0.1's had to, allows just the declared library") {
  const TempDir folder;
  const Gpu declaring = rig.open(Profile::from_file(folder.write("old.json", R"({"format": 1,
      "declared_libraries": ["cupti", "NVTX"], "symbols": {"cupti": ["cuptiSubscribe"]}})")));
  const DeclaredLibrary cupti{.name = "cupti", .path = allowed.prepare(Library::cupti).path};
  CHECK(load_library<raw::Cupti>(declaring, cupti).subscribe);
  CHECK_REFUSED(CuptiSession{declaring}, forbidden, "'old'", "cupti");
}

TEST_CASE_FIXTURE(Traced, "a session that CUPTI refuses leaves nothing behind" * simulator_only()) {
  for (const char* call :
       {"cuptiSubscribe", "cuptiEnableDomain", "cuptiActivityEnable", "cuptiGetContextId"}) {
    rig.simulator().fail(call, 39);
    CHECK_REFUSED(CuptiSession{allowed}, library, call, "another profiler");
  }
  const CuptiSession session(allowed);
  add_in("at last");
  CHECK_EQ(session.take().work.size(), 1);
}

TEST_CASE("each device's session has that device's work" * simulator_only()) {
  const Traced first({.devices = {{}, {}}});
  const Gpu second = Gpu::open(1, first.allowed.profile(), first.rig.options());
  const CuptiSession on_second(second);
  {
    const CuptiSession on_first(first.allowed);
    first.add_in("first");
    static_cast<void>(DeviceTensor<float>::zeros(second, {4}));
    CHECK_EQ(on_first.take().work.size(), 1);
  }
  static_cast<void>(DeviceTensor<float>::zeros(second, {4}));
  const Trace trace = on_second.take();
  CHECK_EQ(trace.work.size(), 2);
  CHECK_EQ(ranges_of(trace, "fill").size(), 2);
}

TEST_CASE("without CUPTI, work has its ranges and the trace says that its times are inflated") {
  const Traced traced({}, {.tracing = {.time_work = true}});
  traced.add_in("timed");
  const Trace trace = Trace::take(traced.gpu);
  CHECK(ranges_of(trace, "axpy") == Ranges{"timed"});
  CHECK_NE(trace.table().find("inflates short kernels"), std::string::npos);
}

TEST_CASE_FIXTURE(Traced, "DOT draws ranges and bodies as boxes") {
  const auto flag = upload<int>({0});
  const std::string dot = gpu.capture([&] {
                               const TraceRange range("a \"model\"");
                               add_in("head");
                               run_if(gpu, flag, [&] { add_in("tail"); });
                             })
                              .to_dot();
  INFO(dot);
  for (const char* part :
       {"label=\"a \\\"model\\\"\";\n  subgraph cluster1 {\n  label=\"head\";\n  n0 [",
        "label=\"body of run_if\";\n  subgraph cluster3 {\n  label=\"tail\";\n  n2_0 [", "n2 -> n2_0"})
    CHECK_MESSAGE(dot.find(part) != std::string::npos, part);
  CHECK_EQ(std::ranges::count(dot, '{'), std::ranges::count(dot, '}'));
}

TEST_CASE_FIXTURE(Traced, "ranges reach NVTX once it is enabled") {
  const TraceRange earlier("earlier");
  enable_nvtx(allowed);
  auto* read = detail::SharedObject::open(allowed.prepare(Library::nvtx).path)
                   .find<void(std::string*)>("barecuda_sim_nvtx_ranges");
  REQUIRE_EQ(read == nullptr, on_gpu());
  const auto check_open = [&](std::string_view expected) {
    if (read == nullptr) return;
    std::string path;
    read(&path);
    CHECK_EQ(path, expected);
  };
  {
    const TraceRange outer("decoder");
    const TraceRange inner("layer", 3);
    ops::softmax(gpu, x, x);
    check_open("decoder/layer 3");
  }
  check_open("");
}

}  // namespace
}  // namespace barecuda::test
