// Matrix products. Call `matmul` or `sgemm` directly, or plan once with a `MatmulPlanner` and run the plan.
#pragma once

#include <barecuda/gpu.hpp>
#include <barecuda/math.hpp>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace barecuda {

/// Up to two batch axes, such as sequences and attention heads.
struct Batch {
  Extent outer = 1;  ///< The extent of the first batch axis.
  Extent inner = 1;  ///< The extent of the second, which varies faster.
};

/// The steps, in elements, between the stored rows of a matrix and between matrices along each batch axis. A
/// stride that is left out is the one that leaves no gap. A batch stride of 0 broadcasts a factor.
struct MatrixStrides {
  std::optional<Extent> row{};    ///< From one stored row to the next: BLAS's leading dimension.
  std::optional<Extent> outer{};  ///< Along `Batch::outer`.
  std::optional<Extent> inner{};  ///< Along `Batch::inner`.
};

/// The row counts from `min` to `max`, both included.
struct RowRange {
  Extent min = 1;
  Extent max = 1;
};

/// `out = activation(alpha * A B + beta * C + bias)` on row-major matrices. A is m x k and B is k x n;
/// a transposed factor is stored the other way round, so a linear layer's [n, k] weights are `b_transposed`.
struct BARECUDA_API Matmul {
  Extent m{};                 ///< The rows of A and of the output.
  Extent n{};                 ///< The columns of B and of the output.
  Extent k{};                 ///< The length of each dot product.
  bool a_transposed = false;  ///< A is stored as [k, m].
  bool b_transposed = false;  ///< B is stored as [n, k].
  float alpha = 1;            ///< Multiplies the product.
  /// Multiplies C, which is `Addends::residual` if that is given, and otherwise the output. At 0, C is not
  /// read.
  float beta = 0;
  DType type = DType::f32;                   ///< The type of A and B: `f32`, `f16` or `bf16`.
  std::optional<DType> output_type{};        ///< It is `type`, which is the default, or `f32`.
  Math math = Math::fp32;                    ///< How `f32` operands are multiplied.
  bool bias = false;                         ///< Whether each run adds `Addends::bias`.
  Activation activation = Activation::none;  ///< It is applied last.
  Batch batch{};                             ///< How many products there are. The default is one.
  MatrixStrides a_strides{};                 ///< The layout of A, if it is not dense.
  MatrixStrides b_strides{};                 ///< The layout of B, if it is not dense.
  MatrixStrides out_strides{};     ///< The layout of the output and the residual, if it is not dense.
  std::optional<Engine> engine{};  ///< The default is the profile's.
  /// Gives every `m` in the range one algorithm, so that a row's bits do not depend on its batch.
  std::optional<RowRange> pinned_rows{};
  float negative_slope = 0.01F;  ///< The slope of `leaky_relu` below 0.

  /// The sizes, types, transposes and strides of `out = a b`, for views of shape [..., m, k], [..., k, n] and
  /// [..., m, n]. A factor's missing batch axes, and those of extent 1, broadcast.
  static Matmul of(const AnyView& a, const AnyView& b, const AnyView& out);
};

/// A matrix product, ready to run. A shared handle that is never null, usable from any thread.
///
/// A contiguous operand is read as flat memory: it must hold exactly the matrices, or, where the spec gives
/// strides, at least reach their last element. Any other view must have the spec's layout. The output must
/// not overlap a factor or the bias.
class BARECUDA_API MatmulPlan {
 public:
  MatmulPlan(const MatmulPlan&) = default;
  MatmulPlan& operator=(const MatmulPlan&) = default;
  ~MatmulPlan() = default;

  /// Enqueues the product. Operands that do not fit the spec throw `invalid_argument`, and nothing is
  /// enqueued.
  void run(const Stream& stream, const AnyView& a, const AnyView& b, const AnyView& out,
           const Addends& addends = {}) const;
  /// The same, with a B from `prepare`.
  void run(const Stream& stream, const AnyView& a, const PreparedWeights& b, const AnyView& out,
           const Addends& addends = {}) const;

