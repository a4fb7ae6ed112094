#pragma once

#define SG_DIFFERENTIABLE
#define SG_WITH(...)
#define SG_CONST
#define SG_PULLBACK_OF(...)
#define SG_PUSHFORWARD_OF(...)
#define SG_CHECKPOINT(...)
