#include "chainreg/support/buffer.hpp"

#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace chainreg {

void advise_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  if (bytes < 4 * kHugePage) return;
  std::align(kHugePage, kHugePage, block, bytes);
  madvise(block, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

}  // namespace chainreg
