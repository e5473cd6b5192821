#include <barecuda/embedded/demo.hpp>
#include <barecuda/runtime.hpp>
#include <barecuda/tensor.hpp>

#include "bench/host_suites.hpp"
#include "core/capture.hpp"
#include "kernels-embedded/demo/entries.hpp"
#include "kernels/module_state.hpp"

namespace barecuda::bench {
namespace {

using AddKernel = Kernel<decltype(barecuda_demo_add)>;

/// Both sides launch the same function on the same stream.
struct ExposedKernel : AddKernel {
  explicit ExposedKernel(const AddKernel& kernel) : AddKernel(kernel) {}
  [[nodiscard]] raw::Entry entry() const noexcept { return state()->entry; }
};

class LaunchBench {
 public:
  explicit LaunchBench(const Gpu& gpu) : gpu_(gpu) {}

  std::vector<HostRow> measure() {
    std::vector<HostRow> rows;
    rows.push_back(compare("kernel", 1, [&] { launch(gpu_, y_); }, [&] { launch_raw(native_); }));

    const std::array others{Stream::create(gpu_), Stream::create(gpu_)};
    const std::array outputs{DeviceTensor<float>::zeros(others[0], {width}),
                             DeviceTensor<float>::zeros(others[1], {width})};
    const auto share = [&] {
      for (std::size_t i = 0; i < others.size(); ++i) launch(others[i], outputs[i]);
    };
    rows.push_back(compare("shared", 1, [&] { launch(gpu_, y_); }, [&] { launch_raw(native_); }, share));

    const Graph graph = gpu_.capture([&] {
      for (int i = 0; i < graph_kernels; ++i) launch(gpu_, y_);
    });
    const auto raw_graph = capture_raw();
    rows.push_back(compare(
        "graph", graph_kernels, [&] { graph.launch(gpu_); },
        [&] { api_.graph_launch(raw_graph.get(), native_); }));

    const raw::Pool pool = detail::state_of(gpu_).device->allocator.pool();
    if (pool == nullptr) return rows;
    rows.push_back(compare(
        "alloc", 0, [&] { DeviceTensor<float>::uninitialized(gpu_, {1024}); },
        [&] {
          raw::Address address = 0;
          api_.mem_alloc_from_pool_async(&address, 4096, pool, native_);
          api_.mem_free_async(address, native_);
        }));
    return rows;
  }

 private:
  static constexpr int width = 32;
  static constexpr int graph_kernels = 8;

  void launch(const Stream& stream, const TensorView<float>& y) const {
    kernel_.launch(stream, {.block = width}, y, x_, width, 1.0F);
  }

  void launch_raw(NativeStream stream) const {
    float* y = y_.data();
    const float* x = x_.data();
    int count = width;
    float scale = 1;
    std::array<void*, 4> arguments{&y, &x, &count, &scale};
    api_.launch_kernel(kernel_.entry(), 1, 1, 1, width, 1, 1, 0, stream, arguments.data(), nullptr);
  }

  [[nodiscard]] detail::Owned<raw::GraphExec, &raw::Driver::graph_exec_destroy> capture_raw() const {
    const detail::Binding binding(context_);
    detail::OwnedGraph graph(context_);
    context_.call(api_.stream_begin_capture, native_, raw::CaptureMode::local);
    for (int i = 0; i < graph_kernels; ++i) launch_raw(native_);
    context_.call(api_.stream_end_capture, native_, graph.out());
    detail::Owned<raw::GraphExec, &raw::Driver::graph_exec_destroy> executable(context_);
    context_.call(api_.graph_instantiate, executable.out(), graph.get(), 0);
    return executable;
  }

  /// Host time a call, in batches that the queue takes without blocking. The raw side has the context current
  /// throughout, as a raw program would; ours finds the thread without one, as in an application.
  template <class Ours, class Raw>
  HostRow compare(
      const char* name, int adds, Ours ours, Raw raw_call, detail::FunctionRef<void()> before_batch = [] {}) {
    constexpr int batch = 100;
    const auto timed_batch = [&](const auto& call) {
      y_.fill(gpu_, 0);
      gpu_.synchronize();
      before_batch();
      const double total = microseconds_of([&] {
        for (int i = 0; i < batch; ++i) call();
      });
      if (y_.download(gpu_) != std::vector(width, static_cast<float>(adds * batch))) {
        detail::fail(ErrorKind::driver, "the result of the '", name, "' case is wrong");
      }
      return total / batch;
    };
    const auto ours_side = [&] { return timed_batch(ours); };
    const auto raw_side = [&] {
      const detail::Binding binding(context_);
      return timed_batch(raw_call);
    };
    const auto medians = alternate({ours_side, raw_side}, gpu_.driver().provider == "nvidia" ? 301 : 3);
    return {name, medians[0], medians[1]};
  }

  Runtime<detail::DemoKernels> gpu_;
  const detail::Context& context_ = detail::state_of(gpu_).context;
  const raw::Driver& api_ = raw::driver(gpu_);
  NativeStream native_ = gpu_.stream().native();
  ExposedKernel kernel_{
      gpu_.load(detail::DemoKernels::head).kernel<decltype(barecuda_demo_add)>("barecuda_demo_add")};
  DeviceTensor<float> x_ = DeviceTensor<float>::upload(gpu_, std::vector(width, 1.0F));
  DeviceTensor<float> y_ = DeviceTensor<float>::zeros(gpu_, {width});
};

}  // namespace

cli::Command launch_command() {
  return host_suite_command("launch", "Typed launches, replays and allocations against raw driver calls",
                            [](const Gpu& gpu) { return LaunchBench(gpu).measure(); });
}

}  // namespace barecuda::bench
