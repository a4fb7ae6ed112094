#include "Frontend/AST/EffectTable.h"

#include "Frontend/AST/Library.h"

#include <llvm/ADT/StringExtras.h>

namespace sgc {
using namespace clang;

namespace {

enum class Origin : std::uint8_t { User, C, Standard, Runtime, Eigen, Glm, Odeint };

// A name is that of a function, of a class for all its members, or `class::member`.
struct EffectRow {
  Origin origin;
  Listed effect;
  StringRef names;
};

constexpr EffectRow effectTable[] = {
    {Origin::C, Listed::Prints,
     "printf fprintf dprintf sprintf snprintf asprintf wprintf fwprintf swprintf vprintf vfprintf vdprintf vsprintf "
     "vsnprintf vasprintf vwprintf vfwprintf vswprintf __printf_chk __fprintf_chk __dprintf_chk __sprintf_chk "
     "__snprintf_chk __asprintf_chk __wprintf_chk __fwprintf_chk __swprintf_chk"},
    {Origin::C, Listed::HandlesBytes, "memcpy memccpy mempcpy memmove memset memcmp memchr memrchr memmem"},
    {Origin::C, Listed::AsksThread,
     "omp_get_thread_num omp_get_num_threads omp_in_parallel omp_get_level omp_get_active_level "
     "omp_get_ancestor_thread_num omp_get_team_size omp_get_place_num omp_get_partition_num_places "
     "omp_get_partition_place_nums"},
    {Origin::C, Listed::Queries,
     "omp_get_max_threads omp_get_num_procs omp_get_wtime MPI_Wtime MPI_Comm_rank MPI_Comm_size MPI_Comm_dup "
     "MPI_Comm_split MPI_Comm_free MPI_Dims_create MPI_Cart_create MPI_Cart_get MPI_Cart_coords MPI_Cart_rank "
     "MPI_Cart_shift MPI_Type_contiguous MPI_Type_vector MPI_Type_create_subarray MPI_Type_create_resized "
     "MPI_Type_commit MPI_Type_free MPI_Get_count MPI_Probe MPI_Iprobe MPI_Barrier"},
    {Origin::C, Listed::Varies, // clocks and entropy
     "time clock times clock_gettime gettimeofday timespec_get getrusage omp_get_wtime MPI_Wtime __rdtsc __rdtscp "
     "ia32_rdtsc readcyclecounter getrandom getentropy arc4random arc4random_buf arc4random_uniform"},
    {Origin::C, Listed::Varies, // where the caller runs
     "getpid getppid gettid pthread_self gethostname gethostid uname sched_getcpu getcpu MPI_Comm_rank MPI_Group_rank "
     "MPI_Get_processor_name MPI_Cart_get MPI_Cart_shift"},
    {Origin::C, Listed::Varies, // messages
     "MPI_Recv MPI_Irecv MPI_Sendrecv MPI_Sendrecv_replace MPI_Reduce MPI_Scan MPI_Exscan MPI_Gather MPI_Gatherv "
     "MPI_Scatter MPI_Scatterv MPI_Alltoall MPI_Alltoallv"},
    {Origin::Standard, Listed::Prints,
     "ostream_iterator::operator= ostream_iterator::operator* ostream_iterator::operator++"},
    {Origin::Standard, Listed::Observes, "to_string"},
    {Origin::Standard, Listed::Synchronizes,
     "atomic atomic_flag atomic_ref __atomic_base __atomic_float __atomic_ref mutex recursive_mutex timed_mutex "
     "recursive_timed_mutex shared_mutex shared_timed_mutex lock_guard scoped_lock unique_lock shared_lock "
     "call_once __atomic_add_dispatch __exchange_and_add_dispatch"},
    {Origin::Standard, Listed::Draws,
     "linear_congruential_engine mersenne_twister_engine subtract_with_carry_engine discard_block_engine "
     "independent_bits_engine shuffle_order_engine uniform_int_distribution uniform_real_distribution "
     "bernoulli_distribution binomial_distribution negative_binomial_distribution geometric_distribution "
     "poisson_distribution exponential_distribution gamma_distribution weibull_distribution extreme_value_distribution "
     "normal_distribution lognormal_distribution chi_squared_distribution cauchy_distribution fisher_f_distribution "
     "student_t_distribution discrete_distribution piecewise_constant_distribution piecewise_linear_distribution "
     "generate_canonical"},
    {Origin::Standard, Listed::NotSmooth,
     "bernoulli_distribution binomial_distribution negative_binomial_distribution geometric_distribution "
     "poisson_distribution discrete_distribution"},
    {Origin::Standard, Listed::Special,
     "assoc_laguerre assoc_legendre comp_ellint_1 comp_ellint_2 comp_ellint_3 cyl_bessel_i cyl_bessel_j cyl_bessel_k "
     "cyl_neumann ellint_1 ellint_2 ellint_3 expint hermite laguerre legendre riemann_zeta sph_bessel sph_legendre "
     "sph_neumann airy_ai airy_bi conf_hyperg hyperg"},
    {Origin::Standard, Listed::Rejects, "gamma_distribution"},
    {Origin::Standard, Listed::ErasesType, "any function shared_ptr weak_ptr enable_shared_from_this"},
    {Origin::Standard, Listed::Bulky, "bitset duration time_point variant"},
    {Origin::Standard, Listed::UsesSystem,
     "random_device system_clock steady_clock utc_clock tai_clock gps_clock __file_clock basic_fstream basic_ifstream "
     "basic_ofstream basic_filebuf"},
    {Origin::Standard, Listed::Varies,
     "get_id random_device::operator() system_clock::now steady_clock::now utc_clock::now tai_clock::now "
     "gps_clock::now __file_clock::now"},
    {Origin::Eigen, Listed::NotSmooth, // they stop or skip steps by the values
     "SelfAdjointEigenSolver::compute SelfAdjointEigenSolver::computeDirect "
     "SelfAdjointEigenSolver::computeFromTridiagonal JacobiSVD::compute BDCSVD::compute EigenSolver::compute "
     "ComplexEigenSolver::compute GeneralizedEigenSolver::compute RealSchur::compute "
     "RealSchur::computeFromHessenberg ComplexSchur::compute ComplexSchur::computeFromHessenberg RealQZ::compute "
     "Tridiagonalization::Tridiagonalization Tridiagonalization::compute SparseQR::factorize conjugate_gradient "
     "least_square_conjugate_gradient bicgstab minres gmres idrs DGMRES::dgmres JacobiRotation::makeJacobi"},
    {Origin::Eigen, Listed::NotSmooth, // special functions with shortcuts at zero or at a whole number
     "scalar_bessel_i1_op::operator() scalar_bessel_i1e_op::operator() scalar_bessel_j1_op::operator() "
     "scalar_igamma_op::operator() scalar_igammac_op::operator() scalar_betainc_op::operator()"},
    {Origin::Eigen, Listed::ChecksAlignment, "plain_array block_evaluator MapBase::checkSanity"},
    {Origin::Eigen, Listed::Prunes,
     "sparse_solve_triangular_sparse_selector::run sparse_sparse_product_with_pruning_impl"},
    {Origin::Eigen, Listed::SkipsZeros,
     "sparse_solve_triangular_selector::run InnerIterator::get apply_rotation_in_the_plane"},
    {Origin::Glm, Listed::NotSmooth, "axisAngle interpolate orientation rgbColor"},
    {Origin::Odeint, Listed::CutsSteps, "integrate_adaptive integrate_times"},
    {Origin::Runtime, Listed::Observes, "stop_gradient zeros_like"},
    {Origin::Runtime, Listed::UsesSystem, "read_csv read_npy write_npy save load"},
    {Origin::Runtime, Listed::Varies, "rank offset local_size gather_to"},
};

Origin originOf(const FunctionDecl* function) {
  if (isRuntime(function)) return Origin::Runtime;
  if (isStandard(function)) return Origin::Standard;
  if (isEigen(function)) return Origin::Eigen;
  if (isInNamespace(function, "glm")) return Origin::Glm;
  if (isInNamespace(function, "boost::numeric::odeint")) return Origin::Odeint;
  // Whoever declares a name with C linkage means the C library's, unless they define it too.
  const bool isGlobal = function->getDeclContext()->getRedeclContext()->isTranslationUnit();
  return !cName(function).empty() || (function->isExternC() && !function->hasBody()) ||
                 (isGlobal && isLibrary(function))
             ? Origin::C
             : Origin::User;
}

bool hasRow(Origin origin, Listed effect, ArrayRef<std::string> keys) {
  return llvm::any_of(effectTable, [&](const EffectRow& row) {
    return row.origin == origin && row.effect == effect &&
           llvm::any_of(llvm::split(row.names, ' '), [&](StringRef each) { return llvm::is_contained(keys, each); });
  });
}

} // namespace

bool isListed(const FunctionDecl* function, Listed effect) {
  const Origin origin = originOf(function);
  if (origin == Origin::User) return false;
  const std::string name = cName(function).empty() ? function->getNameAsString() : cName(function).str();
  llvm::SmallVector<std::string, 3> keys;
  if (const CXXRecordDecl* owner = ownerOf(function))
    keys = {owner->getNameAsString(), owner->getNameAsString() + "::" + name};
  // The runtime gives a name one meaning in all its classes.
  if (keys.empty() || origin == Origin::Runtime) keys.push_back(name);
  if (effect == Listed::Special) keys.push_back(withoutTypeSuffix(function, name).str());
  return hasRow(origin, effect, keys);
}

bool isListed(const CXXRecordDecl* record, Listed effect) {
  return isStandard(record) && hasRow(Origin::Standard, effect, simpleName(record).str());
}

} // namespace sgc
