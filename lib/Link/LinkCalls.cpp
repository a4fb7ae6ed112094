// Each round lowers the calls that are now seen to need it, and inlines them, which may show more.
#include "Link/Demand.h"
#include "Link/Passes.h"
#include "Ops/Calls.h"
#include "Transforms/Cleaning/InlineCalls.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

namespace sgc {
namespace {

constexpr int mostRounds = 500;

// One target of a call that is chosen at run time.
struct Arm {
  Definition definition;
  const CodeAddress* address = nullptr; // to compare with, or else the definition's test decides
};

// What becomes of a call: the first, or else branches in front of it.
struct Replacement {
  Function* whole = nullptr;
  std::vector<Arm> arms = {};
};

// The class of an object, if the call is within a branch that has tested it.
std::string identityKnownOf(Value* object) {
  std::int64_t offset = 0;
  for (; const AddressOp* op = object->definedBy<AddressOp>(); object = op->base()) {
    if (const Narrow* narrow = op->as<Narrow>();
        narrow && narrow->keepsForeign && !narrow->identity.empty() && !narrow->classChanges) {
      const auto [name, start] = narrow->identity.rsplit('@');
      return classIdentity(name, std::stoll(start.str()) + offset);
    }
    if (!op->is<Field>()) break;
    offset += op->as<Field>()->offset;
  }
  return "";
}

class Linker {
public:
  Linker(Module& module, Function* entry, Definitions& definitions, Diagnostics& diagnostics)
      : b(module, nullptr), entry(entry), definitions(definitions), inliner(module, diagnostics) {
    adopt(entry);
  }

  // Returns whether anything changed. Each step is taken only when those before it have nothing left to do.
  bool runRound() {
    const Demand demand(entry);
    replacements.clear();
    hasChanged = false;
    for (const auto step :
         {&Linker::followKnownTargets, &Linker::followForeignTargets, &Linker::followPartners, &Linker::lowerForSpeed})
      if (replacements.empty() && !hasChanged)
        demand.forEachCall([&](NativeCall* call) { (this->*step)(call, demand); });
    std::vector<Function*> changed;
    for (Function* function : demand.functions()) {
      if (!anyOp(function->body, [&](const Op* op) { return replacements.contains(op); })) continue;
      b.rewriteAll(function->body, [&](Op* op) {
        replacements.contains(op) ? replace(op->as<NativeCall>(), replacements[op]) : b.block->append(op);
      });
      resolveUses(function->body);
      changed.push_back(function);
    }
    for (Function* function : llvm::reverse(changed)) inliner.finishAgain(function);
    for (Function* function : changed) {
      walkEach<Call>(function->body, [&](Call* call) { call->callee = ownCopyOf(call->callee); });
      walkEach<Guard>(function->body, [&](Guard* guard) { guard->destructor = ownCopyOf(guard->destructor); });
    }
    return hasChanged || !changed.empty();
  }

private:
  Function* adopt(Function* root) {
    for (Function* function : reachableFrom(root, Unwinding::Included)) inliner.accept(copies[function] = function);
    return root;
  }

  // Entry points share definitions, and one that is not inlined is linked in its turn.
  Function* ownCopyOf(Function* function) {
    if (Function* known = copies.lookup(function)) return known;
    Function* copy = adopt(cloneWithCallees(b.module, function));
    return copies[function] = copy;
  }

  void lowerDirect(NativeCall* call) {
    if (!call->binds(Symbol::Direct)) return;
    const std::vector<Definition> found = definitions.find(*call->symbol, Definitions::InAllFiles);
    if (found.empty() || !fits(found.front().function, call)) call->symbol = nullptr;
    else replacements[call] = {found.front().function};
    hasChanged = true;
  }

  // Its definition, if that uses a static variable, as a registry of functions does. What is in that lasts beyond the
  // call, so it must be made natively.
  Function* definitionWithStatic(const NativeCall* call) {
    if (!call->binds(Symbol::Direct)) return nullptr;
    const std::vector<Definition> found = definitions.find(*call->symbol, Definitions::InAllFiles);
    const auto findsStatic = [](const Op* op) { return traitsOf(op).findsStatic; };
    return !found.empty() && anyReachableOp(found.front().function, findsStatic) ? found.front().function : nullptr;
  }

  // A singleton may seem to get derivatives from a target that it never holds. Its source would not let it have any.
  bool returnsStatic(const NativeCall* call) {
    if (!call->operands.empty() || call->results.empty() || isAlwaysError(call)) return false;
    Function* function = definitionWithStatic(call);
    if (!function) return false;
    inliner.finish(function);
    const Op* source = rootOf(function->body->yields.front())->op;
    return source && traitsOf(source).findsStatic;
  }

