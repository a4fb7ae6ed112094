#pragma once

namespace sgc {

struct ReverseOptions {
  bool fuse = true;        // or else save every stage's intermediates
  bool mayReadData = true; // the backward function runs while the caller's data is as it was
  bool mayRunAgain = true; // as a pullback may
};

} // namespace sgc
