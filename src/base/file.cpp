#include "base/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>

#include "base/fail.hpp"

namespace barecuda::detail {
namespace {

[[noreturn]] void fail_io(std::string_view action, const std::filesystem::path& file) {
  fail(ErrorKind::io, "cannot ", action, ' ', file, ": ", std::generic_category().message(errno));
}

void append_utf8(std::string& out, unsigned code) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  unsigned trailing = 1U + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  out += static_cast<char>((0xff80U >> trailing) | (code >> (6 * trailing)));
  while (trailing-- > 0) out += static_cast<char>(0x80U | ((code >> (6 * trailing)) & 0x3fU));
}

std::string from_utf16(std::string_view bytes, bool little_endian) {
  const auto unit = [&](std::size_t at) {
    const unsigned first = static_cast<unsigned char>(bytes[at]);
    const unsigned second = static_cast<unsigned char>(bytes[at + 1]);
    return little_endian ? first | (second << 8U) : (first << 8U) | second;
  };
  std::string out;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    unsigned code = unit(at);
    if ((code & 0xfc00U) == 0xd800 && at + 3 < bytes.size() && (unit(at + 2) & 0xfc00U) == 0xdc00) {
      at += 2;
      code = 0x10000 + ((code & 0x3ffU) << 10U) + (unit(at) & 0x3ffU);
    }
    append_utf8(out, code);
  }
  return out;
}

}  // namespace

Descriptor::Descriptor(const std::filesystem::path& file, int flags)
    : number_(::open(file.c_str(), flags | O_CLOEXEC, 0666)) {
  if (number_ < 0) fail_io((flags & O_CREAT) != 0 ? "create" : "open", file);
}

Descriptor::~Descriptor() { ::close(number_); }

std::string read_file(const std::filesystem::path& file, std::size_t limit, ErrorKind too_large) {
  const Descriptor input(file, O_RDONLY);
  struct stat status{};
  if (::fstat(input.get(), &status) != 0) fail_io("read", file);
  const auto check_size = [&](std::size_t size) {
    if (size > limit) {
      fail(too_large, file, " is larger than the limit of ", bytes_text(limit), "; is it the right file?");
    }
  };
  if (S_ISREG(status.st_mode)) check_size(static_cast<std::size_t>(status.st_size));

  // The size is only a hint: pipes and files under /proc report 0.
  std::string content(static_cast<std::size_t>(status.st_size) + 4096, '\0');
  for (std::size_t filled = 0;;) {
    if (filled == content.size()) content.resize(2 * filled);
    const ssize_t got = ::read(input.get(), content.data() + filled, content.size() - filled);
    if (got == 0) {
      content.resize(filled);
      return content;
    }
    if (got < 0 && errno != EINTR) fail_io("read", file);
    filled += static_cast<std::size_t>(std::max<ssize_t>(got, 0));
    check_size(filled);
  }
}

void replace_file(const std::filesystem::path& file, std::string_view content) {
  static constinit std::atomic<unsigned> serial{0};
  const std::filesystem::path temporary = cat(file, ".tmp", ::getpid(), '-', serial++);
  try {
    const Descriptor output(temporary, O_WRONLY | O_CREAT | O_TRUNC);
    while (!content.empty()) {
      const ssize_t put = ::write(output.get(), content.data(), content.size());
      if (put < 0 && errno != EINTR) fail_io("write", file);
      content.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(put, 0)));
    }
    if (::fsync(output.get()) != 0 || ::rename(temporary.c_str(), file.c_str()) != 0) fail_io("write", file);
  } catch (...) {
    ::unlink(temporary.c_str());
    throw;
  }
  const Descriptor folder(file.has_parent_path() ? file.parent_path() : ".", O_RDONLY | O_DIRECTORY);
  ::fsync(folder.get());  // Some file systems cannot sync a folder; the file itself is safe.
}

std::string decode_text(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe")) return from_utf16(bytes.substr(2), true);
  if (bytes.starts_with("\xfe\xff")) return from_utf16(bytes.substr(2), false);
  if (bytes.size() >= 2 && (bytes[0] == 0) != (bytes[1] == 0)) return from_utf16(bytes, bytes[1] == 0);
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  std::string out;
  out.reserve(bytes.size());
  while (!bytes.empty()) {
    const std::size_t length = utf8_length(bytes);
    if (length == 0) append_utf8(out, static_cast<unsigned char>(bytes[0]));
    out += bytes.substr(0, length);
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

}  // namespace barecuda::detail
