#pragma once

#include <barecuda/raw/cudnn.hpp>

#include <cstring>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "sim/exports.hpp"

namespace barecuda::sim::cudnn {

namespace dnn = raw::dnn;
using dnn::Attribute;

inline void require(bool condition, dnn::Status otherwise = dnn::Status::bad_param) {
  if (!condition) throw Status(otherwise);
}

/// A backend descriptor. It keeps copies of the descriptors that it was given.
struct Node {
  dnn::Kind kind{};
  bool finalized = false;
  std::map<Attribute, std::vector<std::int64_t>> numbers{};  ///< Any plain value, widened bit for bit.
  std::map<Attribute, std::vector<std::shared_ptr<const Node>>> links{};

  [[nodiscard]] std::span<const std::int64_t> all(Attribute attribute, std::size_t count) const {
    const auto found = numbers.find(attribute);
    require(found != numbers.end() && found->second.size() == count);
    return found->second;
  }
  template <class T = std::int64_t>
  [[nodiscard]] T one(Attribute attribute) const {
    return static_cast<T>(all(attribute, 1)[0]);
  }
  [[nodiscard]] const Node& link(Attribute attribute) const {
    const auto found = links.find(attribute);
    require(found != links.end() && found->second.size() == 1);
    return *found->second[0];
  }
};

}  // namespace barecuda::sim::cudnn
