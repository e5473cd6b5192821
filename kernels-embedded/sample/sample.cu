// Draws one token a row, without sorting.
//
// A draw is a race: each entrant has a weight, divides it by an exponential variate, and the greatest
// quotient wins, which happens in proportion to the weights. The threads race with the sums of their columns,
// and then the winner's columns race. For top-p, a token is kept if the better ones weigh less than p. If
// not, none below it can be kept either, so the draw is repeated among the better ones alone.
#include <barecuda/device/activations.cuh>
#include <barecuda/device/reduce.cuh>

#include "../frame/philox.cuh"
#include "../frame/ranking.cuh"
#include "arguments.hpp"

namespace barecuda::frame {

class Sampler {
 public:
  BARECUDA_DEVICE explicit Sampler(const SampleArguments& a)
      : a_(a),
        logits_(a.logits.row(blockIdx.x)),
        seed_(load_integer(a.seed, blockIdx.x)),
        offset_(load_integer(a.offset, blockIdx.x)) {}

  BARECUDA_DEVICE int draw() {
    each_own_column(
        [&](float logit, uint32_t /*column*/) { peak_ = fmaxf(peak_, logit == logit ? logit : INFINITY); });
    peak_ = across_block(peak_, Max{});
    if (!isfinite(peak_)) return argmax();

    float nucleus = 0;
    do {
      float own = 0;
      each_own_column([&](float logit, uint32_t column) { own += weight_of(logit, column); });
      const float total = across_block(own, Sum{});
      if (races_ == 0) nucleus = a_.top_p * total;
      if (races_ != 0 && (total < nucleus || total == 0)) break;
      race_columns_of(index_of(across_block(enter(own, threadIdx.x), Max{})));
    } while (a_.top_p < 1);
    return drawn_;
  }

 private:
  template <class Visit>
  BARECUDA_DEVICE void each_own_column(Visit visit) const {
#pragma unroll 1
    for (uint32_t first = threadIdx.x; first < a_.columns; first += blockDim.x * singles_in_reduction) {
      const Singles<singles_in_reduction> access(
          {.thread = first, .threads = blockDim.x, .columns = a_.columns});
      const auto logits = access.fetch(a_.logits, logits_).values();
#pragma unroll
      for (int i = 0; i < singles_in_reduction; ++i) {
        if (access.has(i)) visit(logits[i], access.column(i));
      }
    }
  }

  template <class T, class Combine>
  BARECUDA_DEVICE static T across_block(T value, Combine combine) {
    __shared__ T warps[sample_threads / warp_size];
    __syncthreads();
    return block_reduce(value, combine, warps);
  }

  BARECUDA_DEVICE int argmax() const {
    Rank best = 0;
#pragma unroll 1
    for (uint32_t column = threadIdx.x; column < a_.columns; column += blockDim.x)
      best = max(best, rank_of(logit_at(column), column));
    return index_of(across_block(best, Max{}));
  }

  BARECUDA_DEVICE float logit_at(uint32_t column) const {
    return load_as_float(a_.logits.type, logits_ + column * a_.logits.step);
  }

  /// Only tokens above the last one drawn have any.
  BARECUDA_DEVICE float weight_of(float logit, uint32_t column) const {
    const bool above = logit > drawn_logit_ || (logit == drawn_logit_ && column < drawn_);
    return above ? fast_exp2((logit - peak_) * a_.rate) : 0;
  }

  /// An entrant's number is below 2^21, which leaves the rest of the counter's word to tell the races apart.
  BARECUDA_DEVICE Rank enter(float weight, uint32_t entrant) const {
    const float uniform = positive_uniform(philox(seed_, offset_, races_ << 21 | entrant, blockIdx.x).x);
    return weight > 0 ? rank_of(weight / -log1pf(-uniform), entrant) : 0;
  }

  BARECUDA_DEVICE void race_columns_of(uint32_t thread) {
    ++races_;
    Rank winner = 0;
#pragma unroll 1
    for (uint32_t entrant = threadIdx.x; thread + entrant * blockDim.x < a_.columns; entrant += blockDim.x) {
      const uint32_t column = thread + entrant * blockDim.x;
      winner = max(winner, enter(weight_of(logit_at(column), column), entrant));
    }
    ++races_;
    drawn_ = thread + index_of(across_block(winner, Max{})) * blockDim.x;
    drawn_logit_ = logit_at(drawn_);
  }

  const SampleArguments& a_;
  const char* logits_;
  uint64_t seed_;
  uint64_t offset_;
  float peak_ = -INFINITY;
  float drawn_logit_ = -INFINITY;
  uint32_t drawn_ = 0;
  uint32_t races_ = 0;
};

BARECUDA_DEVICE void draw_token(const SampleArguments& a) {
  follow_earlier_kernels();
  int token = Sampler(a).draw();
  if (threadIdx.x != 0) return;
  if (a.tokens.data != nullptr) token = load_global<int>(a.tokens.row(blockIdx.x) + token * a.tokens.step);
  store_global(a.out.row(blockIdx.x), token);
}

BARECUDA_OPERATION_ENTRY(sample, sample_threads, SampleArguments, draw_token)

}  // namespace barecuda::frame
