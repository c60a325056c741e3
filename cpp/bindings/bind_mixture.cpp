#include "chainreg/mixture/mixture.hpp"
#include "common.hpp"

namespace chainreg::bindings {
namespace {

/// The mixture takes over the learners of the given models, which nobody else may hold.
std::unique_ptr<Model> mixture(const std::vector<Model*>& members, const Model& aggregator,
                               const Model* trained, bool declared) {
  std::vector<std::shared_ptr<Learner>> learners;
  learners.reserve(members.size());
  for (const Model* member : members) learners.push_back(member->learner());
  auto model = make_model<Mixture>(std::move(learners), aggregator.learner());
  if (trained == nullptr) return model;
  model->adopt(trained->schema());
  if (!declared && model->learner()->traits().ordered &&
      trained->schema().layout.mode() == Layout::Mode::named) {
    throw std::invalid_argument(
        "one learner has named features, and another a setting per feature; give that one its "
        "order with features=[...]");
  }
  return model;
}

}  // namespace

void bind_mixture(py::module_& module) { module.def("mixture", mixture); }

}  // namespace chainreg::bindings
