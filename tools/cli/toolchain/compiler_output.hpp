#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// Pure readers of what nvcc and ptxas write.
namespace barecuda::toolchain {

/// The files that a make rule lists.
std::vector<std::string> prerequisites_in(std::string_view rule);

/// The relative paths among those, which are the project's own files since nvcc is given relative paths,
/// and as <NAME> the files below `include_folder`.
std::vector<std::string> own_dependencies(std::vector<std::string> files, std::string_view include_folder);

/// `text` with `to` in place of every `from`.
std::string replaced(std::string text, std::string_view from, std::string_view to);

/// Removes the two traces of the checkout's folder: a hash in the names of file-local symbols, and the
/// folders in `.file` directives.
std::string without_paths(std::string ptx);

/// Removes the comments around each piece of inline assembly, which can be a tenth of the text.
std::string without_asm_markers(std::string_view ptx);

/// Bytes of spill stores by function, from the log of `ptxas -v`.
std::map<std::string, std::int64_t> spills_in(std::string_view log);

/// That log without its routine statistics.
std::string remarks_in(std::string_view log);

}  // namespace barecuda::toolchain
