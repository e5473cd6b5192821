#include "dev/rule/fit/cost_names.hpp"

#include <array>
#include <sstream>

namespace barecuda::rule {
namespace {

using builtin::Costs;
using builtin::SharedCosts;
using builtin::TileCosts;

template <class Member>
struct Named {
  const char* name;
  Member member;
};

constexpr auto families = std::to_array<Named<TileCosts Costs::*>>({{"fma", &Costs::fma},
                                                                    {"mma", &Costs::mma},

                                                                    {"hopper_fma", &Costs::hopper_fma},
                                                                    {"wgmma", &Costs::wgmma},
                                                                    {"split_wgmma", &Costs::split_wgmma}});

constexpr auto tile_fields =
    std::to_array<Named<double TileCosts::*>>({{"launch", &TileCosts::launch},
                                               {"blocked_launch", &TileCosts::blocked_launch},
                                               {"per_sum", &TileCosts::per_sum},
                                               {"per_row", &TileCosts::per_row},
                                               {"per_step", &TileCosts::per_step},
                                               {"per_a_row", &TileCosts::per_a_row},
                                               {"per_b_row", &TileCosts::per_b_row},
                                               {"unfolded", &TileCosts::unfolded},
                                               {"step_latency", &TileCosts::step_latency},
                                               {"lone_slowdown", &TileCosts::lone_slowdown},
                                               {"load_latency", &TileCosts::load_latency},
                                               {"next_tile", &TileCosts::next_tile},
                                               {"per_output_byte", &TileCosts::per_output_byte},
                                               {"per_general_sum", &TileCosts::per_general_sum},
                                               {"hidden_epilogue", &TileCosts::hidden_epilogue},
                                               {"cluster_sum", &TileCosts::cluster_sum},
                                               {"cluster_sum_per_byte", &TileCosts::cluster_sum_per_byte},
                                               {"per_split", &TileCosts::per_split}});

constexpr auto shared_fields =
    std::to_array<Named<double SharedCosts::*>>({{"memory_rate", &SharedCosts::memory_rate},
                                                 {"l2_rate", &SharedCosts::l2_rate},
                                                 {"repack_rate", &SharedCosts::repack_rate},
                                                 {"repack_launch", &SharedCosts::repack_launch},
                                                 {"cluster_start", &SharedCosts::cluster_start},
                                                 {"cluster_turnover", &SharedCosts::cluster_turnover},
                                                 {"cluster_fill", &SharedCosts::cluster_fill},
                                                 {"imperfect_overlap", &SharedCosts::imperfect_overlap},
                                                 {"idle_sm_relief", &SharedCosts::idle_sm_relief},
                                                 {"early_memory", &SharedCosts::early_memory},
                                                 {"early_latency", &SharedCosts::early_latency},
                                                 {"neighbour_load", &SharedCosts::neighbour_load},
                                                 {"copied_memory", &SharedCosts::copied_memory},
                                                 {"late_packing", &SharedCosts::late_packing},
                                                 {"late_neighbour", &SharedCosts::late_neighbour},
                                                 {"split_neighbour", &SharedCosts::split_neighbour},
                                                 {"split_input", &SharedCosts::split_input},
                                                 {"idle_memory", &SharedCosts::idle_memory},
                                                 {"shared_misses", &SharedCosts::shared_misses},
                                                 {"panel_load", &SharedCosts::panel_load},
                                                 {"large_cluster_start", &SharedCosts::large_cluster_start},
                                                 {"scalar_load", &SharedCosts::scalar_load},
                                                 {"shared_load", &SharedCosts::shared_load},
                                                 {"shared_step", &SharedCosts::shared_step},
                                                 {"half_slices", &SharedCosts::half_slices},
                                                 {"per_gelu", &SharedCosts::per_gelu},
                                                 {"per_residual", &SharedCosts::per_residual},
                                                 {"per_quick_gelu", &SharedCosts::per_quick_gelu},
                                                 {"column_load", &SharedCosts::column_load},
                                                 {"per_partial_sum", &SharedCosts::per_partial_sum},
                                                 {"straddle", &SharedCosts::straddle},
                                                 {"reduce_launch", &SharedCosts::reduce_launch},
                                                 {"reduce_rate", &SharedCosts::reduce_rate},
                                                 {"gemv_launch", &SharedCosts::gemv_launch},
                                                 {"gemv_per_product", &SharedCosts::gemv_per_product},
                                                 {"gemv_per_half", &SharedCosts::gemv_per_half},
                                                 {"gemv_trip", &SharedCosts::gemv_trip},
                                                 {"gemv_wave", &SharedCosts::gemv_wave},
                                                 {"gemv_split", &SharedCosts::gemv_split},
                                                 {"gemv_block", &SharedCosts::gemv_block}});

static_assert(sizeof(Costs) ==
              sizeof(double) * (families.size() * tile_fields.size() + shared_fields.size()));

template <class Group, class Fields>
void write_group(std::ostream& out, const char* name, const Group& group, const Fields& fields) {
  out << '.' << name << " = {";
  for (const auto& field : fields)
    out << '.' << field.name << " = " << group.*field.member << (&field == &fields.back() ? "},\n" : ", ");
}

}  // namespace

std::vector<double*> fields_of(Costs& costs) {
  std::vector<double*> fields;
  for (const auto& family : families) {
    for (const auto& field : tile_fields) fields.push_back(&(costs.*family.member.*field.member));
  }
  for (const auto& field : shared_fields) fields.push_back(&(costs.shared.*field.member));
  return fields;
}

std::string source_of(const Costs& costs) {
  std::ostringstream out;
  out.precision(4);
  out << "// Written by rule_fit; docs/maintaining.md has the steps.\n"
         "#include \"math/builtin/costs.hpp\"\n\nnamespace barecuda::builtin {\n\n"
         "// NOLINTBEGIN(modernize-use-std-numbers): a fitted value may lie near one by chance\n"
         "const Costs fitted_costs{\n";
  for (const auto& family : families) write_group(out, family.name, costs.*family.member, tile_fields);
  write_group(out, "shared", costs.shared, shared_fields);
  out << "};\n// NOLINTEND(modernize-use-std-numbers)\n\n}  // namespace barecuda::builtin\n";
  return out.str();
}

}  // namespace barecuda::rule
