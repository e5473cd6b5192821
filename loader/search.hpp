#pragma once

#include <barecuda/version.hpp>

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace barecuda::detail {

using Paths = std::vector<std::filesystem::path>;

/// The files of one major version of a library.
struct LibraryMajor {
  std::string file{};  ///< Its SONAME, or the name of its DLL.
  Version oldest_driver{};
  /// What it loads by name, in dependency order. They are opened first, from its folder, so that its own
  /// look-ups cannot reach another install.
  std::vector<std::string> parts{};
  /// Later releases add parts. Every file beside it whose name starts and ends like this is one.
  std::string family_prefix{};
  std::string family_suffix{};
  /// A part whose exact name varies, such as "libnvrtc-builtins.so.12.", opened the same way if it is there.
  std::string part_prefix{};
};

struct LibrarySpec {
  std::string name{};
  std::vector<LibraryMajor> majors{};  ///< Newest first.
  std::string wheel{};                 ///< Its folder under site-packages/nvidia, if it has one.
  std::string advice{};                ///< How to install it.
  bool system_only = false;            ///< It is taken from the default folders and nowhere else.
  std::string toolkit_folder{};        ///< Where some toolkits keep it, apart from their other libraries.
};

/// Everything about the machine that a search depends on.
struct SearchPlaces {
  Paths profile_folders{};
  std::filesystem::path program_folder{};
  Paths environments{};   ///< The active venv and conda prefixes.
  Paths site_packages{};  ///< Theirs.
  Paths loader_folders{};
  Paths loader_cache{};  ///< Files, not folders.
  Paths default_folders{};
  Paths toolkits{};

  static SearchPlaces of_this_process(const Paths& profile_folders);
};

/// The folders to look in, best first, without repeats. Relative ones are dropped.
Paths search_order(const LibrarySpec& spec, const SearchPlaces& places);

/// The files that an ld.so.cache lists, best first. A format that it does not know lists none.
Paths parse_loader_cache(std::string_view bytes);

}  // namespace barecuda::detail
