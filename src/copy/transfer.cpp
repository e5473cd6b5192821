// Copies to and from ordinary host memory. The driver would stage them on one thread, and block for as long
// as that takes. Here they pass through a few pinned stages, with the waiting done outside the gate.

#include <cstring>

#include "base/fail.hpp"
#include "base/os/cpu.hpp"
#include "copy/host_copy.hpp"
#include "copy/pieces.hpp"
#include "copy/stage_pool.hpp"

namespace barecuda {

using namespace detail;

namespace {

/// A download up to this size is left in the CPU's caches, where its reader will want it.
constexpr std::size_t cached_download_bytes = std::size_t{1} << 20U;
/// Up to this size the driver copies an upload into its command stream and returns at once.
constexpr std::size_t inline_upload_bytes = std::size_t{64} << 10U;

/// The driver reads memory that someone has pinned only when the copy runs, long after the call has returned.
bool is_pageable(const Context& context, const void* host) {
  if (!context.api.pointer_get_attributes) return false;
  const Binding binding(context);
  auto attribute = raw::PointerAttribute::memory_type;
  unsigned type = 0;
  void* result = &type;
  return context.api.pointer_get_attributes(1, &attribute, &result, address_of(host)) ==
             raw::Result::success &&
         type == 0;
}

void upload_run(const Stream& stream, const AnyView& to, std::span<const std::byte> host) {
  GpuState& gpu = state_of(stream);
  gpu.context.require_usable();
  if (host.size() <= inline_upload_bytes && is_pageable(gpu.context, host.data())) {
    return enqueue_upload(stream, {to, 0, host.size(), host.data()});
  }
  // The threads that share it would wait for the body that this one is in.
  if (host.size() >= Pieces::smallest_shared) refuse_in_enqueue("an upload of 16 MiB or more");
  auto& stages = gpu.slot<StagePool>();
  Pieces pieces(host.size());
  pieces.share([&] {
    for (auto piece = pieces.next(); piece.second != 0; piece = pieces.next()) {
      const auto [offset, bytes] = piece;
      Stage stage = stages.take(stream);
      os::copy_past_caches(stage->data(), host.subspan(offset, bytes));
      enqueue_upload(stream, {to, offset, bytes, stage->data(), stage.get()});
      stages.give_busy(stream, std::move(stage));
    }
  });
}

void download_run(const Stream& stream, const AnyView& from, std::span<std::byte> host) {
  GpuState& gpu = state_of(stream);
  begin_wait(*gpu.device, "a download");
  auto& stages = gpu.slot<StagePool>();
  Pieces pieces(host.size());
  const auto start_next = [&]() -> std::pair<Stage, std::span<std::byte>> {
    const auto [offset, bytes] = pieces.next();
    if (bytes == 0) return {};
    Stage stage = stages.take(stream);
    enqueue_download(stream, {from, offset, bytes, stage->data(), stage.get()});
    return {std::move(stage), host.subspan(offset, bytes)};
  };
  pieces.share([&] {
    for (auto ahead = start_next(); ahead.first;) {
      auto [stage, destination] = std::exchange(ahead, start_next());
      stage->wait(false);
      if (host.size() > cached_download_bytes) {
        os::copy_past_caches(destination.data(), {stage->data(), destination.size()});
      } else {
        std::memcpy(destination.data(), stage->data(), destination.size());
      }
      stages.give_idle(std::move(stage));
    }
  });
}

void refuse_pageable_in_capture(const Stream& stream, const AnyView& view, std::string_view what) {
  if (!view.empty())
    refuse_in_capture(*state_of(stream).device, what,
                      "use a PinnedBuffer, which each replay reads or writes afresh");
}

}  // namespace

void AnyView::copy_from(const Stream& stream, std::span<const std::byte> host) const {
  refuse_pageable_in_capture(stream, *this, "an upload from ordinary host memory");
  upload_through(stream, *this, host.size(), [&](const AnyView& run) { upload_run(stream, run, host); });
}

void AnyView::copy_to(const Stream& stream, std::span<std::byte> host) const {
  refuse_pageable_in_capture(stream, *this, "a download to ordinary host memory");
  download_through(stream, *this, host.size(), [&](const AnyView& run) { download_run(stream, run, host); });
}

}  // namespace barecuda
