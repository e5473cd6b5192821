#pragma once

#include <barecuda/indirect.hpp>

#ifdef __CUDACC__
#define ENTRY extern "C" __global__
#else
#define ENTRY
#endif

inline constexpr int width = 64;
inline constexpr int hidden = 128;
inline constexpr int vocabulary = 96;
inline constexpr int longest = 128;

/// The position lives on the device as a grid: one block for each token so far.
using Length = barecuda::GridSize;

enum class Projection : int { normed, normed_relu, residual };

/// x = the last token's row of `table`, plus its position's row. One block of `width` threads.
ENTRY void embed(float* x, const float* table, const float* positions, const int* tokens,
                 const Length* length);
/// One row of `weights` for each block of 32 threads.
ENTRY void project(float* out, const float* weights, const float* x, int inputs, Projection kind);
/// Appends the key and value in `qkv` to `cache`. One block of 2 * `width` threads.
ENTRY void remember(float* cache, const float* qkv, const Length* length);
/// The query against each cached key. Indirect: any number of blocks of 32 threads.
ENTRY void score(float* scores, const float* qkv, const float* cache, const Length* length);
/// The cached values, weighted by the softmax of the scores. One block of `width` threads.
ENTRY void attend(float* out, const float* scores, const float* cache, const Length* length);
/// Appends the likeliest token unless the prompt gives one, and says whether to go on. One thread.
ENTRY void choose(int* tokens, Length* length, int* running, const float* logits, int limit);

#undef ENTRY
