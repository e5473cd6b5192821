// Products, convolutions and the tuning store.
#include <barecuda/tuner.hpp>

#include <algorithm>
#include <variant>

#include "c/handles.hpp"

namespace barecuda::c {

struct AnyPlan {
  std::variant<MatmulPlan, ConvPlan> plan;
  Shape output;
};

BARECUDA_BEHIND(barecuda_store, TuningStore);
BARECUDA_BEHIND(barecuda_plan, AnyPlan);
BARECUDA_BEHIND(barecuda_prepared, PreparedWeights);

namespace {

/// The extents of an input or a filter, whatever their order in memory.
struct ImageSize {
  std::int64_t count, channels, height, width;

  static ImageSize of(const AnyView& view, Layout layout, const std::string& name) {
    const Shape& shape = view.shape();
    if (shape.rank() != 4) refuse(name + " has shape " + to_string(shape) + ", but must have 4 axes");
    if (layout == Layout::nchw) return {shape[0], shape[1], shape[2], shape[3]};
    return {shape[0], shape[3], shape[1], shape[2]};
  }
};

Conv2d conv_spec(const AnyView& input, const AnyView& filter, const barecuda_conv_options& given) {
  const Layout layout = layout_from(given.layout);
  const Layout filter_layout = layout_from(given.filter_layout);
  const ImageSize image = ImageSize::of(input, layout, "input");
  const ImageSize taps = ImageSize::of(filter, filter_layout, "filter");
  if (taps.channels == 0 || image.channels % taps.channels != 0) {
    refuse("the filter's " + std::to_string(taps.channels) + " channels do not divide the input's " +
           std::to_string(image.channels) + "; check the layouts");
  }
  const auto or_one = [](std::int64_t value) { return value == 0 ? 1 : value; };
  return {.n = image.count,
          .c = image.channels,
          .h = image.height,
          .w = image.width,
          .k = taps.count,
          .r = taps.height,
          .s = taps.width,
          .stride = {or_one(given.stride[0]), or_one(given.stride[1])},
          .padding = {given.padding[0], given.padding[1]},
          .dilation = {or_one(given.dilation[0]), or_one(given.dilation[1])},
          .groups = image.channels / taps.channels,
          .layout = layout,
          .filter_layout = filter_layout,
          .type = input.dtype(),
          .output_type = given.f32_output != 0 ? DType::f32 : input.dtype(),
          .math = math_from(given.math),
          .bias = given.bias != 0,
          .residual = given.residual != 0,
          .activation = activation_from(given.activation),
          .engine = engine_from(given.engine),
          .negative_slope = given.negative_slope};
}

/// `Weights` is a tensor, or prepared weights.
template <class Weights>
void run_plan(const barecuda_stream* stream, const barecuda_plan* plan, const barecuda_tensor* input,
              const Weights* weights, const barecuda_tensor* bias, const barecuda_tensor* residual,
              const barecuda_tensor* out) {
  std::visit(
      [&](const auto& either) {
        either.run(stream_of(stream), held(input, "input"), held(weights, "weights"), held(out, "out"),
                   {if_given(bias, "bias"), if_given(residual, "residual")});
      },
      held(plan, "plan").plan);
}

}  // namespace

}  // namespace barecuda::c

using namespace barecuda;
using namespace barecuda::c;

barecuda_status barecuda_store_open(const char* file, barecuda_store** store) {
  return create(__func__, store, [&] {
    return file == nullptr ? TuningStore::open() : TuningStore::open(path_of(file, "file"));
  });
}

barecuda_status barecuda_store_in_memory(barecuda_store** store) {
  return create(__func__, store, [&] { return TuningStore::in_memory(); });
}

barecuda_status barecuda_store_check(const barecuda_store* store) {
  return guarded(__func__, [&] {
    if (const auto error = held(store, "store").file_error()) throw Error(*error);
  });
}

barecuda_status barecuda_store_count(const barecuda_store* store, size_t* records) {
  return guarded(__func__, [&] { required(records, "records") = held(store, "store").records().size(); });
}

