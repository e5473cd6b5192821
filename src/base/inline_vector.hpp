#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <type_traits>

namespace barecuda::detail {

/// A vector of plain values that goes to the heap only past `Inline` of them. Only `reserve` allocates, so a
/// caller can make room first and then change it without failing.
template <class T, std::size_t Inline>
class InlineVector {
  static_assert(std::is_trivial_v<T>);

 public:
  InlineVector() noexcept { data_ = inline_.data(); }
  InlineVector(const InlineVector&) = delete;
  InlineVector& operator=(const InlineVector&) = delete;
  ~InlineVector() { release(); }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] T* begin() noexcept { return data_; }
  [[nodiscard]] T* end() noexcept { return data_ + size_; }
  [[nodiscard]] const T* begin() const noexcept { return data_; }
  [[nodiscard]] const T* end() const noexcept { return data_ + size_; }
  T& operator[](std::size_t index) noexcept { return data_[index]; }

  /// Grows geometrically.
  void reserve(std::size_t count) {
    if (count <= capacity_) return;
    count = std::max(count, 2 * capacity_);
    T* larger = std::allocator<T>().allocate(count);
    std::uninitialized_copy(begin(), end(), larger);
    release();
    data_ = larger;
    capacity_ = count;
  }
  /// There must be room for it.
  void insert(T* before, const T& value) noexcept {
    std::copy_backward(before, end(), end() + 1);
    *before = value;
    ++size_;
  }
  /// Drops the values from `first` on.
  void truncate(const T* first) noexcept { size_ = static_cast<std::size_t>(first - data_); }

 private:
  void release() noexcept {
    if (capacity_ > Inline) std::allocator<T>().deallocate(data_, capacity_);
  }

  T* data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = Inline;
  std::array<T, Inline> inline_;
};

}  // namespace barecuda::detail
