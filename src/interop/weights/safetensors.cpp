#include <barecuda/safetensors.hpp>

#include <algorithm>
#include <set>

#include "base/fail.hpp"
#include "base/file.hpp"
#include "base/json_reader.hpp"
#include "interop/weights/mapped.hpp"
#include "interop/weights/safetensors_header.hpp"

namespace barecuda {

using namespace detail;
namespace fs = std::filesystem;

namespace {

constexpr std::size_t max_index_bytes = 100'000'000;  // As for a header.

struct MappedSafetensors : MappedWeights {
  using MappedWeights::MappedWeights;

  void add_file(const fs::path& file) {
    SafetensorsHeader header = parse_safetensors(map(file), cat(file));
    for (std::size_t index = 0; index < header.tensors.size(); ++index)
      add(std::move(header.tensors[index]), header.data[index]);
    metadata.merge(header.metadata);
  }

  std::map<std::string, std::string> metadata;
};

/// An index may name only files beside it.
fs::path shard_path(const fs::path& index, const JsonReader& entry) {
  const std::string& name = entry.string();
  if (name.empty() || name.find_first_of(std::string_view("/\\:\0", 4)) != std::string::npos)
    entry.fail(cat(in_quotes(name), " is not the name of a file beside the index"));
  return index.parent_path() / path_from_text(name);
}

void add_shards(MappedSafetensors& weights, const fs::path& index) {
  const std::string content = read_file(index, max_index_bytes);
  refuse_lookalike(content, cat(index), "safetensors");
  const Json json = Json::parse(decode_text(content), cat(index), ErrorKind::invalid_file);
  const auto entries = JsonReader(json, cat(index), ErrorKind::invalid_file)["weight_map"].members();
  std::set<fs::path> shards;
  for (const auto& [name, entry] : entries) shards.insert(shard_path(index, entry));
  for (const fs::path& shard : shards) {
    if (std::error_code error; !fs::exists(shard, error) && !error)
      fail(ErrorKind::io, shard, " is missing, one of the ", shards.size(), " shards of ", index,
           "; download it");
    weights.add_file(shard);
  }
  weights.sort();
  for (const auto& [name, entry] : entries) {
    if (weights.find(name) == nullptr)
      entry.fail(
          cat(entry.string(), " lacks this tensor; download the index and its shards again, together"));
  }
}

fs::path checkpoint_in(const fs::path& folder) {
  std::error_code error;
  for (const char* name : {"model.safetensors", "model.safetensors.index.json"}) {
    if (fs::exists(folder / name, error)) return folder / name;
  }
  fail(ErrorKind::io, folder,
       " holds neither model.safetensors nor model.safetensors.index.json; download the weights in that "
       "format");
}

}  // namespace

Safetensors Safetensors::open(const fs::path& file) {
  auto weights = std::make_shared<MappedSafetensors>(file);
  weights->add_file(file);
  weights->sort();
  return Safetensors{std::move(weights)};
}

Safetensors Safetensors::open_checkpoint(const fs::path& path) {
  std::error_code error;
  const fs::path file = fs::is_directory(path, error) ? checkpoint_in(path) : path;
  if (file.extension() != ".json") return open(file);
  auto weights = std::make_shared<MappedSafetensors>(file);
  add_shards(*weights, file);
  return Safetensors{std::move(weights)};
}

const std::map<std::string, std::string>& Safetensors::metadata() const noexcept {
  return static_cast<const MappedSafetensors&>(mapped()).metadata;
}

}  // namespace barecuda
