#pragma once

#include <barecuda/device_info.hpp>
#include <barecuda/error.hpp>
#include <barecuda/raw/driver.hpp>

#include <string_view>

namespace barecuda::detail {

/// An `Error` for a failed call. The status is followed by `advice`, and then by its usual cure.
Error driver_error(const raw::Driver& api, const char* call, raw::Result result,
                   std::string_view advice = {});

/// An `Error` for a failed `cuInit`, whose statuses have causes of their own.
Error start_error(const raw::Driver& api, const DriverInfo& info, raw::Result result);

/// Whether the result leaves the context unusable until the process ends.
bool is_fatal(raw::Result result) noexcept;

}  // namespace barecuda::detail