  /// Does, once, whatever each run would otherwise do to B.
  [[nodiscard]] PreparedWeights prepare(const Stream& stream, const AnyView& b) const;
  /// Whether `run` takes these, whichever plan prepared them.
  [[nodiscard]] bool accepts(const PreparedWeights& b) const noexcept;
  /// Which engine and algorithm were chosen, and why.
  [[nodiscard]] const PlanInfo& info() const noexcept;

 private:
  friend class MatmulPlanner;
  explicit MatmulPlan(std::shared_ptr<const detail::Plan> plan) noexcept : plan_(std::move(plan)) {}
  std::shared_ptr<const detail::Plan> plan_;
};

/// Makes plans, without timing anything, and keeps the most recent. A shared handle, usable from any thread.
class BARECUDA_API MatmulPlanner {
 public:
  /// A planner that always follows the engine's fixed rule.
  explicit MatmulPlanner(const Gpu& gpu);
  /// A valid record in `store` takes the place of the fixed rule.
  MatmulPlanner(const Gpu& gpu, const TuningStore& store);
  MatmulPlanner(const MatmulPlanner&) = default;
  MatmulPlanner& operator=(const MatmulPlanner&) = default;
  ~MatmulPlanner() = default;

  /// Chooses an algorithm. Throws `invalid_argument` for a spec that makes no sense, `forbidden` for an
  /// engine outside the profile, and `unsupported` for what the engine or the GPU cannot do. It works inside
  /// a capture.
  [[nodiscard]] MatmulPlan plan(const Matmul& spec) const;
  /// Plans exactly that configuration, as `candidates` or `PlanInfo::config` names it, or throws
  /// `unsupported`.
  [[nodiscard]] MatmulPlan plan(const Matmul& spec, std::string_view config) const;
  /// The configurations worth timing, the fixed rule's first.
  [[nodiscard]] std::vector<std::string> candidates(const Matmul& spec) const;
  /// The distinct specs, at most 4,096, for which the store had no usable record.
  [[nodiscard]] std::vector<Matmul> misses() const;

 private:
  std::shared_ptr<detail::Planner<Matmul>> planner_;
};

/// `c = alpha * a b + beta * c` on dense FP32 matrices, which unlike BLAS's are row-major. `m`, `n`, `k`,
/// `a_transposed`, `b_transposed`, `alpha`, `beta`, `math` and `engine` are as in `Matmul`.
struct Sgemm {
  Extent m{};
  Extent n{};
  Extent k{};
  bool a_transposed = false;
  bool b_transposed = false;
  float alpha = 1;
  float beta = 0;
  Math math = Math::fp32;
  std::optional<Engine> engine{};
};

/// An `Sgemm` that is repeated `batch` times. `m`, `n`, `k`, `a_transposed`, `b_transposed`, `alpha`, `beta`,
/// `math` and `engine` are as there. `a_stride`, `b_stride` and `c_stride` are the elements from one matrix
/// to the next. By default they leave no gap, and 0 broadcasts a factor.
struct SgemmBatched {
  Extent m{};
  Extent n{};
  Extent k{};
  bool a_transposed = false;
  bool b_transposed = false;
  float alpha = 1;
  float beta = 0;
  Extent batch = 1;
  std::optional<Extent> a_stride{};
  std::optional<Extent> b_stride{};
  std::optional<Extent> c_stride{};
  Math math = Math::fp32;
  std::optional<Engine> engine{};
};

/// Plans by the fixed rule, through a cache that the `Gpu` keeps, and enqueues the product. It throws what
/// `MatmulPlanner::plan` and `MatmulPlan::run` do.
BARECUDA_API void matmul(const Stream& stream, const Matmul& spec, const AnyView& a, const AnyView& b,
                         const AnyView& out, const Addends& addends = {});
/// `matmul` for dense FP32 matrices. `c` is read only if `beta` is not 0.
BARECUDA_API void sgemm(const Stream& stream, const Sgemm& spec, const AnyView& a, const AnyView& b,
                        const AnyView& c);
/// `matmul` for a batch of FP32 matrices that lie evenly spaced.
BARECUDA_API void sgemm_batched(const Stream& stream, const SgemmBatched& spec, const AnyView& a,
                                const AnyView& b, const AnyView& c);

}  // namespace barecuda
