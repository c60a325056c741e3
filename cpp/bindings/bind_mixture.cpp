#include "chainreg/mixture/mixture.hpp"
#include "common.hpp"

namespace chainreg::bindings {

void bind_mixture(py::module_& module) {
  // The mixture takes over the learners of the given models, which nobody else may hold.
  module.def("mixture",
             [](const std::vector<Model*>& members, const Model& aggregator, const Model* trained) {
               std::vector<std::shared_ptr<Learner>> learners;
               learners.reserve(members.size());
               for (const Model* member : members) learners.push_back(member->learner());
               auto model = make_model<Mixture>(std::move(learners), aggregator.learner());
               if (trained != nullptr) model->adopt(trained->schema());
               return model;
             });
}

}  // namespace chainreg::bindings
