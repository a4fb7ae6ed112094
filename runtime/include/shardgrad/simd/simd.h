// What generated code needs to run the elements of a map in SIMD lanes.
#pragma once

#include <shardgrad/simd/adjacent.h>
#include <shardgrad/simd/contract.h>
#include <shardgrad/simd/maths.h>
