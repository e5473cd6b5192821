#pragma once

#include <barecuda/testing/simulator.hpp>

namespace resnet {

/// Host versions of this program's kernels, so that it runs without a GPU.
void define_stand_ins(const barecuda::testing::Simulator& simulator);

}  // namespace resnet
