// Collectives and point-to-point transfers among GPUs, through NCCL.
#pragma once

#include <array>
#include <barecuda/any_view.hpp>
#include <barecuda/gpu.hpp>
#include <chrono>
#include <cstddef>
#include <memory>

namespace barecuda {

namespace detail {
class CommunicatorState;
}

/// How the ranks' elements are combined: their `sum`, `product`, `max`, `min` or `mean`.
enum class Reduction { sum, product, max, min, mean };

/// Names a group of ranks. One rank creates it, and sends the bytes to the others by any means.
struct BARECUDA_API CommunicatorId {
  std::array<std::byte, 128> bytes{};  ///< NCCL's `ncclUniqueId`.
  /// Loads NCCL, if the profile allows it.
  static CommunicatorId create(const Gpu& gpu);
};

/// One rank of an NCCL group. Every rank must make the same calls in the same order, each from a thread or
/// process of its own. Views must be contiguous. Calls can be captured, and the graph keeps the rank alive.
/// After a timeout or a failure of NCCL the rank is aborted, and every later call throws the same error.
/// A shared handle that is never null.
class BARECUDA_API Communicator {
 public:
  /// Blocks until all `size` ranks have joined. `timeout` bounds this and each later wait for other ranks.
  static Communicator join(const Gpu& gpu, const CommunicatorId& id, Extent rank, Extent size,
                           std::chrono::milliseconds timeout = std::chrono::minutes(2));

  Communicator(const Communicator&) = default;
  Communicator& operator=(const Communicator&) = default;
  ~Communicator() = default;

  /// This rank's number, from 0 to `size() - 1`.
  [[nodiscard]] int rank() const noexcept;
  /// The number of ranks in the group.
  [[nodiscard]] int size() const noexcept;

  /// Every rank's `output` receives the reduction of all the ranks' `input`. `output` may be `input`.
  void all_reduce(const Stream& stream, const AnyView& input, const AnyView& output,
                  Reduction reduction = Reduction::sum) const;
  /// `output` holds every rank's `input`, in rank order. `input` may be this rank's part of it.
  void all_gather(const Stream& stream, const AnyView& input, const AnyView& output) const;
  /// `output` gets this rank's part of the reduced `input`, and may be that part of it.
  void reduce_scatter(const Stream& stream, const AnyView& input, const AnyView& output,
                      Reduction reduction = Reduction::sum) const;
  /// Every rank's `data` becomes the root's.
  void broadcast(const Stream& stream, const AnyView& data, Extent root) const;

  /// Sends `data` to rank `to`. The stream stalls until that rank receives, so ranks that send to each other
  /// must use `exchange`.
  void send(const Stream& stream, const AnyView& data, Extent to) const;
  /// Fills `data` with what rank `from` sends. The stream stalls until it does.
  void receive(const Stream& stream, const AnyView& data, Extent from) const;
  /// A send and a receive that make progress together, as in a ring.
  void exchange(const Stream& stream, const AnyView& sent, Extent to, const AnyView& received,
                Extent from) const;

  /// Waits for the stream, but throws `timeout` where `Stream::synchronize` or a download would hang on a
  /// lost rank.
  void synchronize(const Stream& stream) const;

 private:
  explicit Communicator(std::shared_ptr<detail::CommunicatorState> state) noexcept
      : state_(std::move(state)) {}
  std::shared_ptr<detail::CommunicatorState> state_;
};

}  // namespace barecuda
