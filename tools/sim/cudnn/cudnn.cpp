// Simulated cuDNN. Its heuristics list one engine of each kind that a planner must pass over, and then the
// usable ones.
#include <algorithm>
#include <array>
#include <cstring>

#include "sim/cudnn/convolution.hpp"
#include "sim/numbers.hpp"

struct cudnnContext {
  barecuda::raw::Stream stream = nullptr;
};

namespace barecuda::sim::cudnn {
namespace {

using dnn::Kind;
using dnn::Type;
using Note = dnn::NumericalNote;

struct Guard {};

struct SimulatedEngine {
  std::optional<Note> note{};
  std::int64_t workspace_bytes = 0;
  std::int64_t tiles = 0;  ///< The values of its one knob, if it has one.
  bool compiles = false;
  bool fallback = false;

  [[nodiscard]] bool takes(const Convolution& c) const {
    const bool fusable = c.bias || (!c.residual && !c.relu);
    return compiles || (fusable && c.x.type == c.y.type);
  }
};

constexpr std::array<SimulatedEngine, 8> engines{{
    {.compiles = true},
    {.note = Note::nondeterministic},
    {.note = Note::down_convert_inputs},
    {.note = Note::reduced_precision_reduction},
    {.workspace_bytes = std::int64_t{1} << 30U},
    {.note = Note::tensor_core, .tiles = 2},
    {.workspace_bytes = 4096, .tiles = 2},
    {.fallback = true},
}};
constexpr std::int64_t tile_knob = 2;

const SimulatedEngine& engine_of(const Node& engine) {
  const auto index = engine.one<std::size_t>(Attribute::engine_index);
  require(index < engines.size());
  return engines.at(index);
}

std::size_t bytes_of(Type type) {
  if (type == Type::boolean) return 1;
  return type == Type::int64 || type == Type::pointer || type == Type::handle ? 8 : 4;
}

std::shared_ptr<Node> finished_engine(Node engine) {
  const SimulatedEngine& simulated = engine_of(engine);
  auto& numerical = engine.numbers[Attribute::engine_numerical_notes];
  auto& behavior = engine.numbers[Attribute::engine_behavior_notes];
  if (simulated.note) numerical = {static_cast<std::int64_t>(*simulated.note)};
  if (simulated.compiles) behavior = {static_cast<std::int64_t>(dnn::BehaviorNote::runtime_compilation)};
  engine.finalized = true;
  return std::make_shared<Node>(std::move(engine));
}

void list_engines(Node& heuristic) {
  const Convolution convolution(heuristic.link(Attribute::heuristic_graph));
  const bool fallback =
      heuristic.one<dnn::HeuristicMode>(Attribute::heuristic_mode) == dnn::HeuristicMode::fallback;
  auto& results = heuristic.links[Attribute::heuristic_results];
  for (std::int64_t index = 0; const SimulatedEngine& simulated : engines) {
    const auto engine =
        finished_engine({.kind = Kind::engine,
                         .numbers = {{Attribute::engine_index, {index++}}},
                         .links = {{Attribute::engine_graph, heuristic.links[Attribute::heuristic_graph]}}});
    if (simulated.fallback != fallback || !simulated.takes(convolution)) continue;
    for (std::int64_t tile = 0; tile < std::max<std::int64_t>(simulated.tiles, 1); ++tile) {
      Node config{.kind = Kind::engine_config,
                  .finalized = true,
                  .links = {{Attribute::config_engine, {engine}}, {Attribute::config_knobs, {}}}};
      const Node knob{
          Kind::knob_choice, true, {{Attribute::knob_type, {tile_knob}}, {Attribute::knob_value, {tile}}}};
      if (simulated.tiles != 0) config.links[Attribute::config_knobs] = {std::make_shared<Node>(knob)};
      results.push_back(std::make_shared<Node>(std::move(config)));
    }
  }
}

void check_config(Node& config) {
  const Node& engine = config.link(Attribute::config_engine);
  require(engine_of(engine).takes(Convolution(engine.link(Attribute::engine_graph))),
          dnn::Status::not_supported);
  for (const auto& knob : config.links[Attribute::config_knobs]) {
    const std::int64_t value = knob->one(Attribute::knob_value);
    require(knob->one(Attribute::knob_type) == tile_knob && value >= 0 && value < engine_of(engine).tiles);
  }
}

void get_property(int which, int* value) {
  *value = std::array{9, 19, 0}.at(static_cast<std::size_t>(which));
}

const char* status_name(dnn::Status status) {
  switch (static_cast<int>(status)) {
    BARECUDA_CUDNN_STATUSES(BARECUDA_RAW_NAME_CASE)
    default: return "CUDNN_UNKNOWN_STATUS";
  }
}

void last_error(char* message, std::size_t size) { std::fill_n(message, size, '\0'); }

void create(dnn::Handle* handle) {
  require(!breaks_own_capture() && current_device() != nullptr, dnn::Status::not_initialized);
  *handle = new cudnnContext;
}
void destroy(dnn::Handle handle) { delete handle; }
/// The real one records an event on the stream that it leaves, and may crash if that is gone.
void set_stream(dnn::Handle handle, raw::Stream stream) {
  require(reinterpret_cast<std::uintptr_t>(handle->stream) <= 1 || stream_exists(handle->stream),
          dnn::Status::execution_failed);
  handle->stream = stream;
}

void descriptor_create(Kind kind, void** made) { *made = new Node{kind}; }
void descriptor_destroy(void* descriptor) { delete static_cast<Node*>(descriptor); }

void set(void* descriptor, Attribute attribute, Type type, std::int64_t count, const void* values) {
  Node& node = *static_cast<Node*>(descriptor);
  require(!node.finalized && count > 0);
  const auto size = static_cast<std::size_t>(count);
  if (type == Type::descriptor) {
    auto& links = node.links[attribute] = {};
    for (const Node* other : std::span(static_cast<const Node* const*>(values), size)) {
      require(other->finalized);
      links.push_back(std::make_shared<Node>(*other));
    }
    return;
  }
  auto& numbers = node.numbers[attribute] = std::vector<std::int64_t>(size);
  for (std::size_t i = 0; i < size; ++i)
    std::memcpy(&numbers[i], static_cast<const char*>(values) + i * bytes_of(type), bytes_of(type));
}

void get(void* descriptor, Attribute attribute, Type type, std::int64_t room, std::int64_t* count,
         void* values) {
  const Node& node = *static_cast<Node*>(descriptor);
  const bool linked = type == Type::descriptor;
  require(node.finalized && (linked ? node.links.contains(attribute) : node.numbers.contains(attribute)));
  *count = linked ? std::ssize(node.links.at(attribute)) : std::ssize(node.numbers.at(attribute));
  for (std::size_t i = 0; i < static_cast<std::size_t>(std::min(room, *count)); ++i) {
    if (linked) {
      *static_cast<Node**>(values)[i] = *node.links.at(attribute)[i];
    } else {
      std::memcpy(static_cast<char*>(values) + i * bytes_of(type), &node.numbers.at(attribute)[i],
                  bytes_of(type));
    }
  }
}

void finalize(void* descriptor) {
  Node& node = *static_cast<Node*>(descriptor);
  require(!node.finalized);
  if (node.kind == Kind::graph) static_cast<void>(Convolution(node));
  if (node.kind == Kind::heuristic) list_engines(node);
  if (node.kind == Kind::engine) node = *finished_engine(node);
  if (node.kind == Kind::engine_config) check_config(node);
  if (node.kind == Kind::plan) {
    node.numbers[Attribute::plan_workspace_bytes] = {
        engine_of(node.link(Attribute::plan_config).link(Attribute::config_engine)).workspace_bytes};
  }
  node.finalized = true;
}

void execute(dnn::Handle handle, void* plan, void* variant_pack) {
  const Node& pack = *static_cast<Node*>(variant_pack);
  require(pack.finalized && static_cast<Node*>(plan)->finalized);
  const Node& engine = static_cast<Node*>(plan)->link(Attribute::plan_config).link(Attribute::config_engine);
  Convolution convolution(engine.link(Attribute::engine_graph));
  convolution.bind(pack);
  const bool tf32 = engine_of(engine).note == Note::tensor_core && !tf32_override_is("0");
  auto* const workspace = reinterpret_cast<void*>(pack.one(Attribute::pack_workspace));
  const auto bytes = static_cast<std::size_t>(engine_of(engine).workspace_bytes);
  const auto work = [=] {
    if (bytes != 0) {
      require_memory(workspace, bytes);
      std::memset(workspace, 0xff, bytes);
    }
    convolution.run(tf32);
  };
  require(submit(handle->stream, work) == raw::Result::success, dnn::Status::execution_failed);
}

}  // namespace
}  // namespace barecuda::sim::cudnn

namespace barecuda::raw {
namespace implementation = sim::cudnn;
BARECUDA_CUDNN_FUNCTIONS(BARECUDA_SIM_EXPORT)
}  // namespace barecuda::raw
