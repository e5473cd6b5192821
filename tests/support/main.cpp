#define DOCTEST_CONFIG_IMPLEMENT
#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "support/check.hpp"

namespace barecuda::test {
namespace {
bool gpu_requested = false;
}

bool on_gpu() noexcept { return gpu_requested; }

std::string refusal_problem(detail::FunctionRef<void()> action, ErrorKind kind,
                            std::initializer_list<std::string_view> phrases) {
  try {
    action();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (error.kind() != kind) return detail::cat("threw ", error.kind(), ", not ", kind, ": ", message);
    for (const std::string_view phrase : phrases) {
      if (message.find(phrase) == std::string_view::npos)
        return detail::cat("no '", phrase, "' in: ", message);
    }
    return "";
  }
  return "nothing was thrown";
}

}  // namespace barecuda::test

int main(int argc, char** argv) {
  using barecuda::test::gpu_requested;
  gpu_requested =
      std::ranges::any_of(std::span(argv, argv + argc), [](std::string_view arg) { return arg == "--gpu"; });
  doctest::Context context(argc, argv);
  context.addFilter("test-suite-exclude", gpu_requested ? "simulator" : "gpu");
  return context.run();
}
