// Generated functions compare their replicated arguments, and nothing else.
#include "arguments.sg.h"
#include "fixtures.h"

namespace {

class Arguments : public testing::Test {
protected:
  void SetUp() override {
    if (sg::ranks() == 1) GTEST_SKIP() << "one rank cannot disagree";
  }
  void TearDown() override { EXPECT_EQ(arguments::scaled_grad(3, 4, settings).d_x, 12); }

  void expect_differing(const std::string& call, const std::string& cause, sg::detail::FunctionRef<void()> run) const {
    EXPECT_EQ(message_of<std::logic_error>(run),
              "shardgrad: ranks 0 and " + last + " passed different arguments to " + call + ": " + cause + " differs");
  }

  const int odd = sg::rank() == sg::ranks() - 1;
  const std::string last = std::to_string(sg::ranks() - 1);
  const arguments::Settings settings{};

private:
  sg::Context context_{0, nullptr, options_for(1)};
};

TEST_F(Arguments, ThatDifferAreNamed) {
  using namespace arguments;
  expect_differing("arguments::scaled_grad", "'x'", [&] { scaled_grad(1 + odd, 4, settings); });
  // One rank runs more elements, returns before any operation, or throws before any.
  for (const std::size_t n : {5, 0, 101})
    expect_differing("arguments::scaled_vjp", "'n'", [&] { scaled_vjp(1, odd ? n : 4, settings); });
  expect_differing("arguments::scaled_jvp", "'tangent_x'", [&] { scaled_jvp(1, 4, settings, odd); });

  const std::array runs{cubed_vjp(1), cubed_vjp(2)};
  expect_differing("the pullback of arguments::cubed_vjp", "'d_value'", [&] { runs[0].pullback(odd); });
  expect_differing("the pullback of arguments::cubed_vjp", "the call that it pulls back",
                   [&] { runs[odd].pullback(1); });
  EXPECT_EQ(runs[0].pullback(1).d_x, 12);
}

TEST_F(Arguments, IncludeTheObjectOfAMember) {
  expect_differing("arguments::fit_grad(const ::arguments::Mixture&)", "'self'",
                   [&] { fit_grad(arguments::Mixture(1, odd)); });
  const arguments::Mixture mixture(0.5, 1);
  EXPECT_EQ(fit_grad(mixture).d_self.sum(), 40 + 100 * 10 + 10000 * 15);
  EXPECT_EQ(mixture.sum(), 0.5 + 100 * 10 + 10000 * 15);
}

TEST_F(Arguments, AreComparedInEveryMember) {
  using arguments::Settings;
  const std::vector<void (*)(Settings&)> changes{[](Settings& s) { s.name += 's'; },
                                                 [](Settings& s) { s.level = 3; },
                                                 [](Settings& s) { s.unnamed.tag = 'b'; },
                                                 [](Settings& s) { s.engine.seed(7); },
                                                 [](Settings& s) { s.set_inherited(2); },
                                                 [](Settings& s) { s.set_hidden(2); },
                                                 [](Settings& s) { s.next->level = 1; },
                                                 [](Settings& s) { s.referent = 1; },
                                                 [](Settings& s) { s.knots.places[1] = 0; },
                                                 [](Settings& s) { s.knots.weights[1] = 0; },
                                                 [](Settings& s) { s.stack.set(0, 1); },
                                                 [](Settings& s) { s.list.front() = 2; },
                                                 [](Settings& s) { s.wide = __int128_t(1) << 100; },
                                                 [](Settings& s) { s.scale = library::Scale(2); }};
  for (const auto change : changes) {
    Settings changed;
    changed.next = std::make_shared<Settings>();
    if (odd) change(changed);
    expect_differing("arguments::scaled_grad", "'settings'", [&] { arguments::scaled_grad(1, 4, changed); });
  }
}

TEST_F(Arguments, MayDifferInAddressesAndCaches) {
  const auto ring = std::make_shared<arguments::Settings>();
  ring->next = ring;
  ring->calls = ring->own = sg::rank();
  ring->knots.places[2] = ring->knots.weights[2] = sg::rank();
  ring->stack.set(1, sg::rank());
  ring->handle = library::Handle(sg::rank());
  ring->address = odd ? nullptr : &ring->own;
  EXPECT_EQ(arguments::scaled_grad(3, 4, *ring).d_x, 12);
  ring->next.reset();
}

TEST_F(Arguments, IncludeTheGlobalsThatChangeTheResult) {
  using namespace arguments;
  const std::string cause = "the global 'arguments::shown' or 'arguments::gain', to judge by the result,";
  gain = 1 + odd;
  // At zero, the values agree.
  expect_differing("arguments::gained_grad", cause, [] { gained_grad({0, 0}); });
  expect_differing("arguments::gained_vjp", cause, [] { gained_vjp({1, 0}); });
  expect_differing("the pullback of arguments::gained_vjp", cause, [] { gained_vjp({0, 0}).pullback(1); });
  expect_differing("arguments::gained_jvp", cause, [] { gained_jvp({0, 0}, {1, 0}); });
  expect_differing("arguments::gained_hvp", cause, [] { gained_hvp({0, 0}, {1, 0}); });
  gain = 2;
  calls = shown = sg::rank();
  EXPECT_EQ(gained_grad({1, 0}).d_p.x, 6);
}

TEST_F(Arguments, RideOnTheMessagesOfTheSum) {
  const auto messages_of = [](sg::detail::FunctionRef<void()> run) {
    const std::size_t before = sg::detail::traffic().messages;
    run();
    return sg::detail::traffic().messages - before;
  };
  arguments::scaled_vjp(3, 4, settings); // With kernels, a context's first call also chooses the device.
  // The forward pass alone, which makes one sum whether or not it is fused.
  double term = 0;
  EXPECT_EQ(messages_of([&] { arguments::scaled_vjp(3, 4, settings); }),
            messages_of([&] { sg::detail::all_reduce({&term, 1}); }));
}

TEST_F(Arguments, DoNotHideThatTheFunctionsDiffer) {
  EXPECT_EQ(message_of<std::logic_error>(
                [&] { odd ? arguments::other::cubed_grad(1).value : arguments::cubed_grad(1).value; }),
            "shardgrad: rank 0 reached arguments::cubed_grad while rank " + last +
                " reached arguments::other::cubed_grad");
}

TEST_F(Arguments, AreFreeWithoutADistributedOperation) {
  for (int call = 0; call < sg::rank(); ++call) {
    EXPECT_EQ(arguments::alone_grad(sg::rank(), {1, 2}).d_x, 10 * sg::rank());
    EXPECT_EQ(arguments::alone_vjp(1, {1, 2}).pullback(sg::rank()).d_x, 10 * sg::rank());
    EXPECT_TRUE(arguments::alone_check_grad(sg::rank(), {1, 2}));
  }
}

TEST_F(Arguments, MayDifferIfTheyAreLocal) {
  const int n = sg::ranks();
  EXPECT_EQ(arguments::own_parts_grad(2, Reals(sg::rank() + 1, 2)).d_x, n * (n + 1));
  EXPECT_EQ(arguments::own_weights_grad(1, sg::rank() + 1).d_x, n * (n + 1) + 2 * n);
  EXPECT_EQ(message_of<std::domain_error>([&] { arguments::own_parts_grad(2, Reals(odd ? 0 : 1)); }), "no data");
}

} // namespace
