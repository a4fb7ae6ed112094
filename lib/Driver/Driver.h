// From a source file to generated files.
#pragma once

#include "Driver/Pipeline.h"
#include "Frontend/Frontend.h"
#include "Project/Offers.h"

namespace sgc {

struct DriverOptions {
  ParseOptions parse;
  PipelineOptions pipeline;
  std::vector<std::string> otherFiles;
  std::vector<Sibling> siblings;
  std::string outputFolder;
  std::string depfile;  // or empty
  std::string manifest; // or empty: lists the wrappers, and is the only output that every run writes
  bool report = false;  // print remarks
  bool python = false;  // also write bindings
  bool lineDirectives = false;
};

// Returns false, having printed why and written nothing but the cache, if there is an error.
bool differentiateFile(const DriverOptions& options);

} // namespace sgc
