// The driver's batch loops. They work a block at a time, and learn nothing until all is valid.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>

#include "chainreg/protocol/model.hpp"
#include "chainreg/protocol/model_call.hpp"
#include "chainreg/protocol/pacer.hpp"
#include "chainreg/schema/input_error.hpp"
#include "chainreg/support/finite.hpp"

namespace chainreg {
namespace {

constexpr std::size_t kBlockRows = Pacer::kLongestRun;

}  // namespace

Block Model::encode_block(const Table& x, std::size_t first, std::size_t rows, const Layout& layout,
                          std::vector<double>& storage) const {
  const std::size_t width = layout.width();
  if (x.is_packed() && binding_.is_identity(layout))
    return {x.values + x.at(first, 0), rows, width};
  storage.resize(rows * width);
  if (is_complete_numeric(x, layout)) {
    for (std::size_t c = 0; c < width; ++c) {
      double* slot = storage.data() + binding_[c];
      for (std::size_t i = 0; i < rows; ++i) slot[i * width] = x.value(first + i, c);
    }
    return {storage.data(), rows, width};
  }
  for (std::size_t i = 0; i < rows; ++i) {
    schema_.encode(x, first + i, binding_, layout, traits_, storage.data() + i * width);
  }
  return {storage.data(), rows, width};
}

bool Model::passes_sweep(Block x, const double* y) const {
  const Row cells(x.data, x.rows * x.width);
  const auto is_infinite = [](double value) { return std::isinf(value); };
  if (!all_finite(cells) && (!traits_.missing || std::ranges::any_of(cells, is_infinite))) {
    return false;
  }
  if (y != nullptr && !all_finite({y, x.rows})) return false;
  try {
    for (std::size_t i = 0; i < x.rows; ++i) learner_->check(x[i]);
    for (std::size_t i = 0; y != nullptr && i < x.rows; ++i) learner_->check_label(y[i]);
  } catch (const std::invalid_argument&) {
    return false;
  }
  return true;
}

void Model::check_rows(const Table& x, std::size_t first, std::size_t rows, const double* y,
                       const double* w, std::optional<Layout>& grown) {
  const Layout& layout = grown ? *grown : schema_.layout;
  if (w == nullptr && is_complete_numeric(x, layout)) {
    std::vector<double> storage;
    const Block block = encode_block(x, first, rows, layout, storage);
    if (passes_sweep(block, y == nullptr ? nullptr : y + first)) return;
  }
  for (std::size_t row = first; row < first + rows; ++row) {
    if (w != nullptr && w[row] == 0 &&
        binding_.needs_growth(x, row, grown ? *grown : schema_.layout)) {
      std::optional<Layout> discarded = grown;  // the row will settle nothing for later ones
      check_row(x, row, discarded);
      binding_.bind(x, grown ? *grown : schema_.layout, traits_);
    } else {
      check_row(x, row, grown);
    }
    if (y != nullptr) check_label(y[row], w == nullptr ? 1 : w[row], row);
  }
}

std::optional<Layout> Model::check_table(const Table& x, const double* y, const double* w,
                                         const Batch& batch) {
  Pacer pacer;
  std::optional<Layout> grown;
  for (std::size_t first = 0; first < x.rows; first += kBlockRows) {
    check_rows(x, first, std::min(kBlockRows, x.rows - first), y, w, grown);
    if (pacer.is_due_after(kBlockRows) && batch.poll) batch.poll();
  }
  return grown;
}

void Model::read(const Table& x, const BlockReader& reader, Batch& batch) {
  if (x.rows == 0) return;
  const Call call(*this);
  binding_.bind(x, schema_.layout, traits_);
  if (!batch.allow_absent) binding_.require_all(x, schema_.layout);
  // Reading changes nothing, so where a sweep will do, each thread checks its own blocks.
  const bool sweeps = is_complete_numeric(x, schema_.layout);
  std::optional<Layout> grown = sweeps ? std::nullopt : check_table(x, nullptr, nullptr, batch);
  Pacer pacer(traits_.calls_out);

  // An expert that was never learned counts in a forecast, at a place that depends on the other
  // newcomers in its row. So each row gets the layout that it would have alone.
  if (x.named && traits_.missing && !traits_.categories && grown &&
      grown->width() > schema_.layout.width()) {
    for (; batch.rows_done < x.rows; ++batch.rows_done) {
      if (pacer.is_due_after(1) && batch.poll) batch.poll();
      if (grown) binding_.bind(x, schema_.layout, traits_);
      grown.reset();
      const Row row = check_row(x, batch.rows_done, grown);
      reader({row.data(), 1, row.size()}, batch.rows_done);
    }
    return;
  }

  // Blocks are claimed in order and always finished, so after a stop the rows done are a prefix.
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> stop = false;
  const auto work = [&](bool polls) {
    std::vector<double> storage;
    try {
      while (!stop) {
        const std::size_t run = pacer.run();
        const std::size_t first = next.fetch_add(run);
        if (first >= x.rows) return;
        const std::size_t rows = std::min(run, x.rows - first);
        const Block block = encode_block(x, first, rows, grown ? *grown : schema_.layout, storage);
        if (sweeps && !passes_sweep(block, nullptr)) {
          stop = true;
          return;
        }
        reader(block, first);
        if (!polls) continue;
        batch.rows_done = first + rows;
        if (pacer.is_due_after(rows) && batch.poll) batch.poll();
      }
    } catch (...) {
      stop = true;
      throw;
    }
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t i = 1; i < batch.threads && i * kBlockRows < x.rows; ++i) {
    helpers.push_back(std::async(std::launch::async, work, false));
  }
  work(true);
  for (auto& helper : helpers) helper.get();
  if (stop) {
    check_table(x, nullptr, nullptr, batch);  // finds the first fault, and words it
    throw InputError("X changed while it was read");
  }
  batch.rows_done = x.rows;
}

void Model::predict_many(const Table& x, double* forecasts, Batch& batch) {
  read(
      x, [&](Block rows, std::size_t first) { learner_->predict_block(rows, forecasts + first); },
      batch);
}

std::size_t Model::learn_run(const Table& x, std::size_t first, std::size_t most, const double* y,
                             const double* w, double* forecasts) {
  if (w != nullptr && w[first] == 0) {
    std::optional<Layout> grown;
    forecasts[first] = learner_->predict(check_row(x, first, grown));
    if (grown) binding_.bind(x, schema_.layout, traits_);
    return 1;
  }
  Layout& layout = schema_.layout;
  if (binding_.needs_growth(x, first, layout)) binding_.grow(x, first, layout, traits_);

  // A category's encoding depends on the row before, so with categories a run is one row.
  const bool expands = layout.width() > layout.columns().size();
  const std::size_t end = std::min(x.rows, first + (expands ? 1 : most));
  std::size_t last = first + 1;
  while (last < end && (w == nullptr || w[last] != 0) && !binding_.needs_growth(x, last, layout)) {
    ++last;
  }
  static const std::vector<double> kOnes(kBlockRows, 1.0);
  const double* weights = w == nullptr ? kOnes.data() : w + first;
  std::vector<double> storage;
  learner_->learn_block(encode_block(x, first, last - first, layout, storage), y + first, weights,
                        forecasts + first);
  if (expands) schema_.observe(x, first, binding_, y[first], weights[0], forecasts[first]);
  n_rows_ += last - first;
  return last - first;
}

void Model::validate(const Table& x, const double* y, const double* w, Batch& batch) {
  if (x.rows == 0) return;
  const Call call(*this);
  binding_.bind(x, schema_.layout, traits_);
  check_table(x, y, w, batch);
}

void Model::progressive(const Table& x, const double* y, const double* w, double* forecasts,
                        Batch& batch) {
  if (x.rows == 0) return;
  validate(x, y, w, batch);
  Call call(*this);
  binding_.bind(x, schema_.layout, traits_);
  Pacer pacer(traits_.calls_out);
  std::size_t done = 0;
  const auto learn_until_poll = [&] {
    pacer.resume();
    std::size_t row = done;
    for (bool due = false; row < x.rows && !due;) {
      const std::size_t rows = learn_run(x, row, pacer.run(), y, w, forecasts);
      row += rows;
      due = pacer.is_due_after(rows);
    }
    done = row;
  };
  // A failure in the user's code undoes the batch. An interrupt there undoes only the rows since
  // the last poll.
  std::exception_ptr interrupt;
  call.atomically([&] {
    while (done < x.rows && !interrupt) {
      bool polling = false;
      try {
        call.atomically(learn_until_poll);
        polling = true;
        if (batch.poll && done < x.rows) batch.poll();
      } catch (...) {
        if (!polling && !(batch.is_interrupt && batch.is_interrupt(std::current_exception())))
          throw;
        interrupt = std::current_exception();
      }
    }
  });
  batch.rows_done = done;
  if (interrupt) std::rethrow_exception(interrupt);
}

}  // namespace chainreg
