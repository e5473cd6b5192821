#pragma once

#include <barecuda/artifact.hpp>
#include <barecuda/gpu.hpp>

#include <atomic>

namespace barecuda::detail {

using LoadObserver = void (*)(const Gpu& gpu, const ArtifactId& id);

/// Hears of each embedded image that a `Gpu` loads. The tests use it to record which images ran on a GPU.
inline constinit std::atomic<LoadObserver> load_observer{nullptr};

}  // namespace barecuda::detail
