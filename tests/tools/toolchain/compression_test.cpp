#include <random>

#include "cli/toolchain/storage.hpp"
#include "workspace.hpp"

namespace barecuda::test {
namespace {

using detail::decompress_image;
using toolchain::compress_image;

TEST_CASE("any bytes come back from their frame, and a damaged frame never passes for them") {
  std::mt19937 random(15);
  for (int round = 0; round < 40; ++round) {
    std::string plain(1 + random() % 3000, '\0');
    const auto alphabet = 1 + random() % 256;
    for (char& c : plain) c = static_cast<char>(random() % alphabet);
    const std::string frame = compress_image(plain, "x");
    CHECK(decompress_image(frame, "x") == plain);
    CHECK_REFUSED(decompress_image(frame.substr(0, random() % frame.size()), "x.zst"), invalid_image,
                  "x.zst is truncated or damaged");
    CHECK_REFUSED(decompress_image(frame + frame, "x.zst"), invalid_image, "x.zst is truncated or damaged");
  }
}

TEST_CASE("an image that is nearly its base costs almost nothing") {
  std::mt19937 random(19);
  std::string base(300'000, '\0');
  for (char& c : base) c = static_cast<char>(random());
  std::string plain = base;
  for (int edit = 0; edit < 20; ++edit) plain.insert(random() % plain.size(), "new");
  const std::string frame = compress_image(plain, "x", base);
  CHECK_LT(frame.size(), 400);
  CHECK(decompress_image(frame, "x", base) == plain);
  CHECK_REFUSED(decompress_image(frame, "x.zst"), invalid_image, "x.zst is truncated or damaged");
}

TEST_CASE("a frame is refused by its header if it is too large, or does not give its size") {
  const std::string magic = "\x28\xB5\x2F\xFD";
  const std::string terabyte = magic + std::string("\xC0\0\0\0\0\0\0\x01\0\0", 10);
  CHECK_REFUSED(decompress_image(terabyte, "big"), invalid_image,
                "big would decompress to 1099511627776 bytes", "256");
  CHECK_REFUSED(decompress_image(magic + std::string("\0\0\1\0\0", 5), "piped"), invalid_image,
                "does not record its size");
  CHECK_REFUSED(detail::inspect_image(terabyte, "k.zst"), invalid_image, "k.zst is compressed", "zstd -d");
}

struct Compressed : Workspace {
  Compressed() : Workspace("sample") {
    replace("kernels.json", "{", R"({"compress": true,)");
    CHECK_OUTCOME(kernels({"check"}), 1, "scale.sm75.ptx: is not compressed", "[stale]");
    std::filesystem::remove_all(path() / ".compilers");
    CHECK_OUTCOME(kernels({"build"}), 0, "0 built, 9 up to date");
  }
};

TEST_CASE_FIXTURE(Compressed, "compression is turned on and off with no compiler, and keeps every identity") {
  const std::string plain = detail::read_file(fixture("sample/images/scale.sm75.sm_80.cubin"));
  CHECK_FALSE(has("images/scale.sm75.sm_80.cubin"));
  CHECK_LT(read("images/scale.sm75.sm_80.cubin.zst").size(), plain.size() / 2);
  CHECK_OUTCOME(kernels({"inspect", "images/scale.sm75.sm_80.cubin.zst", "--json"}), 0, detail::sha256(plain),
                R"("name": "scale")");

  replace("kernels.json", "true", "false");
  CHECK_OUTCOME(kernels({"build"}), 0, "0 built");
  CHECK_EQ(read("images/manifest.json"), detail::read_file(fixture("sample/images/manifest.json")));
  CHECK(read("images/scale.sm75.sm_80.cubin") == plain);
}

TEST_CASE_FIXTURE(Compressed, "check looks at the file, and at what it holds") {
  const std::string file = "images/scale.sm75.sm_80.cubin.zst";
  const std::string before = read(file);
  write(file, read("images/scale.sm75.sm_75.cubin.zst"));
  CHECK_OUTCOME(kernels({"check"}), 1, file + ": is not the file that was built");
  replace("images/manifest.json", detail::sha256(before), detail::sha256(read(file)));
  CHECK_OUTCOME(kernels({"check"}), 1, file + ": does not decompress to the image that was built");
}

TEST_CASE("a cubin is stored against the one before it, and outlives that one") {
  const Workspace folder;
  // This ptxas makes any 8.x cubin from the one for 8.0, by changing the number in its ELF header.
  folder.replace(".compilers/cuda/bin/ptxas", R"(cp "$images"/scale.*."$target".cubin "$output")", R"sh(
    cp "$images/scale.sm75.sm_80.cubin" "$output"
    printf "\\$(printf %o "${target#sm_}")" | dd of="$output" bs=1 seek=48 conv=notrunc status=none)sh");
  folder.write("kernels.json",
               R"({"areas": {"a": "a.cu"}, "tiers": {"sm75": [80, 86, 89]}, "compress": true})");
  folder.write("a.cu", ".version 8.4\n.target @TARGET@\n.entry k() { ret; }\n");
  CHECK_OUTCOME(folder.kernels({"build"}), 0, "4 built");
  const std::string last = "images/a.sm75.sm_89.cubin.zst";
  CHECK_LT(folder.read(last).size(), 64);
  CHECK_OUTCOME(folder.kernels({"inspect", last}), 0, "cubin for sm_89");
  CHECK_OUTCOME(folder.kernels({"check", "--rebuild"}), 0, "rebuilt to the same bytes");

  folder.write("images/a.sm75.sm_86.cubin.zst", "damaged");
  const Outcome damaged = folder.kernels({"check"});
  CHECK_OUTCOME(damaged, 1, "sm_86.cubin.zst: is not the file that was built");
  CHECK_FALSE(damaged.says("sm_89"));
  CHECK_OUTCOME(folder.kernels({"build"}), 0, "2 built");

  std::filesystem::remove_all(folder.path() / ".compilers");
  folder.replace("kernels.json", "80, 86, ", "");
  CHECK_OUTCOME(folder.kernels({"build"}), 0, "0 built");
  CHECK_EQ(decompress_image(folder.read(last), last).at(48), 89);
}

TEST_CASE("a rebuild agrees with an image that another version of zstd compressed") {
  const Workspace folder;
  folder.write("kernels.json", R"({"areas": {"a": "a.cu"}, "tiers": {"sm75": []}, "compress": true})");
  folder.write("a.cu", ".version 8.4\n.target @TARGET@\n.entry k() { ret; }\n");
  CHECK_OUTCOME(folder.kernels({"build"}), 0);

  // The same text as one raw block, after a header that gives its size in four bytes.
  const std::string ours = folder.read("images/a.sm75.ptx.zst");
  const std::string text = decompress_image(ours, "a");
  const std::size_t block = text.size() << 3U | 1U;
  std::string theirs = "\x28\xB5\x2F\xFD\x80";
  for (const std::size_t byte :
       std::initializer_list<std::size_t>{0, text.size(), 0, 0, 0, block, block >> 8U, 0})
    theirs += static_cast<char>(byte);
  theirs += text;
  REQUIRE(theirs != ours);
  folder.write("images/a.sm75.ptx.zst", theirs);
  folder.replace("images/manifest.json", detail::sha256(ours), detail::sha256(theirs));
  CHECK_OUTCOME(folder.kernels({"check", "--rebuild"}), 0, "rebuilt to the same bytes");
}

}  // namespace
}  // namespace barecuda::test
