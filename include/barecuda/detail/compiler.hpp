#pragma once

// Every compiler extension that the host code uses. tools/lint refuses them anywhere else but src/base/os.

#if defined(_WIN32)
#define BARECUDA_EXPORT __declspec(dllexport)
#define BARECUDA_HIDDEN  // A DLL exports only what is marked.
#else
/// Exports a function or variable from the shared library that defines it.
#define BARECUDA_EXPORT __attribute__((visibility("default")))
#define BARECUDA_HIDDEN __attribute__((visibility("hidden")))
#endif

// These hints go before a declaration, or after a lambda's parameters. None changes a result.
#if defined(__GNUC__) || defined(__clang__)
#define BARECUDA_COLD __attribute__((cold))
#define BARECUDA_NOINLINE __attribute__((noinline))
#define BARECUDA_ALWAYS_INLINE __attribute__((always_inline))
#define BARECUDA_FLATTEN __attribute__((flatten))
#define BARECUDA_PRAGMA(text) _Pragma(#text)
#define BARECUDA_UNROLL(times) BARECUDA_PRAGMA(GCC unroll times)
#else
#define BARECUDA_COLD
#define BARECUDA_NOINLINE [[msvc::noinline]]
#define BARECUDA_ALWAYS_INLINE [[msvc::forceinline]]
#define BARECUDA_FLATTEN
#define BARECUDA_UNROLL(times)
#endif

// Where these are defined, a function marked BARECUDA_AVX2 may be called if BARECUDA_CPU_HAS_AVX2 is true.
#if defined(__GNUC__) && defined(__x86_64__)
#define BARECUDA_AVX2 __attribute__((target("avx2,fma")))
#define BARECUDA_CPU_HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#endif

// As default arguments, these give the caller's place. g++, clang, nvcc and MSVC all spell them alike.
#define BARECUDA_CALLER_FILE __builtin_FILE()
#define BARECUDA_CALLER_LINE __builtin_LINE()
