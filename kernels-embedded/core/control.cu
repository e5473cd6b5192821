// Sets the condition of an `if` or `while` node from a flag in device memory.
// The driver itself provides cudaGraphSetConditional when it loads the module.
extern "C" __global__ void barecuda_set_condition(unsigned long long handle, const int* flag) {
  cudaGraphSetConditional(handle, *flag != 0 ? 1 : 0);
}
