// The derivatives of the special functions of <cmath> and Boost.Math. Their values come from those libraries, whose
// own source would mislead: it has tables, and shortcuts for single points.
//
// A formula is a function template with the library's name and arguments. The tool finds it by that name, and
// generated code runs it on dual numbers. It must be smooth wherever the function is, in each of its branches.
// NAME_output_N is the formula for what NAME stores through its Nth pointer.

#pragma once

#include <shardgrad/special/bessel.h>
#include <shardgrad/special/distributions.h>
#include <shardgrad/special/elementary.h>
#include <shardgrad/special/elliptic.h>
#include <shardgrad/special/gamma.h>
#include <shardgrad/special/polynomials.h>
#include <shardgrad/special/transcendental.h>
