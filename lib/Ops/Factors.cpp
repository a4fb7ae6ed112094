// How the factors of a matrix change with it. Each rule comes from differentiating the equation that defines them.
#include "Ops/Builder.h"
#include "Ops/External.h"
#include "Ops/LinearMap.h"
#include "Ops/MatrixOps.h"

#include <limits>

namespace sgc {

DEFINE_OP(Factors, "factors");
DEFINE_OP(AlignVectors, "align_vectors");

namespace {

// Calls a function of <shardgrad/linalg/spectra.h>.
void callWithSpectrum(Builder& b, RuntimeFunction function, const Matrix& values, llvm::ArrayRef<Value*> rest) {
  Values operands{b.size(values.type.size()), values.pointer, values.rows, values.rowStep};
  llvm::append_range(operands, rest);
  RuntimeCall* call = callRuntime(b, function, operands);
  for (const Value* each : operands)
    call->arguments.push_back({.bytes = each->type.isPointer() ? values.type.size() : 0});
}

class FactorRules {
public:
  FactorRules(LinearMap& map, const Factors& op, const Matrix& a)
      : map(map), b(map.b), op(op), a(a), da(map.ofInput(a)), one(b.real(a.type, 1)), minusOne(b.real(a.type, -1)) {}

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
    const Matrix v = map.valueOf(vectors), s = map.valueOf(values);
    const Linear c = inBasis(v, mirrored(da), v), turn = temporary(a.rows, a.rows);
    align({c.matrix, turn.matrix, v, s});
    addOverGaps(turn, c, s);
    map.add(map.ofOutput(values), c.diagonal(b));
    map.addProduct(map.ofOutput(vectors), one, v, turn);
  }

