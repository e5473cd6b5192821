#include <barecuda/tuning_key.hpp>

#include "base/text.hpp"

namespace barecuda {

using detail::cat;

std::string to_string(const TuningKey& key) {
  std::string text = key.operation;
  for (const std::string* part : {&key.problem, &key.precision}) {
    if (!part->empty()) text += cat(' ', *part);
  }
  if (key.max_rows != 0) text += cat(" rows ", key.min_rows);
  if (key.max_rows != key.min_rows) text += cat('-', key.max_rows);
  return text;
}

}  // namespace barecuda
