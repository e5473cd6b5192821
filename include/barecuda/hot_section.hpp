// A guard that catches transfers, allocations and waits in code that should have none.
#pragma once

#include <barecuda/export.hpp>

namespace barecuda {

/// While it lives, any transfer, allocation or host wait on this thread throws `forbidden`, naming the
/// section. So does replaying a graph that recorded a transfer. The working memory of a plan or an operation
/// is allowed. Sections nest; `name` must outlive it.
class BARECUDA_API HotSection {
 public:
  /// Begins the section on this thread. `name` appears in refusals, and is not copied.
  [[nodiscard]] explicit HotSection(const char* name = "hot section") noexcept;
  HotSection(const HotSection&) = delete;
  HotSection& operator=(const HotSection&) = delete;
  ~HotSection();

 private:
  const char* outer_;
};

}  // namespace barecuda
