#pragma once

#include "ops/harness/trial.hpp"
