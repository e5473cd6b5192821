#include "base/file.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

namespace barecuda::test {
namespace {

TEST_CASE("the page on porting shows the code that the example compiles") {
  const std::string page = detail::read_file(source_dir() / "docs/porting.md");
  for (const auto& [language, file] : {std::pair<std::string, std::string>{"cuda", "before.cu"},
                                       {"c++", "after.cpp"},
                                       {"json", "kernels/kernels.json"}}) {
    const std::string fence = "```" + language + '\n';
    REQUIRE_NE(page.find(fence), std::string::npos);
    const std::size_t start = page.find(fence) + fence.size();
    const std::string block = page.substr(start, page.find("```", start) - start);
    CHECK_MESSAGE(detail::read_file(source_dir() / "docs/examples/porting" / file).ends_with(block), file);
  }
}

}  // namespace
}  // namespace barecuda::test
