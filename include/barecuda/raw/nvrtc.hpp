// NVRTC, which `compile` runs.
#pragma once

#include <barecuda/raw/driver_types.hpp>
#include <barecuda/raw/table.hpp>

struct _nvrtcProgram;  // NOLINT(bugprone-reserved-identifier): NVIDIA's name

// clang-format off
#define BARECUDA_NVRTC_STATUSES(E) \
  E(success, NVRTC_SUCCESS, 0) \
  E(out_of_memory, NVRTC_ERROR_OUT_OF_MEMORY, 1) \
  E(invalid_input, NVRTC_ERROR_INVALID_INPUT, 3) \
  E(invalid_option, NVRTC_ERROR_INVALID_OPTION, 5) \
  E(compilation, NVRTC_ERROR_COMPILATION, 6) \
  E(builtin_operation_failure, NVRTC_ERROR_BUILTIN_OPERATION_FAILURE, 7) \
  E(internal_error, NVRTC_ERROR_INTERNAL_ERROR, 11)

#define BARECUDA_NVRTC_FUNCTIONS(X) \
  X(version, nvrtcVersion, required, rtc::Status, (int*, int*)) \
  X(create_program, nvrtcCreateProgram, required, rtc::Status, \
    (rtc::Program*, const char*, const char*, int, const char* const*, const char* const*)) \
  X(destroy_program, nvrtcDestroyProgram, required, rtc::Status, (rtc::Program*)) \
  X(compile_program, nvrtcCompileProgram, required, rtc::Status, (rtc::Program, int, const char* const*)) \
  X(get_log_size, nvrtcGetProgramLogSize, required, rtc::Status, (rtc::Program, Size*)) \
  X(get_log, nvrtcGetProgramLog, required, rtc::Status, (rtc::Program, char*)) \
  X(get_cubin_size, nvrtcGetCUBINSize, required, rtc::Status, (rtc::Program, Size*)) \
  X(get_cubin, nvrtcGetCUBIN, required, rtc::Status, (rtc::Program, char*)) \
  X(get_ptx_size, nvrtcGetPTXSize, required, rtc::Status, (rtc::Program, Size*)) \
  X(get_ptx, nvrtcGetPTX, required, rtc::Status, (rtc::Program, char*)) \
  X(get_lto_ir_size, nvrtcGetLTOIRSize, required, rtc::Status, (rtc::Program, Size*)) \
  X(get_lto_ir, nvrtcGetLTOIR, required, rtc::Status, (rtc::Program, char*)) \
  X(get_arch_count, nvrtcGetNumSupportedArchs, optional, rtc::Status, (int*)) \
  X(get_archs, nvrtcGetSupportedArchs, optional, rtc::Status, (int*))
// clang-format on

namespace barecuda::raw {

/// The program handle and statuses of nvrtc.h.
namespace rtc {
using Program = _nvrtcProgram*;
enum class Status : int { BARECUDA_NVRTC_STATUSES(BARECUDA_RAW_ENUMERATOR) };
}  // namespace rtc

/// The NVRTC functions that `compile` calls.
struct Nvrtc {
  BARECUDA_RAW_TABLE(BARECUDA_NVRTC_FUNCTIONS)
};

}  // namespace barecuda::raw
