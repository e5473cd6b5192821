#include "bench/launch/raw_side.hpp"

#include <limits>

#include "kernels/module_state.hpp"
#include "loader/driver.hpp"

namespace barecuda::bench {
namespace {

template <class Function, class... Args>
void checked(const raw::Driver& api, const Function& function, Args... args) {
  if (const raw::Result result = function(args...); result != raw::Result::success)
    throw detail::driver_error(api, function.name, result);
}

struct ExposedKernel : AnyKernel {
  explicit ExposedKernel(const AnyKernel& kernel) : AnyKernel(kernel) {}
  [[nodiscard]] raw::Entry entry() const noexcept { return state()->entry; }
};

}  // namespace

RawSide::RawSide(const Gpu& gpu) : api(raw::driver(gpu)), ordinal_(gpu.info().ordinal) {
  gpu.stream().enqueue({}, [&](NativeStream /*stream*/) { checked(api, api.ctx_get_current, &context_); });
}

std::shared_ptr<void> RawSide::bind() const {
  raw::Context outer = nullptr;
  checked(api, api.ctx_get_current, &outer);
  checked(api, api.ctx_set_current, context_);
  return {outer, [this](raw::Context context) { api.ctx_set_current(context); }};
}

RawSide::Owner<raw::GraphExec> RawSide::capture(NativeStream stream, detail::FunctionRef<void()> body) const {
  const auto bound = bind();
  checked(api, api.stream_begin_capture, stream, raw::CaptureMode::local);
  body();
  raw::Graph graph = nullptr;
  checked(api, api.stream_end_capture, stream, &graph);
  const Owner<raw::Graph> owned_graph(graph, api.graph_destroy.address);
  raw::GraphExec executable = nullptr;
  checked(api, api.graph_instantiate, &executable, graph, 0U);
  return {executable, api.graph_exec_destroy.address};
}

RawSide::Owner<raw::Pool> RawSide::make_pool() const {
  const auto bound = bind();
  const raw::PoolProperties properties{.location = {.id = ordinal_}};
  raw::Pool pool = nullptr;
  checked(api, api.mem_pool_create, &pool, &properties);
  Owner<raw::Pool> owner(pool, api.mem_pool_destroy.address);
  std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
  checked(api, api.mem_pool_set_attribute, pool, raw::PoolAttribute::release_threshold, &keep);
  return owner;
}

raw::Entry RawSide::entry_of(const AnyKernel& kernel) { return ExposedKernel(kernel).entry(); }

}  // namespace barecuda::bench
