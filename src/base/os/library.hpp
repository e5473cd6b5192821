#pragma once

#include <barecuda/export.hpp>

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Shared libraries, as opaque handles. There is one handle for each library, and none is ever closed.
namespace barecuda::detail::os {

/// Opens exactly this file, without making its exports global. Throws `library_not_found` with the dynamic
/// loader's reason. It is exported, like `find_export`, because barecuda::testing loads the simulator.
BARECUDA_API void* open_library(const std::filesystem::path& file);

/// Null if there is no such export.
BARECUDA_API void* find_export(void* library, const char* symbol) noexcept;

/// The library that the dynamic loader knows by this name, or null if the process does not have it.
void* find_open_library(const std::string& name) noexcept;

/// The name that it was opened by, with links unresolved.
std::filesystem::path library_path(void* library);

/// The program's run path and the system's default folders, in the dynamic loader's order. Windows has only
/// its system folder.
std::vector<std::filesystem::path> library_folders();

/// The real name of each library in the process.
std::vector<std::filesystem::path> open_libraries();

using FileVersion = std::array<int, 4>;

/// The version that a DLL's resources record, which is read without running it. No ELF file has one.
std::optional<FileVersion> library_version(const std::filesystem::path& file);

}  // namespace barecuda::detail::os
