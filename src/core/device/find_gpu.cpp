#include <barecuda/probe.hpp>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/fail.hpp"

namespace barecuda {
namespace detail {
namespace {

/// The domain, bus, device and function. The first and the last may be left out, as `lspci` and CUDA allow.
std::optional<std::array<unsigned, 4>> parse_pci_address(std::string_view text) {
  const std::size_t dot = text.find('.');
  std::vector<std::string_view> fields = split(text.substr(0, dot), ':');
  if (fields.size() == 2) fields.insert(fields.begin(), "0");
  fields.push_back(dot == std::string_view::npos ? "0" : text.substr(dot + 1));
  std::array<unsigned, 4> numbers{};
  if (fields.size() != numbers.size()) return std::nullopt;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const std::string_view field = fields[i];
    const auto [stop, error] = std::from_chars(field.data(), field.data() + field.size(), numbers[i], 16);
    if (error != std::errc() || stop != field.data() + field.size()) return std::nullopt;
  }
  return numbers;
}

/// The digits of a UUID, without the prefix that the driver's tools write and PyTorch does not.
std::string uuid_digits(std::string_view text) {
  std::string digits = fold(text);
  if (digits.starts_with("gpu") || digits.starts_with("mig")) digits.erase(0, 3);
  return digits;
}

}  // namespace
}  // namespace detail

int find_gpu(std::string_view id, const Options& options) {
  id = detail::trim(id);
  const auto address = detail::parse_pci_address(id);
  const std::string digits = detail::uuid_digits(id);
  // Fewer digits with no prefix are more likely an ordinal, which would match some GPU by chance.
  const bool is_uuid = !digits.empty() && digits.size() <= 32 && (digits.size() >= 8 || id.find('-') == 3) &&
                       digits.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (!address && !is_uuid) {
    detail::fail(
        ErrorKind::invalid_argument, '\'', id,
        "' is neither a GPU's UUID nor its PCI address; write one like GPU-8932f937 or 0000:3b:00.0");
  }
  const Diagnosis found = probe(options);
  if (found.devices.empty() && found.error) throw Error(*found.error);

  std::vector<int> matches;
  std::vector<std::string> listed;
  for (const DeviceInfo& gpu : found.devices) {
    listed.push_back(detail::cat(gpu.uuid, " at ", gpu.pci_address));
    if (address ? address == detail::parse_pci_address(gpu.pci_address)
                : detail::uuid_digits(gpu.uuid).starts_with(digits)) {
      matches.push_back(gpu.ordinal);
    }
  }
  if (matches.size() == 1) return matches.front();
  if (matches.empty())
    detail::fail(ErrorKind::no_device, "there is no GPU '", id, "': the driver shows ", detail::join(listed));
  detail::fail(ErrorKind::invalid_argument, '\'', id,
               "' fits more than one GPU; give the whole UUID of one: ", detail::join(listed));
}

}  // namespace barecuda
