// All that a program needs. Applications that already use MPI add <shardgrad/mpi.h>.
#pragma once

#define SG_RUNTIME_INCLUDED

#include <shardgrad/annotations.h>
#include <shardgrad/data/containers.h>
#include <shardgrad/data/create.h>
#include <shardgrad/data/gather.h>
#include <shardgrad/data/matrix.h>
#include <shardgrad/data/random.h>
#include <shardgrad/data/reshard.h>
#include <shardgrad/data/roll.h>
#include <shardgrad/data/sampling.h>
#include <shardgrad/data/sequences.h>
#include <shardgrad/exec/collectives.h>
#include <shardgrad/exec/context.h>
#include <shardgrad/io/checkpoint.h>
#include <shardgrad/io/csv.h>
#include <shardgrad/io/npy.h>
#include <shardgrad/ops/balance.h>
#include <shardgrad/ops/derivatives.h>
#include <shardgrad/ops/group_by.h>
#include <shardgrad/ops/indexed.h>
#include <shardgrad/ops/map.h>
#include <shardgrad/ops/markers.h>
#include <shardgrad/ops/reduce.h>
#include <shardgrad/ops/scan.h>
#include <shardgrad/ops/sum.h>
#include <shardgrad/ops/tasks.h>
#include <shardgrad/ops/vectors.h>
