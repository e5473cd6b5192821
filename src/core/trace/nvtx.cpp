#include <barecuda/raw/nvtx.hpp>
#include <barecuda/trace.hpp>

#include "base/labels.hpp"
#include "core/device/internals.hpp"

namespace barecuda {

void enable_nvtx(const Gpu& gpu) {
  const auto api = detail::state_of(gpu).library(Library::nvtx).object.bind<raw::Nvtx>();
  // Libraries are never unloaded, so the first copy serves for good.
  static const detail::Annotator nvtx{api.range_push.address, api.range_pop.address};
  detail::annotator.store(&nvtx, std::memory_order_release);
}

}  // namespace barecuda
