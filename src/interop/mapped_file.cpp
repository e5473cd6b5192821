#include "interop/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

#include "base/fail.hpp"
#include "base/file.hpp"

namespace barecuda::detail {

MappedFile::MappedFile(const std::filesystem::path& file) {
  const Descriptor input(file, O_RDONLY | O_NONBLOCK);  // Opening a FIFO would otherwise hang.
  struct stat status{};
  if (::fstat(input.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    fail(ErrorKind::io, "cannot map ", file, ": it is ",
         S_ISDIR(status.st_mode) ? "a folder; name the file in it" : "not a regular file; save it to one");
  }
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return;
  const void* mapping = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, input.get(), 0);
  if (mapping == MAP_FAILED) {
    fail(ErrorKind::io, "cannot map ", file, ": ", std::generic_category().message(errno));
  }
  content_ = {static_cast<const char*>(mapping), size};
}

MappedFile::~MappedFile() {
  if (!content_.empty()) ::munmap(const_cast<char*>(content_.data()), content_.size());
}

}  // namespace barecuda::detail
