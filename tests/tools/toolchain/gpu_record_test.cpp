#include "workspace.hpp"

namespace barecuda::test {
namespace {

TEST_CASE("the GPU record holds what ran on a real GPU, and a release needs every image in it") {
  if (run({"sh", "-c", "command -v python3"}).status != 0) return skip("python3 was not found");
  const Workspace root;
  const std::string manifest = "kernels-embedded/k/images/manifest.json";
  root.write(manifest, R"({"variants": [
    {"ptx": {"file": "a.ptx", "sha256": "a0"}, "cubins": [{"file": "a.cubin", "sha256": "a1"}]},
    {"ptx": {"file": "b.ptx", "sha256": "b0"}, "cubins": []}]})");
  root.write("tests/gpu-record.json", "{}");
  const auto record = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {source_dir() / "tools/gpu-record", "--root", root.path()});
    return run(arguments);
  };

  CHECK_OUTCOME(record({"--add", root.write("log", "a1\tnvidia\tH100\nb0\tsimulator\tA100\n")}), 0,
                "images/b.ptx has not passed", "1 passed on a GPU, 1 share their PTX", "1 are untested");
  CHECK_OUTCOME(record({"--release"}), 1, "images/b.ptx has not passed");
  CHECK_OUTCOME(record({"--add", root.write("log", "b0\tnvidia\tT4\n"), "--release"}), 0,
                "2 passed on a GPU");
  CHECK_OUTCOME((Outcome{0, root.read("tests/gpu-record.json")}), 0, "H100", "T4");

  root.replace(manifest, "a1", "a2");
  CHECK_OUTCOME(record({"--release"}), 1, "images/a.cubin has not passed");
}

}  // namespace
}  // namespace barecuda::test
