// Every pass, by name. The pipeline and shardgrad-opt both run them from here.
#pragma once

#include "IR/Diagnostics.h"
#include "IR/Linkage.h"

#include <functional>

namespace sgc {

// Gradients are the same with any of the optional passes off.
struct PipelineOptions {
  bool fuse = true, contract = true, batch = true, raise = true, checkpoint = true;
  bool tune = true;   // the smaller ones: saving in arrays, splitting loops, pools, sparse copies and joined sweeps
  bool eager = false; // for tests: raise and checkpoint each loop that allows it, whatever its size
  bool cuda = false;
  unsigned longestBlock = 800; // in ops
  bool printIR = false;        // after each pass, to standard error
};

// What a pass works on: some functions and all that they call.
struct Job {
  Module& module;
  Diagnostics& diagnostics;
  const PipelineOptions& options;
  std::vector<Function*> roots; // `reverse` adds the reverse sweep of each entry point
  Definitions* definitions = nullptr;
  // Whether a reverse sweep may read the caller's data. `reverse` leaves it true only if one does.
  bool readsData = true;
  bool reversesOnce = false;
  std::string title = "this"; // of the generated functions, for remarks
  bool hasFailed = false;     // other jobs go on, so that one run reports their errors too

  std::vector<Function*> functions() const;
};

struct Pass {
  llvm::StringRef name;
  std::function<bool(Job&)> run; // returns whether it changed anything
  bool PipelineOptions::* option = nullptr;
};

llvm::ArrayRef<Pass> allPasses();

// Runs those that are switched on, until one reports an error. Invalid IR is one, so it never becomes code.
// Returns whether any changed anything.
bool runPasses(Job& job, llvm::ArrayRef<llvm::StringRef> names);

} // namespace sgc
