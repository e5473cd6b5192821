#pragma once

// One declaration of each entry, for encoder.cu, the host and the simulator's stand-ins. Each comes as
// NAME_f32 and NAME_f16. A row of `requests` is `pitch` ints: a sequence's token count, then its tokens.
namespace embed::kernels {

inline constexpr int row_threads = 128;
inline constexpr int max_width = 1024;
inline constexpr int max_length = 512;

/// Looks up and normalises each token. Grid {length, sequences}, `row_threads` a block.
template <class T>
using Embed = void(T* out, const int* requests, int pitch, const T* words, const T* positions,
                   const T* segments, const T* gamma, const T* beta, int width, float epsilon);

/// `x = layer_norm(x + update)`. A block of `row_threads` a row.
template <class T>
using AddNorm = void(T* x, const T* update, const T* gamma, const T* beta, int width, float epsilon);

/// Softmax over each sequence's real tokens; padding gets 0. Grid {rows / 4, sequences}, block {32, 4}.
template <class T>
using Softmax = void(T* weights, const float* scores, const int* requests, int pitch, int rows, int length);

/// The mean of each sequence's real tokens, at unit length. A block of `max_width` a sequence.
template <class T>
using Pool = void(float* vectors, const T* x, const int* requests, int pitch, int length, int width);

}  // namespace embed::kernels
