#pragma once

#include <filesystem>

#include "base/fail.hpp"
#include "base/file.hpp"
#include "base/json_reader.hpp"
#include "base/sha256.hpp"
#include "kernels/image/image.hpp"

// The library's private helpers that the whole toolchain uses.
namespace barecuda::toolchain {

namespace fs = std::filesystem;

using detail::cat;
using detail::fail;
using detail::ImageEntry;
using detail::ImageInfo;
using detail::join;
using detail::Json;
using detail::JsonReader;
using detail::read_file;
using detail::sha256;

}  // namespace barecuda::toolchain
