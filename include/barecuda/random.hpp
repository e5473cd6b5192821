#pragma once

#include <barecuda/any_view.hpp>
#include <cstdint>

// Seeded fills of FP32 and FP64 views by cuRAND's Philox generator, if the profile allows it. The numbers
// depend on the seed, the type and the element count, not on strides, streams or earlier calls. Refused
// inside a capture, where every replay would repeat them.
namespace barecuda {

/// Uniform over (0, 1].
BARECUDA_API void fill_uniform(const Stream& stream, const AnyView& view, std::uint64_t seed);

/// Normal, with that mean and standard deviation.
BARECUDA_API void fill_normal(const Stream& stream, const AnyView& view, std::uint64_t seed, double mean = 0,
                              double deviation = 1);

}  // namespace barecuda
