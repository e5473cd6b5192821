#include "workspace.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace barecuda::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view stand_in_arguments = R"(
[ "$1" = --version ] && { echo "Cuda compilation tools, release x, V$version"; exit; }
while [ $# -gt 0 ]; do
  case $1 in
    -arch=*) target=${1#-arch=} ;;
    -o) shift; output=$1 ;;
    -I) shift; headers=$1 ;;
    -MF) shift; rule=$1 ;;
    *.cu | *.ptx) input=$1 ;;
  esac
  shift
done
)";

constexpr std::string_view stand_in_nvcc = R"sh(
grep '^#error' "$input" && exit 1
grep -q '^// interrupt' "$input" && touch "$TMPDIR/litter" && kill -TERM $PPID
sed -e "s/@TARGET@/$target/" -e "s/@RANDOM@/$$/" -e "s/@FLAGS@/$NVCC_APPEND_FLAGS/" -e '/^\/\/ include/d' "$input" >"$output"
echo "out : $input /usr/include/stdio.h $(sed -n -e "s|<\(.*\)>|$headers/\1|" -e 's|^// include ||p' "$input")" >"$rule"
)sh";

constexpr std::string_view stand_in_ptxas = R"(
cp "$images"/scale.*."$target".cubin "$output"
)";

}  // namespace

Workspace::Workspace() { install_compilers(".compilers/cuda", "12.4.131"); }

Workspace::Workspace(const std::string& project) : Workspace() {
  fs::copy(fixture(project), path(), fs::copy_options::recursive);
}

void Workspace::replace(const std::string& name, const std::string& from, const std::string& to) const {
  std::string text = read(name);
  const std::size_t at = text.find(from);
  REQUIRE_NE(at, std::string::npos);
  write(name, text.replace(at, from.size(), to));
}

void Workspace::install_compilers(const std::string& folder, const std::string& version) const {
  const std::string head = detail::cat("#!/bin/sh\nversion=", version, "\nimages='", fixture("sample/images"),
                                       '\'', stand_in_arguments);
  fs::permissions(write(folder + "/bin/nvcc", detail::cat(head, stand_in_nvcc)), fs::perms::owner_all);
  fs::permissions(write(folder + "/bin/ptxas", detail::cat(head, stand_in_ptxas)), fs::perms::owner_all);
}

Outcome Workspace::kernels(std::vector<std::string> arguments) const {
  // The stand-in needs no g++, and this machine's may be too new for the real nvcc.
  if (arguments.front() != "inspect") arguments.emplace_back("--host-compiler=true");
  arguments.insert(arguments.begin(), {"env", "-C", path(), "NVCC_APPEND_FLAGS=-leaked",
                                       binary_dir() / "bin/barecuda", "kernels"});
  return run(arguments);
}

std::string outcome_problem(const Outcome& outcome, int status, const std::vector<std::string>& phrases) {
  const bool said =
      std::ranges::all_of(phrases, [&](const std::string& phrase) { return outcome.says(phrase); });
  return said && outcome.status == status ? "" : detail::cat("exit ", outcome.status, ": ", outcome.output);
}

}  // namespace barecuda::test
