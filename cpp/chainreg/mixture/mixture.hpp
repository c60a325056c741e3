#pragma once
#include <memory>
#include <vector>

#include "chainreg/protocol/learner.hpp"

namespace chainreg {

/// Runs learners side by side on one stream, as the experts of an aggregator.
/// It takes the input that all of them take.
class Mixture final : public Learner {
 public:
  Mixture(std::vector<std::shared_ptr<Learner>> members, std::shared_ptr<Learner> aggregator);

  [[nodiscard]] Traits traits() const override { return traits_; }
  [[nodiscard]] std::size_t width() const override;
  void check(Row x) const override;
  void check_label(double y) const override;

  double predict(Row x) override;
  double learn(Row x, double y, double w) override;
  void predict_block(Block x, double* forecasts) const override;
  void learn_block(Block x, const double* y, const double* w, double* forecasts) override;

  void visit(Archive& archive) override;
  [[nodiscard]] std::size_t nbytes() const override;

 private:
  /// The members' forecasts, a row of them for each of `rows`; `run(member, out)` makes one column.
  template <class Run>
  [[nodiscard]] std::vector<double> gather(std::size_t rows, Run run) const;

  std::vector<std::shared_ptr<Learner>> members_;
  std::shared_ptr<Learner> aggregator_;
  Traits traits_;
  std::vector<double> advice_;
};

}  // namespace chainreg
