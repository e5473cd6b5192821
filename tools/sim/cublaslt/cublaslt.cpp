// Simulated cuBLASLt. Like the real one, its heuristics assume 256-byte alignment and allow split-K to reduce
// in the output's type, unless they are told otherwise.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "sim/cublaslt/product.hpp"
#include "sim/exports.hpp"
#include "sim/numbers.hpp"

struct cublasLtContext {};

struct barecuda::raw::lt::Preference {
  std::uint64_t workspace_bytes = 0;
  std::uint32_t reductions = 7;
  std::array<std::uint32_t, 4> alignments{256, 256, 256, 256};
};

namespace barecuda::sim::cublaslt {
namespace {

namespace lt = raw::lt;
using Code = raw::blas::Status;

struct Guard {};

/// The content of a `raw::lt::Algo`.
struct Algorithm {
  enum Id : std::int32_t { page_aligned = 1, vectorised, scalar_in_place, count };
  std::array<std::int32_t, 9> settings{};
  lt::ComputeType compute{};
  DType type{};
  std::array<std::int32_t, 5> unused{};

  [[nodiscard]] std::int32_t operator[](lt::Setting which) const {
    return settings.at(static_cast<std::size_t>(which));
  }
  [[nodiscard]] std::uint32_t alignment() const {
    return std::array{0U, 256U, 16U, 2U}.at(static_cast<std::size_t>(settings[0]));
  }
  [[nodiscard]] std::int64_t splits() const { return std::max((*this)[lt::Setting::split_k], 1); }
  [[nodiscard]] bool tf32() const {
    if (type != DType::f32 || compute == lt::ComputeType::f32_pedantic) return false;
    return compute == lt::ComputeType::f32_fast_tf32 ? !tf32_override_is("0") : tf32_override_is("1");
  }
};

void require(bool condition, Code otherwise = Code::invalid_value) {
  if (!condition) throw Status(otherwise);
}

template <class T>
void take(T& field, const void* value, std::size_t bytes) {
  require(bytes == sizeof(T));
  std::memcpy(static_cast<void*>(&field), value, bytes);
}

template <class T>
void give(T field, void* value, std::size_t bytes, std::size_t* written) {
  require(bytes == sizeof(T));
  std::memcpy(value, &field, bytes);
  if (written != nullptr) *written = bytes;
}

DType element_type(lt::DataType type) {
  if (type == lt::DataType::f32) return DType::f32;
  return type == lt::DataType::f16 ? DType::f16 : DType::bf16;
}

void get_property(int which, int* value) {
  *value = std::array{13, 1, 0}.at(static_cast<std::size_t>(which));
}

void create(lt::Handle* handle) {
  require(!breaks_own_capture() && current_device() != nullptr, Code::not_initialized);
  *handle = new cublasLtContext;
}

void destroy(lt::Handle handle) {
  break_all_captures();
  delete handle;
}

void operation_create(lt::Operation** made, lt::ComputeType compute, lt::DataType scale) {
  require(scale == lt::DataType::f32);
  *made = new lt::Operation{compute};
}
void operation_destroy(lt::Operation* operation) { delete operation; }
void operation_set(lt::Operation* operation, lt::OperationAttribute attribute, const void* value,
                   std::size_t bytes) {
  switch (attribute) {
    case lt::OperationAttribute::transpose_a: return take(operation->transpose_a, value, bytes);
    case lt::OperationAttribute::transpose_b: return take(operation->transpose_b, value, bytes);
    case lt::OperationAttribute::epilogue: return take(operation->epilogue, value, bytes);
    case lt::OperationAttribute::bias_pointer: return take(operation->bias, value, bytes);
  }
  throw Status(Code::not_supported);
}

void layout_create(lt::Layout** made, lt::DataType type, std::uint64_t rows, std::uint64_t columns,
                   std::int64_t ld) {
  *made = new lt::Layout{element_type(type), static_cast<std::int64_t>(rows),
                         static_cast<std::int64_t>(columns), ld};
}
void layout_destroy(lt::Layout* layout) { delete layout; }
void layout_set(lt::Layout* layout, lt::LayoutAttribute attribute, const void* value, std::size_t bytes) {
  if (attribute == lt::LayoutAttribute::batch_count) return take(layout->batch, value, bytes);
  require(attribute == lt::LayoutAttribute::batch_stride, Code::not_supported);
  take(layout->batch_stride, value, bytes);
}

void preference_create(lt::Preference** made) { *made = new lt::Preference; }
void preference_destroy(lt::Preference* preference) { delete preference; }
void preference_set(lt::Preference* preference, lt::PreferenceAttribute attribute, const void* value,
                    std::size_t bytes) {
  using enum lt::PreferenceAttribute;
  if (attribute == max_workspace_bytes) return take(preference->workspace_bytes, value, bytes);
  if (attribute == reduction_mask) return take(preference->reductions, value, bytes);
  require(attribute >= alignment_a && attribute <= alignment_d, Code::not_supported);
  take(preference->alignments.at(static_cast<std::size_t>(attribute) - static_cast<std::size_t>(alignment_a)),
       value, bytes);
}

void algo_init(lt::Handle /*handle*/, lt::ComputeType compute, lt::DataType /*scale*/, lt::DataType a,
               lt::DataType /*b*/, lt::DataType /*c*/, lt::DataType /*d*/, int id, lt::Algo* algo) {
  require(id > 0 && id < Algorithm::count, Code::not_supported);
  *algo = std::bit_cast<lt::Algo>(Algorithm{{id}, compute, element_type(a)});
}

void algo_get(const lt::Algo* algo, lt::Setting which, void* value, std::size_t bytes, std::size_t* written) {
  const std::int32_t setting = std::bit_cast<Algorithm>(*algo)[which];
  if (which < lt::Setting::inner_shape) return give(setting, value, bytes, written);
  give(static_cast<std::uint16_t>(setting), value, bytes, written);
}

void algo_set(lt::Algo* algo, lt::Setting which, const void* value, std::size_t bytes) {
  require(which > lt::Setting::id && which <= lt::Setting::cluster &&
          bytes == (which < lt::Setting::inner_shape ? 4U : 2U));
  auto algorithm = std::bit_cast<Algorithm>(*algo);
  std::memcpy(&(algorithm.settings.at(static_cast<std::size_t>(which)) = 0), value, bytes);
  *algo = std::bit_cast<lt::Algo>(algorithm);
}

void algo_capability(const lt::Algo* algo, lt::Capability which, void* value, std::size_t bytes,
                     std::size_t* written) {
  const auto algorithm = std::bit_cast<Algorithm>(*algo);
  if (which == lt::Capability::out_of_place) {
    return give(std::int32_t{algorithm[lt::Setting::id] != Algorithm::scalar_in_place}, value, bytes,
                written);
  }
  if (which != lt::Capability::numerics) return give(algorithm.alignment(), value, bytes, written);
  const bool plain = algorithm.type == DType::f32 && !algorithm.tf32();
  give(std::uint64_t{lt::numerics::sums_in_f32} | (plain ? lt::numerics::fma : lt::numerics::tensor_cores),
       value, bytes, written);
}

void check_shapes(const Product& p) {
  const bool turn_a = p.operation.transpose_a == raw::blas::Transpose::yes;
  const bool turn_b = p.operation.transpose_b == raw::blas::Transpose::yes;
  for (const lt::Layout& layout : {p.a_layout, p.b_layout, p.c_layout, p.d_layout}) {
    require(layout.rows > 0 && layout.columns > 0 && layout.ld >= layout.rows &&
            layout.batch == p.d_layout.batch);
  }
  require((turn_a ? p.a_layout.columns : p.a_layout.rows) == p.d_layout.rows);
  require((turn_b ? p.b_layout.rows : p.b_layout.columns) == p.d_layout.columns);
  require((turn_b ? p.b_layout.columns : p.b_layout.rows) == p.depth());
}

lt::Estimate estimate(const Product& p, const Algorithm& algorithm) {
  check_shapes(p);
  lt::Estimate result{std::bit_cast<lt::Algo>(algorithm)};
  const auto rows_fit = [&](const lt::Layout& layout) {
    return layout.ld * (layout.type == DType::f32 ? 4 : 2) % std::min(algorithm.alignment(), 16U) == 0;
  };
  const bool split = algorithm.splits() > 1;
  if (!rows_fit(p.a_layout) || !rows_fit(p.b_layout) || !rows_fit(p.d_layout) ||
      algorithm[lt::Setting::tile] > 2 || split != (algorithm[lt::Setting::reduction] != 0)) {
    result.status = Code::not_supported;
  }
  if (split)
    result.workspace_bytes =
        static_cast<std::size_t>(algorithm.splits() * p.d_layout.rows * p.d_layout.columns * 4);
  return result;
}

void algo_check(lt::Handle /*handle*/, lt::Operation* operation, lt::Layout* a, lt::Layout* b, lt::Layout* c,
                lt::Layout* d, const lt::Algo* algo, lt::Estimate* result) {
  *result = estimate({*operation, *a, *b, *c, *d}, std::bit_cast<Algorithm>(*algo));
  require(result->status == Code::success, result->status);
}

void heuristic(lt::Handle /*handle*/, lt::Operation* operation, lt::Layout* a, lt::Layout* b, lt::Layout* c,
               lt::Layout* d, lt::Preference* preference, int wanted, lt::Estimate* results, int* count) {
  const Product product{*operation, *a, *b, *c, *d};
  std::vector<std::array<std::int32_t, 9>> ranked{{Algorithm::page_aligned, 1},
                                                  {Algorithm::vectorised, 1},
                                                  {Algorithm::vectorised, 2},
                                                  {Algorithm::scalar_in_place, 1}};
  // A long sum with few outputs is split, so the choice depends on the number of rows.
  const bool split_first = product.depth() >= 256 && d->columns <= 16;
  ranked.insert(split_first ? ranked.begin() : ranked.end(),
                {{Algorithm::vectorised, 1, 2, lt::reduction::in_output_type},
                 {Algorithm::vectorised, 1, 2, lt::reduction::in_compute_type}});
  *count = 0;
  for (const auto& settings : ranked) {
    const Algorithm algorithm{settings, operation->compute, a->type};
    const lt::Estimate result = estimate(product, algorithm);
    if (*count < wanted && result.status == Code::success &&
        result.workspace_bytes <= preference->workspace_bytes &&
        algorithm.alignment() <= std::ranges::min(preference->alignments) &&
        (static_cast<std::uint32_t>(algorithm[lt::Setting::reduction]) & ~preference->reductions) == 0) {
      results[(*count)++] = result;
    }
  }
  require(*count > 0, Code::not_supported);
}

void matmul(lt::Handle /*handle*/, lt::Operation* operation, const void* alpha, const void* a,
            lt::Layout* a_layout, const void* b, lt::Layout* b_layout, const void* beta, const void* c,
            lt::Layout* c_layout, void* d, lt::Layout* d_layout, const lt::Algo* algo, void* workspace,
            std::size_t workspace_bytes, raw::Stream stream) {
  const Algorithm algorithm =
      algo != nullptr ? std::bit_cast<Algorithm>(*algo)
                      : Algorithm{{Algorithm::scalar_in_place}, operation->compute, a_layout->type};
  const bool coarse = algorithm[lt::Setting::reduction] != lt::reduction::in_compute_type;
  const Product product{*operation,
                        *a_layout,
                        *b_layout,
                        *c_layout,
                        *d_layout,
                        a,
                        b,
                        c,
                        d,
                        *static_cast<const float*>(alpha),
                        *static_cast<const float*>(beta),
                        algorithm.tf32(),
                        algorithm.splits(),
                        coarse ? d_layout->type : DType::f32,
                        workspace};
  const lt::Estimate needs = estimate(product, algorithm);
  require(needs.status == Code::success, needs.status);
  require(needs.workspace_bytes <= workspace_bytes && aligned_to(workspace, 256));
  require(algo == nullptr || c == d || algorithm[lt::Setting::id] != Algorithm::scalar_in_place,
          Code::not_supported);
  for (const void* pointer : {a, b, c, static_cast<const void*>(d), operation->bias}) {
    require(aligned_to(pointer, algorithm.alignment()), Code::not_supported);
  }
  require(submit(stream, product) == raw::Result::success, Code::execution_failed);
}

}  // namespace
}  // namespace barecuda::sim::cublaslt

namespace barecuda::raw {
namespace implementation = sim::cublaslt;
BARECUDA_CUBLAS_LT_FUNCTIONS(BARECUDA_SIM_EXPORT)
}  // namespace barecuda::raw
