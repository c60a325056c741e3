#pragma once
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>

namespace chainreg {

/// Cuts a batch into runs that take milliseconds whatever a row costs, and says when it is time to
/// answer signals. It reads the clock once a run.
class Pacer {
 public:
  static constexpr std::size_t kLongestRun = 256;

  /// `fixed` keeps every run at its longest, so that the user's code, whose rounding may depend on
  /// how many rows it gets, gets the same ones every time.
  explicit Pacer(bool fixed = false)
      : shortest_(fixed ? kLongestRun : 1), run_(fixed ? kLongestRun : kFirstRun) {}

  /// Leaves out the time since the last run.
  void resume() noexcept { last_due_ = run_start_ = Clock::now(); }

  /// The most rows that the next run should have. Any thread may ask.
  [[nodiscard]] std::size_t run() const noexcept { return run_.load(std::memory_order_relaxed); }

  /// Counts finished rows. True about every 50 ms.
  bool is_due_after(std::size_t rows) noexcept {
    rows_ += rows;
    if (rows_ < run()) return false;
    rows_ = 0;
    const Clock::time_point now = Clock::now();
    const std::size_t next = now - run_start_ < kPeriod / 2 ? 2 * run() : run() / 2;
    run_.store(std::clamp<std::size_t>(next, shortest_, kLongestRun), std::memory_order_relaxed);
    run_start_ = now;
    if (now - last_due_ < kPeriod) return false;
    last_due_ = now;
    return true;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kPeriod{50};
  static constexpr std::size_t kFirstRun = 16;

  std::size_t shortest_;
  std::atomic<std::size_t> run_;
  std::size_t rows_ = 0;
  Clock::time_point run_start_ = Clock::now();
  Clock::time_point last_due_ = run_start_;
};

}  // namespace chainreg
