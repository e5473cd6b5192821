// A file of its own, so that tuning one operation links no code for the other.
#include <barecuda/tuner.hpp>

#include "tuner/plan_workload.hpp"

namespace barecuda {

TuneResult Tuner::tune(const Conv2d& spec) const {
  return detail::tune_plan<ConvPlanner>(gpu_, store_, options_, spec);
}

}  // namespace barecuda
