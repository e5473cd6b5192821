#pragma once

#include <cstddef>

#include "core/core.hpp"

namespace barecuda::detail {

/// One run of bytes of a contiguous view, and the host memory on the other side of a copy.
struct HostCopy {
  const AnyView& view;
  std::size_t offset;
  std::size_t bytes;
  const std::byte* host;
  PinnedBlock* block = nullptr;  ///< The owner of `host`, if it is ours.
};

void enqueue_upload(const Stream& stream, const HostCopy& copy);
void enqueue_download(const Stream& stream, const HostCopy& copy);

/// Runs `upload(contiguous view)` for any layout of `view`, after checking that the host has `bytes` for it.
void upload_through(const Stream& stream, const AnyView& view, std::size_t bytes,
                    FunctionRef<void(const AnyView&)> upload);
void download_through(const Stream& stream, const AnyView& view, std::size_t bytes,
                      FunctionRef<void(const AnyView&)> download);

}  // namespace barecuda::detail
