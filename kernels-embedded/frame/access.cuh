// The ways in which a thread reads and writes its share of a row.
//
// Each kind has `count` elements. `fetch` only starts the loads, and its result's `values()` converts them to
// FP32, so a kernel can have every operand in flight at once. An element that the thread does not have reads
// as 0 and is never written, and the same goes for an operand that was left out.
#pragma once

#include <barecuda/device/dependent_launch.cuh>
#include <barecuda/device/vector.cuh>

#include "predicated.cuh"
#include "rows.hpp"

namespace barecuda::frame {

using namespace device;

template <int Count>
struct Values {
  float at[Count];
  BARECUDA_DEVICE float& operator[](int index) { return at[index]; }
  BARECUDA_DEVICE float operator[](int index) const { return at[index]; }
};

/// A thread's place in a `RowTiling`. A thread past the last row has no columns.
struct Place {
  uint32_t row = 0;
  uint32_t chunk = 0;
  uint32_t thread = 0;
  uint32_t threads = 1;
  uint32_t columns = 0;

  BARECUDA_DEVICE static Place in(const RowTiling& tiling) {
    const Division block = tiling.chunks.divide(blockIdx.x);
    const Division thread = tiling.threads.divide(threadIdx.x);
    const uint32_t row = block.quotient * tiling.rows_per_block + thread.quotient;
    const bool real = row < tiling.rows;
    return {real ? row : 0, uint32_t(block.remainder), uint32_t(thread.remainder),
            uint32_t(tiling.threads.value), real ? tiling.columns : 0};
  }
};

/// An `i32` passes through the accesses below as the bits of a float.
BARECUDA_DEVICE bool has_16_bits(Type type) { return type == Type::f16 || type == Type::bf16; }

BARECUDA_DEVICE float load_as_float(Type type, const char* from) {
  if (!has_16_bits(type)) return load_global<float>(from);
  const uint32_t bits = load_global<uint16_t>(from);
  return type == Type::f16 ? unpack_pair<Half>(bits).x : unpack_pair<BFloat16>(bits).x;
}

BARECUDA_DEVICE void store_as(Type type, char* to, float value) {
  if (!has_16_bits(type)) return store_global(to, value);
  const uint32_t bits = type == Type::f16 ? pack_pair<Half>(value, 0) : pack_pair<BFloat16>(value, 0);
  store_global(to, static_cast<uint16_t>(bits));
}

/// The row's one `i32`, or `otherwise` for an operand that was left out.
BARECUDA_DEVICE int load_int(const Rows& operand, uint32_t row, int otherwise = 0) {
  return operand.data == nullptr ? otherwise : load_global<int>(operand.row(row));
}

BARECUDA_DEVICE int64_t load_integer(const RowInteger& integer, uint32_t row) {
  const Rows& tensor = integer.tensor;
  if (tensor.data == nullptr) return integer.number;
  const char* from = tensor.row(row);
  if (tensor.type == Type::i32) return load_global<int>(from);
  return tensor.type == Type::u32 ? load_global<uint32_t>(from) : load_global<int64_t>(from);
}

/// Several aligned vectors of one type that all operands share. It keeps the most bytes in flight.
template <Number T>
class Vectors {
  using One = Vector<T>;

 public:
  static constexpr int count = vectors_per_thread * One::count;

  struct Fetched {
    One vectors[vectors_per_thread];
    BARECUDA_DEVICE Values<count> values() const {
      Values<count> result;
#pragma unroll
      for (int i = 0; i < count; ++i) result[i] = vectors[i / One::count][i % One::count];
      return result;
    }
  };

  BARECUDA_DEVICE explicit Vectors(const Place& place)
      : first_(place.chunk * place.threads * count + place.thread * One::count),
        spacing_(place.threads * One::count),
        end_(place.columns) {}

  BARECUDA_DEVICE uint32_t first() const { return first_; }
  BARECUDA_DEVICE bool has(int index) const { return column(index / One::count) < end_; }

  BARECUDA_DEVICE Fetched fetch(const Rows& operand, const char* row) const {
    Fetched fetched{};
#pragma unroll
    for (int i = 0; i < vectors_per_thread; ++i) {
      load_vector_if(fetched.vectors[i].words, row + column(i) * sizeof(T),
                     operand.data != nullptr && column(i) < end_);
    }
    return fetched;
  }

  BARECUDA_DEVICE void store(const Rows& /*operand*/, char* row, const Values<count>& values) const {
#pragma unroll
    for (int i = 0; i < vectors_per_thread; ++i) {
      if (column(i) < end_)
        One::pack(values.at + i * One::count).store(reinterpret_cast<T*>(row) + column(i));
    }
  }

 private:
  BARECUDA_DEVICE uint32_t column(int vector) const { return first_ + vector * spacing_; }

  uint32_t first_, spacing_, end_;
};

/// Eight neighbouring, aligned elements, of each operand's own type. A step of 0 repeats one element.
class Packet {
 public:
  static constexpr int count = packet_elements;

  struct Fetched {
    uint32_t words[count];
    Type type;
    BARECUDA_DEVICE Values<count> values() const {
      if (type == Type::f16) return unpack<Half>();
      if (type == Type::bf16) return unpack<BFloat16>();
      Values<count> result;
#pragma unroll
      for (int i = 0; i < count; ++i) result[i] = __uint_as_float(words[i]);
      return result;
    }

    template <Number16 T>
    BARECUDA_DEVICE Values<count> unpack() const {
      Values<count> result;
#pragma unroll
      for (int i = 0; i < count; i += 2) {
        const float2 pair = unpack_pair<T>(words[i / 2]);
        result[i] = pair.x;
        result[i + 1] = pair.y;
      }
      return result;
    }
  };

