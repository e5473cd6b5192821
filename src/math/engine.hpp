#pragma once

#include <barecuda/gpu.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "math/problem.hpp"

// The planners check specs and operands, skip empty work, stage misaligned operands, cache and consult the
// tuning store. An engine sees only valid problems in which every size, `k` included, is at least 1.
namespace barecuda::detail {

/// Checked operands. Use only `data()`, `reads()` and `writes()` on them, or `restride()` from their first
/// element: their layout is the problem's, whatever their own shapes say.
struct Operands {
  const AnyView& input;    ///< A, or the images.
  const AnyView& weights;  ///< B, or the filter.
  const AnyView& out;
  const AnyView& bias;      ///< Empty unless the problem has one.
  const AnyView& residual;  ///< Likewise. It is `out` itself, or shares no element with it.
  bool prepared = false;    ///< `weights` came from `prepare` of a routine with this `weights_layout()`.
  float alpha = 1;          ///< A convolution has 1 for both.
  float beta = 1;
  float negative_slope = 0;
};

/// One problem bound to one algorithm. Immutable, and run from many threads at once. The `Gpu` caches it, so
/// it must hold no `Gpu`, `Stream` or tensor.
class Routine {
 public:
  /// The planner fills in `engine` and `source`, and replaces `reason` unless the rule chose.
  explicit Routine(PlanInfo info) : info_(std::move(info)) {}
  Routine(const Routine&) = delete;
  Routine& operator=(const Routine&) = delete;
  virtual ~Routine() = default;

  [[nodiscard]] const PlanInfo& info() const noexcept { return info_; }

  /// Every operand starts on a multiple of `info().alignment` bytes. Workspaces come from the pool.
  virtual void run(const Stream& stream, const Operands& operands) const = 0;

  /// Names what `prepare` makes; empty if it changes nothing. Routines for equal weights, on one engine,
  /// that give the same name take each other's prepared weights.
  [[nodiscard]] virtual std::string weights_layout() const { return {}; }
  [[nodiscard]] virtual AnyView prepare(const Stream& /*stream*/, const AnyView& weights) const {
    return weights;
  }

 private:
  PlanInfo info_;
};

using RoutinePtr = std::shared_ptr<const Routine>;

/// Something whose change makes a tuned choice stale: {"cudnn", "9.14"}, or a kernel area and its digest.
struct Dependency {
  std::string name;
  std::string version;
};

/// Stateless; per-device state lives in the `Gpu`'s slots. Any call may come inside a capture. No call may
/// time anything or look at free memory.
template <class Problem>
class MathEngine {
 public:
  /// The fixed rule's choice. Throws `unsupported` for a mode that this engine or GPU lacks.
  [[nodiscard]] virtual RoutinePtr choose(const Gpu& gpu, const Problem& problem) const = 0;
  /// Configurations worth timing, the rule's first. Each is printable ASCII that spells out its algorithm,
  /// never a place in a list, so that it means the same or nothing in another release.
  [[nodiscard]] virtual std::vector<std::string> candidates(const Gpu& gpu, const Problem& problem) const = 0;
  /// `config` is untrusted. Throws `unsupported` unless it is well formed, fits the problem and the device,
  /// and keeps every promise that the rule's choice would.
  [[nodiscard]] virtual RoutinePtr build(const Gpu& gpu, const Problem& problem,
                                         std::string_view config) const = 0;
  [[nodiscard]] virtual std::vector<Dependency> dependencies(const Gpu& gpu,
                                                             const Problem& problem) const = 0;

 protected:
  ~MathEngine() = default;
};

using MatmulEngine = MathEngine<MatmulProblem>;

class ConvEngine : public MathEngine<ConvProblem> {
 public:
  [[nodiscard]] virtual Layout preferred_layout(DType type, Math math) const = 0;

 protected:
  ~ConvEngine() = default;
};

const MatmulEngine& vendor_matmul();
const ConvEngine& vendor_conv();
const MatmulEngine& builtin_matmul();
const ConvEngine& builtin_conv();
/// The part of `builtin_conv` that runs a convolution on the kernels of the matrix products.
const ConvEngine& implicit_product_conv();

}  // namespace barecuda::detail
