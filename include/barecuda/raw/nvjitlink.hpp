// nvJitLink, which `link` runs.
#pragma once

#include <barecuda/raw/driver_types.hpp>
#include <barecuda/raw/table.hpp>
#include <cstdint>

struct nvJitLink;

// clang-format off
#define BARECUDA_NVJITLINK_STATUSES(E) \
  E(success, NVJITLINK_SUCCESS, 0) \
  E(unrecognized_option, NVJITLINK_ERROR_UNRECOGNIZED_OPTION, 1) \
  E(invalid_input, NVJITLINK_ERROR_INVALID_INPUT, 3) \
  E(ptx_compile, NVJITLINK_ERROR_PTX_COMPILE, 4) \
  E(nvvm_compile, NVJITLINK_ERROR_NVVM_COMPILE, 5) \
  E(internal, NVJITLINK_ERROR_INTERNAL, 6)

#define BARECUDA_NVJITLINK_INPUTS(E) \
  E(cubin, NVJITLINK_INPUT_CUBIN, 1) \
  E(ptx, NVJITLINK_INPUT_PTX, 2) \
  E(lto_ir, NVJITLINK_INPUT_LTOIR, 3) \
  E(fatbin, NVJITLINK_INPUT_FATBIN, 4)

#define BARECUDA_NVJITLINK_FUNCTIONS(X) \
  X(version, nvJitLinkVersion, required, jitlink::Status, (unsigned*, unsigned*)) \
  X(create, nvJitLinkCreate, required, jitlink::Status, (jitlink::Handle*, std::uint32_t, const char**)) \
  X(destroy, nvJitLinkDestroy, required, jitlink::Status, (jitlink::Handle*)) \
  X(add_data, nvJitLinkAddData, required, jitlink::Status, \
    (jitlink::Handle, jitlink::Input, const void*, Size, const char*)) \
  X(complete, nvJitLinkComplete, required, jitlink::Status, (jitlink::Handle)) \
  X(get_cubin_size, nvJitLinkGetLinkedCubinSize, required, jitlink::Status, (jitlink::Handle, Size*)) \
  X(get_cubin, nvJitLinkGetLinkedCubin, required, jitlink::Status, (jitlink::Handle, void*)) \
  X(get_error_log_size, nvJitLinkGetErrorLogSize, required, jitlink::Status, (jitlink::Handle, Size*)) \
  X(get_error_log, nvJitLinkGetErrorLog, required, jitlink::Status, (jitlink::Handle, char*)) \
  X(get_info_log_size, nvJitLinkGetInfoLogSize, required, jitlink::Status, (jitlink::Handle, Size*)) \
  X(get_info_log, nvJitLinkGetInfoLog, required, jitlink::Status, (jitlink::Handle, char*))
// clang-format on

namespace barecuda::raw {

/// The handle and enums of nvJitLink.h.
namespace jitlink {
using Handle = nvJitLink*;
enum class Status : int { BARECUDA_NVJITLINK_STATUSES(BARECUDA_RAW_ENUMERATOR) };
enum class Input : int { BARECUDA_NVJITLINK_INPUTS(BARECUDA_RAW_ENUMERATOR) };
}  // namespace jitlink

/// The nvJitLink functions that `link` calls.
struct NvJitLink {
  BARECUDA_RAW_TABLE(BARECUDA_NVJITLINK_FUNCTIONS)
};

}  // namespace barecuda::raw
