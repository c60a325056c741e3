#pragma once
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "chainreg/protocol/learner.hpp"
#include "chainreg/schema/schema.hpp"

namespace chainreg {

/// How a batch call runs, and how far it got.
struct Batch {
  /// Called between rows, about every 50 ms and on the calling thread. It throws to stop the batch.
  std::function<void()> poll;
  std::size_t threads = 1;    ///< For reading calls.
  bool allow_absent = false;  ///< Whether a table that is read may lack a whole column.
  std::size_t rows_done = 0;  ///< Leading rows that are finished, also after an exception.
  /// Whether an exception from the user's code asks to stop, and so is no failure.
  bool (*is_interrupt)(const std::exception_ptr&) = nullptr;
};

/// The one driver of every learner: schema, validation, locking, interrupts and batch loops.
///
/// Every call checks all of its input before any state changes. Callers hold `mutex()` throughout a
/// call; each front end takes it in its own way, as Python must wait without the GIL.
class Model {
 public:
  /// Sees the encoded rows `first`, `first + 1`, ... of a table, on any of the batch's threads.
  using BlockReader = std::function<void(Block x, std::size_t first)>;

  explicit Model(std::shared_ptr<Learner> learner);

  std::recursive_mutex& mutex() noexcept { return mutex_; }
  /// The calls that hold or await the mutex, for a front end that counts them under a lock of its
  /// own. With none, that lock alone can guard a call that runs none of the user's code.
  std::size_t& claims() noexcept { return claims_; }
  [[nodiscard]] bool needs_mutex() const noexcept { return claims_ > 0 || traits_.calls_out; }
  [[nodiscard]] const std::shared_ptr<Learner>& learner() const noexcept { return learner_; }
  [[nodiscard]] const Schema& schema() const noexcept { return schema_; }
  [[nodiscard]] std::size_t n_rows() const noexcept { return n_rows_; }
  [[nodiscard]] std::size_t nbytes() const;

  void declare(const std::vector<Name>& features) { schema_.declare(features, traits_); }
  /// Starts from the schema under which the learner was trained elsewhere.
  void adopt(const Schema& schema);

  double predict_one(const Table& x);
  void learn_one(const Table& x, double y, double w);
  /// Validates and encodes one row for any other query that changes nothing.
  void read_one(const Table& x, const std::function<void(Row)>& reader);

  void predict_many(const Table& x, double* forecasts, Batch& batch);
  /// Throws what `progressive` would about its input, and changes nothing.
  void validate(const Table& x, const double* y, const double* w, Batch& batch);
  /// `w` may be null. A row of weight 0 is forecast and changes nothing.
  void progressive(const Table& x, const double* y, const double* w, double* forecasts,
                   Batch& batch);
  /// Validates and encodes a table for any other query that changes nothing.
  void read(const Table& x, const BlockReader& reader, Batch& batch);

  void visit(Archive& archive);

 private:
  class Call;

  /// Whether the table's rows are the learner's as they stand.
  [[nodiscard]] bool is_direct(const Table& x) const noexcept;
  /// Validates one row of a bound table and encodes it. Where the layout must grow, `grown` does.
  Row check_row(const Table& x, std::size_t row, std::optional<Layout>& grown);
  /// `check_row` for a table of one row, not yet bound.
  Row check_only_row(const Table& x, std::optional<Layout>& grown);
  /// Whether a bound table is numbers in exactly the layout's columns.
  [[nodiscard]] bool is_complete_numeric(const Table& x, const Layout& layout) const noexcept {
    return x.tags == nullptr && layout.plain() && binding_.is_complete(layout);
  }
  /// A quick test that such rows, and their labels unless null, are valid. It words no fault.
  [[nodiscard]] bool passes_sweep(Block x, const double* y) const;
  /// Validates rows of a bound table, with their labels and weights unless those are null.
  void check_rows(const Table& x, std::size_t first, std::size_t rows, const double* y,
                  const double* w, std::optional<Layout>& grown);
  /// `check_rows` for a whole bound table. Returns the layout that it needs, if that is a new one.
  std::optional<Layout> check_table(const Table& x, const double* y, const double* w,
                                    const Batch& batch);
  void check_range(Row encoded, std::size_t row, const Layout& layout) const;
  void check_label(double y, double w, std::size_t row) const;
  /// Learns a run of 1 to `most` valid rows from `first`, and returns its length.
  std::size_t learn_run(const Table& x, std::size_t first, std::size_t most, const double* y,
                        const double* w, double* forecasts);
  /// The valid rows from `first`, copied into `storage` unless they can be used in place.
  Block encode_block(const Table& x, std::size_t first, std::size_t rows, const Layout& layout,
                     std::vector<double>& storage) const;

  std::shared_ptr<Learner> learner_;
  Traits traits_;
  Schema schema_;
  std::size_t n_rows_ = 0;

  std::recursive_mutex mutex_;
  std::size_t claims_ = 0;
  bool in_call_ = false;
  Binding binding_;
  std::vector<double> row_;
};

}  // namespace chainreg
