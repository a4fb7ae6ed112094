#pragma once

#include "dataset.h"
#include "program.h"

struct Split {
  Classification training, validation;
};

/// Reads or generates the rows, scales them, and holds back the last ones.
Split prepare_data(const Arguments& arguments);
