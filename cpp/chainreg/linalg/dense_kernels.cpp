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

using Map = Eigen::Map<Eigen::MatrixXd, Eigen::Unaligned, Eigen::OuterStride<>>;

Map map(Submatrix view) {
  return {view.data, static_cast<Eigen::Index>(view.rows), static_cast<Eigen::Index>(view.columns),
          Eigen::OuterStride<>(static_cast<Eigen::Index>(view.stride))};
}

bool factor(Submatrix a) {
  // The in-place routine under Eigen::LLT, which would first take a norm that nothing here reads.
  Map matrix = map(a);
  return Eigen::internal::llt_inplace<double, Eigen::Lower>::blocked(matrix) == -1;
}

void solve(Submatrix l, double* b) {
  const Map lower = map(l);
  auto x = Eigen::VectorXd::Map(b, lower.rows());
  lower.triangularView<Eigen::Lower>().solveInPlace(x);
  lower.transpose().triangularView<Eigen::Upper>().solveInPlace(x);
}

void solve_lower(Submatrix l, Submatrix b) {
  map(l).triangularView<Eigen::Lower>().solveInPlace(map(b));
}

void add_gram(Submatrix sum, Submatrix v) {
  map(sum).selfadjointView<Eigen::Lower>().rankUpdate(map(v));
}

constexpr DenseKernels kTable{symmetric_eigen, factor, solve, solve_lower, add_gram};

}  // namespace

template <>
const DenseKernels& DenseKernels::at<simd::kLevel>() {
  return kTable;
}

}  // namespace chainreg
