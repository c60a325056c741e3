#include "chainreg/packing/ellipsoid_packing.hpp"

#include <cmath>
#include <utility>
#include <vector>

namespace chainreg {

EllipsoidPacking::EllipsoidPacking(const std::optional<Metric>& metric, Domain domain,
                                   const PackingOptions& options)
    : PackingLearner(std::move(domain), metric ? metric->dim() : 0), options_(options) {
  options_.validate();
  if (metric) geometry_ = Geometry::of(*metric, this->domain().scales(metric->dim()));
  start(traits().width);
}

void EllipsoidPacking::start(std::size_t dim) {
  if (dim == 0) return;
  start_packing(geometry_ ? *geometry_ : Geometry::euclidean(domain().scales(dim)), options_);
}

void EllipsoidPacking::update(Row x, double y, double /*w*/, PackingWork& work) {
  if (packing() == nullptr) start(x.size());
  if (pack(x, y, work)) add_travel(std::sqrt(work.nearest.squared_distance));
}

double EllipsoidPacking::regret_bound(double lipschitz) const {
  check_lipschitz(lipschitz);
  return bound(rows() == 0 ? 0 : lipschitz / longest_axis(packing()->index().metric()));
}

void EllipsoidPacking::visit(Archive& archive) {
  const std::size_t dim = visit_counters(archive);
  if (archive.loading()) start(dim > 0 ? dim : traits().width);
  if (dim > 0) visit_packing(archive);
}

std::size_t EllipsoidPacking::nbytes() const {
  const std::size_t given =
      geometry_ ? geometry_->metric.nbytes() + bytes_of(geometry_->spectrum) : 0;
  return sizeof(*this) + shared_nbytes() + given;
}

}  // namespace chainreg
