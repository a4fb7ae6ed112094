#include "Frontend/Lowering/Exports.h"

namespace sgc {

std::vector<Definition> lowerDefinitions(Unit& /*unit*/, const Symbol& /*symbol*/) { return {}; }
std::vector<Definition> lowerAllDefinitions(Unit& /*unit*/) { return {}; }
std::vector<std::string> keysWithRules(Unit& /*unit*/) { return {}; }

} // namespace sgc
