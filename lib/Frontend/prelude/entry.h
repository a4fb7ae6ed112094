// What the file with the entry points gets before the rest of the prelude. Any other file has the prelude after its
// own text, and only for the headers that it chose to include.
#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>
#include <memory>
