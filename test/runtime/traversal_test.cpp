// Traits are all that a new kind of collection needs.
#include "scratch_file.h"

#include <deque>

namespace {

/// Has none of the members by which the runtime recognises a collection.
class Pile {
public:
  Pile() = default;
  Pile(std::initializer_list<double> items) : items_(items) {}
  bool operator==(const Pile&) const = default;

private:
  friend struct shardgrad::detail::CollectionTraits<Pile>;
  std::deque<double> items_;
};

} // namespace

template <> struct shardgrad::detail::CollectionTraits<Pile> : shardgrad::detail::traits::Defaults {
  using Item = double;
  static constexpr const char* name = "list";
  static constexpr bool is_numeric = true;
  static std::size_t extent(const Pile& x) { return x.items_.size(); }
  static auto first(auto& x) { return x.items_.begin(); }
  static void refill(Pile& x, std::size_t count, auto fill) {
    x.items_.resize(count);
    for (double& item : x.items_) fill(&item, 1);
  }
};

namespace {

namespace sg = shardgrad;

class Traversal : public ScratchFile {
protected:
  struct Model {
    Pile weights;
    std::optional<Pile> biases;
    bool operator==(const Model&) const = default;
  };
  const Model model{{1, 2}, Pile{3}};
};

TEST_F(Traversal, ANewCollectionCrossesRanksAndIsCompared) {
  EXPECT_EQ(sg::broadcast(sg::rank() == 0 ? model : Model()), model);
  EXPECT_EQ(sg::detail::fingerprint_of(Model(model)), sg::detail::fingerprint_of(model));
  EXPECT_NE(sg::detail::fingerprint_of(Model{{1, 2}, Pile{4}}), sg::detail::fingerprint_of(model));
}

TEST_F(Traversal, ANewCollectionIsSaved) {
  sg::save(path, model);
  Model loaded;
  sg::load(path, loaded);
  EXPECT_EQ(loaded, model);
}

TEST_F(Traversal, ANewCollectionIsAVector) {
  Model doubled = sg::zeros_like(model);
  sg::axpy(2, model, doubled);
  EXPECT_EQ(sg::flatten(doubled), (std::vector<double>{2, 4, 6}));
  EXPECT_EQ(sg::dot(model, doubled), 28);
  EXPECT_THROW(sg::dot(model, Model{{1}, Pile{3}}), std::invalid_argument);
}

} // namespace
