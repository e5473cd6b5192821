#include "pipeline/pipeline.hpp"

#include <numeric>

#include "support/rig.hpp"

TEST_CASE("the pipeline keeps its batches apart and in order") {
  constexpr unsigned outputs = 1000;
  for (const unsigned seed : {0U, 1U, 2U}) {
    const barecuda::test::Rig rig({.schedule_seed = seed});
    std::vector<unsigned> got;
    Pipeline(rig.open<PipelineKernels>(), outputs, 3)
        .run(
            9,
            [](std::size_t batch, std::span<unsigned> in) {
              std::iota(in.begin(), in.end(), static_cast<unsigned>(batch) * outputs);
            },
            [&](std::size_t, std::span<const unsigned> out) {
              got.insert(got.end(), out.begin(), out.end());
            });
    std::vector<unsigned> expected(std::size_t{9} * outputs);
    for (unsigned i = 0; i < expected.size(); ++i) expected[i] = digest_pair(i, i + outputs, 3);
    CHECK(got == expected);
  }
}