  void followKnownTargets(NativeCall* call, const Demand& demand) {
    if (!call->symbol || (call->ruledOut.empty() && !demand.needsSource(call))) return;
    if (call->binds(Symbol::Direct)) return returnsStatic(call) ? void() : lowerDirect(call);
    const Targets targets = demand.targetsOf(call);
    // An object that native code made needs no source, but a native call on it would keep a body from being batched.
    const bool followsSuppliers =
        call->binds(Symbol::Pointer) || (!targets.known.empty() && enclosingStage(call->parent));
    for (const NativeCall* supplier : targets.suppliers)
      if (followsSuppliers && !definitionWithStatic(supplier)) lowerDirect(const_cast<NativeCall*>(supplier));
    const std::vector<Definition> found = call->binds(Symbol::Virtual)
                                              ? definitions.find(*call->symbol, Definitions::InFilesRead)
                                              : std::vector<Definition>();
    if (const auto only = llvm::find_if(found, [identity = identityKnownOf(call->operands[call->subject])](
                                                   const Definition& each) { return each.identity == identity; });
        only != found.end() && targets.known.empty()) {
      replacements[call] = {only->function};
      return;
    }
    for (const CodeAddress* address : targets.known) {
      const auto listed =
          llvm::find_if(found, [&](const Definition& each) { return each.identity == address->identity; });
      Function* function = listed != found.end() ? listed->function : address->referencedFunction();
      if (function && fits(function, call) && !llvm::is_contained(call->ruledOut, address->identity))
        replacements[call].arms.push_back({{.function = function, .identity = address->identity}, address});
    }
  }

  void followForeignTargets(NativeCall* call, const Demand& demand) {
    if (call->binds(Symbol::Direct) || call->isLastResort || !demand.needsSource(call) ||
        !demand.targetsOf(call).mayBeForeign)
      return;
    call->isLastResort = hasChanged = true;
    for (const Definition& each : definitions.find(*call->symbol, Definitions::InAllFiles))
      if (each.test && (call->binds(Symbol::Virtual) || !llvm::is_contained(call->ruledOut, each.identity)))
        replacements[call].arms.push_back({each});
  }

  // Code that is given only data may still share a team's work, or receive a derivative from another rank.
  void followPartners(NativeCall* call, const Demand& demand) {
    const auto usesTeam = [](const Op* op) {
      return op->is<TeamOp>() || traitsOf(op).usesTeam || traitsOf(op).mayUseTeam;
    };
    const auto isMessage = [](const Op* op) { return op->is<Message>(); };
    if ((demand.mayBeInTeam(call) && leadsTo(call, usesTeam, usersOfTeams)) ||
        (demand.sendsDerivative() && leadsTo(call, isMessage, passersOfMessages)))
      lowerDirect(call);
    else if (demand.mayBeInTeam(call) && call->binds(Symbol::Direct) &&
             !definitions.find(*call->symbol, Definitions::InAllFiles).empty())
      call->known.mayUseTeam = false;
  }

  bool leadsTo(const NativeCall* call, llvm::function_ref<bool(const Op*)> test, llvm::StringMap<bool>& answers) {
    if (!call || !call->binds(Symbol::Direct)) return false;
    if (const auto [known, isNew] = answers.try_emplace(call->symbol->key); !isNew) return known->second;
    const std::vector<Definition> found = definitions.find(*call->symbol, Definitions::InAllFiles);
    const bool answer = !found.empty() && anyReachableOp(found.front().function, [&](const Op* op) {
      return test(op) || leadsTo(op->as<NativeCall>(), test, answers);
    });
    return answers[call->symbol->key] = answer;
  }

  // A native call keeps its loop or body from being batched, however little it does.
  void lowerForSpeed(NativeCall* call, const Demand& /*demand*/) {
    if (!enclosingStage(call->parent) && !isInLoop(call->parent)) return;
    if (Function* function = isOnWayToThrow(call) ? nullptr : definitionThatOnlyReads(call))
      replacements[call] = {function};
  }

  Function* definitionThatOnlyReads(const NativeCall* call) {
    if (!call->binds(Symbol::Direct) || call->known.destroys) return nullptr;
    if (const auto [known, isNew] = readers.try_emplace(call->symbol->key); !isNew) return known->second;
    const std::vector<Definition> found = definitions.find(*call->symbol, Definitions::InFilesRead);
    if (found.empty() || !fits(found.front().function, call)) return nullptr;
    Function* function = found.front().function;
    inliner.finish(function);
    bool onlyReads = true;
    walkUnlessThrown(function->body, [&](const Op* op) {
      if (const NativeCall* inner = op->as<NativeCall>()) onlyReads = onlyReads && definitionThatOnlyReads(inner);
      else onlyReads &= !op->is<CodeAddress>() && (op->effect() <= Effect::Read || op->effect() == Effect::Nested);
    });
    return readers[call->symbol->key] = onlyReads && !anyOp(function->body, isAlwaysError) ? function : nullptr;
  }

