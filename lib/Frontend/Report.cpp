#include "Frontend/Report.h"

#include <clang/Basic/FileManager.h>
#include <clang/Basic/SourceManager.h>

#include <set>

namespace sgc {
using namespace clang;

namespace {

// A place in a file that was lowered on its own is found by its line.
SourceLocation sourceLocationOf(const Location* location, SourceManager& sources) {
  if (!location) return {};
  if (location->frontendId != 0) return SourceLocation::getFromRawEncoding(location->frontendId);
  const OptionalFileEntryRef file = sources.getFileManager().getOptionalFileRef(location->file);
  if (!file || location->line == 0) return {};
  return sources.translateLineCol(sources.getOrCreateFileID(*file, SrcMgr::C_User), location->line,
                                  std::max(location->column, 1U));
}

} // namespace

void report(const Diagnostics& diagnostics, DiagnosticsEngine& engine) {
  const auto placeOf = [&](const Location* location) { return sourceLocationOf(location, engine.getSourceManager()); };
  const auto say = [&](DiagnosticsEngine::Level level, const Location* location, StringRef message) {
    engine.Report(placeOf(location), engine.getCustomDiagID(level, "%0")) << message;
  };
  std::set<std::pair<SourceLocation, std::string>> said;
  std::set<std::pair<StringRef, unsigned>> refusedLines;   // library code may have many faults that are one to the user
  std::set<std::pair<StringRef, std::string>> refusedUses; // of a library by a function: one change mends them all
  for (const Diagnostic& diagnostic : diagnostics.all) {
    const Location* location = userLocation(diagnostic.location);
    if (!location) location = diagnostic.location;
    if (!said.emplace(placeOf(location), diagnostic.message).second) continue;
    if (diagnostic.level == Diagnostic::Error && location != diagnostic.location &&
        (!refusedLines.emplace(location->file, location->line).second ||
         !refusedUses.emplace(location->function, diagnostic.message).second))
      continue;
    say(std::array{DiagnosticsEngine::Error, DiagnosticsEngine::Warning, DiagnosticsEngine::Remark}[diagnostic.level],
        location, diagnostic.message);
    for (const Diagnostic::Note& note : diagnostic.notes)
      say(DiagnosticsEngine::Note, userLocation(note.location), note.message);
    // The outermost call is the tool's own, of the entry point.
    for (const Location* call = location; diagnostic.level == Diagnostic::Error && call;) {
      const StringRef callee = call->function;
      call = userLocation(call->caller);
      if (call && call->caller)
        say(DiagnosticsEngine::Note, call,
            callee.empty() ? "called from here" : "in '" + callee.str() + "', called from here");
    }
  }
}

} // namespace sgc
