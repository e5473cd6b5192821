#include "support/paths.hpp"

#include <malloc.h>

#include <cstdlib>
#include <fstream>
#include <system_error>

#include "base/file.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"

namespace barecuda::test {
namespace {

namespace os = detail::os;

std::vector<std::string> texts_of(std::initializer_list<CommandWord> words) {
  std::vector<std::string> texts;
  texts.reserve(words.size());
  for (const CommandWord& word : words) texts.push_back(word.text);
  return texts;
}

}  // namespace

std::filesystem::path source_dir() { return BARECUDA_SOURCE_DIR; }

std::filesystem::path binary_dir() { return BARECUDA_BINARY_DIR; }

std::filesystem::path built_program(std::string_view name) {
  return binary_dir() / "bin" / detail::cat(name, os::program_extension);
}

#ifdef _WIN32
void set_variable(const std::string& name, const std::optional<std::string>& value) {
  ::_wputenv(detail::path_from_text(name + '=' + value.value_or("")).c_str());
}

std::size_t heap_bytes() {
  std::size_t bytes = 0;
  for (_HEAPINFO block{}; ::_heapwalk(&block) == _HEAPOK;)
    bytes += block._useflag == _USEDENTRY ? block._size : 0;
  return bytes;
}
#else
void set_variable(const std::string& name, const std::optional<std::string>& value) {
  value ? ::setenv(name.c_str(), value->c_str(), 1) : ::unsetenv(name.c_str());
}

std::size_t heap_bytes() { return ::mallinfo2().uordblks; }
#endif

TempDir::TempDir() : path_(std::filesystem::canonical(os::make_temporary_folder("barecuda tést-"))) {}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TempDir::write(const std::filesystem::path& name, std::string_view content) const {
  auto file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << content;
  return file;
}

Outcome run(const std::vector<std::string>& command) {
  const TempDir folder;
  os::Program program{command, os::environment(), std::filesystem::current_path(), folder.path() / "output"};
  if (is_windows && command.front() == "env") {
    auto word = command.begin() + 1;
    for (; word->find('=') != std::string::npos; ++word) {
      const std::string name = word->substr(0, word->find('='));
      std::erase_if(program.environment, [&](const os::Variable& old) { return old.name == name; });
      program.environment.push_back({name, word->substr(name.size() + 1)});
    }
    program.command.assign(word, command.end());
  }
  Outcome outcome{os::run_program(program), detail::read_file(program.output)};
  if (is_windows) std::erase(outcome.output, '\r');
  return outcome;
}

Outcome run(std::initializer_list<CommandWord> command) { return run(texts_of(command)); }

Outcome run_cli(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), built_program("barecuda").string());
  return run(arguments);
}

Outcome run_cli(std::initializer_list<CommandWord> arguments) { return run_cli(texts_of(arguments)); }

}  // namespace barecuda::test
