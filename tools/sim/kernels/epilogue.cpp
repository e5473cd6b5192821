#include <stdexcept>

#include "kernels-embedded/epilogue/arguments.hpp"
#include "sim/numbers.hpp"

namespace barecuda::sim {
namespace {

void finish_stand_in(const testing::Grid& grid, const void* sum, const void* residual, const void* bias,
                     void* out, epilogue::Arguments arguments) {
  const epilogue::Layout& l = arguments.layout;
  const auto type = static_cast<DType>(arguments.type);
  for (const void* pointer : {sum, residual, bias, static_cast<const void*>(out)}) {
    if (arguments.lanes > 1 && !aligned_to(pointer, 16))
      throw std::runtime_error("a misaligned 16-byte access");
  }
  if (static_cast<long long>(grid.thread_count()) * arguments.lanes <
      l.outer * l.inner * l.rows * l.columns) {
    throw std::runtime_error("the grid does not cover the output");
  }
  const auto start = [&](long long outer, long long inner, long long row) {
    return outer * l.outer_stride + inner * l.inner_stride + row * l.row_stride;
  };
  const long long span = start(l.outer - 1, l.inner - 1, l.rows - 1) + l.columns;
  const Elements sums(sum, type, span), residuals(residual, type, span), results(out, type, span);
  const Elements biases(bias, type, l.bias_by_row != 0 ? l.rows : l.columns);
  for (long long line = 0; line < l.outer * l.inner * l.rows; ++line) {
    const long long row = line % l.rows;
    const long long first = start(line / l.rows / l.inner, line / l.rows % l.inner, row);
    for (long long column = 0; column < l.columns; ++column) {
      const long long at = first + column;
      const float x = sums[at] + arguments.beta * residuals[at] + biases[l.bias_by_row != 0 ? row : column];
      results.store(at, activated(x, static_cast<Activation>(arguments.function)));
    }
  }
}

void widen_stand_in(const testing::Grid& grid, const void* from, void* to, long long count,
                    epilogue::Type type) {
  const Elements narrow(from, static_cast<DType>(type), count), wide(to, DType::f32, count);
  for (long long i = 0; i < count && i < static_cast<long long>(grid.thread_count()); ++i)
    wide.store(i, narrow[i]);
}

const Registration epilogue_stand_ins([] {
  define_builtin("barecuda_finish", detail::stand_in<epilogue::Finish>(finish_stand_in));
  define_builtin("barecuda_widen", detail::stand_in<epilogue::Widen>(widen_stand_in));
});

}  // namespace
}  // namespace barecuda::sim
