#include "../../runtime/modes.h"
#include "../../runtime/scratch_file.h"
#include "models.sg.h"

namespace {

using Eigen::MatrixXd;

/// Entries with no pattern, which differ between phases.
MatrixXd wavy(Eigen::Index rows, Eigen::Index cols, double phase = 0) {
  MatrixXd m(rows, cols);
  for (Eigen::Index k = 0; k < m.size(); ++k) m(k) = std::sin(1 + phase + 0.7 * static_cast<double>(k * k));
  return m;
}

/// The gradient of `weighted`, and also its Hessian times m.
MatrixXd slopes(MatrixXd m) {
  for (Eigen::Index j = 0; j < m.cols(); ++j)
    for (Eigen::Index i = 0; i < m.rows(); ++i) m(i, j) *= weight(i, j);
  return m;
}

testing::AssertionResult near(const MatrixXd& actual, const MatrixXd& expected, double tolerance = 1e-12) {
  if (actual.rows() == expected.rows() && actual.cols() == expected.cols() &&
      (actual - expected).norm() <= tolerance * (1 + expected.norm()))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << '\n' << actual << "\nis not\n" << expected;
}

/// Its sparse matrix is not compressed.
void fill(Model& m, double phase) {
  m.dense = wavy(3, 2, phase);
  m.floats = wavy(2, 4, phase + 1).cast<float>();
  m.fixed = wavy(2, 3, phase + 2);
  m.arrays = {wavy(4, 1, phase + 3), wavy(4, 1, phase + 4)};
  m.turn.coeffs() = wavy(4, 1, phase + 5);
  m.sparse.resize(4, 3);
  m.sparse.reserve(Eigen::VectorXi::Constant(3, 3));
  m.sparse.insert(1, 0) = 2 + phase;
  m.sparse.insert(3, 2) = 3 - phase;
  m.sparse.insert(0, 2) = 4;
  m.counts = {64, 1, 2};
  m.scale = {1.0 / 64, 7};
}

void expect_slopes(const Model& d, const Model& at) {
  EXPECT_TRUE(near(d.dense, slopes(at.dense)));
  EXPECT_TRUE(near(d.floats.cast<double>(), slopes(at.floats.cast<double>()), 1e-5));
  EXPECT_TRUE(near(d.fixed, slopes(at.fixed)));
  EXPECT_TRUE(near(d.arrays.at(1), slopes(at.arrays[1])));
  EXPECT_TRUE(near(d.turn.coeffs(), slopes(at.turn.coeffs())));
  EXPECT_TRUE(near(d.sparse, slopes(at.sparse)));
  EXPECT_EQ(d.sparse.nonZeros(), 3);
  EXPECT_TRUE(d.counts.isZero(0) && d.scale.isZero(0));
}

class Matrices : public ScratchFile {
protected:
  Matrices() { fill(model, 0), fill(other, 0.5); }
  Model model, other;
};

TEST_F(Matrices, AreFieldsOfAParameter) {
  expect_slopes(of_model_grad(model).d_m, model);
  expect_slopes(of_model_vjp(model).pullback(1).d_m, model);
  const auto product = of_model_hvp(model, other);
  expect_slopes(product.h_m, other);
  EXPECT_NEAR(of_model_jvp(model, other).d_value, sg::dot(product.d_m, other), 1e-4);
  EXPECT_TRUE(of_model_check_grad(model));
}

TEST_F(Matrices, ReuseAGradientOfAnotherShape) {
  auto gradient = of_model_grad(other);
  model.dense = wavy(2, 5);
  of_model_grad_into(gradient, model);
  expect_slopes(gradient.d_m, model);
}

TEST_F(Matrices, RefuseATangentOfAnotherShape) {
  other.dense.transposeInPlace();
  EXPECT_THROW(of_model_jvp(model, other), std::invalid_argument);
  fill(other, 1);
  other.sparse.prune([](Eigen::Index row, Eigen::Index, double) { return row != 1; });
  other.sparse.insert(2, 0) = 1;
  EXPECT_THROW(of_model_jvp(model, other), std::invalid_argument);
}

TEST_F(Matrices, ViewsHavePlainGradientsWhateverTheirStrides) {
  const MatrixXd whole = wavy(6, 5), a = wavy(2, 3, 1), b = wavy(3, 2, 2);
  const Eigen::Vector3d c = wavy(3, 1, 3);
  const auto block = whole.block(1, 1, 2, 3);
  const AnyStrides strided(whole.data(), 3, 2, {0, 2}); // whose columns are one and the same
  const Eigen::Map<const Eigen::Vector3d> fixed(whole.data() + 1);
  const auto expect = [&](const auto& d) {
    static_assert(std::is_same_v<decltype(d.d_block), MatrixXd> &&
                  std::is_same_v<decltype(d.d_fixed), Eigen::Vector3d>);
    EXPECT_TRUE(near(d.d_block, slopes(block)));
    EXPECT_TRUE(near(d.d_strided, slopes(strided)));
    EXPECT_TRUE(near(d.d_fixed, slopes(fixed)));
  };
  expect(of_views_grad(block, strided, fixed));
  expect(of_views_vjp(block, strided, fixed).pullback(1));
  const auto product = of_views_hvp(block, strided, fixed, a, b, c);
  expect(product);
  EXPECT_TRUE(near(product.h_block, slopes(a)) && near(product.h_strided, slopes(b)));
  EXPECT_TRUE(of_views_check_grad(2 * a, strided, fixed));

  auto gradient = of_views_grad(block, strided, fixed);
  EXPECT_THROW(of_views_grad_into(gradient, gradient.d_block.rightCols(1), strided, fixed), std::invalid_argument);
}

TEST_F(Matrices, AreViewedByFieldsAndItems) {
  const MatrixXd a = wavy(4, 3), b = wavy(2, 2, 1);
  const Eigen::Vector3d c = wavy(3, 1, 2), data(0, 5, 0);
  const Network net{{{a.topRows(2), 3}, {b, 4}}, Eigen::Vector3d::Map(c.data()), c, Eigen::Vector3d::Map(data.data())};
  const std::vector<AnyStrides> listed{{a.data(), 2, 2, {4, 2}}, {b.data(), 2, 2, {2, 1}}};
  const auto expect = [&](const auto& d_net, const std::vector<MatrixXd>& d_listed) {
    EXPECT_TRUE(near(d_net.layers[0].matrix_, 6 * slopes(a.topRows(2))));
    EXPECT_TRUE(near(d_net.layers[1].matrix_, 8 * slopes(b)));
    EXPECT_NEAR(d_net.layers[1].scale_, 2 * weighted(b), 1e-12);
    EXPECT_TRUE(near(d_net.fixed, slopes(c)) && near(d_net.plain, 10 * slopes(c)));
    EXPECT_TRUE(near(d_listed[0], slopes(listed[0])) && near(d_listed[1], slopes(b)));
  };
  auto gradient = of_held_views_grad(net, listed);
  of_held_views_grad_into(gradient, net, listed);
  expect(gradient.d_net, gradient.d_listed);
  const auto recorded = of_held_views_vjp(net, listed);
  for (int run = 0; run < 2; ++run) {
    const auto d = recorded.pullback(1);
    expect(d.d_net, d.d_listed);
  }
  EXPECT_TRUE(of_held_views_check_grad(net, listed));

  auto tangent = sg::zeros_like(gradient.d_net);
  tangent.layers[1].scale_ = 1;
  const auto product = of_held_views_hvp(net, listed, tangent, sg::zeros_like(gradient.d_listed));
  expect(product.d_net, product.d_listed);
  EXPECT_TRUE(near(product.h_net.layers[1].matrix_, 2 * slopes(b)));
  const auto numbers = sg::flatten(std::tuple(product.d_net, product.d_listed));
  const auto products = sg::flatten(std::tuple(product.h_net, product.h_listed));
  const sg::Matrix row = [&] {
    const auto jacobian = of_held_views_jacobian(net, listed);
    EXPECT_EQ(jacobian.J_net.cols() + jacobian.J_listed.cols(), numbers.size());
    return jacobian.J_net;
  }();
  const sg::Matrix hessian = of_held_views_hessian(net, listed).hessian;
  for (std::size_t k = 0; k < row.cols(); ++k) EXPECT_NEAR(row(0, k), numbers[k], 1e-12);
  for (std::size_t k = 0; k < products.size(); ++k) EXPECT_NEAR(hessian(11, k), products[k], 1e-12);

  const std::vector<AnyStrides> of_gradient(2, {gradient.d_listed[1].data(), 2, 2, {2, 1}});
  EXPECT_THROW(of_held_views_grad_into(gradient, net, of_gradient), std::invalid_argument);
}

TEST_F(Matrices, AreWithinEigensOtherClasses) {
  const Eigen::AngleAxisd d = of_class_grad({2, Eigen::Vector3d::UnitY()}).d_turn;
  EXPECT_EQ(d.angle(), 1);
  EXPECT_EQ(d.axis(), Eigen::Vector3d(0, 2, 0));
}

TEST_F(Matrices, AreResults) {
  const MatrixXd m = wavy(3, 2), seed = wavy(2, 3, 1);
  const auto recorded = transposed_vjp(m);
  EXPECT_TRUE(near(recorded.value.first.cast<double>(), 2 * m.transpose(), 1e-6));
  MatrixXd expected = 2 * seed.transpose();
  expected(1, 0) += 2;
  EXPECT_TRUE(near(recorded.pullback({seed.cast<float>(), {0, 1}}).d_m, expected, 1e-6));
  EXPECT_THROW(recorded.pullback({m.cast<float>(), {0, 1}}), std::invalid_argument);
  EXPECT_TRUE(near(transposed_jvp(m, expected).d_value.first.cast<double>(), 2 * expected.transpose(), 1e-6));

  const auto viewed = as_matrix_vjp(counting(6));
  EXPECT_EQ(viewed.value(1, 2), 5);
  EXPECT_EQ(viewed.pullback(seed).d_x, sg::flatten(seed));
}

TEST_F(Matrices, AreShardedElements) {
  std::vector<Eigen::Vector3d> points;
  std::vector<Eigen::VectorXd> ragged;
  for (int i = 0; i < 37; ++i) points.emplace_back(wavy(3, 1, i)), ragged.emplace_back(wavy(i % 4, 1, -i));
  const auto xs = sg::shard(points);
  const auto ys = lopsided(ragged);
  EXPECT_TRUE(of_elements_check_grad(xs, ys));
  // The function is a sum of terms of degrees 4 and 3.
  const auto product = of_elements_hvp(xs, ys, xs, ys);
  const double cubic = points.back().prod(), quartic = product.value - cubic;
  EXPECT_NEAR(of_elements_jvp(xs, ys, xs, ys).d_value, 4 * quartic + 3 * cubic, 1e-9);
  EXPECT_NEAR(sg::dot(product.h_points, xs) + sg::dot(product.h_ragged, ys), 12 * quartic + 6 * cubic, 1e-9);
}

TEST_F(Matrices, ShardedViewsHavePlainGradients) {
  const MatrixXd whole = wavy(9, 3);
  const auto row = [&](std::size_t i) {
    return Viewed(&whole(static_cast<int>(i), 0), 1 + i % 3, Eigen::InnerStride<>(9));
  };
  // The views with derivatives all start on one rank, and must move to those of the data.
  std::vector<Viewed> rows, scales;
  for (std::size_t i = 0; i < 9 && sg::rank() == 0; ++i) rows.push_back(row(i));
  const auto indices = sg::map(sg::range(9), [](std::size_t i) { return i; });
  for (const std::size_t i : indices.local()) scales.push_back(row(i));
  const auto xs = sg::borrow(rows), data = sg::from_local(std::move(scales));
  const auto expect = [&](const sg::Sharded<Eigen::VectorXd>& d, const auto& at) {
    for (std::size_t i = 0; const Eigen::VectorXd& each : sg::gather(d)) {
      EXPECT_TRUE(near(each, row(i)[0] * slopes(at(i))));
      ++i;
    }
  };
  const auto gradient = of_viewed_elements_grad(xs, data);
  EXPECT_NEAR(gradient.value, of_viewed_elements(xs, data), 1e-12);
  expect(gradient.d_xs, row);
  expect(of_viewed_elements_vjp(xs, data).pullback(1).d_xs, row);
  const auto direction = sg::gather(gradient.d_xs);
  expect(of_viewed_elements_hvp(xs, data, gradient.d_xs).h_xs, [&](std::size_t i) { return direction[i]; });
  EXPECT_NEAR(of_viewed_elements_jvp(xs, data, gradient.d_xs).d_value, sg::dot(gradient.d_xs, gradient.d_xs), 1e-10);
  EXPECT_TRUE(of_viewed_elements_check_grad(xs, data));
}

TEST_F(Matrices, ShardedViewsAreSummedAndGatheredAsPlainOnes) {
  const MatrixXd whole = wavy(7, 2);
  std::vector<Viewed> mine;
  const auto indices = sg::map(sg::range(7), [](int i) { return i; });
  for (const int i : indices.local()) mine.emplace_back(&whole(i, 0), 2, Eigen::InnerStride<>(7));
  const Eigen::VectorXd total = whole.colwise().sum();
  const auto gradient = of_collected_views_grad(sg::borrow(mine));
  EXPECT_NEAR(of_collected_views(sg::borrow(mine)), total.squaredNorm() + whole(6, 1), 1e-12);
  EXPECT_NEAR(gradient.value, total.squaredNorm() + whole(6, 1), 1e-12);
  const auto d_rows = sg::gather(gradient.d_xs);
  EXPECT_TRUE(near(d_rows[0], 2 * total));
  EXPECT_TRUE(near(d_rows[6], 2 * total + Eigen::Vector2d(0, 1)));
}

TEST_F(Matrices, PassThroughRulesAndCheckpointedLoops) {
  const MatrixXd start = wavy(3, 3), direction = wavy(3, 3, 1);
  EXPECT_TRUE(in_steps_check_grad(start));
  const auto product = in_steps_hvp(start, direction);
  EXPECT_NEAR(in_steps_jvp(start, direction).d_value, sg::dot(in_steps_grad(start).d_start, direction), 1e-10);
  const MatrixXd above = in_steps_grad(start + 1e-6 * direction).d_start;
  EXPECT_TRUE(near(product.h_start, (above - in_steps_grad(start - 1e-6 * direction).d_start) / 2e-6, 1e-6));
}

TEST_F(Matrices, CrossRanksAndAreSummed) {
  EXPECT_EQ(sg::flatten(sg::broadcast(sg::rank() == 0 ? model : other)), sg::flatten(model));
  const Model total = sg::map_reduce(sg::range(5), [&](std::size_t) { return model; });
  EXPECT_TRUE(near(total.floats.cast<double>(), 5 * model.floats.cast<double>(), 1e-6));
  EXPECT_TRUE(near(total.sparse, 5 * model.sparse) && near(total.turn.coeffs(), 5 * model.turn.coeffs()));
  EXPECT_EQ(total.counts, 5 * model.counts);
  EXPECT_TRUE(sg::sum(sg::shard(std::vector<Eigen::Matrix3d>())).isZero(0));
  EXPECT_THROW(sg::sum(sg::shard(std::vector{wavy(2, 3), wavy(3, 2)})), std::invalid_argument);
  EXPECT_NE(sg::detail::fingerprint_of(wavy(2, 3)), sg::detail::fingerprint_of(wavy(3, 2)));
}

TEST_F(Matrices, AreSavedWhateverTheirOrder) {
  const auto poses = sg::shard(std::vector(5, Eigen::Isometry3d(Eigen::Translation3d(1, 2, 3))));
  sg::save(path, model, poses, model.dense, model.sparse, Eigen::VectorXd(wavy(3, 1)));
  sg::Sharded<Eigen::Matrix<double, 4, 4, Eigen::RowMajor>> matrices;
  Eigen::Matrix<double, Eigen::Dynamic, 2, Eigen::RowMajor> dense;
  Eigen::SparseMatrix<double, Eigen::RowMajor> sparse;
  std::vector<double> list;
  sg::load(path, other, matrices, dense, sparse, list);
  EXPECT_EQ(sg::flatten(other), sg::flatten(model));
  EXPECT_EQ(sg::gather(matrices).at(4)(1, 3), 2);
  EXPECT_TRUE(near(dense, model.dense, 0) && near(sparse, model.sparse, 0));
  EXPECT_EQ(list, sg::flatten(wavy(3, 1)));

  sg::save(path, wavy(2, 3));
  EXPECT_NE(message_of<std::runtime_error>([&] { sg::load(path, dense); }).find("2 by 3"), std::string::npos);
  using Entries = std::vector<std::tuple<std::uint64_t, std::uint64_t, double>>;
  sg::save(path, std::tuple(std::uint64_t{2}, std::uint64_t{2}, Entries{{0, 2, 1}}));
  EXPECT_THROW(sg::load(path, sparse), std::runtime_error);
}

} // namespace

int main(int argc, char** argv) {
  const sg::Context context(argc, argv, options_for(2));
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
