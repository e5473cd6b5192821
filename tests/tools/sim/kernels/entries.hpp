#pragma once

#ifdef __CUDACC__
#define SIMULATOR_TEST_ENTRY extern "C" __global__
#else
#define SIMULATOR_TEST_ENTRY
#endif

// programs.cu
SIMULATOR_TEST_ENTRY void call_functions(int* out);
SIMULATOR_TEST_ENTRY void read_tables(int* out);
SIMULATOR_TEST_ENTRY void library_math(double* out, const float* x);
SIMULATOR_TEST_ENTRY void diverge(int* out, int live_threads);
SIMULATOR_TEST_ENTRY void take_lock(int* lock, int* total);
SIMULATOR_TEST_ENTRY void rotate_across_grid(int* values, int rounds);
SIMULATOR_TEST_ENTRY void last_block_sums(float* sums, float* partial, unsigned* arrived, const float* x);
SIMULATOR_TEST_ENTRY void keep_many_values(float* data);
SIMULATOR_TEST_ENTRY void greet(int limit);

// mistakes.cu. Each is right when `wrong` is 0.
SIMULATOR_TEST_ENTRY void overrun_global(int* data, int wrong);
SIMULATOR_TEST_ENTRY void overrun_shared(int* data, int wrong);
SIMULATOR_TEST_ENTRY void overrun_local(int* data, int wrong);
SIMULATOR_TEST_ENTRY void misalign(int* data, int wrong);
SIMULATOR_TEST_ENTRY void read_unwritten(int* data, int wrong);
SIMULATOR_TEST_ENTRY void read_too_soon(int* data, int wrong);
SIMULATOR_TEST_ENTRY void write_too_soon(int* data, int wrong);
SIMULATOR_TEST_ENTRY void trust_lockstep(int* data, int wrong);
SIMULATOR_TEST_ENTRY void read_copy_too_soon(int* data, int wrong);
SIMULATOR_TEST_ENTRY void skip_barrier(int* data, int wrong);
SIMULATOR_TEST_ENTRY void wait_at_other_barrier(int* data, int wrong);
SIMULATOR_TEST_ENTRY void write_through_const(const int* data, int wrong);
