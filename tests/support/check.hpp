#pragma once

#include <doctest/doctest.h>

#include <barecuda/detail/function_ref.hpp>
#include <barecuda/error.hpp>

#include <initializer_list>
#include <string>
#include <string_view>

#include "support/skip.hpp"

namespace barecuda::test {

/// Empty if `action` throws an `Error` of that kind whose message holds every phrase; else what happened.
std::string refusal_problem(detail::FunctionRef<void()> action, ErrorKind kind,
                            std::initializer_list<std::string_view> phrases);

/// Decorators: `TEST_CASE("..." * test::simulator_only())`. A case with neither runs on both.
inline doctest::test_suite simulator_only() { return {"simulator"}; }
inline doctest::test_suite gpu_only() { return {"gpu"}; }

/// Whether this program was started with --gpu.
bool on_gpu() noexcept;

}  // namespace barecuda::test

/// CHECK_REFUSED(expression, invalid_argument, "a phrase", "another"). Parenthesise braces that hold commas.
#define CHECK_REFUSED(expression, kind, ...)                                                           \
  CHECK_EQ(::barecuda::test::refusal_problem([&] { (void)(expression); }, ::barecuda::ErrorKind::kind, \
                                             {__VA_ARGS__}),                                           \
           "")
