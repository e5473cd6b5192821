#include "loader/driver_errors.hpp"

#include <string>

#include "base/os/environment.hpp"
#include "base/os/system.hpp"
#include "base/text.hpp"
#include "loader/release.hpp"

namespace barecuda::detail {
namespace {

using raw::Result;

// CUDA 12.4, whose header the raw enumerators must match, does not have these.
constexpr Result contained_error{226};
constexpr Result tensor_memory_leak{721};

/// Why the context is lost, for the statuses that mean it is.
const char* cause_of_fault(Result result) noexcept {
  if (result == contained_error)
    return "the GPU contained a hardware error or a bad access over NVLink; see the system's log";
  if (result == tensor_memory_leak) return "a kernel ended without freeing its tensor memory";
  switch (result) {
    case Result::illegal_address:
    case Result::assert_failed:
    case Result::hardware_stack_error:
    case Result::illegal_instruction:
    case Result::misaligned_address:
    case Result::invalid_address_space:
    case Result::invalid_pc: return "a kernel faulted, and Tracing::wait_after_launch names it";
    case Result::launch_failed:
      return os::is_windows ? "a kernel faulted, or ran for longer than the two seconds that Windows' "
                              "watchdog (TDR) allows; Tracing::wait_after_launch names it"
                            : "a kernel faulted, and Tracing::wait_after_launch names it";
    case Result::launch_timeout:
      if (os::is_windows) {
        return "Windows' display watchdog (TDR) reset the GPU, which by default it does when a kernel runs "
               "for two seconds; split the work, raise TdrDelay in the registry, or put the GPU in TCC mode";
      }
      return "the display's watchdog stopped a kernel that ran for too long; split the work, or use a GPU "
             "that drives no display";
    case Result::ecc_uncorrectable:
    case Result::nvlink_uncorrectable:
      return "the hardware had an error that it could not correct; see the system's log and nvidia-smi -q";
    case Result::mps_client_terminated: return "the MPS server ended this client";
    case Result::external_device: return "another device, which this GPU was waiting for, reported an error";
    default: return nullptr;
  }
}

/// The statuses that mean the same from any call.
std::pair<ErrorKind, std::string> usual_cure(Result result) {
  if (const char* cause = cause_of_fault(result))
    return {ErrorKind::device_fault, cat("the device is unusable, so the process must restart: ", cause)};
  const int code = static_cast<int>(result);
  if (code >= 900 && code <= 908) return {ErrorKind::capture, "the call cannot be part of a graph capture"};
  switch (result) {
    case Result::out_of_memory: return {ErrorKind::out_of_memory, "free some memory, or call Gpu::trim()"};
    case Result::device_unavailable:
      return {ErrorKind::no_device,
              "another process holds this GPU exclusively, or its compute mode prohibits all use; see "
              "nvidia-smi -q -d COMPUTE"};
    case Result::device_not_licensed:
      return {ErrorKind::no_device, "this virtual GPU has no licence; see nvidia-smi -q"};
    case Result::mps_connection_failed:
    case Result::mps_rpc_failure:
    case Result::mps_server_not_ready:
      return {ErrorKind::broken_driver,
              "the MPS server does not answer; check nvidia-cuda-mps-control and CUDA_MPS_PIPE_DIRECTORY, "
              "and that it runs as this user"};
    case Result::mps_max_clients_reached:
    case Result::mps_max_connections_reached:
      return {ErrorKind::no_device,
              "the MPS server is full; end another client, or lower CUDA_DEVICE_MAX_CONNECTIONS"};
    case Result::jit_compiler_not_found:
      return {ErrorKind::broken_driver,
              cat("the driver's PTX compiler, ",
                  os::is_windows ? "nvptxJitCompiler64.dll" : "libnvidia-ptxjitcompiler",
                  ", is missing; install the driver whole, or ship a cubin for this GPU")};
    case Result::jit_compilation_disabled:
      return {ErrorKind::unsupported,
              "compiling PTX is turned off; unset CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT, or ship a cubin "
              "for this GPU"};
    case Result::no_binary_for_gpu:
      return {ErrorKind::missing_tier, "it has no code for this GPU; compile it for this one, or add PTX"};
    case Result::unsupported_ptx_version:
      return {ErrorKind::driver_too_old, "upgrade the driver, or compile with an older CUDA"};
    case Result::not_supported: return {ErrorKind::unsupported, "this GPU or driver cannot do that"};
    default: return {ErrorKind::driver, ""};
  }
}

/// Windows has no device files, containers or kernel modules to look at.
std::pair<ErrorKind, std::string> windows_start_advice(Result result) {
  if (auto usual = usual_cure(result); usual.first == ErrorKind::no_device) return usual;
  if (result == Result::no_device) {
    return {ErrorKind::no_device,
            "the driver sees no GPU; check that Device Manager shows it without a warning, and on a laptop "
            "that its power mode has not turned the GPU off"};
  }
  if (result == Result::out_of_memory)
    return {ErrorKind::broken_driver,
            "the driver could not reserve its memory; close other programs, or enlarge the paging file"};
  return {ErrorKind::broken_driver,
          "the display driver did not answer; restart Windows after a driver update, and otherwise reinstall "
          "the driver"};
}

std::pair<ErrorKind, std::string> start_advice(Result result, const DriverInfo& info) {
  const auto visible = os::variable("CUDA_VISIBLE_DEVICES");
  const std::string variable = visible ? cat("CUDA_VISIBLE_DEVICES is '", *visible, "'") : "";
  const bool blames_variable = visible && (result == Result::no_device || result == Result::invalid_device);
  if (os::is_windows && !blames_variable) return windows_start_advice(result);
  const std::string releases =
      cat("it is release ", info.release, " and the kernel module is ", kernel_module_release());
  constexpr ErrorKind broken = ErrorKind::broken_driver;
  switch (result) {
    case Result::not_initialized:
      return {ErrorKind::forked,
              "this process may have been forked after CUDA started; fork first, or exec in the child"};
    case Result::stub_library:
      return {broken, "that file is the toolkit's link stub; take its folder off the library path"};
    case Result::no_device:
      return {ErrorKind::no_device,
              visible ? cat(variable, ", which selects no GPU; correct or unset it")
                      : "the driver sees no GPU; in a container, pass one in (docker run --gpus all)"};
    case Result::invalid_device:
      return {broken, cat(visible ? variable : "the device list is invalid", "; name each GPU at most once")};
    case Result::system_not_ready:
      return {broken,
              "the system is not ready; on NVSwitch machines, start nvidia-fabricmanager of the driver's "
              "release"};
    case Result::system_driver_mismatch:
      return {broken,
              cat(releases,
                  "; reboot after a driver upgrade, or take a stale compat folder off the library path")};
    case Result::compat_not_supported_on_device:
      return {broken,
              cat(releases, "; this GPU cannot use a forward-compatibility driver, so remove cuda-compat")};
    case Result::out_of_memory:
      return {broken,
              "the driver could not reserve its address space; under AddressSanitizer set "
              "ASAN_OPTIONS=protect_shadow_gap=0, and otherwise raise ulimit -v"};
    case Result::operating_system:
      return {broken,
              "a system call failed; let the sandbox or container reach /dev/nvidia*, /proc and /sys"};
    default:
      // There is no context yet, so only the cures that are about access to the GPU apply.
      if (auto usual = usual_cure(result); usual.first == ErrorKind::no_device || usual.first == broken)
        return usual;
      return {broken,
              "the kernel module did not answer; check /dev/nvidia*, and reload nvidia_uvm after a suspend"};
  }
}

Error error_of_kind(ErrorKind kind, const raw::Driver& api, const char* call, Result result,
                    std::string_view advice) {
  const char* name = raw::name_of(result);
  if (name == nullptr && api.get_error_name) api.get_error_name(result, &name);
  if (name == nullptr) name = "an unknown status";
  const int status = static_cast<int>(result);
  return {kind, cat(call, " failed with ", name, " (", status, ')', advice.empty() ? "" : ": ", advice), call,
          status, name};
}

}  // namespace

Error driver_error(const raw::Driver& api, const char* call, Result result, std::string_view advice) {
  const auto [kind, cure] = usual_cure(result);
  return error_of_kind(kind, api, call, result,
                       advice.empty() || cure.empty() ? cat(advice, cure) : cat(advice, "; ", cure));
}

Error start_error(const raw::Driver& api, const DriverInfo& info, Result result) {
  const auto [kind, advice] = start_advice(result, info);
  return error_of_kind(kind, api, "cuInit", result, cat("loaded ", info.path, ", but ", advice));
}

bool is_fatal(Result result) noexcept { return cause_of_fault(result) != nullptr; }

}  // namespace barecuda::detail
