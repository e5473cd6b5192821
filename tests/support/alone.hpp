#pragma once

namespace barecuda::test {

/// For a case that would spoil this process, or needs a fresh one. Begin it with `if (ran_alone()) return;`:
/// the case then runs in a process of its own, which must pass and log nothing.
bool ran_alone();

}  // namespace barecuda::test
