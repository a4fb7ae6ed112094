#define SG_PRECOMPILED template
#include <shardgrad/ad/precompiled.h>
