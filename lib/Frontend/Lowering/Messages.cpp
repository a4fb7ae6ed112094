#include "Frontend/Lowering/Messages.h"

#include "Frontend/Lowering/Casts.h"
#include "Frontend/Lowering/NativeCalls.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

namespace sgc {
using namespace clang;

namespace {

// A letter for each parameter:
//   s, r, b  the buffer that is sent, the one that is received, or one that is both
//   t, u     the tag that is sent, and the one that is received
//   d, o     a datatype, and the operator of a reduction
//   a        an array of integers, requests or statuses
//   .        anything else
struct MessageRoutine {
  StringRef names, parameters;
  bool isCollective = false;

  std::optional<unsigned> find(StringRef letters) const {
    const std::size_t position = parameters.find_first_of(letters);
    return position == StringRef::npos ? std::nullopt : std::optional<unsigned>(position);
  }
};

constexpr MessageRoutine messageRoutines[] = {
    {"Send Ssend Bsend Rsend", "s.d.t."},
    {"Isend Issend", "s.d.t.a"},
    {"Recv Irecv", "r.d.u.a"},
    {"Sendrecv", "s.d.tr.d.u.a"},
    {"Sendrecv_replace", "b.d.t.u.a"},
    {"Wait", "aa"},
    {"Test", "aaa"},
    {"Waitall Request_get_status", ".aa"},
    {"Waitany Testall", ".aaa"},
    {"Waitsome Testany Testsome", ".aaaa"},
    {"Bcast", "b.d..", true},
    {"Reduce", "sr.do..", true},
    {"Allreduce", "sr.do.", true},
    {"Gather Scatter", "s.dr.d..", true},
    {"Gatherv", "s.draad..", true},
    {"Scatterv", "saadr.d..", true},
    {"Allgather Alltoall", "s.dr.d.", true},
    {"Allgatherv", "s.draad.", true},
    {"Alltoallv", "saadraad.", true},
};

const MessageRoutine* routineOf(const FunctionDecl* callee) {
  StringRef name = callee && callee->isExternC() && !callee->hasBody() ? simpleName(callee) : "";
  if (!name.consume_front("MPI_")) return nullptr;
  const auto* found = llvm::find_if(messageRoutines, [&](const MessageRoutine& each) {
    return llvm::is_contained(llvm::split(each.names, ' '), name) && each.parameters.size() == callee->getNumParams();
  });
  return found == std::end(messageRoutines) ? nullptr : found;
}

// MPI's handles are macros, whose values differ between implementations.
bool isWrittenAs(const Expr* argument, ArrayRef<StringRef> macros, const ASTContext& ast) {
  const SourceManager& sources = ast.getSourceManager();
  for (SourceLocation at = argument->getBeginLoc(); at.isMacroID(); at = sources.getImmediateMacroCallerLoc(at))
    if (llvm::is_contained(macros, Lexer::getImmediateMacroName(at, sources, ast.getLangOpts()))) return true;
  return false;
}

// What a buffer held before it became a void*. Null if nothing tells.
QualType elementOf(const Expr* buffer) {
  const Expr* pointer = beforeErasure(buffer)->IgnoreParens();
  if (const auto* choice = dyn_cast<ConditionalOperator>(pointer)) {
    const QualType first = elementOf(choice->getTrueExpr());
    return first.isNull() ? elementOf(choice->getFalseExpr()) : first;
  }
  const QualType element = pointer->getType()->getPointeeType();
  return element.isNull() || element->isVoidType() ? QualType() : element;
}

// Whether all the scalars in the type are of this one.
bool holdsOnly(QualType type, QualType real, const ASTContext& ast) {
  const QualType element = ast.getBaseElementType(type);
  if (const auto* complex = element->getAs<ComplexType>()) return holdsOnly(complex->getElementType(), real, ast);
  const RecordDecl* record = element->getAsRecordDecl();
  if (!record) return ast.hasSameUnqualifiedType(element, real);
  return record->getDefinition() && holdsReals(element) &&
         llvm::all_of(memberTypes(record, true), [&](QualType member) { return holdsOnly(member, real, ast); });
}

// Null unless the buffers hold doubles alone, or floats alone.
QualType realOf(const MessageRoutine& routine, const CallExpr* expression, const ASTContext& ast) {
  llvm::SmallVector<QualType, 2> elements;
  for (const auto [letter, argument] : llvm::zip(routine.parameters, expression->arguments()))
    if (const QualType element = StringRef("srb").contains(letter) ? elementOf(argument) : QualType();
        !element.isNull())
      elements.push_back(element);
  for (const auto& [real, name] :
       {std::pair<QualType, StringRef>(ast.DoubleTy, "MPI_DOUBLE"), {ast.FloatTy, "MPI_FLOAT"}})
    if (elements.empty() ? isWrittenAs(expression->getArg(*routine.find("d")), name, ast)
                         : llvm::all_of(elements, [&](QualType each) { return holdsOnly(each, real, ast); }))
      return real;
  return {};
}

void appendMessage(FunctionBuilder& b, const MessageRoutine& routine, const CallExpr* expression, const CallSite& call,
                   QualType real, const NativeCall* native) {
  RuntimeCall* noted = callRuntime(b, RuntimeFunction::note_arguments, call.arguments);
  for (const auto [letter, argument] : llvm::zip(routine.parameters, native->arguments))
    noted->arguments.push_back(letter == 'a' ? argument : Argument());

  const auto buffer = [&](StringRef letters) {
    const auto k = routine.find(letters);
    if (!k || call.arguments[*k]->isConstant() || call.arguments[*k]->definedBy<Sentinel>()) return b.zero(Scalar::Ptr);
    const QualType element = elementOf(expression->getArg(*k));
    const bool holdsNumbers = !element.isNull() && b.ast.getBaseElementType(element)->isRealFloatingType();
    return holdsNumbers ? call.arguments[*k] : viewAsReals(b, call.arguments[*k], real);
  };
  const auto tag = [&](StringRef letter) {
    const auto k = routine.find(letter);
    const auto known = k ? call.arguments[*k]->integer() : std::nullopt;
    return known >= 0 ? known : std::nullopt;
  };
  const auto sent = routine.find("s");
  const bool mayBeInPlace =
      routine.isCollective && sent && beforeErasure(expression->getArg(*sent))->getType()->isVoidPointerType();
  const Values buffers{buffer("sb"), buffer("rb")};
  b.create<Message>(buffers, {}, b.module.keep(simpleName(call.callee).drop_front(4).str()),
                    real.isNull() ? 0 : b.unit.sizeOf(real), routine.isCollective, mayBeInPlace, tag("t"), tag("u"));
}

} // namespace

Value* lowerMessage(FunctionBuilder& b, const CallExpr* expression, const CallSite& call) {
  const MessageRoutine* routine = routineOf(call.callee);
  if (!routine) return nullptr;
  const QualType real = routine->find("d") ? realOf(*routine, expression, b.ast) : QualType();
  const auto reduction = routine->find("o");
  if ((routine->find("d") && real.isNull()) ||
      (reduction && isWrittenAs(expression->getArg(*reduction), {"MPI_PROD", "MPI_MAXLOC", "MPI_MINLOC"}, b.ast)))
    return nullptr;

  If* choice = b.createIf(b.compute<TracksMessages>({}, Scalar::Bool));
  b.within(choice->blocks[1], [&] { b.block->yields = {callNatively(b, call)}; });
  NativeCall* native = choice->blocks[1]->ops.front()->as<NativeCall>();
  native->symbol = nullptr;
  const Type status = native->result()->type;
  b.within(choice->blocks[0], [&] {
    appendMessage(b, *routine, expression, call, real, native);
    b.block->yields = {b.zero(status)}; // MPI_SUCCESS, since a failure throws
  });
  return b.module.addResult(choice, status);
}

} // namespace sgc
