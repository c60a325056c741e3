#pragma once
#include <cstddef>
#include <new>
#include <vector>

namespace chainreg {

/// Asks Linux to back a large block with huge pages, which speeds up random access to it.
void advise_huge_pages(void* block, std::size_t bytes) noexcept;

/// Aligns to a cache line. Vectorized reductions peel by address, so only aligned storage gives a
/// loaded model the same bits as the saved one.
template <class T>
struct AlignedAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{64};

  AlignedAllocator() = default;
  template <class U>
  explicit AlignedAllocator(const AlignedAllocator<U>& /*other*/) noexcept {}
  T* allocate(std::size_t n) {
    void* block = ::operator new(n * sizeof(T), kAlignment);
    advise_huge_pages(block, n * sizeof(T));
    return static_cast<T*>(block);
  }
  void deallocate(T* p, std::size_t /*n*/) noexcept { ::operator delete(p, kAlignment); }
  bool operator==(const AlignedAllocator&) const = default;
};

template <class T>
using Buffer = std::vector<T, AlignedAllocator<T>>;

/// The heap memory held by some vectors.
template <class... Vectors>
std::size_t bytes_of(const Vectors&... vectors) noexcept {
  return (... + (vectors.capacity() * sizeof(typename Vectors::value_type)));
}

}  // namespace chainreg
