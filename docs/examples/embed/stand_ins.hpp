#pragma once

#include <barecuda/testing/simulator.hpp>

namespace embed {

/// Gives the simulator a host version of each kernel, so that the program can be tested without a GPU.
void define_stand_ins(const barecuda::testing::Simulator& simulator);

}  // namespace embed
