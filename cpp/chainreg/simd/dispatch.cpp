#include "chainreg/simd/dispatch.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace chainreg::simd {
namespace {

Level choose_level() {
  const char* variable = std::getenv("CHAINREG_SIMD");
  const std::string forced = variable == nullptr ? "" : variable;
  if (forced.empty()) return best_level();
  for (const Level level : {Level::baseline, Level::avx2, Level::avx512}) {
    if (forced != level_name(level)) continue;
    if (level <= best_level()) return level;
    throw std::invalid_argument("CHAINREG_SIMD is " + forced + ", but this processor runs " +
                                level_name(best_level()) + " at most");
  }
  throw std::invalid_argument("CHAINREG_SIMD must be baseline, avx2 or avx512, not " + forced);
}

}  // namespace

const char* level_name(Level level) noexcept {
  if (level == Level::avx512) return "avx512";
  return level == Level::avx2 ? "avx2" : "baseline";
}

Level best_level() noexcept {
#ifdef CHAINREG_X86
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2")) {
    return Level::baseline;
  }
  const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  return wide ? Level::avx512 : Level::avx2;
#else
  return Level::baseline;
#endif
}

Level active_level() {
  static const Level level = choose_level();
  return level;
}

}  // namespace chainreg::simd
