// Sets the condition of an `if` or `while` node from a flag in device memory.
// The driver itself provides cudaGraphSetConditional when it loads the module.
#include <barecuda/device/dependent_launch.cuh>

BARECUDA_DEPENDENT_ENTRY(barecuda_set_condition, 1)(unsigned long long handle, const int* flag) {
  barecuda::device::wait_for_earlier_kernels(flag);
  cudaGraphSetConditional(handle, *flag != 0 ? 1 : 0);
}
