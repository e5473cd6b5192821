#pragma once

#include <barecuda/detail/function_ref.hpp>
#include <barecuda/gpu.hpp>
#include <barecuda/probe.hpp>

namespace barecuda::detail {

/// A further test that a device must pass, made before any context exists. It throws to refuse.
using DeviceCheck = FunctionRef<void(const DriverInfo&, const DeviceInfo&)>;

Gpu open_gpu(Extent ordinal, const Profile& profile, const Options& options, DeviceCheck check);
Diagnosis diagnose(const Profile& profile, const Options& options, DeviceCheck check) noexcept;

}  // namespace barecuda::detail
