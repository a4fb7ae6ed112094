// The parts of the prelude that every file gets.
#pragma once

#include "blas.h"
#include "containers.h"
#include "derivatives.h"
#include "lapack.h"
#include "maths.h"
#include "neighbours.h"
#include "nodes.h"
#include "operations.h"
#include "rules.h"
#include "shortcuts.h"
