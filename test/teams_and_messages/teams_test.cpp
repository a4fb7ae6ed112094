#include "differences.h"
#include "teams.sg.h"

namespace {

class Teams : public InEachMode {};
INSTANTIATE_TEST_SUITE_P(Modes, Teams, threaded_modes(), threaded_mode_name);

TEST_P(Teams, BlocksOfAStencilReadEachOthersRows) {
  for (const int n : {2, 3, 5, 24}) CHECK_GRADIENT(teams::stencil, n);
  CHECK_OTHER_FORMS(teams::stencil, 12);
}

TEST_P(Teams, IterationsReadAndAddAnywhere) { CHECK_GRADIENT(teams::gathered, 101); }
TEST_P(Teams, DataClausesKeepTheirMeaning) { CHECK_GRADIENT(teams::clauses, 40); }
TEST_P(Teams, LoopsMayBeOverRangesAndTriangles) { CHECK_GRADIENT(teams::other_loops, 20); }
TEST_P(Teams, ThreadsKnowTheirNumbers) { CHECK_GRADIENT(teams::by_thread, 41); }
TEST_P(Teams, ARegionSpansStepsAndCalls) { CHECK_GRADIENT(teams::one_region, 40); }

} // namespace
