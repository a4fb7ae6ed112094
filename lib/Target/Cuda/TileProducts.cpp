#include "Target/Cuda/TileProducts.h"

namespace sgc {
namespace {

struct Line {
  Value *start, *step;
};

// The value as a function of the element's index, if that is a straight line.
std::optional<Line> lineOf(Builder& b, const DeviceBody& body, Value* value) {
  Value* zero = b.zero(Scalar::I64);
  if (body.isOutside(value)) return Line{b.cast(value, Scalar::I64), zero};
  if (value == body.block()->arguments[0]) return Line{zero, b.integer(Scalar::I64, 1)};
  const Op* op = value->op;
  if (!op || !op->is<Cast, Add, Sub, Mul>() || !value->type.isInteger() || value->type.size() != 8) return std::nullopt;
  const auto left = lineOf(b, body, op->operands[0]);
  if (!left || op->is<Cast>()) return left;
  const auto right = lineOf(b, body, op->operands[1]);
  if (!right) return std::nullopt;
  if (op->is<Add, Sub>())
    return Line{b.binaryLike(op->as<BinaryOp>(), left->start, right->start),
                b.binaryLike(op->as<BinaryOp>(), left->step, right->step)};
  if (left->step != zero && right->step != zero) return std::nullopt;
  return Line{b.mul(left->start, right->start),
              b.add(b.mul(left->step, right->start), b.mul(left->start, right->step))};
}

std::optional<AffineAddress> affineAddress(Builder& b, const DeviceBody& body, Value* pointer) {
  const AddressOp* op = pointer->definedBy<AddressOp>();
  if (!op) return AffineAddress{pointer, b.zero(Scalar::I64), b.zero(Scalar::I64)};
  auto address = affineAddress(b, body, op->base());
  if (!address || op->nullable) return std::nullopt;
  if (const Field* field = op->as<Field>())
    address->offset = b.add(address->offset, b.integer(Scalar::I64, field->offset));
  if (const Index* index = op->as<Index>()) {
    const auto line = lineOf(b, body, index->position());
    if (!line) return std::nullopt;
    Value* stride = b.integer(Scalar::I64, index->stride);
    address->offset = b.add(address->offset, b.mul(line->start, stride));
    address->step = b.add(address->step, b.mul(line->step, stride));
  }
  return address;
}

std::optional<std::array<AffineAddress, 3>> operandsOf(Builder& b, const DeviceBody& body, const OwnMemory& memory,
                                                       const Contract* op) {
  if (!llvm::all_of(op->operands, [&](const Value* x) { return x->type.isPointer() || body.isOutside(x); }))
    return std::nullopt;
  std::array<AffineAddress, 3> operands{};
  for (const Contract::Role role : Contract::roles) {
    const auto address = affineAddress(b, body, op->matrix(role).pointer);
    if (!address) return std::nullopt;
    const Allocate* own = address->root->definedBy<Allocate>();
    if (!body.isOutside(address->root) && !(own && memory.arrayType(own) && address->step->integer() == 0))
      return std::nullopt;
    operands[role] = *address;
  }
  // The runtime takes targets with two axes, and the elements may be one.
  const MatrixRef target = op->matrix(Contract::Target);
  const bool isShared = body.isOutside(operands[0].root) && operands[0].step->integer() == 0;
  const bool isLine = target.rowStep->integer() == 0 || target.columnStep->integer() == 0 ||
                      target.rows->integer() == 1 || target.columns->integer() == 1;
  return isShared || isLine ? std::optional(operands) : std::nullopt;
}

} // namespace

TileProducts chooseTileProducts(Module& module, DeviceBody& body) {
  const OwnMemory memory(body);
  TileProducts chosen;
  body.onHost([&](Builder& onHost) {
    for (const Op* op : body.block()->ops)
      if (const auto operands =
              op->is<Contract>() ? operandsOf(onHost, body, memory, op->as<Contract>()) : std::nullopt)
        chosen[op] = *operands;
  });
  Builder b(module, nullptr);
  b.rewriteAll(body.block(), [&](Op* op) {
    if (op->is<Contract>() && !chosen.contains(op)) op->as<Contract>()->writeAsLoops(b);
    else b.block->append(op);
  });
  return chosen;
}

} // namespace sgc
