// What the tests do with the scenarios of tools/trials.
#pragma once

#include "trials/scenarios.hpp"

namespace barecuda::test {

using namespace trials;

/// Runs `trials` seeds against their answers, in every arrangement. A GPU runs each on every tier, and the
/// simulator deals them out among the tiers.
void check_answers(const Scenario& scenario, int trials);

enum class EmptyWork { possible, impossible };

/// Takes an operation through everything that all of them promise: the same bits when repeated, on another
/// stream, in a graph, in `run_while` and in a `HotSection`; empty work; read-only outputs; and on the
/// simulator, the failure of each driver call in turn.
void check_conformance(const Scenario& scenario, EmptyWork empty_work = EmptyWork::possible);

}  // namespace barecuda::test
