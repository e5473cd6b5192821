// The entries that FP16 and BF16 both have. src/math/builtin/catalog.cpp lists them for the host.
#pragma once

#include "tiled.cuh"

// clang-format off
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include "hopper.cuh"

#define BARECUDA_TIER_KERNELS(mode)                    \
  BARECUDA_HOPPER_KERNEL(mode, 32)                     \
  BARECUDA_HOPPER_KERNEL(mode, 64)                     \
  BARECUDA_HOPPER_KERNEL(mode, 96)                     \
  BARECUDA_HOPPER_KERNEL(mode, 128)                    \
  BARECUDA_HOPPER_KERNEL(mode, 160)                    \
  BARECUDA_HOPPER_KERNEL(mode, 192)                    \
  BARECUDA_HOPPER_KERNEL(mode, 256)
#else
#include "pipelined.cuh"

#define BARECUDA_TIER_KERNELS(mode)                    \
  BARECUDA_PIPELINED_KERNEL(mode, 32, 64, k_major)     \
  BARECUDA_PIPELINED_KERNEL(mode, 64, 64, k_major)     \
  BARECUDA_PIPELINED_KERNEL(mode, 128, 32, k_major)    \
  BARECUDA_PIPELINED_KERNEL(mode, 128, 64, k_major)    \
  BARECUDA_PIPELINED_KERNEL(mode, 128, 96, k_major)    \
  BARECUDA_PIPELINED_KERNEL(mode, 128, 128, k_major)   \
  BARECUDA_PIPELINED_KERNEL(mode, 128, 192, k_major)   \
  BARECUDA_PIPELINED_KERNEL(mode, 128, 256, k_major)   \
  BARECUDA_PIPELINED_KERNEL(mode, 256, 64, k_major)    \
  BARECUDA_PIPELINED_KERNEL(mode, 32, 64, n_major)     \
  BARECUDA_PIPELINED_KERNEL(mode, 128, 64, n_major)    \
  BARECUDA_PIPELINED_KERNEL(mode, 128, 256, n_major)   \
  BARECUDA_PIPELINED_KERNEL(mode, 128, 256, gated)
#endif

#define BARECUDA_SIXTEEN_BIT_KERNELS(mode)             \
  BARECUDA_TILED_KERNEL(mode, 16, 64)                  \
  BARECUDA_TILED_KERNEL(mode, 64, 64)                  \
  BARECUDA_TIER_KERNELS(mode)
// clang-format on
