#include "base/file.hpp"
#include "base/text.hpp"
#include "interop/safetensors/weights_file.hpp"
#include "support/rig.hpp"

using namespace barecuda;

namespace {

/// The setting that makes a program use the simulator, or with --gpu the real driver.
std::string driver() { return "BARECUDA_DRIVER=" + test::Rig().options().driver_path.string(); }

}  // namespace

TEST_CASE("the README's program prints what its comment says") {
  CHECK_EQ(test::run({"env", driver(), test::built_program("readme_app")}).output, "0.09\n0.24\n0.67\n");
}

TEST_CASE("the tutorial on kernels shows the minimal example's kernel project, and its program runs") {
  const std::string page = detail::read_file(test::source_dir() / "docs/first-program.md");
  for (const std::string name : {"kernels/saxpy.cuh", "kernels/saxpy.cu", "kernels/kernels.json"}) {
    const std::string file = detail::read_file(test::source_dir() / "docs/examples/minimal" / name);
    CHECK_MESSAGE(page.find(detail::cat(name, '\n', file, "```")) != std::string::npos, name);
  }
  CHECK_EQ(test::run({"env", driver(), test::built_program("saxpy_tutorial")}).output, "3 5 7\n");
}

TEST_CASE("the tutorial's program writes what its model was built to say") {
  // The one layer adds nothing. Each position then points at the embedding of the token that is to follow.
  constexpr std::size_t width = 64, vocabulary = 259;
  const std::vector<std::size_t> script{257, 0, 256, vocabulary - 1};
  std::vector<float> words(vocabulary * width), places(64 * width);
  for (std::size_t i = 0; i < script.size(); ++i) {
    words[script[i] * width + i] = 10;
    places[i * width + i] = 100;
  }
  test::SafetensorsWriter file;
  file.add("transformer.wte.weight", "F32", {vocabulary, width}, test::bytes_of(words));
  file.add("transformer.wpe.weight", "F32", {64, width}, test::bytes_of(places));
  const auto add = [&](const std::string& name, const Shape& shape, float weight) {
    const Shape row{shape[shape.rank() - 1]};
    file.add("transformer." + name + ".weight", "F32", shape,
             test::bytes_of(std::vector(shape.size(), weight)));
    file.add("transformer." + name + ".bias", "F32", row, test::bytes_of(std::vector(row.size(), 0.F)));
  };
  for (const char* norm : {"h.0.ln_1", "h.0.ln_2", "ln_f"}) add(norm, {width}, 1);
  add("h.0.attn.c_attn", {width, 3 * width}, 0);
  add("h.0.attn.c_proj", {width, width}, 0);
  add("h.0.mlp.c_fc", {width, 4 * width}, 0);
  add("h.0.mlp.c_proj", {4 * width, width}, 0);
  const test::TempDir folder;
  folder.write("model.safetensors", file.content());
  folder.write("merges.txt", "#version: 0.2\nĠ h\nĠh i\n");

  CHECK_EQ(test::run({"env", driver(), test::built_program("story"), folder.path()}).output, " hi! h\n\n");
  CHECK(test::run({test::built_program("story"), folder.path() / "absent"}).says("cannot read"));
}
