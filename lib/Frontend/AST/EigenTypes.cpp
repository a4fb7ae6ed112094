#include "Frontend/AST/EigenTypes.h"
