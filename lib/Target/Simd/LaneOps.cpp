#include "Target/Simd/LaneOps.h"

namespace sgc {

DEFINE_OP(Splat, "splat");
DEFINE_OP(LaneNumbers, "lane_numbers");
DEFINE_OP(Extract, "extract");
DEFINE_OP(Insert, "insert");
DEFINE_OP(AnyLane, "any");
DEFINE_OP(LaneMax, "lane_max");
DEFINE_OP(LaneSum, "lane_sum");
DEFINE_OP(VectorWidth, "vector_width");
DEFINE_OP(LoadVector, "load_vector");
DEFINE_OP(StoreVector, "store_vector");
DEFINE_OP(GatherAdjacent, "gather_adjacent");
DEFINE_OP(ScatterAddAdjacent, "scatter_add_adjacent");
DEFINE_OP(ReadRow, "read_row");
DEFINE_OP(WriteRow, "write_row");
DEFINE_OP(LoadElements, "load_elements");
DEFINE_OP(StoreElements, "store_elements");
DEFINE_OP(AddToElements, "add_to_elements");
DEFINE_OP(MultiplyMatrices, "multiply_matrices");
DEFINE_OP(OwnCopy, "own_copy");
DEFINE_OP(MapArray, "map_terms");
DEFINE_OP(SumArray, "sum_of_terms");
DEFINE_OP(FetchBelow, "fetch_below");
DEFINE_OP(LaterCount, "later_count");
DEFINE_OP(LaterElement, "later_element");
DEFINE_OP(FetchLater, "fetch_later");

Value* Splat::fold(Builder& b) const {
  return scalar()->isConstant() ? b.module.constant(result()->type, scalar()->bits) : nullptr;
}

Value* Extract::fold(Builder& b) const {
  if (tile()->isConstant()) return b.module.constant(result()->type, tile()->bits);
  const Splat* splat = tile()->definedBy<Splat>();
  return splat ? splat->scalar() : nullptr;
}

} // namespace sgc
