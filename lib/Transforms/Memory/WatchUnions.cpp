// Where a tagged union may hold a derivative, each access to its integers also acts on the real in the same word.
#include "Analysis/Activity.h"
#include "Transforms/Passes.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// A real, by how far in front of an access it starts.
struct Word {
  std::int64_t distance;
  Type type;
  bool operator==(const Word&) const = default;
};

class Watcher {
public:
  Watcher(Module& module, Function* entry, Diagnostics& diagnostics)
      : b(module, nullptr), pointsTo(entry), activity(pointsTo), diagnostics(diagnostics) {
    pointsTo.forEach<TaggedUnion>([&](const TaggedUnion* op) {
      for (const Place place : pointsTo.of(op->object()))
        for (const auto& [offset, cell] : place.object->cells)
          if (place.offset <= offset && offset < place.offset + op->bytes && activity.isActive(cell) &&
              !place.object->isCollapsed() && !place.object->isFlat)
            watched.insert(&cell);
    });
  }

  void run() {
    for (const Function* function : pointsTo.functions())
      b.rewriteAll(function->body, [&](Op* op) {
        if (ScalarAccess* access = op->as<ScalarAccess>(); access && !access->untyped) watch(access);
        if (!op->is<TaggedUnion>()) b.block->append(op);
      });
  }

private:
  // The reals that overlap some bytes, which start `before` the pointer.
  llvm::SmallVector<Word, 1> wordsAt(const Value* pointer, std::int64_t before, std::int64_t bytes) const {
    llvm::SmallVector<Word, 1> words;
    for (const Place place : pointsTo.of(pointer))
      for (const auto& [offset, cell] : place.object->cells)
        for (const Type type : watched.contains(&cell) ? llvm::ArrayRef(cell.types) : llvm::ArrayRef<Type>())
          if (const Word word{place.offset - offset, type}; type.isReal() && word.distance - before < type.size() &&
                                                            before - word.distance < bytes &&
                                                            !llvm::is_contained(words, word))
            words.push_back(word);
    return words;
  }

  Value* addressOf(Word word, const ScalarAccess* access) {
    Value* start = b.field(access->address(), -word.distance);
    if (access->type().size() >= word.type.size()) return start;
    // The pointer analysis does not tell the elements of an array of small integers apart.
    Value* number = b.compute<Distance>({start, b.zero(Scalar::Ptr)}, Scalar::I64, 1);
    return b.index(start, b.neg(b.binary<And>(number, b.integer(Scalar::I64, word.type.size() - 1))), 1);
  }

  void watch(ScalarAccess* access) {
    const Type type = access->type();
    Store* store = access->as<Store>();
    const auto words = wordsAt(access->address(), 0, type.size());
    if (words.empty() || type.isPointer()) return;
    if (type.isReal()) {
      if (store && activity.isActive(store->value())) store->value() = checked(store->value(), false);
      return;
    }
    for (const Word word : words) {
      if (wordsAt(access->address(), word.distance, word.type.size()).size() > 1)
        return void(diagnostics.error(access->location, "this member of a union shares its bytes with reals of two "
                                                        "types that have derivatives; use one type for them"));
      Value* address = addressOf(word, access);
      if (!store) b.create<Drop>(b.load(address, word.type), {}, UnionWord::message, true);
      else if (type.size() >= word.type.size()) b.store(address, b.zero(word.type));
      else b.store(address, checked(b.load(address, word.type), true));
    }
  }

  Value* checked(Value* real, bool isOverwritten) {
    return b.create<UnionWord>(real, real->type, isOverwritten)->result();
  }

  Builder b;
  const PointsTo pointsTo;
  const Activity activity;
  Diagnostics& diagnostics;
  llvm::DenseSet<const Cell*> watched;
};

} // namespace

bool watchUnions(Module& module, Function* entry, Diagnostics& diagnostics) {
  if (!anyReachableOp(entry, [](const Op* op) { return op->is<TaggedUnion>(); })) return false;
  Watcher(module, entry, diagnostics).run();
  return true;
}

} // namespace sgc
