#include "cli/toolchain/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <thread>

namespace barecuda::toolchain {
namespace {

std::vector<char*> as_argv(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> plain_environment() {
  std::vector<std::string> variables{"LC_ALL=C"};
  for (const char* name : {"PATH", "LD_LIBRARY_PATH", "TMPDIR", "HOME"}) {
    if (const char* value = std::getenv(name)) variables.push_back(cat(name, '=', value));
  }
  return variables;
}

}  // namespace

Finished run_process(const std::vector<std::string>& command, const fs::path& folder) {
  const Scratch scratch;
  const fs::path log = scratch.path() / "output";
  const std::vector<std::string> environment = plain_environment();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), &actions, nullptr, as_argv(command).data(),
                                 as_argv(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    return {127, cat("cannot run ", command.front(), ": ", std::generic_category().message(error))};

  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(log)};
}

void parallel_for(std::size_t count, std::size_t threads, detail::FunctionRef<void(std::size_t)> task) {
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) task(index);
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min(count, threads)) helpers.emplace_back(work);
  work();
}

Scratch::Scratch() {
  std::string name = fs::absolute(fs::temp_directory_path()) / "barecuda-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    fail(ErrorKind::io, "cannot create ", name, ": ", std::generic_category().message(errno), "; set TMPDIR");
  }
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace barecuda::toolchain
