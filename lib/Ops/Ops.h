// All the ops that do not belong to a target, and the builder.
#pragma once

#include "Ops/Builder.h"
#include "Ops/Calls.h"
#include "Ops/Drop.h"
#include "Ops/External.h"
#include "Ops/Linalg.h"
#include "Ops/Markers.h"
#include "Ops/MatrixOps.h"
#include "Ops/Messages.h"
#include "Ops/Primitive.h"
#include "Ops/Special.h"
#include "Ops/Stage.h"
#include "Ops/Tape.h"
#include "Ops/Teams.h"
#include "Ops/Unions.h"