  // The analysis finds functions of other types where pointers share storage, and C lets a declaration be wrong.
  static bool fits(const Function* function, const NativeCall* call) {
    const llvm::ArrayRef<Value*> parameters = function->body->arguments,
                                 passed = call->inputs().drop_front(call->binds(Symbol::Pointer) ? 1 : 0);
    return haveSameTypes(passed.take_front(parameters.size()), parameters) &&
           haveSameTypes(function->body->yields, call->results);
  }

  // Inlining a call that came from inlining one of the same symbol would never end.
  bool isRecursive(const NativeCall* call) {
    const auto siteOf = [&](const Location* at) {
      return std::tuple(at->file, at->line, at->column, call->symbol->key);
    };
    bool found = false;
    for (const Location* at = call->location ? call->location->caller : nullptr; at; at = at->caller)
      found |= sites.contains(siteOf(at));
    if (call->location) sites.insert(siteOf(call->location));
    return found;
  }

  Values appendCall(const NativeCall* call, Function* function) {
    Op* lowered = call->callInstead(b, function);
    if (isRecursive(call)) inliner.leaveAsCall(lowered);
    return lowered->results;
  }

  void replace(NativeCall* call, const Replacement& replacement) {
    const Values old = call->results;
    Values results;
    if (replacement.whole) {
      results = appendCall(call, replacement.whole);
    } else {
      call->results.clear();
      for (const Value* result : old) b.module.addResult(call, result->type);
      Value* subject = wholeSubjectOf(call);
      Value* key = call->binds(Symbol::Virtual) ? b.load(subject, Scalar::Ptr) : subject;
      results = appendArms(call, subject, key, replacement.arms, b.module.freshNumber());
    }
    for (const auto [from, to] : llvm::zip(old, results)) {
      to->pointee = from->pointee;
      from->replacement = to;
    }
  }

  Values appendArms(NativeCall* call, Value* subject, Value* key, llvm::ArrayRef<Arm> arms, std::int64_t number) {
    const auto narrow = [&](llvm::StringRef identity, bool keepsForeign) {
      if (call->binds(Symbol::Virtual))
        call->operands[call->subject] =
            b.compute<Narrow>(subject, Scalar::Ptr, identity, keepsForeign, 0, call->known.destroys);
    };
    if (arms.empty()) {
      narrow("", true);
      b.block->append(call);
      return call->results;
    }
    const auto& [definition, address] = arms.front();
    If* branch = b.createIf(address ? b.eq(key, b.createLike(address, {})->result())
                                    : b.create<Call>(key, Type(Scalar::Bool), definition.test)->result());
    b.within(branch->blocks[0], [&] {
      if (!address) b.create<Candidate>({}, {}, definition.title, number);
      narrow(definition.identity, !address);
      b.block->yields = appendCall(call, definition.function);
    });
    call->ruledOut.push_back(definition.identity);
    b.within(branch->blocks[1], [&] { b.block->yields = appendArms(call, subject, key, arms.drop_front(), number); });
    for (const Value* result : call->results) b.module.addResult(branch, result->type);
    return branch->results;
  }

  Builder b;
  Function* entry;
  Definitions& definitions;
  Inliner inliner;
  llvm::DenseMap<const Function*, Function*> copies;
  llvm::MapVector<const Op*, Replacement> replacements;
  bool hasChanged = false;
  llvm::StringMap<Function*> readers;
  llvm::StringMap<bool> usersOfTeams, passersOfMessages;
  std::set<std::tuple<llvm::StringRef, unsigned, unsigned, llvm::StringRef>> sites; // of the calls that were lowered
};

} // namespace

bool linkCalls(Module& module, Function* entry, Definitions& definitions, Diagnostics& diagnostics) {
  if (!anyReachableOp(entry, [](const Op* op) { return op->is<NativeCall>() && op->as<NativeCall>()->symbol; }))
    return false;
  Linker linker(module, entry, definitions, diagnostics);
  const std::size_t earlier = diagnostics.errorCount();
  int rounds = 0;
  while (diagnostics.errorCount() == earlier && linker.runRound())
    if (++rounds == mostRounds)
      diagnostics.error(entry->location,
                        "the calls that this function's derivatives pass through are nested more than " +
                            std::to_string(mostRounds) + " deep");
  return rounds > 0;
}

} // namespace sgc
