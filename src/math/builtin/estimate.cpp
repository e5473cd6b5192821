#include "math/builtin/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace barecuda::builtin {

double overlapped(double a, double b) { return std::sqrt(std::sqrt(a * a * a * a + b * b * b * b)); }

double memory_bytes(const Product& product) {
  const gemm::Problem& p = product.problem;
  const gemm::Window& w = p.window;
  const double reuse = w.enabled ? std::max(1.0, real(w.taps.value) / w.x.stride / w.y.stride) : 1;
  const double elements = real(p.m) * p.k / reuse + real(p.n) * p.k * (p.epilogue.gated ? 2 : 1) +
                          real(p.m) * p.n * (product.adds_c ? 2 : 1);
  return elements * real(product.batch_count() * product.element_bytes());
}

double copied_bytes(const Staged& staged) {
  return real(bytes_of(staged.input) +
              (staged.product.problem.window.enabled ? 0 : bytes_of(staged.weights)));
}

double partial_traffic(const Product& product, const Config& config, const Geometry& geometry) {
  const gemm::Schedule& s = geometry.schedule;
  const int slots = s.units - s.sharing.first_tile + s.sharing.straddles * (s.tiles - s.sharing.first_tile);
  return 4.0 * slots * s.sharing.slot_rows * std::min(config.columns, product.problem.n);
}

}  // namespace barecuda::builtin
