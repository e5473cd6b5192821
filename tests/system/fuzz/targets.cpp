// libFuzzer's entry for the parser that FUZZ_PARSER names. Any outcome but a result or an `Error` is a
// finding.

#include <sys/mman.h>
#include <unistd.h>

#include <barecuda/gguf.hpp>
#include <barecuda/profile.hpp>
#include <barecuda/safetensors.hpp>
#include <barecuda/tuning_store.hpp>
#include <cstdlib>
#include <map>

#include "base/text.hpp"
#include "cli/shapes.hpp"
#include "cli/toolchain/binary.hpp"
#include "cli/toolchain/manifest.hpp"
#include "kernels/image/image.hpp"

using namespace barecuda;

namespace {

std::filesystem::path as_file(std::string_view bytes) {
  static const int file = ::memfd_create("input", 0);
  if (::ftruncate(file, 0) != 0 || ::pwrite(file, bytes.data(), bytes.size(), 0) < 0) std::abort();
  return detail::cat("/proc/self/fd/", file);
}

void parse_image(std::string_view bytes) {
  if (detail::inspect_image(bytes, "input").format == ImageFormat::ptx) detail::clean_ptx(bytes);
}

void parse_weights(std::string_view bytes) {
  const Safetensors file = Safetensors::open(as_file(bytes));
  for (const StoredTensor& tensor : file.tensors()) (void)file.read<float>(tensor.name, Convert::floats);
}

void visit_value(const GgufValue& value) {
  using enum GgufValue::Type;
  if (value.type() == array) {
    for (const GgufValue& item : value.as<std::vector<GgufValue>>()) visit_value(item);
  } else if (value.type() == string) {
    (void)value.as<std::string>();
  } else {
    value.type() == boolean ? (void)value.as<bool>() : (void)value.as<double>();
  }
}

void parse_gguf(std::string_view bytes) {
  const Gguf file = Gguf::open(as_file(bytes));
  for (const auto& [key, value] : file.metadata()) visit_value(value);
  for (const StoredTensor& tensor : file.tensors()) (void)file.read<float>(tensor.name, Convert::floats);
}

using Parser = void (*)(std::string_view);

Parser chosen_parser() {
  const std::map<std::string, Parser> parsers{
      {"cubin", parse_image},
      {"fatbin", parse_image},
      {"ptx", parse_image},
      {"safetensors", parse_weights},
      {"gguf", parse_gguf},
      {"audit", [](std::string_view bytes) { toolchain::Binary::read(bytes, "input"); }},
      {"manifest", [](std::string_view bytes) { (void)toolchain::Manifest::read(as_file(bytes)).text(); }},
      {"project", [](std::string_view bytes) { toolchain::Project::read(as_file(bytes)); }},
      {"profile", [](std::string_view bytes) { Profile::from_file(as_file(bytes)); }},
      {"shapes", [](std::string_view bytes) { cli::read_shapes(as_file(bytes)); }},
      {"store",
       [](std::string_view bytes) { (void)TuningStore::in_memory({.file = as_file(bytes)}).records(); }}};
  const char* name = std::getenv("FUZZ_PARSER");
  return parsers.at(name == nullptr ? "" : name);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const Parser parse = chosen_parser();
  try {
    parse({data, size});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return 0;
}
