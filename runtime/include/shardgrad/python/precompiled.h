// What most models' generated files include. `shardgrad.compile` has GCC precompile it, which halves the time of an
// edit.
#include <shardgrad/shardgrad.h>

#include <shardgrad/ad/generated.h>
#include <shardgrad/ad/tiles.h>
#include <shardgrad/python/module.h>
#include <shardgrad/simd/contract.h>
