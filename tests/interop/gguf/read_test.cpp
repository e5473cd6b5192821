#include <random>

#include "interop/gguf/gguf_writer.hpp"
#include "support/check.hpp"

namespace barecuda::test {
namespace {

using detail::cat;
using Strings = std::vector<std::string>;

GgufWriter sample_gguf() {
  GgufWriter writer;
  writer.set("name", "tiny").set("layers", 300U).set("bias", std::int8_t{-3}).set("epsilon", 0.5F);
  writer.set("tied", true).set("huge", UINT64_MAX).set("words", Strings{"a", "", "b c"});
  writer.set("nested", std::vector<std::vector<std::int16_t>>{{1, -2}, {}});
  writer.add("w", {2, 3}, 0, bytes_of<float>({1, 2, 3, 4, 5, 6}));
  writer.add("q", {2, 64}, 8, std::string(136, 'q'));
  writer.add("h", {1}, 1, bytes_of<Half>({Half(1.5F)}));
  return writer;
}

template <class Change>
Gguf open_changed(Change change) {
  GgufWriter writer = sample_gguf();
  change(writer);
  return open_gguf(writer.content());
}

TEST_CASE("a GGUF file gives its tensors, outermost axis first") {
  const Gguf file = open_gguf(sample_gguf().content());
  REQUIRE_EQ(file.tensors().size(), 3);
  CHECK_EQ(file.tensors().front().name, "h");
  CHECK(file.info("w").shape == Shape{2, 3});
  CHECK(file.read<float>("w") == std::vector<float>{1, 2, 3, 4, 5, 6});
  CHECK(file.read<float>("h", Convert::floats) == std::vector{1.5F});
  CHECK_EQ(file.info("q").type_name, "Q8_0");
  CHECK_EQ(file.bytes("q").size(), 136);
  CHECK_REFUSED(file.read<float>("q", Convert::floats), unsupported, "\"q\"", "Q8_0");
  CHECK_REFUSED(file.info("model.w"), missing_entry, "did you mean 'w'");
}

// The gguf package wrote sample.gguf, which is also the fuzzer's seed.
TEST_CASE("a file from the format's own writer reads the same") {
  const Gguf file = Gguf::open(source_dir() / "tests/interop/gguf/sample.gguf");
  CHECK_EQ(file.get<std::string>("general.architecture"), "llama");
  CHECK_EQ(file.get<int>("llama.block_count"), 2);
  CHECK(file.get<Strings>("tokenizer.ggml.tokens") == Strings{"a", "bc"});
  CHECK(file.info("w").shape == Shape{2, 3});
  CHECK(file.read<float>("w", Convert::floats) == std::vector<float>{0, 1, 2, 3, 4, 5});
  CHECK(file.info("q").shape == Shape{1, 32});
}

TEST_CASE("metadata reads as any type that holds it") {
  const Gguf file = open_gguf(sample_gguf().content());
  CHECK_EQ(file.get<std::string>("name"), "tiny");
  CHECK_EQ(file.get<int>("layers"), 300);
  CHECK_EQ(file.get<double>("layers"), 300);
  CHECK_EQ(file.get<std::int64_t>("bias"), -3);
  CHECK_EQ(file.get<float>("bias"), -3);
  CHECK_EQ(file.get<float>("epsilon"), 0.5F);
  CHECK_EQ(file.get<std::uint64_t>("huge"), UINT64_MAX);
  CHECK(file.get<bool>("tied"));
  CHECK(file.get<Strings>("words") == Strings{"a", "", "b c"});
  CHECK(file.get<std::vector<std::vector<int>>>("nested") == std::vector<std::vector<int>>{{1, -2}, {}});
  CHECK(file.get<std::vector<GgufValue>>("words").at(0).type() == GgufValue::Type::string);
  CHECK_EQ(file.find<int>("layers"), 300);
  CHECK_FALSE(file.find<int>("absent"));

  CHECK_REFUSED(file.get<int>("layer"), missing_entry, "did you mean 'layers'");
  CHECK_REFUSED(file.get<std::uint8_t>("layers"), invalid_file, "\"layers\"", "0 to 255", "300");
  CHECK_REFUSED(file.get<unsigned>("bias"), invalid_file, "-3");
  CHECK_REFUSED(file.get<std::int64_t>("huge"), invalid_file, "18446744073709551615");
  CHECK_REFUSED(file.get<int>("epsilon"), invalid_file, "an f32", "an integer");
  CHECK_REFUSED(file.find<Strings>("name"), invalid_file, "a string", "an array");
}

TEST_CASE("version 2, another alignment, a file of metadata alone and an unknown tensor type all open") {
  CHECK(open_changed([](GgufWriter& w) { w.version = 2; }).contains("w"));
  CHECK(open_gguf(GgufWriter().set("a", 1).content()).tensors().empty());
  GgufWriter writer;
  writer.alignment = 256;
  writer.set("general.alignment", 256U)
      .add("new", {7}, 999, "1234567")
      .add("w", {1}, 26, bytes_of<int>({42}));
  const Gguf file = open_gguf(writer.content());
  CHECK(file.read<int>("w") == std::vector{42});
  CHECK_REFUSED(file.read<float>("new"), unsupported, "\"new\"", "GGML_TYPE_999");
}

TEST_CASE("what is not a GGUF file that we read is named") {
  CHECK_REFUSED(open_gguf("version https://git-lfs.github.com/spec/v1\n"), invalid_file, "Git LFS pointer");
  CHECK_REFUSED(open_gguf("<!DOCTYPE html>"), invalid_file, "web page");
  CHECK_REFUSED(open_gguf(weights_content("{}")), invalid_file, "safetensors file");
  CHECK_REFUSED(open_gguf("tjgg1234"), invalid_file, "before GGUF");
  CHECK_REFUSED(open_gguf("hello"), invalid_file, "not a GGUF file");
  CHECK_REFUSED(open_changed([](GgufWriter& w) { w.version = 1; }), unsupported, "version 1");
  CHECK_REFUSED(open_changed([](GgufWriter& w) { w.version = 4; }), unsupported, "version 4");
  CHECK_REFUSED(open_changed([](GgufWriter& w) { w.version = 0x3000000; }), unsupported, "big-endian");
}

TEST_CASE("a GGUF file that is cut anywhere says so") {
  const std::string content = sample_gguf().content();
  for (std::size_t size = 0; size < content.size(); ++size)
    CHECK_REFUSED(open_gguf(content.substr(0, size)), invalid_file, "cut off", "download it again");
}

TEST_CASE("damage to a GGUF header is named") {
  const auto refused = [](auto change, std::string_view phrase) {
    CHECK_REFUSED(open_changed(change), invalid_file, phrase);
  };
  refused([](GgufWriter& w) { w.tensors[1].offset = 0; }, "overlaps another");
  refused([](GgufWriter& w) { w.tensors[2].offset += 2; }, "has the offset");
  refused([](GgufWriter& w) { w.tensors[2].offset = UINT64_MAX - 31; }, "has the offset");
  refused([](GgufWriter& w) { w.tensors[0].shape = {-1}; }, "impossible shape");
  refused([](GgufWriter& w) { w.tensors[0].shape = {INT64_MAX / 2}; }, "impossible shape");
  refused([](GgufWriter& w) { w.tensors[0].shape = {INT64_MAX / 2, 8}; }, "impossible shape");
  refused([](GgufWriter& w) { w.tensors[0].shape.assign(9, 1); }, "9 axes");
  refused([](GgufWriter& w) { w.tensors[1].shape = {8, 16}; }, "a block of Q8_0 holds 32");
  refused([](GgufWriter& w) { w.tensors[1].name = "w"; }, "two tensors named \"w\"");
  refused([](GgufWriter& w) { w.set("name", 1); }, "comes twice");
  refused([](GgufWriter& w) { w.set("general.alignment", 0U); }, "no power of two");
  refused([](GgufWriter& w) { w.keys.push_back(GgufWriter::encoded("k") + bytes_of<int>({13})); },
          "value type 13");
}

TEST_CASE("a GGUF file past a limit is refused at once") {
  const auto counts = [](std::uint64_t tensors, std::uint64_t keys) {
    return open_gguf("GGUF" + bytes_of<int>({3}) + bytes_of<std::uint64_t>({tensors, keys}));
  };
  CHECK_REFUSED(counts(UINT64_MAX, 0), unsupported, "tensors", "1048576");
  CHECK_REFUSED(counts(0, 65537), unsupported, "keys", "65536");
  CHECK_REFUSED(open_changed([](GgufWriter& w) { w.set(std::string(65536, 'k'), 1); }), unsupported, "65535");
  std::string nested = GgufWriter::encoded("deep");
  for (int depth = 0; depth < 1000; ++depth)
    nested += bytes_of<int>(depth == 0 ? std::vector{9} : std::vector{9, 1, 0});
  CHECK_REFUSED(open_changed([&](GgufWriter& w) { w.keys.push_back(nested); }), unsupported, "arrays inside");
}

TEST_CASE("any part of a split file opens the whole, and a missing or foreign one is named") {
  const TempDir folder;
  const auto write_part = [&](int name, int number, int tensors = 3) {
    GgufWriter writer;
    if (number == 0) writer.set("name", "split");
    writer.set("split.no", static_cast<std::uint16_t>(number)).set("split.count", std::uint16_t{3});
    writer.set("split.tensors.count", tensors).add(cat('w', number), {1}, 26, bytes_of<int>({number}));
    return folder.write(cat("m-0000", name, "-of-00003.gguf"), writer.content());
  };
  const auto first = write_part(1, 0);
  const auto last = write_part(3, 2);
  CHECK_REFUSED(Gguf::open(first), io, "m-00002-of-00003.gguf is missing", "part 2 of 3");
  write_part(2, 2);
  CHECK_REFUSED(Gguf::open(first), invalid_file, "m-00002-of-00003.gguf does not belong");
  write_part(2, 1);
  for (const auto& part : {first, last}) {
    const Gguf file = Gguf::open(part);
    CHECK_EQ(file.get<std::string>("name"), "split");
    for (const int number : {0, 1, 2}) CHECK(file.read<int>(cat('w', number)) == std::vector{number});
  }
  CHECK_REFUSED(Gguf::open(write_part(1, 0, 4)), invalid_file, "does not belong");
  std::filesystem::rename(first, folder.path() / "renamed.gguf");
  CHECK_REFUSED(Gguf::open(folder.path() / "renamed.gguf"), invalid_file, "keep the parts' own names");
}

TEST_CASE("a GGUF file with random damage opens with its tensors inside it, or is refused") {
  const std::string clean = sample_gguf().content();
  std::mt19937 engine(17);
  int opened = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string content = clean;
    for (int change = 0; change <= trial % 3; ++change)
      content[engine() % content.size()] = static_cast<char>(engine());
    try {
      const Gguf file = open_gguf(content);
      std::size_t bytes = 0;
      for (const StoredTensor& tensor : file.tensors()) {
        bytes += file.bytes(tensor.name).size();
        if (tensor.dtype != DType::opaque)
          CHECK_EQ(file.bytes(tensor.name).size(), tensor.shape.size() * size_of(tensor.dtype));
      }
      CHECK_LT(bytes, content.size());
      ++opened;
    } catch (const Error& error) {
      CHECK((error.kind() == ErrorKind::invalid_file || error.kind() == ErrorKind::unsupported));
    }
  }
  CHECK((opened > 100 && opened < 900));
}

}  // namespace
}  // namespace barecuda::test