  // The symmetric part of u' da v turns u and v alike, as it would eigenvectors. The rest turns them against each
  // other.
  void svd(const Matrix& left, const Matrix& values, const Matrix& right) const {
    const Matrix u = map.valueOf(left), s = map.valueOf(values), v = map.valueOf(right);
    const Linear p = inBasis(u, da, v), turn = temporary(s.rows, s.rows), twist = temporary(s.rows, s.rows);
    const Linear du = map.ofOutput(left), dv = map.ofOutput(right);
    align({p.matrix, turn.matrix, u, v, s});
    addOutsideSpan(du, u, s, v, da, p);
    addOutsideSpan(dv, v, s, u, da.t(), p.t());
    addOverGaps(turn, p, s);
    map.add(map.ofOutput(values), p.diagonal(b));
    map.add(twist, p, halfOver(s, 1, 1));
    map.add(twist, p.t(), halfOver(s, 1, -1));
    for (const auto& [out, own, sign] : {std::tuple(du, u, one), std::tuple(dv, v, minusOne)}) {
      const Linear both = temporary(s.rows, s.rows);
      map.add(both, turn);
      map.add(both, twist, [sign = sign](Value*, Value*) { return sign; });
      map.addProduct(out, one, own, both);
    }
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

  // left' change right.
  Linear inBasis(const Matrix& left, const Linear& change, const Matrix& right) const {
    const Linear half = temporary(left.rows, right.columns), whole = temporary(left.columns, right.columns);
    map.addProduct(half, one, change, right);
    map.addProduct(whole, one, left.t(), half);
    return whole;
  }

  // sign / (2 (value j + other * value i)) of sorted values, and zero on the diagonal. Where that divides by only
  // rounding, no vector has a derivative, and it is NaN.
  LinearMap::Weight halfOver(const Matrix& values, double other, double sign) const {
    return [&b = b, values, other, sign](Value* i, Value* j) {
      const Type type = values.type;
      const auto value = [&](Value* k) { return values.load(b, k, b.size(0)); };
      const auto magnitude = [&](Value* x) { return b.math(MathFunction::fabs, x); };
      Value* scale = b.add(magnitude(value(b.size(0))), magnitude(value(b.sub(values.rows, b.size(1)))));
      Value* noise = b.mul(scale, b.real(type, type == Scalar::F32 ? 0x1p-22 : 0x1p-49));
      Value* divisor = other > 0 ? b.add(value(j), value(i)) : b.sub(value(j), value(i));
      Value* inverse = b.select(b.lt(noise, magnitude(divisor)), b.div(b.real(type, sign / 2), divisor),
                                b.real(type, std::numeric_limits<double>::quiet_NaN()));
      return b.select(b.eq(i, j), b.zero(type), inverse);
    };
  }

  void align(const std::vector<Matrix>& matrices) const {
    const auto append = [=, *this] {
      b.onlyIf(op.hasVectors(), [&] { b.create<AlignVectors>(Matrix::operandsOf(matrices), {}, op.size); });
    };
    map.addEither(append, [] {});
  }

  // turn += the symmetric part of `change`, over the gaps between the values. Transposed, the gaps divide a difference
  // that rounding may swamp, and the runtime sees to that.
  void addOverGaps(const Linear& turn, const Linear& change, const Matrix& values) const {
    const auto forward = [=, *this] {
      const LinearMap::Weight weight = halfOver(values, -1, 1);
      change.matrix.forEachEntry(b, [&](Value* i, Value* j) {
        Value* sum = b.add(change.matrix.load(b, i, j), change.matrix.load(b, j, i));
        b.accumulate(turn.matrix.address(b, i, j), b.binary<MulOrZero>(sum, weight(i, j)));
      });
    };
    map.addEither(forward, [=, *this] {
      b.onlyIf(op.hasTangents ? b.boolean(true) : op.hasVectors(), [&] {
        callWithSpectrum(b, RuntimeFunction::add_turns, values,
                         {b.size(op.hasTangents ? 2 : 1), change.matrix.pointer, turn.matrix.pointer});
      });
    });
  }

  // What leaves the span of the vectors `own`, if they are not a square. p = own' change other.
  void addOutsideSpan(const Linear& out, const Matrix& own, const Matrix& s, const Matrix& other, const Linear& change,
                      const Linear& p) const {
    const Linear x = temporary(own.rows, s.rows);
    map.addProduct(x, one, change, other);
    map.addProduct(x, minusOne, own, p);
    Value* isTall = b.lt(own.columns, own.rows);
    map.add(out, x, [&b = b, s, isTall, one = one](Value*, Value* j) {
      return b.select(isTall, b.div(one, s.load(b, j, b.size(0))), b.zero(one->type));
    });
  }

  LinearMap& map;
  Builder& b;
  const Factors& op;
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
  const FactorRules rules(map, *this, input);
  switch (kind) {
  case FactorKind::cholesky: return rules.cholesky(matrix(0));
  case FactorKind::lu: return rules.lu(matrix(0));
  case FactorKind::qr: return rules.qr(matrix(0), matrix(1));
  case FactorKind::eigenpairs: return rules.eigenpairs(matrix(0), matrix(1));
  case FactorKind::svd: return rules.svd(matrix(0), matrix(1), matrix(2));
  }
}

void Factors::forward(Tangents& t) {
  MatrixOp::forward(t);
  hasTangents = t.pointsToActive(matrix(outputCount()).pointer);
}

void Factors::reverse(Adjoints& d) {
  MatrixOp::reverse(d);
  hasCotangents = d.pointsToActive(matrix(outputCount()).pointer);
}

std::optional<Values> Factors::expand(Builder& b) const {
  const bool isSvd = kind == FactorKind::svd, isSecond = hasTangents && hasCotangents;
  if (!hasSpectrum() || (!hasTangents && !hasCotangents)) return Values();
  const Matrix values = this->values(), a = matrix(outputCount());
  b.onlyIf(isSecond ? b.boolean(true) : hasVectors(), [&] {
    callWithSpectrum(b, RuntimeFunction::separate_values, values,
                     {b.size(isSecond ? 2 : 1), b.boolean(isSvd), b.eq(a.rows, a.columns),
                      b.boolean(isUsedSmoothly && !hasTangents)});
    for (unsigned k = isSvd ? 0 : 1; k < outputCount() && !hasTangents; k += 2) {
      const Matrix v = matrix(k);
      callWithSpectrum(b, RuntimeFunction::tilt_vectors, values, {v.pointer, v.rows, v.rowStep, v.columnStep});
    }
  });
  return Values();
}

void AlignVectors::declareEffects(Effects& e) const {
  MatrixOp::declareEffects(e);
  for (const unsigned k : llvm::seq(outputCount())) e.reads(matrix(k));
}

void AlignVectors::linearize(LinearMap& map) const {
  const Matrix change = map.valueOf(matrix(0)), turns = map.ofOutput(matrix(1)).matrix, v = map.valueOf(matrix(2)),
               dv = map.ofOutput(matrix(2)).matrix;
  callWithSpectrum(map.b, RuntimeFunction::expose_rounding, map.valueOf(matrix(outputCount())),
                   {change.pointer, map.ofOutput(matrix(0)).matrix.pointer, turns.pointer, v.rows, v.pointer, v.rowStep,
                    v.columnStep, dv.pointer, dv.rowStep, dv.columnStep,
                    outputCount() == 4 ? map.valueOf(matrix(3)).rows : map.b.size(0)});
}

void AlignVectors::reverse(Adjoints& d) {
  MatrixOp::reverse(d);
  isDifferentiated = true;
}

std::optional<Values> AlignVectors::expand(Builder& b) const {
  if (isDifferentiated) return Values();
  const Matrix left = matrix(2), right = matrix(outputCount() - 1);
  callWithSpectrum(b, RuntimeFunction::align_vectors, matrix(outputCount()),
                   {matrix(0).pointer, left.pointer, left.rows, left.rowStep, left.columnStep, right.pointer,
                    outputCount() == 4 ? right.rows : b.size(0), right.rowStep, right.columnStep});
  return Values();
}

} // namespace sgc
