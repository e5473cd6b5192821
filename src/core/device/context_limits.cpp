#include <barecuda/context_limits.hpp>

#include <array>

#include "base/fail.hpp"
#include "core/core.hpp"
#include "core/device/device.hpp"

namespace barecuda {
namespace detail {
namespace {

struct KnownLimit {
  raw::Limit limit;
  const char* name;
  const char* bounds;
};

const KnownLimit& known_limit(ContextLimit limit) {
  static constexpr std::array<KnownLimit, 5> all{{
      {raw::Limit::stack_size, "stack_bytes", "a thread has at most 512 KiB of local memory"},
      {raw::Limit::printf_fifo_size, "printf_bytes", "set it before the first kernel that prints"},
      {raw::Limit::malloc_heap_size, "heap_bytes", "set it before the first kernel that allocates"},
      {raw::Limit::max_l2_fetch_granularity, "l2_fetch_bytes", "it is at most 128"},
      {raw::Limit::persisting_l2_cache_size, "persisting_l2_bytes",
       "only a part of DeviceInfo::l2_bytes can persist"},
  }};
  const auto index = static_cast<std::size_t>(limit);
  if (index >= all.size())
    fail(ErrorKind::invalid_argument, "there is no context limit ", static_cast<int>(limit));
  return all[index];
}

void require_limit(const Context& context, raw::Result result, const KnownLimit& known) {
  if (result == raw::Result::unsupported_limit)
    fail(ErrorKind::unsupported, context.info.name, " has no limit ", known.name,
         "; leave it out on this GPU");
}

}  // namespace
}  // namespace detail

std::size_t context_limit(const Gpu& gpu, ContextLimit limit) {
  const detail::KnownLimit& known = detail::known_limit(limit);
  const detail::Context& context = detail::state_of(gpu).context;
  context.require_usable();
  const detail::DriverScope scope(context);
  std::size_t bytes = 0;
  const raw::Result result = context.attempt(context.api.ctx_get_limit, &bytes, known.limit);
  detail::require_limit(context, result, known);
  context.check(result, context.api.ctx_get_limit.name);
  return bytes;
}

std::size_t set_context_limit(const Gpu& gpu, ContextLimit limit, Extent bytes) {
  const detail::KnownLimit& known = detail::known_limit(limit);
  detail::Device& device = *detail::state_of(gpu).device;
  const detail::Context& context = device.context;
  detail::begin_wait(device, "setting a context limit");
  device.wait_for_all();
  const detail::DriverScope scope(context);
  const raw::Result result =
      context.attempt(context.api.ctx_set_limit, known.limit, static_cast<std::size_t>(bytes.value()));
  detail::require_limit(context, result, known);
  const std::string refusal = detail::cat("the driver refused ", bytes, " for ", known.name);
  if (result == raw::Result::invalid_value)
    detail::fail(ErrorKind::invalid_argument, refusal, "; ", known.bounds);
  context.check(result, context.api.ctx_set_limit.name, refusal);
  return context_limit(gpu, limit);
}

}  // namespace barecuda
