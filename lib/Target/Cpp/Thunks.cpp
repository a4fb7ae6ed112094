#include "Target/Cpp/Thunks.h"

#include "Ops/Ops.h"
#include "Support/CppText.h"
#include "Target/Cpp/Lvalues.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Path.h>

namespace sgc {
using llvm::StringRef;

namespace {

std::string spellInC(Type type) {
  const std::string cpp = spell(type);
  if (StringRef name = cpp; name.consume_front("std::") && name.consume_back("_t"))
    return "__" + name.upper() + "_TYPE__";
  return type.isBool() ? "_Bool" : cpp;
}

std::string withOperandsNamed(StringRef code) {
  std::string text;
  for (const auto [k, c] : llvm::enumerate(code))
    text += c == '$' && k + 1 < code.size() && llvm::isDigit(code[k + 1]) ? "sg_operand" : std::string(1, c);
  return text;
}

class ThunkMaker {
public:
  std::vector<Thunk> thunks;

  ThunkMaker(Module& module, StringRef path, bool isC) : module(module), path(path), isC(isC) {
    // It is what the linker shows to one who has compiled the file in place of its wrapper.
    prefix = "sg_needs_wrapper_of_" + llvm::sys::path::filename(path).str() + "_";
    std::ranges::replace_if(prefix, [](char c) { return !llvm::isAlnum(c); }, '_');
  }

  void rewrite(Op* op) {
    if (NativeCall* call = op->as<NativeCall>(); call && !call->code.empty()) {
      const StringRef attribute = call->known.noReturn                         ? "noreturn"
                                  : call->known.pure && !call->results.empty() ? "pure"
                                                                               : "";
      call->code = module.keep(callOf(call, call->code, attribute, std::exchange(call->declaration, {})));
    } else if (GlobalVariable* global = op->as<GlobalVariable>()) {
      const std::string address = ((isC ? "&(" : "address_of(") + global->name + ")").str();
      global->address = module.keep(callOf(op, global->address.empty() ? address : global->address, "const"));
    } else if (FunctionRef* function = op->as<FunctionRef>(); function && !function->expression.empty()) {
      const std::string address = ((isC ? "(" : "address(") + function->expression + ")").str();
      function->expression = module.keep(callOf(op, address, "const"));
    }
  }

private:
  std::string callOf(const Op* op, StringRef code, StringRef attribute, StringRef preamble = {}) {
    const auto signature = [&](StringRef name, bool inC) {
      const auto type = [&](const Value* value) { return inC ? spellInC(value->type) : spell(value->type); };
      llvm::SmallVector<std::string> parameters;
      for (const auto [k, operand] : llvm::enumerate(op->operands))
        parameters.push_back(type(operand) + " sg_operand" + std::to_string(k));
      return (op->results.empty() ? "void" : type(op->result())) + " " + name.str() + "(" +
             (parameters.empty() ? "void" : llvm::join(parameters, ", ")) + ")";
    };
    const std::string name = prefix + shortHash((path + signature("", false) + code + attribute).str());
    if (names.insert(name).second) {
      const std::string exported = "__attribute__((visibility(\"default\"))) ";
      const std::string known = attribute.empty() ? "" : "__attribute__((__" + attribute.str() + "__)) ";
      thunks.push_back({name, exported + known + signature(name, false) + ";\n", preamble.str(),
                        exported + signature(name, isC) + " { " + statementOf(op, code) + "; }\n"});
    }
    llvm::SmallVector<std::string> arguments;
    for (const auto [k, operand] : llvm::enumerate(op->operands))
      arguments.push_back(llvm::formatv(operand->type.isPointer() ? "as<void>(${0})" : "${0}", k));
    return name + "(" + llvm::join(arguments, ", ") + ")";
  }

  std::string statementOf(const Op* op, StringRef code) const {
    std::string text = withOperandsNamed(code);
    if (op->results.empty()) return text;
    return "return (" + (isC ? spellInC(op->result()->type) : spell(op->result()->type)) + ")(" + text + ")";
  }

  Module& module;
  StringRef path;
  bool isC;
  std::string prefix;
  llvm::StringSet<> names;
};

} // namespace

std::vector<Thunk> callThroughThunks(Module& module, llvm::ArrayRef<Function*> functions, StringRef path, bool isC) {
  ThunkMaker maker(module, path, isC);
  for (const Function* function : functions) walk(function->body, [&](Op* op) { maker.rewrite(op); });
  return std::move(maker.thunks);
}

} // namespace sgc
