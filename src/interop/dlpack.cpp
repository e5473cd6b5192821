#include <algorithm>
#include <barecuda/borrow.hpp>
#include <barecuda/raw/dlpack.hpp>

#include "base/dtypes.hpp"
#include "base/fail.hpp"
#include "core/core.hpp"

namespace barecuda {

using namespace detail;
namespace dl = raw::dlpack;

namespace {

dl::Type dlpack_type(DType type) noexcept {
  dl::Code code = dl::Code::floating;
  if (type == DType::bf16) code = dl::Code::bfloat;
  if (type >= DType::i8 && type <= DType::i64) code = dl::Code::signed_integer;
  if (type >= DType::u8 && type <= DType::u64) code = dl::Code::unsigned_integer;
  if (type == DType::boolean) code = dl::Code::boolean;
  if (type == DType::f8_e4m3) code = dl::Code::float8_e4m3;
  if (type == DType::f8_e5m2) code = dl::Code::float8_e5m2;
  return {code, static_cast<std::uint8_t>(8 * size_of(type))};
}

DType dtype_of_dlpack(dl::Type type) {
  for (const DType known : sized_dtypes) {
    if (dlpack_type(known) == type) return known;
  }
  fail(ErrorKind::unsupported, "barecuda has no type for DLPack's code ", static_cast<int>(type.code), " of ",
       type.bits, " bits and ", type.lanes, " lanes; have the producer view it as integers");
}

void check_dlpack(const dl::Managed* managed, int ordinal) {
  if (managed == nullptr)
    fail(ErrorKind::invalid_argument, "the DLPack tensor is null; was its capsule already used?");
  if (managed->major != 1) {
    fail(ErrorKind::unsupported, "the tensor is DLPack ", managed->major, '.', managed->minor,
         ", and barecuda reads 1.x; ask the producer for max_version=(1, 0)");
  }
  const dl::Tensor& tensor = managed->tensor;
  const bool cuda = tensor.device_type == dl::DeviceType::cuda;
  // Every GPU can use managed memory, and DLPack gives it the device 0.
  if (tensor.device_type != dl::DeviceType::cuda_managed && (!cuda || tensor.device_id != ordinal)) {
    fail(ErrorKind::invalid_argument, "the DLPack tensor is on ",
         cuda ? cat("GPU ", tensor.device_id) : "no CUDA device", "; move it to GPU ", ordinal);
  }
  if (tensor.rank < 0 || tensor.rank > static_cast<int>(max_rank) ||
      (tensor.rank > 0 && tensor.shape == nullptr)) {
    fail(ErrorKind::invalid_argument, "the DLPack tensor has ", tensor.rank,
         " axes, or no shape; barecuda takes up to ", max_rank, " axes");
  }
}

/// A view that is out on loan.
struct DlpackLoan {
  Stream stream;
  AnyView view;
  std::array<std::int64_t, max_rank> shape{};
  std::array<std::int64_t, max_rank> strides{};
  dl::Managed managed{};

  /// Stands for whatever the consumer does on its stream.
  void order() const {
    note_foreign_use(stream, view.writable() ? writes(view) : reads(view), "a DLPack loan");
  }
};

void end_loan(dl::Managed* managed) noexcept {
  std::unique_ptr<DlpackLoan> loan(static_cast<DlpackLoan*>(managed->context));
  if (!driver_is_reachable() || state_of(loan->stream).context.faulted()) return;
  try {
    loan->order();
  } catch (const std::exception& error) {
    // With no way to tell when the consumer has finished, a leak is the safe choice.
    log(error.what());
    [[maybe_unused]] const DlpackLoan* leaked = loan.release();
  }
}

}  // namespace

AnyView from_dlpack(const Stream& stream, DLManagedTensorVersioned* tensor) {
  auto* managed = reinterpret_cast<dl::Managed*>(tensor);
  check_dlpack(managed, state_of(stream).context.info.ordinal);
  const dl::Tensor& given = managed->tensor;
  const auto rank = static_cast<std::size_t>(given.rank);
  ForeignMemory memory{.data = reinterpret_cast<void*>(address_of(given.data) + given.byte_offset),
                       .dtype = dtype_of_dlpack(given.type),
                       .shape = Shape(std::span<const std::int64_t>(given.shape, rank)),
                       .read_only = (managed->flags & dl::read_only_flag) != 0};
  for (std::size_t axis = 0; axis < rank && given.strides != nullptr; ++axis) {
    memory.strides.push_back(given.shape[axis] > 1 ? given.strides[axis]
                                                   : 0);  // Producers put anything there.
  }
  if (managed->deleter != nullptr) memory.release = [managed] { managed->deleter(managed); };
  return borrow(stream, std::move(memory));
}

DLManagedTensorVersioned* to_dlpack(const Stream& stream, const AnyView& view) {
  const GpuState& gpu = state_of(stream);
  refuse_in_capture(*gpu.device, "lending a tensor through DLPack",
                    "lend it before the capture, or after a replay");
  if (view.dtype() == DType::opaque) {
    fail(ErrorKind::unsupported, "DLPack has no type for these elements; reinterpret the view as bytes");
  }
  auto loan = std::make_unique<DlpackLoan>(DlpackLoan{stream, view});
  loan->order();
  std::ranges::copy(view.shape().extents(), loan->shape.begin());
  std::ranges::copy(view.strides(), loan->strides.begin());
  // The offset goes into the pointer, since PyTorch long ignored byte_offset.
  loan->managed = {.context = loan.get(),
                   .deleter = end_loan,
                   .flags = view.writable() ? 0 : dl::read_only_flag,
                   .tensor = {.data = view.empty() ? nullptr : view.data(),
                              .device_id = gpu.context.info.ordinal,
                              .rank = static_cast<std::int32_t>(view.shape().rank()),
                              .type = dlpack_type(view.dtype()),
                              .shape = loan->shape.data(),
                              .strides = loan->strides.data()}};
  return reinterpret_cast<DLManagedTensorVersioned*>(&loan.release()->managed);
}

}  // namespace barecuda
