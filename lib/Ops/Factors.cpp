// How the factors of a matrix change with it. Each rule comes from differentiating the equation that defines them.
#include "Ops/Builder.h"
#include "Ops/LinearMap.h"
#include "Ops/MatrixOps.h"

#include <limits>

namespace sgc {

DEFINE_OP(Factors, "factors");

namespace {

class FactorRules {
public:
  FactorRules(LinearMap& map, const Matrix& a)
      : map(map), b(map.b), a(a), da(map.ofInput(a)), one(b.real(a.type, 1)), minusOne(b.real(a.type, -1)) {}

  // By panels of columns, as the factorisation itself goes, which takes a third of the work.
  void cholesky(const Matrix& factor) const {
    const Matrix l = map.valueOf(factor);
    const Linear dl = map.ofOutput(factor), rest = temporary(a.rows, a.rows);
    map.add(rest, da.lower(b));
    map.repeat(b.div(b.add(a.rows, b.size(panelWidth - 1)), b.size(panelWidth)),
               [=, *this](Value* k) { choleskyPanel(l, dl, rest, b.mul(k, b.size(panelWidth))); });
  }

  // x = da inverse(u) is dl + l y, where y = du inverse(u) is an upper triangle.
  void lu(const Matrix& factors) const {
    const Matrix packed = map.valueOf(factors), l = packed.strictlyLower(b), u = packed.top(a.columns).upper(b);
    const Linear out = map.ofOutput(factors), x = inputOver(u), y = temporary(a.columns, a.columns);
    map.add(y, x.top(a.columns));
    map.solve(l.top(a.columns), y);
    map.addProduct(out.top(a.columns).upper(b), one, y.upper(b), u);
    map.add(out, x.strictlyLower(b));
    map.addProduct(out.strictlyLower(b), minusOne, l, y.upper(b));
  }

  // x = da inverse(r) is dq + q y, where y = dr inverse(r) is an upper triangle and q' dq is antisymmetric.
  void qr(const Matrix& orthonormal, const Matrix& triangle) const {
    const Matrix q = map.valueOf(orthonormal), r = map.valueOf(triangle).upper(b);
    const Linear dq = map.ofOutput(orthonormal), x = inputOver(r), y = temporary(a.columns, a.columns);
    map.addProduct(y, one, q.t(), x);
    map.add(y.t(), y.strictlyLower(b));
    map.addProduct(map.ofOutput(triangle).upper(b), one, y.upper(b), r);
    map.add(dq, x);
    map.addProduct(dq, minusOne, q, y.upper(b));
  }

  // v' da v has the changes of the values on its diagonal. Each other entry turns one vector toward another.
  void eigenpairs(const Matrix& values, const Matrix& vectors) const {
    const Matrix v = map.valueOf(vectors);
    const Linear s = mirrored(da), sv = temporary(a.rows, a.rows), c = temporary(a.rows, a.rows);
    map.addProduct(sv, one, s, v);
    map.addProduct(c, one, v.t(), sv);
    map.add(map.ofOutput(values), c.diagonal(b));
    map.scale(c, overGaps(map.valueOf(values)));
    map.addProduct(map.ofOutput(vectors), one, v, c);
  }

  void svd(const Matrix& left, const Matrix& values, const Matrix& right) const {
    const Matrix u = map.valueOf(left), s = map.valueOf(values), v = map.valueOf(right);
    const Linear p = singularVectors(left, u, s, v, da);
    map.add(map.ofOutput(values), p.diagonal(b));
    singularVectors(right, v, s, u, da.t());
  }

private:
  static constexpr std::int64_t panelWidth = 96;

  Linear temporary(Value* rows, Value* columns) const { return map.temporary(rows, columns, a.type); }

  Linear mirrored(const Linear& x) const {
    const Linear s = temporary(x.matrix.rows, x.matrix.rows);
    map.add(s, x.lower(b));
    map.add(s.t(), x.strictlyLower(b));
    return s;
  }

