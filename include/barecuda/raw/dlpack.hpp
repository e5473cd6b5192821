// The layout of DLPack 1.x, under names of our own so that this header compiles beside dlpack.h.
#pragma once

#include <barecuda/raw/table.hpp>
#include <cstdint>

// clang-format off
#define BARECUDA_DLPACK_DEVICES(E) \
  E(cpu, kDLCPU, 1) \
  E(cuda, kDLCUDA, 2) \
  E(cuda_managed, kDLCUDAManaged, 13)

#define BARECUDA_DLPACK_CODES(E) \
  E(signed_integer, kDLInt, 0) \
  E(unsigned_integer, kDLUInt, 1) \
  E(floating, kDLFloat, 2) \
  E(bfloat, kDLBfloat, 4) \
  E(boolean, kDLBool, 6)
// clang-format on

/// The structs and enums of dlpack.h.
namespace barecuda::raw::dlpack {

enum class DeviceType : std::int32_t { BARECUDA_DLPACK_DEVICES(BARECUDA_RAW_ENUMERATOR) };
/// The FP8 codes came with DLPack 1.1, so older headers cannot confirm them.
enum class Code : std::uint8_t {
  BARECUDA_DLPACK_CODES(BARECUDA_RAW_ENUMERATOR) float8_e4m3 = 10,
  float8_e5m2 = 12
};

inline constexpr std::uint64_t read_only_flag = 1;

struct Type {
  Code code{};
  std::uint8_t bits = 0;
  std::uint16_t lanes = 1;
  friend bool operator==(const Type&, const Type&) = default;
};

struct Tensor {
  void* data = nullptr;
  DeviceType device_type = DeviceType::cuda;
  std::int32_t device_id = 0;
  std::int32_t rank = 0;
  Type type{};
  std::int64_t* shape = nullptr;
  std::int64_t* strides = nullptr;  ///< In elements. Null, from producers before 1.2, is row-major.
  std::uint64_t byte_offset = 0;
};

/// `DLManagedTensorVersioned`.
struct Managed {
  std::uint32_t major = 1;
  std::uint32_t minor = 0;
  void* context = nullptr;
  void (*deleter)(Managed*) = nullptr;
  std::uint64_t flags = 0;
  Tensor tensor{};
};

}  // namespace barecuda::raw::dlpack