barecuda_status barecuda_planner_create(const barecuda_gpu* gpu, const barecuda_store* store,
                                        barecuda_planner** planner) {
  return create(__func__, planner, [&] {
    const Gpu& device = gpu_of(gpu);
    if (store == nullptr) return Planners{device, {}, MatmulPlanner(device), ConvPlanner(device)};
    const TuningStore& records = held(store, "store");
    return Planners{device, records, {device, records}, {device, records}};
  });
}

barecuda_status barecuda_planner_tune_misses(const barecuda_planner* planner, size_t* tuned) {
  return guarded(__func__, [&] {
    const Planners& both = held(planner, "planner");
    required(tuned, "tuned") = 0;
    if (!both.store) refuse("the planner has no store to keep the choices in; create it with one");
    const Tuner tuner(both.gpu, *both.store);
    *tuned += tuner.tune_misses(both.products).size();
    *tuned += tuner.tune_misses(both.convolutions).size();
  });
}

barecuda_status barecuda_plan_matmul(const barecuda_planner* planner, float alpha, const barecuda_tensor* a,
                                     const barecuda_tensor* b, const barecuda_tensor* out,
                                     const barecuda_matmul_options* options, barecuda_plan** plan) {
  return create(__func__, plan, [&] {
    const auto given = options_of(options);
    Matmul spec = Matmul::of(held(a, "a"), held(b, "b"), held(out, "out"));
    spec.alpha = alpha;
    spec.beta = given.beta;
    spec.math = math_from(given.math);
    spec.engine = engine_from(given.engine);
    spec.bias = given.bias != 0;
    spec.activation = activation_from(given.activation);
    spec.negative_slope = given.negative_slope;
    if (given.pinned_rows[0] != 0 || given.pinned_rows[1] != 0)
      spec.pinned_rows = {given.pinned_rows[0], given.pinned_rows[1]};
    return AnyPlan{held(planner, "planner").products.plan(spec), held(out, "out").shape()};
  });
}

barecuda_status barecuda_plan_conv(const barecuda_planner* planner, const barecuda_tensor* input,
                                   const barecuda_tensor* filter, const barecuda_conv_options* options,
                                   barecuda_plan** plan) {
  return create(__func__, plan, [&] {
    const Conv2d spec = conv_spec(held(input, "input"), held(filter, "filter"), options_of(options));
    return AnyPlan{held(planner, "planner").convolutions.plan(spec), spec.output_shape()};
  });
}

barecuda_status barecuda_plan_describe(const barecuda_plan* plan, barecuda_plan_info* info) {
  return guarded(__func__, [&] {
    const AnyPlan& any = held(plan, "plan");
    const PlanInfo& chosen = *std::visit([](const auto& either) { return &either.info(); }, any.plan);
    barecuda_plan_info known{0,
                             chosen.config.c_str(),
                             chosen.reason.c_str(),
                             chosen.workspace_bytes,
                             any.output.rank(),
                             {},
                             static_cast<int32_t>(chosen.engine) + 1,
                             static_cast<int32_t>(chosen.source)};
    std::ranges::copy(any.output.extents(), known.output_shape);
    describe(info, known);
  });
}

barecuda_status barecuda_plan_run(const barecuda_stream* stream, const barecuda_plan* plan,
                                  const barecuda_tensor* input, const barecuda_tensor* weights,
                                  const barecuda_tensor* bias, const barecuda_tensor* residual,
                                  const barecuda_tensor* out) {
  return guarded(__func__, [&] { run_plan(stream, plan, input, weights, bias, residual, out); });
}

barecuda_status barecuda_plan_prepare(const barecuda_stream* stream, const barecuda_plan* plan,
                                      const barecuda_tensor* weights, barecuda_prepared** prepared) {
  return create(__func__, prepared, [&] {
    return std::visit(
        [&](const auto& either) { return either.prepare(stream_of(stream), held(weights, "weights")); },
        held(plan, "plan").plan);
  });
}

barecuda_status barecuda_plan_run_prepared(const barecuda_stream* stream, const barecuda_plan* plan,
                                           const barecuda_tensor* input, const barecuda_prepared* weights,
                                           const barecuda_tensor* bias, const barecuda_tensor* residual,
                                           const barecuda_tensor* out) {
  return guarded(__func__, [&] { run_plan(stream, plan, input, weights, bias, residual, out); });
}
