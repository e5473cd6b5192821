#pragma once

// What the library knows about a kernel, and the driver's API has no way to say. The simulated driver exports
// a function for each note. A real driver is told nothing, and nothing is looked up or unpacked for it.

#include <barecuda/detail/argument.hpp>
#include <barecuda/detail/embedded.hpp>

#include "loader/driver.hpp"

namespace barecuda::detail {

struct EmbeddedOrigin {
  std::string ptx{};      ///< What a cubin was assembled from. Empty if the program does not hold it.
  bool built_in = false;  ///< The kernels are barecuda's own.
};

/// Describes the image that this thread loads while the note lives.
class OriginNote {
 public:
  /// The export `barecuda_sim_note_origin`. Null withdraws the note.
  using Export = void(const EmbeddedOrigin* origin);

  OriginNote(const LoadedDriver& driver, const EmbeddedArea& area, const EmbeddedImage& image);
  OriginNote(const OriginNote&) = delete;
  OriginNote& operator=(const OriginNote&) = delete;
  ~OriginNote();

 private:
  Export* tell_;
  EmbeddedOrigin origin_;
};

/// The export `barecuda_sim_note_signature`.
using SignatureExport = void(raw::Entry entry, const Parameter* declared, std::size_t count);

/// Says which of an entry's parameters the host declares as pointers to `const`.
void note_signature(const LoadedDriver& driver, raw::Entry entry, std::span<const Parameter> declared);

}  // namespace barecuda::detail
