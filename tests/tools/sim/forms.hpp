#pragma once

// Turns the lines of forms.txt into kernels and their seeded inputs.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace barecuda::test {

inline constexpr std::size_t form_threads = 1024;
inline constexpr std::size_t form_block = 128;

/// A register of a form, such as x0_f32. In memory it is a column of one 64-bit word for each thread.
struct FormRegister {
  std::string name;
  std::string type;

  /// The numbers in a word of a floating type; none for other types.
  [[nodiscard]] std::vector<double> numbers(std::uint64_t word) const;
  void unify_nans(std::span<std::uint64_t> words) const;
};

struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

struct Form {
  std::string code;
  std::vector<FormRegister> inputs{};
  std::vector<FormRegister> outputs{};

  /// Ordinary values and edge cases, which depend only on the code.
  [[nodiscard]] std::vector<std::uint64_t> seeded_inputs() const;
};

/// One line of the file.
struct FormFamily {
  std::string line;
  std::optional<Tolerance> tolerance{};
  std::vector<Form> forms{};

  /// A module with the entries form0, form1 and so on, each taking results, inputs and scratch memory.
  [[nodiscard]] std::string ptx() const;
};

std::vector<FormFamily> read_forms();

/// FNV-1a, which is the same on every host.
std::uint64_t digest(std::string_view bytes);

}  // namespace barecuda::test
