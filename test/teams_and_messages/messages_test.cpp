#include "differences.h"
#include "messages.sg.h"

namespace {

TEST(Messages, AHaloOfColumnsIsExchangedInACheckpointedLoop) {
  MPI_Datatype column = MPI_DATATYPE_NULL;
  MPI_Type_vector(3, 1, 3, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
  CHECK_GRADIENT(messages::halo, column);
  CHECK_OTHER_FORMS(messages::halo, column);
  MPI_Type_free(&column);
}

TEST(Messages, ReductionsRunOnAnyCommunicator) {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, sg::rank() % 2, -sg::rank(), &part);
  CHECK_GRADIENT(messages::reductions, part);
  MPI_Comm_free(&part);
}

TEST(Messages, AWildcardIsAnsweredToItsSender) { CHECK_GRADIENT(messages::from_anyone); }
TEST(Messages, ABufferIsFullOnceItsStatusSaysSo) { CHECK_GRADIENT(messages::used_before_wait); }
TEST(Messages, CollectivesMoveDerivatives) { CHECK_GRADIENT(messages::movements); }
TEST(Messages, SoDoTheirUnevenForms) { CHECK_GRADIENT(messages::uneven_movements); }
TEST(Messages, TheyMixWithDistributedOperations) { CHECK_GRADIENT(messages::with_operations); }

TEST(Messages, ALocalParameterHasItsOwnGradient) {
  const auto g = messages::weighted_grad(3, Reals(sg::rank() + 1, 2));
  EXPECT_EQ(g.d_scale, 2 * sg::ranks() * (sg::ranks() + 1));
  EXPECT_EQ(g.d_own, Reals(sg::rank() + 1, 12));
}

TEST(Messages, AResultThatDiffersBetweenRanksIsAnError) {
  if (sg::ranks() == 1) EXPECT_EQ(messages::only_at_root_grad(2).d_x, 1);
  else EXPECT_THROW(messages::only_at_root_grad(2), std::logic_error);
}

TEST(Messages, ADerivativeThatNobodyExpectsIsAnError) {
  double received = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, &request);
  EXPECT_THROW(messages::sends_away_grad(2), std::logic_error);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK_GRADIENT(messages::from_anyone);
}

} // namespace
