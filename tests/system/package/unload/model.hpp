#pragma once

#include <atomic>

/// What the plugin's `run_model` is asked for. It keeps a `Gpu` and a tensor in a global, and
/// returns with its callbacks still queued.
struct ModelRequest {
  const char* driver;  ///< Empty for the real one.
  bool uses_cublas;
  int callbacks;
  std::atomic<int>* callbacks_run;
  bool leaks_gpu = false;
};

using RunModel = void(const ModelRequest&);