  BARECUDA_DEVICE explicit Packet(const Place& place)
      : first_((place.chunk * place.threads + place.thread) * count), real_(first_ < place.columns) {}

  BARECUDA_DEVICE uint32_t first() const { return first_; }
  BARECUDA_DEVICE bool has(int /*index*/) const { return real_; }

  BARECUDA_DEVICE Fetched fetch(const Rows& operand, const char* row) const {
    Fetched fetched{{}, operand.type};
    const bool real = real_ && operand.data != nullptr;
    if (real && operand.step == 0) {
      const uint32_t word =
          has_16_bits(operand.type) ? load_global<uint16_t>(row) * 0x10001U : load_global<uint32_t>(row);
#pragma unroll
      for (uint32_t& each : fetched.words) each = word;
    } else {
      const char* from = row + first_ * operand.step;
      load_vector_if(fetched.words, from, real);
      load_vector_if(fetched.words + 4, from + vector_bytes, real && !has_16_bits(operand.type));
    }
    return fetched;
  }

  BARECUDA_DEVICE void store(const Rows& operand, char* row, const Values<count>& values) const {
    if (!real_) return;
    char* to = row + first_ * operand.step;
    if (operand.type == Type::f16) return Vector<Half>::pack(values.at).store(reinterpret_cast<Half*>(to));
    if (operand.type == Type::bf16)
      return Vector<BFloat16>::pack(values.at).store(reinterpret_cast<BFloat16*>(to));
    Vector<float>::pack(values.at).store(reinterpret_cast<float*>(to));
    Vector<float>::pack(values.at + 4).store(reinterpret_cast<float*>(to) + 4);
  }

 private:
  uint32_t first_;
  bool real_;
};

/// Elements of any type, step and alignment. Neighbouring threads take neighbouring columns, so they
/// coalesce.
template <int Count>
class Singles {
 public:
  static constexpr int count = Count;

  struct Fetched {
    uint32_t words[count];
    Type type;
    BARECUDA_DEVICE Values<count> values() const {
      const int shift = type == Type::bf16 ? 16 : 0;
      Values<count> result;
#pragma unroll
      for (int i = 0; i < count; ++i)
        result[i] = type == Type::f16 ? unpack_pair<Half>(words[i]).x : __uint_as_float(words[i] << shift);
      return result;
    }
  };

  BARECUDA_DEVICE explicit Singles(const Place& place)
      : first_(place.chunk * place.threads * count + place.thread),
        spacing_(place.threads),
        left_(first_ < place.columns ? place.columns - first_ : 0) {}

  BARECUDA_DEVICE uint32_t first() const { return first_; }
  BARECUDA_DEVICE uint32_t column(int index) const { return first_ + index * spacing_; }
  BARECUDA_DEVICE bool has(int index) const { return index * spacing_ < left_; }

  BARECUDA_DEVICE Fetched fetch(const Rows& operand, const char* row) const {
    Fetched fetched{{}, operand.type};
    if (operand.data == nullptr) return fetched;
    if (has_16_bits(operand.type)) {
      each(operand, row, [&](int i, const char* from) { load_single_if<2>(fetched.words[i], from, has(i)); });
    } else {
      each(operand, row, [&](int i, const char* from) { load_single_if<4>(fetched.words[i], from, has(i)); });
    }
    return fetched;
  }

  BARECUDA_DEVICE void store(const Rows& operand, char* row, const Values<count>& values) const {
    if (operand.type == Type::f16) return store<Half>(operand, row, values);
    if (operand.type == Type::bf16) return store<BFloat16>(operand, row, values);
    store<float>(operand, row, values);
  }

  /// Calls `visit(index, address)` for every element, whether or not the thread has it.
  template <class Pointer, class Visit>
  BARECUDA_DEVICE void each(const Rows& operand, Pointer row, Visit visit) const {
    const int64_t distance = spacing_ * operand.step;
    row += first_ * operand.step;
#pragma unroll
    for (int i = 0; i < count; ++i, row += distance) visit(i, row);
  }

 private:
  template <Number T>
  BARECUDA_DEVICE void store(const Rows& operand, char* row, const Values<count>& values) const {
    each(operand, row, [&](int i, char* to) {
      if (has(i)) store_float(reinterpret_cast<T*>(to), values[i]);
    });
  }

  uint32_t first_, spacing_, left_;
};

/// Calls `move(Bits<bytes>{})`, for kernels that copy words without looking at them.
template <class Move>
BARECUDA_DEVICE void with_word_of(int bytes, Move move) {
  if (bytes == 16) return move(Bits<16>{});
  if (bytes == 8) return move(Bits<8>{});
  if (bytes == 4) return move(Bits<4>{});
  if (bytes == 2) return move(Bits<2>{});
  move(Bits<1>{});
}

/// For a kernel that is short enough for the next to start right away. Address arithmetic belongs before it.
BARECUDA_DEVICE void follow_earlier_kernels() {
  wait_for_earlier_kernels();
  let_next_kernel_start();
}

}  // namespace barecuda::frame

/// Defines the entry `name`, which calls the function that follows with its one parameter.
#define BARECUDA_OPERATION_ENTRY(name, threads, Arguments, ...)                          \
  BARECUDA_DEPENDENT_ENTRY(name, threads)(const __grid_constant__ Arguments arguments) { \
    __VA_ARGS__(arguments);                                                              \
  }

/// The entries among which `tile_map` chooses, from `template <class Access> void function(const
/// Arguments&)`.
#define BARECUDA_MAP_ENTRIES(function, Arguments)                                        \
  BARECUDA_OPERATION_ENTRY(function##_packets, map_threads, Arguments, function<Packet>) \
  BARECUDA_OPERATION_ENTRY(function##_singles, map_threads, Arguments, function<Singles<singles_in_map>>)
