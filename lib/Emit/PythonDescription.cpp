// runtime/python/shardgrad/_description.py reads what this writes.
#include "Emit/Python.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

namespace sgc {
namespace {

namespace json = llvm::json;

// A comment may be in any encoding.
std::string asUnicode(llvm::StringRef text) { return json::isUTF8(text) ? text.str() : json::fixUTF8(text); }

json::Object describeType(const BoundType& type) {
  json::Object described{{"kind", type.kind}};
  if (!type.dtype.empty()) described["dtype"] = type.dtype;
  if (!type.parts.empty()) described["parts"] = type.parts;
  if (type.size) described["size"] = *type.size;
  if (type.name.empty()) return described;

  json::Array members;
  for (const BoundType::Field& field : type.fields)
    members.push_back(json::Object{{"name", field.name},
                                   {"comment", asUnicode(field.comment)},
                                   {"type", field.type},
                                   {"differentiable", field.isDifferentiable},
                                   {"local", field.isLocal},
                                   {"has_default", field.hasDefault}});
  for (const BoundType::Enumerator& each : type.enumerators)
    members.push_back(json::Object{{"name", each.name}, {"value", each.value}});
  described["members"] = std::move(members);
  described["spelling"] = type.spelling;
  described["name"] = type.name;
  described["scope"] = type.scope;
  described["comment"] = asUnicode(type.comment);
  return described;
}

bool runsStages(const CompiledEntry& compiled) {
  return anyReachableOp(compiled.pullback.forward, [](const Op* op) { return op->is<Stage>(); });
}

json::Object describeEntry(const CompiledEntry& compiled, const BoundEntry& bound) {
  const Entry& entry = *compiled.entry;
  json::Array parameters;
  for (const auto [parameter, type] : llvm::zip_equal(entry.parameters, bound.parameters))
    parameters.push_back(json::Object{{"name", parameter.name},
                                      {"type", type},
                                      {"differentiable", !parameter.gradientType.empty()},
                                      {"local", parameter.isLocal},
                                      {"has_default", !parameter.defaultValue.empty()}});
  return json::Object{{"name", entry.name},
                      {"scope", bound.scope},
                      {"instance", bound.instance},
                      {"comment", asUnicode(bound.comment)},
                      {"parameters", std::move(parameters)},
                      {"value", bound.value},
                      {"aux", bound.aux},
                      {"scalar", entry.isScalar},
                      {"jvp", entry.wantsJvp},
                      {"hvp", entry.wantsHvp},
                      {"runs_stages", runsStages(compiled)}};
}

} // namespace

std::string emitPythonDescription(llvm::ArrayRef<CompiledEntry> entries, const Bindings& bindings) {
  json::Array types, described;
  for (const BoundType& type : bindings.types) types.push_back(describeType(type));
  for (const auto [compiled, bound] : llvm::zip_equal(entries, bindings.entries))
    described.push_back(describeEntry(compiled, bound));
  return llvm::formatv("{0:1}\n",
                       json::Value(json::Object{{"types", std::move(types)}, {"entries", std::move(described)}}));
}

} // namespace sgc
