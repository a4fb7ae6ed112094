// What each pointer may point to. The analysis is inclusion-based and ignores the order of ops. It tells fields apart,
// but not the elements of an array.
//
// It looks at a whole call, at one function, or at some bodies. In the last two, all that comes from elsewhere is one
// unknown object, and what is handed to a call escapes.
#pragma once

#include "Ops/Ops.h"

#include <map>

namespace sgc {

struct Object;

struct Place {
  Object* object;
  std::int64_t offset;
  bool operator==(const Place&) const = default;
};
using Places = llvm::SmallVector<Place, 2>;

struct Extent {
  Place start;
  std::int64_t bytes;
};

using ByteRange = std::pair<std::int64_t, std::int64_t>;

// The scalars at one offset of an object.
struct Cell {
  Places targets;
  std::vector<const Op*> writers;
  llvm::SmallVector<Type, 1> types; // that it is accessed as
};

struct Object {
  // All but allocations are collapsed: they have one cell, whose pointers lead back to it.
  enum Origin : std::uint8_t {
    Allocation,
    Parameter, // all that a differentiable parameter holds, but for its shards
    Shards,    // the elements of a differentiable parameter's containers
    Result,    // of a primitive
    Supplied,  // by a native call that may yet be lowered
    Data,      // all that the other parameters hold
    Constants, // constant globals
    Code,      // a function, or a class's table of them
    Unknown,   // other globals, and whatever foreign code points to
  };

  Origin origin;
  const Op* site = nullptr;
  const Function* function = nullptr;
  unsigned id = 0;
  Object* shards = nullptr;
  std::map<std::int64_t, Cell> cells = {};
  std::vector<ByteRange> escaped = {};   // that unseen code can reach
  std::vector<ByteRange> repointed = {}; // of those, where it may follow and store pointers
  std::vector<std::pair<std::int64_t, Retype::Side>> erasedTypes = {}; // by offset: what pointers to it were cast from
  bool isFlat = false;     // casts view it as several types, so its offsets are not told apart
  bool isIndirect = false; // some pointer to it does not visibly come from its allocation

  // Null unless it is one.
  const sgc::Allocation* allocation() const { return site ? site->as<sgc::Allocation>() : nullptr; }
  bool isAdopted() const { return site && site->is<Adopt>(); }
  // Whether it is elements that the bodies of one stage store or add to.
  bool isFilledByStage() const { return isAdopted() || withRule(site, LinearRule::BlankSums); }
  bool isCollapsed() const { return origin != Allocation; }
  bool isOutside() const { return origin >= Data; }
  bool hasEscaped(std::int64_t offset) const;
  bool isRepointed(std::int64_t offset) const;
  // Null unless it is code.
  const CodeAddress* code() const { return origin == Code ? site->as<CodeAddress>() : nullptr; }
  bool isToken() const { return code() && code()->isToken(); }
};

class PointsTo {
public:
  static constexpr std::int64_t wholeObject = 0;

  // For linking, a native call whose source could be lowered is taken at its best: nothing escapes through it, and what
  // it points to is its own. So the analysis shows which of those calls a derivative passes through.
  enum class Purpose : bool { Differentiating, Linking };

  // An entry point and all that it calls.
  explicit PointsTo(Function* entry, Purpose purpose = Purpose::Differentiating);
  bool mayYetBeLowered(const Op* op) const {
    return purpose == Purpose::Linking && op->is<NativeCall>() && op->as<NativeCall>()->symbol;
  }
  static PointsTo within(const Function& function) { return PointsTo(Scope::Function, function.body); }
  // Without the paths that throw. Several stages, if one pops what another pushed.
  static PointsTo within(llvm::ArrayRef<const Stage*> stages);
  PointsTo(const PointsTo&) = delete;

  const std::vector<Function*>& functions() const { return reachable; }
  const std::deque<Object>& objects() const { return allObjects; }
  void forEachOp(llvm::function_ref<void(Op*)> visit) const;
  template <class T> void forEach(llvm::function_ref<void(T*)> visit) const {
    for (const Function* function : reachable) walkEach<T>(function->body, visit);
  }

  Places of(const Value* pointer) const { return places.lookup(pointer); }
  bool leadsOutside(const Value* pointer) const;
  // The same without a container's elements and what they own, which are immutable. What they only view is not.
  Places changeable(Value* pointer) const;
  // Whether it leads only to memory that nothing but the visible loads and stores can reach.
  bool isConfined(const Value* pointer) const;
  // True also for a pointer that the analysis never saw.
  bool mayShareObject(const Value* first, const Value* second) const;
  // Whether an allocated object has an array of structs within it, whose later elements have no cells of their own.
  bool hasInnerRecords(const Object& object) const;
  // Of bodies. Several, once a loop is unrolled.
  llvm::SmallVector<const Pop*, 1> popsOf(const Push* push) const { return pops.lookup(push->pair); }
  static const Cell* cellAt(Place place);
  // The cells of allocations that a scalar of this type would share bytes with.
  void forEachOverlapping(const Value* pointer, Type type, llvm::function_ref<void(const Cell&)> visit) const;
  // Whether native code may have constructed the object there.
  static bool isForeign(Place object);
  // Visits the cells in `bytes` bytes at the pointer, and all that their pointers lead to.
  void forEachReachable(const Value* pointer, std::int64_t bytes,
                        llvm::function_ref<void(const Object&, const Cell&)> visit) const;
  void forEachReachable(llvm::ArrayRef<Extent> extents,
                        llvm::function_ref<void(const Object&, const Cell&)> visit) const;
  // What unseen code can reach directly through an argument.
  llvm::SmallVector<Extent> reachOf(const ExternalOp* op, const HandedArgument& argument) const;

private:
  enum class Scope : std::uint8_t { WholeCall, Function, Bodies };

  PointsTo(Scope scope, llvm::ArrayRef<const Block*> blocks);
  void solve(llvm::function_ref<void()> visitAll);
  void copy(const Value* from, const Value* to);
  void escapeAll(const Value* pointer);
  void visitPart(const Op* op);
  Object* addObject(Object::Origin origin, const Op* site = nullptr);
  Cell& touch(Place place);
  void include(Places& into, const Places& from);
  void point(const Value* pointer, const Places& targets);
  void escape(Place place, std::int64_t bytes, bool keepsPointers = false);
  void visit(const Op* op);
  void visitAccess(const Op* op, const Access& access);
  void visitForeign(const ForeignCall* call);
  void visitLowerable(const NativeCall* call);
  void passOnViews(const LinearPrimitive* op);
  void deriveAddress(const Op* op);
  bool flattenReinterpreted();
  Object* objectOf(const Op* site, Object::Origin origin);

  Scope scope = Scope::WholeCall;
  Purpose purpose = Purpose::Differentiating;
  std::vector<Function*> reachable;
  const Function* current = nullptr;
  std::deque<Object> allObjects;
  Object *data = addObject(Object::Data), *constants = addObject(Object::Constants),
         *unknown = addObject(Object::Unknown);
  llvm::DenseMap<std::int64_t, llvm::SmallVector<const Pop*, 1>> pops;
  llvm::DenseMap<const Value*, Places> places;
  llvm::DenseMap<const Op*, Object*> bySite;
  llvm::StringMap<Object*> byIdentity;
  bool changed = false;
};

} // namespace sgc
