#pragma once

// The one header through which the layers above reach core.

#include "core/internals.hpp"
