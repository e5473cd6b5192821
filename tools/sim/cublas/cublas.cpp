// Simulated cuBLAS: handles, and the one product in the raw table.
#include <barecuda/raw/cublas.hpp>

#include <array>

#include "sim/exports.hpp"
#include "sim/numbers.hpp"

struct cublasContext {
  barecuda::raw::Stream stream = nullptr;
  barecuda::raw::blas::MathMode math{};
  barecuda::raw::blas::PointerMode scalars{};
};

namespace barecuda::sim::cublas {
namespace {

namespace blas = raw::blas;

struct Guard {};

void get_property(int which, int* value) {
  *value = std::array{13, 1, 0}.at(static_cast<std::size_t>(which));
}

void create(blas::Handle* handle) {
  if (breaks_own_capture() || current_device() == nullptr) throw Status(blas::Status::not_initialized);
  *handle = new cublasContext;
}

void destroy(blas::Handle handle) {
  break_all_captures();
  delete handle;
}

void set_stream(blas::Handle handle, raw::Stream stream) { handle->stream = stream; }
void set_math_mode(blas::Handle handle, blas::MathMode mode) { handle->math = mode; }
void set_pointer_mode(blas::Handle handle, blas::PointerMode mode) { handle->scalars = mode; }

void set_workspace(blas::Handle /*handle*/, void* workspace, std::size_t /*bytes*/) {
  if (!aligned_to(workspace, 256)) throw Status(blas::Status::invalid_value);
}

void sgemm(blas::Handle handle, blas::Transpose op_a, blas::Transpose op_b, int m, int n, int k,
           const float* alpha, const float* a, int lda, const float* b, int ldb, const float* beta, float* c,
           int ldc) {
  const bool turn_a = op_a == blas::Transpose::yes;
  const bool turn_b = op_b == blas::Transpose::yes;
  if (m < 0 || n < 0 || k < 0 || lda < (turn_a ? k : m) || ldb < (turn_b ? n : k) || ldc < m) {
    throw Status(blas::Status::invalid_value);
  }
  if (m == 0 || n == 0) return;
  const bool on_host = handle->scalars == blas::PointerMode::host;
  const std::array now{on_host ? *alpha : 0, on_host ? *beta : 0};
  const bool tf32 = handle->math == blas::MathMode::tf32
                        ? !tf32_override_is("0")
                        : handle->math == blas::MathMode::standard && tf32_override_is("1");
  const auto work = [=] {
    const auto at = [](bool turned, std::int64_t row, std::int64_t column, int ld) {
      return turned ? column + row * ld : row + column * ld;
    };
    const Elements as(k == 0 ? nullptr : a, DType::f32, at(turn_a, m - 1, k - 1, lda) + 1);
    const Elements bs(k == 0 ? nullptr : b, DType::f32, at(turn_b, k - 1, n - 1, ldb) + 1);
    const Elements cs(c, DType::f32, at(false, m - 1, n - 1, ldc) + 1);
    const auto [scale, keep] = on_host ? now : std::array{*alpha, *beta};
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < m; ++i) {
        float sum = 0;
        for (int l = 0; l < k; ++l) {
          const float x = as[at(turn_a, i, l, lda)];
          const float y = bs[at(turn_b, l, j, ldb)];
          sum += tf32 ? to_tf32(x) * to_tf32(y) : x * y;
        }
        cs.store(at(false, i, j, ldc), scale * sum + (keep == 0 ? 0 : keep * cs[at(false, i, j, ldc)]));
      }
    }
  };
  if (submit(handle->stream, work) != raw::Result::success) throw Status(blas::Status::execution_failed);
}

}  // namespace
}  // namespace barecuda::sim::cublas

namespace barecuda::raw {
namespace implementation = sim::cublas;
BARECUDA_CUBLAS_FUNCTIONS(BARECUDA_SIM_EXPORT)
}  // namespace barecuda::raw
