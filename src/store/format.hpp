#pragma once

#include <string>
#include <string_view>

#include "store/records.hpp"

namespace barecuda::detail {

/// Reads a tuning file's bytes. Throws `invalid_file`, or `unsupported` for a newer format.
RecordSet parse_records(std::string_view content, const std::string& source);

/// One record a line, grouped by what they were measured on. Equal sets give equal text.
std::string format_records(const RecordSet& records);

}  // namespace barecuda::detail
