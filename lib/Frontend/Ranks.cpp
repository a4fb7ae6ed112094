#include "Frontend/Ranks.h"

#include "Frontend/Library.h"

#include <llvm/ADT/StringExtras.h>

namespace sgc {
using namespace clang;

namespace {

bool isAmong(StringRef name, StringRef words) {
  return !name.empty() && llvm::is_contained(llvm::split(words, ' '), name);
}

bool isVaryingCFunction(StringRef name) {
  constexpr StringRef clocks = "time clock times clock_gettime gettimeofday timespec_get getrusage omp_get_wtime "
                               "MPI_Wtime __rdtsc __rdtscp __builtin_ia32_rdtsc __builtin_readcyclecounter";
  constexpr StringRef entropy = "getrandom getentropy arc4random arc4random_buf arc4random_uniform";
  constexpr StringRef places = "getpid getppid gettid pthread_self gethostname gethostid uname sched_getcpu getcpu "
                               "MPI_Comm_rank MPI_Group_rank MPI_Get_processor_name MPI_Cart_get MPI_Cart_shift";
  constexpr StringRef messages = "MPI_Recv MPI_Irecv MPI_Sendrecv MPI_Sendrecv_replace MPI_Reduce MPI_Scan MPI_Exscan "
                                 "MPI_Gather MPI_Gatherv MPI_Scatter MPI_Scatterv MPI_Alltoall MPI_Alltoallv";
  return llvm::any_of(std::array{clocks, entropy, places, messages},
                      [&](StringRef list) { return isAmong(name, list); });
}

} // namespace

bool isMarkedLocal(const Decl* decl) {
  const auto* parameter = dyn_cast<ParmVarDecl>(decl);
  const auto* function = parameter ? dyn_cast<FunctionDecl>(parameter->getDeclContext()) : nullptr;
  if (!function) return annotation(decl, "local").has_value();
  return llvm::any_of(function->redecls(), [&](const FunctionDecl* each) {
    const unsigned position = parameter->getFunctionScopeIndex();
    return position < each->getNumParams() && annotation(each->getParamDecl(position), "local");
  });
}

bool isVaryingSource(const FunctionDecl* callee) {
  const StringRef name = simpleName(callee);
  if (isRuntime(callee)) return isAmong(name, "rank offset local_size gather_to");
  const auto* method = dyn_cast<CXXMethodDecl>(callee);
  const auto isDevice = [](const ParmVarDecl* each) {
    return isStandardClass(each->getType().getNonReferenceType(), "random_device");
  };
  if (llvm::any_of(callee->parameters(), isDevice)) return true;
  if (!isStandard(callee)) return !method && (callee->isExternC() || isLibrary(callee)) && isVaryingCFunction(name);
  if (!method) return name == "get_id";
  return name == "now" ||
         (simpleName(method->getParent()) == "random_device" && method->getOverloadedOperator() == OO_Call);
}

bool holdsShards(QualType type) { return hasPart(type.getNonReferenceType(), isShardedContainer); }

bool isCollectiveOperation(const FunctionDecl* callee) {
  if (!isRuntime(callee) || isInNamespace(callee, "shardgrad::detail")) return false;
  const StringRef name = simpleName(callee);
  if (const auto* method = dyn_cast<CXXMethodDecl>(callee))
    return simpleName(method->getParent()) == "Table" && isAmong(name, "column rows labels codes");
  if (isAmong(name, "flatten unflatten zeros_like axpy dot"))
    return llvm::any_of(callee->parameters(), [](const ParmVarDecl* each) { return holdsShards(each->getType()); });
  return !isAmong(name, "range rank ranks stop_gradient");
}

} // namespace sgc
