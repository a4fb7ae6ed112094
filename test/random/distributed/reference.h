// Evaluates programs over dual numbers.
#pragma once

#define REFERENCE
#include "vocabulary.h"

template <class R> using Program = R(const Vector&, const Reals&, const Model&, const Reals&, const Data&, int, int);

/// Prints the program's line.
template <class R> void run(Program<R>* program, unsigned seed);
