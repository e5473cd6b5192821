#pragma once

#include <barecuda/detail/function_ref.hpp>
#include <barecuda/ops/attention.hpp>

#include "ops/attention/choose.hpp"

namespace barecuda::attention {

using Rule = detail::FunctionRef<Choice(const Sizes&, const Hardware&)>;

/// `ops::attention` with any rule in place of `choose`, which lets small tests reach every kernel.
void run(const Stream& stream, const AnyView& q, const AnyView& k, const AnyView& v, const AnyView& out,
         const ops::AttentionOptions& options, Rule rule);

}  // namespace barecuda::attention
