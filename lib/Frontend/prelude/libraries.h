// What is read after the user's file, since it needs the declarations of a library that few include.
#ifdef EIGEN_CORE_H
#include "eigen_factors.h"
#include "eigen_products.h"
#include "eigen_shortcuts.h"
#include "eigen_storage.h"
#endif
#ifdef EIGEN_HOUSEHOLDER_MODULE_H
#include "eigen_reflections.h"
#endif
#ifdef EIGEN_ITERATIVELINEARSOLVERS_MODULE_H
#include "eigen_iterative.h"
#endif
