#include "c/boundary.hpp"

#include <barecuda/version.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <new>

namespace barecuda::c {
namespace {

static_assert(static_cast<int>(ErrorKind::library) + 1 == BARECUDA_LIBRARY);

/// Plain data, so that reporting a failure cannot fail, and no thread's exit calls into an unloaded library.
struct Failure {
  barecuda_status status;
  std::array<char, 8192> message;
};
thread_local Failure last_failure;

struct BodyFailed {
  barecuda_status status;
};

std::atomic<void (*)(const char*, std::size_t)> log_function;

barecuda_status record(barecuda_status status, std::string_view function, std::string_view cause) noexcept {
  constexpr std::string_view separator = ": ";
  const std::size_t room = last_failure.message.size() - 1 - function.size() - separator.size();
  if (cause.size() > room) {
    std::size_t end = room;
    while (end != 0 && (static_cast<unsigned char>(cause[end]) & 0xc0U) == 0x80) --end;  // Whole characters.
    cause = cause.substr(0, end);
  }
  char* next = last_failure.message.data();
  for (const std::string_view part : {function, separator, cause}) next = std::ranges::copy(part, next).out;
  *next = '\0';
  return last_failure.status = status;
}

/// No struct will come near this, so a larger size was never set.
constexpr std::size_t most_struct_bytes = 4096;

std::size_t checked_struct_size(const void* given, std::size_t least, const char* name) {
  if (given == nullptr) refuse_null(name);
  std::size_t size = 0;
  std::memcpy(&size, given, sizeof(size));
  if (size < least || size > most_struct_bytes) {
    refuse(std::string(name) + ".struct_size is " + std::to_string(size) + ", but the struct has " +
           std::to_string(least) + " bytes; set it with sizeof");
  }
  return size;
}

}  // namespace

barecuda_status guarded(const char* function, detail::FunctionRef<void()> body) noexcept {
  try {
    body();
    return BARECUDA_OK;
  } catch (const Error& error) {
    return record(static_cast<barecuda_status>(error.kind()) + 1, function, error.what());
  } catch (const BodyFailed& failed) {
    // A body that passes a call's status on keeps that call's message.
    if (failed.status == last_failure.status) return failed.status;
    return record(failed.status, function, "the body returned a failure");
  } catch (const std::bad_alloc&) {
    return record(BARECUDA_OUT_OF_HOST_MEMORY, function, "the host is out of memory");
  } catch (const std::exception& error) {
    return record(BARECUDA_INTERNAL, function, error.what());
  } catch (...) {
    return record(BARECUDA_INTERNAL, function, "a callback threw an exception");
  }
}

void refuse(const std::string& message) { throw Error(ErrorKind::invalid_argument, message); }

void refuse_null(const char* name) { refuse(std::string(name) + " is null"); }

Body::Body(barecuda_body function, void* context) : function_(function), context_(context) {
  if (function == nullptr) refuse_null("body");
}

void Body::operator()() const {
  last_failure.status = BARECUDA_OK;
  if (const barecuda_status status = function_(context_); status != BARECUDA_OK) throw BodyFailed{status};
}

std::filesystem::path path_of(const char* utf8, const char* name) {
  const std::string_view text = text_of(utf8, name);
  return std::u8string(text.begin(), text.end());
}

std::string utf8_of(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

Shape shape_of(const std::int64_t* extents, std::size_t rank, const char* name) {
  if (rank > max_rank)
    refuse(std::string(name) + " has " + std::to_string(rank) + " axes, but the most is 8");
  return Shape(array_of(extents, rank, name));
}

void check_index(std::size_t index, std::size_t count) {
  if (index >= count)
    refuse("index is " + std::to_string(index) + ", but the count is " + std::to_string(count));
}

void check_enumerator(std::int32_t value, int last, const char* name) {
  if (value < 0 || value > last)
    refuse(std::string(name) + " is " + std::to_string(value) + ", which is none of its constants");
}

std::optional<Engine> engine_from(std::int32_t value) {
  check_enumerator(value, BARECUDA_ENGINE_VENDOR, "engine");
  if (value == BARECUDA_ENGINE_OF_PROFILE) return {};
  return value == BARECUDA_ENGINE_BUILTIN ? Engine::builtin : Engine::vendor;
}

void read_struct(const void* given, void* known, std::size_t known_bytes, const char* name) {
  const std::span bytes(static_cast<const unsigned char*>(given),
                        checked_struct_size(given, known_bytes, name));
  if (std::ranges::any_of(bytes.subspan(known_bytes), [](unsigned char byte) { return byte != 0; })) {
    throw Error(ErrorKind::unsupported, std::string(name) + " sets a field that barecuda " +
                                            std::string(version()) +
                                            " lacks; use the library that its header came with");
  }
  std::memcpy(known, given, known_bytes);
}

void write_struct(const void* known, std::size_t known_bytes, void* given, const char* name) {
  const std::size_t size = checked_struct_size(given, known_bytes, name);
  std::memset(given, 0, size);
  std::memcpy(given, known, known_bytes);
  std::memcpy(given, &size, sizeof(size));
}

}  // namespace barecuda::c

using namespace barecuda;
using namespace barecuda::c;

const char* barecuda_last_message() { return last_failure.message.data(); }

// These views are of string literals, so they end in a zero.
// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage)
const char* barecuda_status_name(barecuda_status status) {
  if (status == BARECUDA_OK) return "ok";
  if (status == BARECUDA_OUT_OF_HOST_MEMORY) return "out_of_host_memory";
  if (status == BARECUDA_INTERNAL) return "internal";
  if (status < 0 || status > BARECUDA_LIBRARY) return "unknown";
  return to_string(static_cast<ErrorKind>(status - 1)).data();
}

const char* barecuda_version() { return version().data(); }
// NOLINTEND(bugprone-suspicious-stringview-data-usage)

barecuda_status barecuda_set_log(void (*log)(const char* message, size_t bytes)) {
  const LogHook pass_on = [](std::string_view message) noexcept {
    if (const auto function = log_function.load()) function(message.data(), message.size());
  };
  log_function = log;
  set_log_hook(log == nullptr ? nullptr : pass_on);
  return BARECUDA_OK;
}
