#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "chainreg/linalg/dense.hpp"
#include "chainreg/simd/vector.hpp"

namespace chainreg {
namespace {

bool symmetric_eigen(std::size_t n, const double* a, double* values, double* vectors) {
  const auto size = static_cast<Eigen::Index>(n);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(Eigen::MatrixXd::Map(a, size, size));
  Eigen::VectorXd::Map(values, size) = solver.eigenvalues().reverse();
  Eigen::MatrixXd::Map(vectors, size, size) = solver.eigenvectors().rowwise().reverse();
  return solver.info() == Eigen::Success;
}

bool cholesky(std::size_t n, double* a) {
  const auto size = static_cast<Eigen::Index>(n);
  Eigen::Ref<Eigen::MatrixXd> matrix = Eigen::MatrixXd::Map(a, size, size);
  return Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(matrix).info() == Eigen::Success;
}

constexpr DenseKernels kTable{symmetric_eigen, cholesky};

}  // namespace

template <>
const DenseKernels& DenseKernels::at<simd::kLevel>() {
  return kTable;
}

}  // namespace chainreg
