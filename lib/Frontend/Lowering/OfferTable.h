// The definitions that a translation unit can lower, should a derivative need one.
#pragma once

#include "IR/Linkage.h"

#include <functional>
#include <map>

namespace sgc {

class OfferTable {
public:
  // Only the first for a key and an identity counts. `lower` need not fill in those two.
  void add(const std::string& key, const std::string& identity, std::function<Definition()> lower) {
    offers[key].try_emplace(identity, Offer{std::move(lower)});
  }
  bool has(llvm::StringRef key) const { return offers.contains(key.str()); }

  // Adds to `found`, and returns whether any was lowered now. That may lead to more offers.
  bool lower(llvm::StringRef wanted, std::vector<Definition>& found) {
    const auto entry = offers.find(wanted.str());
    if (entry == offers.end()) return false;
    bool isNew = false;
    for (auto& [identity, offer] : entry->second) {
      isNew |= !offer.definition;
      if (!offer.definition) offer.definition = offer.lower();
      Definition& definition = found.emplace_back(*offer.definition);
      definition.key = entry->first;
      definition.identity = identity;
    }
    return isNew;
  }

  std::vector<llvm::StringRef> keys() const {
    const auto all = llvm::make_first_range(offers);
    return {all.begin(), all.end()};
  }

private:
  struct Offer {
    std::function<Definition()> lower;
    std::optional<Definition> definition = {};
  };

  std::map<std::string, std::map<std::string, Offer>> offers;
};

} // namespace sgc
