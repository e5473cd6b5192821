#include "sim/control.hpp"

#include <algorithm>

#include "sim/driver/machine.hpp"

namespace barecuda::sim {
namespace {

using StandIns = std::map<std::string, detail::StandIn, std::less<>>;

StandIns& builtin_stand_ins() {
  static auto& table = *new StandIns;
  return table;
}

class Controller final : public detail::SimulatorControl {
 public:
  void reset(const testing::SimulatedMachine& config) override {
    reset_machine(config);
    const std::scoped_lock guard(lock_);
    failures_.clear();
    calls_.clear();
  }
  void define(std::string_view name, detail::StandIn stand_in) override {
    const std::scoped_lock guard(lock());
    machine().stand_ins.insert_or_assign(std::string(name), std::move(stand_in));
  }
  void fail(std::string_view symbol, int status, std::uint64_t skip) override {
    const std::scoped_lock guard(lock_);
    failures_.push_back({std::string(symbol), status, skip});
  }
  bool cancel_failures() override {
    const std::scoped_lock guard(lock_);
    return !std::exchange(failures_, {}).empty();
  }
  std::uint64_t calls(std::string_view symbol) override {
    const std::scoped_lock guard(lock_);
    std::uint64_t total = 0;
    for (const auto& [name, count] : calls_) total += symbol.empty() || symbol == name ? count : 0;
    return total;
  }
  testing::Census census() override {
    const std::scoped_lock guard(lock());
    const Machine& state = machine();
    testing::Census census{.handles = state.streams.all().size() + state.events.all().size() +
                                      state.modules.all().size() + state.pools.all().size() +
                                      state.graphs.all().size() + state.executables.all().size()};
    census.handles += state.physical.all().size() + state.reservations.size() + state.arrays.all().size() +
                      state.textures.all().size();
    for (const Device& device : state.devices) census.handles += static_cast<std::size_t>(device.retains);
    for (const auto& [start, allocation] : state.memory) {
      if (allocation.freed) continue;
      (allocation.on_host() ? census.pinned_bytes : census.device_bytes) += allocation.bytes;
    }
    for (const auto& [handle, stream] : state.streams.all())
      census.capturing_streams += stream->capture ? 1U : 0U;
    return census;
  }

  std::uint64_t warp_instructions() override {
    const std::scoped_lock guard(lock());
    return machine().warp_instructions;
  }

  int note(std::string_view symbol) {
    const std::scoped_lock guard(lock_);
    ++calls_[symbol];
    int status = 0;
    for (auto failure = failures_.begin(); failure != failures_.end();) {
      const bool due = (failure->symbol.empty() || failure->symbol == symbol) && failure->skip-- == 0;
      if (due) status = failure->status;
      failure = due ? failures_.erase(failure) : failure + 1;
    }
    return status;
  }

 private:
  struct Failure {
    std::string symbol;
    int status;
    std::uint64_t skip;
  };
  std::mutex lock_;
  std::vector<Failure> failures_;
  std::map<std::string_view, std::uint64_t> calls_;
};

Controller& controller() {
  static auto& instance = *new Controller;
  return instance;
}

}  // namespace

int note_call(const char* symbol) { return controller().note(symbol); }

void define_builtin(std::string_view name, detail::StandIn stand_in) {
  builtin_stand_ins().insert_or_assign(std::string(name), std::move(stand_in));
}

const detail::StandIn* find_stand_in(std::string_view name) {
  for (const StandIns* table : {&machine().stand_ins, &builtin_stand_ins()}) {
    if (const auto found = table->find(name); found != table->end()) return &found->second;
  }
  return nullptr;
}

extern "C" BARECUDA_EXPORT detail::SimulatorControl* barecuda_sim_control() { return &controller(); }

/// Its presence is also what tells the loader that this is not a real driver.
extern "C" BARECUDA_EXPORT const char* barecuda_sim_release() { return machine().release.c_str(); }

}  // namespace barecuda::sim
