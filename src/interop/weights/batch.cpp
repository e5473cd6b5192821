// Many tensors travel as one stream of bytes, which threads cut into pinned stages as for any large upload. A
// kernel then reads each stage across the link, converts it, and deals it out to the tensors that it holds.
// So a stage costs one launch however many tensors that is, and no unconverted copy is kept on the device.
#include "interop/weights/batch.hpp"

#include <barecuda/embedded/load.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "base/os/cpu.hpp"
#include "copy/pieces.hpp"
#include "copy/stage_pool.hpp"
#include "kernels-embedded/load/arguments.hpp"
#include "ops/frame/entry.hpp"

namespace barecuda::detail {
namespace {

/// Each item starts on a cache line of its own.
constexpr std::size_t item_alignment = 64;

load::Type load_type(DType type) {
  if (type == DType::f32) return load::Type::f32;
  return type == DType::f16 ? load::Type::f16 : load::Type::bf16;
}

class Batch {
 public:
  Batch(const Stream& stream, std::span<const BatchItem> items)
      : stream_(stream),
        items_(items),
        kernel_(
            frame::LoadedEntry::of<load::Arguments>(stream, {AreasOf<LoadKernels>::load, "unpack_stage"})),
        first_overflow_(DeviceTensor<std::uint64_t>::uninitialized(stream, {1})) {
    first_overflow_.fill(stream, UINT64_MAX);
    for (const BatchItem& item : items) {
      starts_.push_back(length_);
      length_ += (item.stored.size() + item_alignment - 1) / item_alignment * item_alignment;
    }
  }

  /// Of the stream of bytes.
  [[nodiscard]] std::size_t length() const noexcept { return length_; }

  /// Sends one piece of the stream, and returns how many stored bytes that was.
  [[nodiscard]] std::size_t send(std::size_t begin, std::size_t end) const {
    auto& stages = state_of(stream_).slot<StagePool>();
    Stage stage = stages.take(stream_);
    load::Arguments arguments{.first_overflow = first_overflow_.data()};
    std::array<Use, load::max_segments + 3> uses{ResourceUse{stage.get(), false}.use(),
                                                 writes(first_overflow_)};
    std::uint32_t blocks = 0;
    const auto launch = [&] {
      kernel_.launch(stream_, {.grid = std::exchange(blocks, 0), .block = load::threads}, &arguments,
                     std::span(uses).first(arguments.segment_count + 3));
      arguments.segment_count = 0;
    };

    std::size_t sent = 0;
    for (std::size_t index = item_at(begin); index < items_.size() && starts_[index] < end; ++index) {
      const BatchItem& item = items_[index];
      const std::size_t position = std::max(begin, starts_[index]);
      const std::size_t skipped = position - starts_[index];
      const std::size_t bytes = std::min(item.stored.size() - skipped, end - position);
      if (bytes == 0) continue;
      std::byte* staged = stage->data() + (position - begin);
      os::copy_past_caches(staged, item.stored.subspan(skipped, bytes));

      const bool converts = item.stored_type != item.to.dtype();
      const std::size_t written =
          converts ? skipped / size_of(item.stored_type) * item.to.element_bytes() : skipped;
      uses.at(2 + arguments.segment_count) = writes(item.to);
      arguments.segments[arguments.segment_count++] = {
          .from = reinterpret_cast<const char*>(staged),
          .to = static_cast<char*>(item.to.data()) + written,
          .position = position,
          .bytes = static_cast<std::uint32_t>(bytes),
          .first_block = blocks,
          .from_type = converts ? load_type(item.stored_type) : load::Type::bytes,
          .to_type = converts ? load_type(item.to.dtype()) : load::Type::bytes};
      blocks += static_cast<std::uint32_t>((bytes + load::block_bytes - 1) / load::block_bytes);
      sent += bytes;
      if (arguments.segment_count == load::max_segments) launch();
    }
    launch();
    stages.give_busy(stream_, std::move(stage));
    return sent;
  }

  /// Waits for all that was sent.
  [[nodiscard]] std::optional<BatchOverflow> finish() const {
    const std::uint64_t position = first_overflow_.download(stream_).front();
    if (position == UINT64_MAX) return {};
    const std::size_t index = item_at(position);
    const BatchItem& item = items_[index];
    const std::size_t offset = position - starts_[index];
    float value = 0;
    convert_floats(item.stored_type, item.stored.subspan(offset), DType::f32,
                   std::as_writable_bytes(std::span(&value, 1)));
    return BatchOverflow{index, {offset / size_of(item.stored_type), value}};
  }

 private:
  [[nodiscard]] std::size_t item_at(std::size_t position) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(starts_, position) - starts_.begin()) - 1;
  }

  const Stream& stream_;
  std::span<const BatchItem> items_;
  const frame::LoadedEntry& kernel_;
  DeviceTensor<std::uint64_t> first_overflow_;
  std::vector<std::size_t> starts_;
  std::size_t length_ = 0;
};

}  // namespace

std::optional<BatchOverflow> upload_batch(const Stream& stream, std::span<const BatchItem> items,
                                          const LoadProgress& progress) {
  begin_wait(*state_of(stream).device, "loading weights");
  const Batch batch(stream, items);
  std::size_t total = 0;
  for (const BatchItem& item : items) total += item.stored.size();

  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<std::size_t> sent = 0;
  Pieces pieces(batch.length());
  pieces.share([&] {
    for (auto piece = pieces.next(); piece.second != 0; piece = pieces.next()) {
      const std::size_t done = sent += batch.send(piece.first, piece.first + piece.second);
      if (progress && done != total && std::this_thread::get_id() == caller) progress(done, total);
    }
  });
  const auto overflow = batch.finish();
  if (progress && !overflow) progress(total, total);
  return overflow;
}

void refuse_load_in_capture(const Stream& stream) {
  refuse_in_capture(*state_of(stream).device, "loading weights", "load them before it");
}

}  // namespace barecuda::detail
