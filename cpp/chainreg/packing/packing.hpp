#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "chainreg/packing/radius_schedule.hpp"
#include "chainreg/packing/sampled_spread.hpp"
#include "chainreg/protocol/learner.hpp"
#include "chainreg/search/center_index.hpp"

namespace chainreg {

struct PackingOptions {
  RadiusRule radius_rule = RadiusRule::kPaper;
  double radius_scale = 1;
  /// The power of the balanced rule.
  double radius_power = 1;
  /// Whether the radius is in units of the rows' spread, and not of the domain's radius.
  bool follow_spread = false;
  /// Whether a new center counts the forecast for its first row as a label.
  bool prior = false;

  /// Throws std::invalid_argument, naming the option.
  void validate() const;
};

/// A metric on raw rows, and how it looks from the learner's domain, the unit ball.
struct Geometry {
  Metric metric;
  /// The metric's eigenvalues in the domain's coordinates, descending, over the largest.
  std::vector<double> spectrum;
  /// The root of that largest eigenvalue: a length of 1 in the domain, as `metric` measures it.
  double unit = 1;

  /// For the domain coordinates x / scales. O(d^3) unless the metric is diagonal.
  static Geometry of(Metric metric, std::span<const double> scales);
  /// For the metric that is Euclidean in those coordinates.
  static Geometry euclidean(std::span<const double> scales);
};

/// The root of the metric's largest eigenvalue.
double longest_axis(const Metric& metric);

/// What a forecast leaves for the update.
struct PackingWork {
  CenterIndex::Scratch scratch;
  Neighbor nearest;
  double forecast = 0;
};

/// Algorithm 1 of Kuzborskij and Cesa-Bianchi (2017). The forecast is the mean label of the nearest
/// center. A row within the round's radius of that center gives it its label; any other row
/// becomes a center.
class Packing {
 public:
  Packing(Geometry geometry, const PackingOptions& options);

  [[nodiscard]] const CenterIndex& index() const noexcept { return index_; }
  [[nodiscard]] std::span<const double> spectrum() const noexcept { return spectrum_; }
  /// Each center's number of labels, its prior included.
  [[nodiscard]] std::vector<double> counts() const;
  [[nodiscard]] const PackingOptions& options() const noexcept { return options_; }
  /// The radius of the last round, as the index's metric measures it.
  [[nodiscard]] double radius() const noexcept;
  [[nodiscard]] std::size_t effective_rank() const noexcept;
  /// The sum over centers of 1 + ln(count): their regret against constants, for labels in [0, 1].
  [[nodiscard]] double estimation_cost() const noexcept;
  [[nodiscard]] std::size_t nbytes() const noexcept;

  /// Needs a center. For the first row, the caller puts a forecast of its own into `work`.
  double forecast(Row x, PackingWork& work) const;
  /// Learns the row that `work` was made for. Returns false if it became a center.
  bool update(Row x, double y, PackingWork& work);
  /// Forecasts and learns an old row. The first is forecast by its own label.
  double replay(Row x, double y, PackingWork& work);

  /// A load needs an empty packing of the same geometry.
  void visit(const Archive& archive);

 private:
  struct Labels {
    double sum;
    double count;
  };

  PackingOptions options_;
  CenterIndex index_;
  std::vector<double> spectrum_;
  double unit_;
  RadiusSchedule schedule_;
  std::vector<Labels> labels_;
  std::size_t rounds_ = 0;
  SampledSpread spread_;
};

}  // namespace chainreg