  // `rest` is the change in what the earlier panels have left of the matrix.
  void choleskyPanel(const Matrix& l, const Linear& dl, const Linear& rest, Value* first) const {
    Value* remaining = b.sub(a.rows, first);
    Value* width = b.select(b.lt(remaining, b.size(panelWidth)), remaining, b.size(panelWidth));
    Value *next = b.add(first, width), *height = b.sub(remaining, width);
    const Matrix top = l.block(b, first, first, width, width).lower(b), bottom = l.block(b, next, first, height, width);

    // inverse(l) da inverse(l)' is the lower triangle inverse(l) dl plus its transpose.
    const Linear s = mirrored(rest.block(b, first, first, width, width)), dTop = temporary(width, width).lower(b);
    map.solve(top, s);
    map.solve(top, s.t());
    map.scale(s.diagonal(b), [half = b.real(a.type, 0.5)](Value*, Value*) { return half; });
    map.addProduct(dTop, one, top, s.lower(b));
    map.add(dl.block(b, first, first, width, width), dTop);

    const Linear dBottom = rest.block(b, next, first, height, width),
                 later = rest.block(b, next, next, height, height).lower(b);
    map.addProduct(dBottom, minusOne, bottom, dTop.t());
    map.solve(top, dBottom.t());
    map.add(dl.block(b, next, first, height, width), dBottom);
    map.addProduct(later, minusOne, dBottom, bottom.t());
    map.addProduct(later, minusOne, bottom, dBottom.t());
  }

  // da inverse(triangle).
  Linear inputOver(const Matrix& triangle) const {
    const Linear x = temporary(a.rows, a.columns);
    map.add(x, da);
    map.solve(triangle.t(), x.t());
    return x;
  }

  // 1 / (value j - value i) of sorted values, and zero on the diagonal. Where the gap is only rounding, no vector has a
  // derivative, and it is NaN.
  LinearMap::Weight overGaps(const Matrix& values) const {
    return [&b = b, values](Value* i, Value* j) {
      const Type type = values.type;
      const auto value = [&](Value* k) { return values.load(b, k, b.size(0)); };
      const auto magnitude = [&](Value* x) { return b.math(MathFunction::fabs, x); };
      Value* scale = b.add(magnitude(value(b.size(0))), magnitude(value(b.sub(values.rows, b.size(1)))));
      Value* noise = b.mul(scale, b.real(type, type == Scalar::F32 ? 0x1p-22 : 0x1p-49));
      Value* gap = b.sub(value(j), value(i));
      Value* inverse = b.select(b.lt(noise, magnitude(gap)), b.div(b.real(type, 1), gap),
                                b.real(type, std::numeric_limits<double>::quiet_NaN()));
      return b.select(b.eq(i, j), b.zero(type), inverse);
    };
  }

  // The rule for the vectors `own` on the left of a matrix that changes by `change`. Returns p = own' change other.
  Linear singularVectors(const Matrix& output, const Matrix& own, const Matrix& s, const Matrix& other,
                         const Linear& change) const {
    const Linear x = temporary(own.rows, s.rows), p = temporary(s.rows, s.rows), turn = temporary(s.rows, s.rows);
    const Linear out = map.ofOutput(output);
    map.addProduct(x, one, change, other);
    map.addProduct(p, one, own.t(), x);

    const auto value = [&b = b, s](Value* k) { return s.load(b, k, b.size(0)); };
    const auto share = [&b = b, value, overGap = overGaps(s)](Value* k, Value* i, Value* j) {
      return b.mul(b.div(value(k), b.add(value(i), value(j))), overGap(i, j));
    };
    for (const Linear& part : {p.strictlyLower(b), p.strictlyUpper(b)}) {
      map.add(turn, part, [=](Value* i, Value* j) { return share(j, i, j); });
      map.add(turn, part.t(), [=](Value* i, Value* j) { return share(i, i, j); });
    }
    map.addProduct(out, one, own, turn);

    // What leaves the span of the vectors, if they are not a square.
    map.addProduct(x, minusOne, own, p);
    Value* isTall = b.lt(own.columns, own.rows);
    map.add(out, x, [&b = b, value, isTall, one = one](Value*, Value* j) {
      return b.select(isTall, b.div(one, value(j)), b.zero(one->type));
    });
    return p;
  }

  LinearMap& map;
  Builder& b;
  const Matrix a;
  const Linear da;
  Value *one, *minusOne;
};

} // namespace

// The rule for one output reads the others, even if the program does not.
void Factors::declareEffects(Effects& e) const {
  MatrixOp::declareEffects(e);
  for (const unsigned k : llvm::seq(outputCount())) e.reads(matrix(k));
}

void Factors::linearize(LinearMap& map) const {
  const Matrix input = matrix(outputCount());
  if (!map.isActive(input)) return;
  const FactorRules rules(map, input);
  switch (kind) {
  case FactorKind::cholesky: return rules.cholesky(matrix(0));
  case FactorKind::lu: return rules.lu(matrix(0));
  case FactorKind::qr: return rules.qr(matrix(0), matrix(1));
  case FactorKind::eigenpairs: return rules.eigenpairs(matrix(0), matrix(1));
  case FactorKind::svd: return rules.svd(matrix(0), matrix(1), matrix(2));
  }
}

} // namespace sgc
