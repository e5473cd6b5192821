// The simulator, but with four of barecuda's kernels broken, each in its own way.
#include <chrono>
#include <cstdlib>
#include <stdexcept>
#include <thread>

#include "kernels-embedded/loop/arguments.hpp"
#include "kernels-embedded/pad/arguments.hpp"
#include "kernels-embedded/pool/arguments.hpp"
#include "kernels-embedded/random/arguments.hpp"
#include "sim/submit.hpp"

namespace barecuda::sim {
namespace {

template <class Arguments, class Body>
void replace(const char* entry, Body body) {
  define_builtin(entry,
                 detail::stand_in<void(Arguments)>(
                     [body](const testing::Grid& /*grid*/, const Arguments& /*arguments*/) { body(); }));
}

void break_kernels() {
  replace<frame::AdvanceArguments>("loop_advance", [] {});  // It leaves the positions where they were.
  replace<frame::PadArguments>("pad", [] { throw std::runtime_error("it faults"); });
  replace<frame::RandomArguments>("random_fill", [] { std::_Exit(70); });
  for (const char* entry : {"pool_packets", "pool_singles"})
    replace<frame::PoolArguments>(entry, [] { std::this_thread::sleep_for(std::chrono::minutes(5)); });
}

const Registration broken(break_kernels);

}  // namespace
}  // namespace barecuda::sim
